"""Is a result the one that an example's author meant? This runs in the project's own Python."""

from decimal import Decimal
from fractions import Fraction
from math import isclose, isinf
from typing import Any

ZERO = 1e-12  # what arithmetic on floats may add around zero, where nothing is relative


def same(got: Any, want: Any, precision: str) -> bool:
    """`precision` is "rough" after "about", "exact" if the task rounds, or else ""."""
    got, want = plain(got), plain(want)
    if got == want:
        return True
    if isinstance(got, (float, Decimal, Fraction)) and type(want) in (int, float):
        return same_number(float(got), want, precision)
    if type(got) is not type(want) or not isinstance(got, (list, tuple, dict, set)):
        return False
    if isinstance(got, (dict, set)):
        got, want = (sorted(x.items() if isinstance(x, dict) else x, key=repr) for x in (got, want))
    return len(got) == len(want) and all(map(same, got, want, [precision] * len(got)))


def plain(value: Any) -> Any:
    """The arrays of numpy and the tables of pandas compare cell by cell, and give no one answer."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.to_dict() if hasattr(value, "iloc") else value


def same_number(got: float, want: float, precision: str) -> bool:
    is_rough = precision == "rough"
    if isinstance(want, int) and not is_rough:
        return round(got, 9) == want
    if isclose(got, want, abs_tol=0 if want else ZERO):
        return True
    if isinf(want) or precision == "exact" or got * want < 0:
        return False
    places = -int(Decimal(repr(want)).as_tuple().exponent)
    excess = (abs(got) - abs(want)) * 10.0**places  # in units of the last digit that was written
    if is_rough:
        return -0.5 <= excess < 0.999  # rounded, or cut short
    # 3.14 may stand for pi, but 3.1 is too little to go on.
    return abs(excess) <= 0.5 and want % 1 != 0 and (places > 1 or abs(want) >= 10)
