import asyncio


async def retry(func, attempts, delay):
    for _ in range(attempts - 1):
        try:
            return await func()
        except Exception:
            await asyncio.sleep(delay)
    return await func()
