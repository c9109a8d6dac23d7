import asyncio
import time

import pytest
from solution import retry


def failing(times, calls):
    async def func():
        calls.append(time.monotonic())
        if len(calls) <= times:
            raise KeyError(len(calls))
        return "done"

    return func


def test_the_last_attempt_works():
    calls = []
    assert asyncio.run(retry(failing(2, calls), 3, 0.05)) == "done"
    assert len(calls) == 3
    assert calls[2] - calls[0] > 0.06


def test_the_first_attempt_works():
    calls = []
    assert asyncio.run(retry(failing(0, calls), 3, 0)) == "done"
    assert len(calls) == 1


def test_the_last_exception_is_raised():
    with pytest.raises(KeyError, match="2"):
        asyncio.run(retry(failing(5, []), 2, 0))
