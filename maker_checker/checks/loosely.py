"""Is a result the one that an example's author meant? This text goes into the test file."""

import asyncio
import doctest
import math
from collections.abc import Coroutine, Iterator
from decimal import Decimal
from typing import Any


def awaited(value: Any) -> Any:
    return asyncio.run(value) if isinstance(value, Coroutine) else value


def is_meant(got: Any, want: Any, written: str, how: str, capsys: Any) -> bool:
    """`written` is the result as the task spells it, and `how` says how loosely it is meant."""
    printed = capsys.readouterr().out
    print(printed, end="")
    if "transcript" in how:
        shown = printed + ("" if got is None else f"{got!r}\n")
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        if doctest.OutputChecker().check_output(f"{written}\n", shown, flags):
            return True
    # A function that prints its result counts, unless it gives back another.
    may_print = "shows" in how or (got is None and "returns" not in how)
    if may_print and printed.strip() == str(want) != "":
        return True
    # "print(f(2))  # 3" does not tell a number from a text, and nor does "f(2) -> 3/4".
    if isinstance(got, str) and got == written and ("shows" in how or "/" in written):
        return True
    is_listed = isinstance(got, Iterator) and "gives" in how  # as in "yields [0, 2]"
    return is_same(list(got) if is_listed else got, want, written, how)


def is_same(got: Any, want: Any, written: str, how: str) -> bool:
    # The arrays of numpy compare cell by cell, and give no one answer.
    got, want = (x.tolist() if hasattr(x, "tolist") else x for x in (got, want))
    if got == want:
        return True
    if isinstance(got, float | Decimal) and type(want) in (int, float):
        return is_near(float(got), want, written, how)
    if isinstance(got, dict) and isinstance(want, dict) and got.keys() == want.keys():
        got, want = [got[key] for key in want], list(want.values())
    is_alike = type(got) is type(want) in (list, tuple) and len(got) == len(want)
    return is_alike and all(is_same(a, b, written, how) for a, b in zip(got, want, strict=True))


def is_near(got: float, want: float, written: str, how: str) -> bool:
    if isinstance(want, int) and "rough" not in how:
        return round(got, 9) == want
    if math.isclose(got, want, abs_tol=0 if want else 1e-12):  # what arithmetic on floats may add
        return True
    if math.isinf(want) or "exact" in how or got * want < 0:
        return False
    places = max(-int(Decimal(repr(want)).as_tuple().exponent), 2 * (f"{want:.2f}" in written))
    excess = (abs(got) - abs(want)) * 10.0**places  # in units of the last digit that was written
    if "rough" in how:
        return -0.5 <= excess < 0.999  # rounded, or cut short
    return abs(excess) <= 0.5 and places > 1  # 3.14 may stand for pi, but 3.1 is too little
