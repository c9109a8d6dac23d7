import asyncio


async def map_limited(func, items, limit):
    places = asyncio.Semaphore(limit)

    async def one(item):
        async with places:
            return await func(item)

    return await asyncio.gather(*map(one, items))
