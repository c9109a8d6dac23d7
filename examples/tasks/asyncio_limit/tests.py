import asyncio

from solution import map_limited


def test_order_and_limit():
    running, counts = set(), []

    async def double(n):
        running.add(n)
        counts.append(len(running))
        await asyncio.sleep(n / 100)
        running.remove(n)
        return 2 * n

    assert asyncio.run(map_limited(double, [5, 1, 4, 2, 3], 2)) == [10, 2, 8, 4, 6]
    assert max(counts) == 2


def test_no_items():
    assert asyncio.run(map_limited(asyncio.sleep, [], 3)) == []
