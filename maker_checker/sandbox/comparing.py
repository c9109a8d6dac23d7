"""Is a result what the example's author meant? True, False, or None where that is unclear."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

NOISE = 1e-9  # what arithmetic on floats may add, relative to the result
ZERO = 1e-12  # and around zero, where nothing is relative
FAIR_DIGITS = 3  # 3.14 may stand for pi, but 3.1 is too little to go on


def all_of(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return False if False in seen else None if None in seen else True


def same_number(got: float, written: float, notes: frozenset[str]) -> bool | None:
    if not (math.isfinite(got) and math.isfinite(written)):
        return False
    if isinstance(written, int) and "about" not in notes:
        return abs(Decimal(got) - written) <= NOISE
    if math.isclose(got, written, rel_tol=NOISE, abs_tol=0 if written else ZERO):
        return True
    if "about" not in notes and ("rounds" in notes or written == int(written)):
        return False
    _, digits, exponent = Decimal(repr(written)).as_tuple()
    unit = 10.0 ** int(exponent)
    rounded = abs(got - written) <= unit / 2
    cut_short = got * written > 0 and 0 < abs(got) - abs(written) < unit * 0.999
    if not (rounded or cut_short):
        return False
    enough_digits = len(digits) >= FAIR_DIGITS or exponent != -1
    return True if "about" in notes or (rounded and enough_digits) else None


def in_order(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return sorted(map(in_order, value), key=repr)
    if isinstance(value, dict):
        return {key: in_order(item) for key, item in value.items()}
    return value


def same(got: Any, written: Any, notes: frozenset[str]) -> bool | None:
    if got == written:
        return True
    if isinstance(got, float) and type(written) in (int, float):
        return abs(written) < 1e308 and same_number(got, written, notes)
    if type(got) is not type(written) or not isinstance(got, list | tuple | dict | set):
        return False
    if len(got) != len(written):
        return False
    if isinstance(got, dict):
        keys = got.keys() == written.keys()
        return keys and all_of(same(got[key], written[key], notes) for key in got)
    if isinstance(got, set):
        if not all(isinstance(item, int | float) for item in got | written):
            return False
        got, written = sorted(got), sorted(written)
    return all_of(same(a, b, notes) for a, b in zip(got, written, strict=True))


def matches(got: Any, written: Any, notes: frozenset[str]) -> bool | None:
    if "truth" in notes:
        return bool(got) is written
    if "as text" in notes and isinstance(got, str) and got.strip() == repr(written):
        return True
    verdict = same(got, written, notes)
    if verdict is False and "any order" in notes and in_order(got) == in_order(written):
        return None
    return verdict
