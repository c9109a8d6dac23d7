"""Run examples on a file. This module runs inside the sandbox, and never outside it."""

import builtins
import collections
import datetime
import decimal
import fractions
import sys
from collections.abc import Awaitable, Iterator
from contextlib import redirect_stdout, suppress
from decimal import Decimal
from doctest import ELLIPSIS, NORMALIZE_WHITESPACE, OutputChecker
from enum import Enum
from importlib import import_module
from io import StringIO
from math import isclose, isinf
from pathlib import Path
from typing import Any

import pytest
from sandbox_guest import lacks  # type: ignore[import-not-found]

Names = dict[str, Any]  # an example, as sentences.py describes it, or the variables that it sees
Verdict = bool | None  # None settles nothing
Result = tuple[Verdict, str] | None  # with what the call did or why not; None is "no example"

ZERO = 1e-12  # what arithmetic on floats may add around zero, where nothing is relative
LOOSELY = ELLIPSIS | NORMALIZE_WHITESPACE
# What people write in an example without importing it. `math` comes with `fractions`.
UNDERSTOOD = vars(collections) | vars(datetime) | vars(decimal) | vars(fractions) | vars(builtins)
UNDERSTOOD.update(true=True, false=False, null=None, none=None)
UNDERSTOOD.update(Path=Path, pytest=pytest, may_fail=suppress(Exception))


def main(given: Names, report: Any) -> None:
    names: Names = {}
    trouble = None
    try:
        for path in map(Path, given["files"]):
            sys.path.append(str(path.parent))
            module = import_module(".".join(path.with_suffix("").parts))
            names |= {path.stem: module, **vars(module), "__builtins__": UNDERSTOOD}
    except BaseException as error:
        trouble = crashed(error, "could not start: the file ")
    # `datetime` names a module and a class, and the file may have imported the other one.
    names["datetime"] = datetime if "datetime.date" in str(given) else datetime.datetime
    result = None
    for fields in given["examples"]:
        example = collections.defaultdict(str, fields, leeway=given["leeway"])
        # After one that was not run, the variables may not be what the next one expects.
        if example["fresh"] or not result or result[0] is None:
            space = dict(names)
        result = None
        with suppress(SyntaxError):  # only the compiler objects to, say, a stray `await`
            result = trouble or tried(example, space)
        report(result)


def tried(example: Names, space: Names) -> Result:
    call, form, printed, want = example["call"], example["form"], StringIO(), ...
    source = example["setup"] + call
    # `len("abc") == 3` says nothing of the file.
    reaches_file = space.keys() & compile(source, "", "exec").co_names
    code = compile(call, "", "exec")  # a transcript may show what a statement prints
    with suppress(SyntaxError):
        code = compile(call, "", "eval")
    step = "could not be set up: an earlier line "
    try:
        exec(example["setup"], space)
        step = ""
        with suppress(Exception):
            want = eval(example["want"], space)
        # Words, a type and a list with a gap in it are no results, except in a transcript.
        is_no_value = callable(want) or hasattr(want, "__args__") or "Ellipsis" in repr(want)
        if is_no_value and not (example["raises"] or example["written"]):
            return None
        with redirect_stdout(printed):
            got = eval(code, space)
        return judged(example, got, printed.getvalue().strip(), want) if reaches_file else None
    except BaseException as error:
        trace: Any = error.__traceback__
        if isinstance(error, NameError) and not trace.tb_next.tb_next:  # the example's own name
            # "F(0) = 0" may be mathematics, and "pop() raises IndexError" may be about a method.
            is_method = any(
                hasattr(kind, str(error.name)) for kind in space.values() if isinstance(kind, type)
            )
            is_aside = form == "beside" or (form != "pair" and "explained" in example["leeway"])
            if is_aside or is_method or reaches_file:
                return (None, str(error)) if example["written"] else None
            # A name that is not called is a letter in a formula, as in "f(x, 0) == 0".
            return (False, f"could not be called: {error}") if f"{error.name}(" in source else None
        # A pair whose input does not fit the parameters was not meant for this function.
        if not reaches_file or (form == "pair" and not trace.tb_next.tb_next):
            return None
        verdict, did = crashed(error, step, call)
        if verdict is False and not step:
            kinds = [kind.__name__ for kind in type(error).__mro__]
            verdict = example["raises"].split(".")[-1] in kinds
        return verdict, did


def crashed(error: Any, step: str, call: str = "") -> tuple[Verdict, str]:
    # A file that the example itself names may be meant to be missing.
    if repr(getattr(error, "filename", ...)) not in call and lacks(error):
        return None, lacks(error)
    return False, f"{step}raised {type(error).__name__}: {error!s:.300}"


def judged(example: Names, got: Any, printed: str, want: Any) -> Result:
    form, leeway = example["form"], example["leeway"]
    did = f"gave {got!r:.300}" + f" and printed {printed!r:.300}" * bool(printed)
    shown = f"{printed}\n{'' if got is None else repr(got)}".strip()
    verdict = not example["raises"] and (
        (shown and OutputChecker().check_output(example["written"], shown, LOOSELY))
        or (form != "returns" and printed == str(want) != "")
        or (form == "shows" and got == str(want) and not example["written"])  # print(f(2))  # 3
        or same(got, want, example["about"] or "about" in leeway, "rounds" in leeway)
    )
    is_unclear = (
        isinstance(got, Awaitable)
        or (isinstance(got, Iterator) and form == "gives")  # it may be meant to yield the list
        or (not shown and ("in_place" in leeway or want is ...) and not example["raises"])
        or ("any_order" in leeway and sorted(repr(got)) == sorted(repr(want)))
        or "any_answer" in leeway
        or ("formula" in leeway and form == "beside")  # "f(1) = 3" may define a series
        or got == example["want"].replace(" ", "") != example["want"]  # 3/4 may be a text
    )
    if verdict is None or (is_unclear and not verdict):
        return None, f"it {did}, which may or may not be what is meant"
    return verdict, did


def same(got: Any, want: Any, *how: bool) -> Verdict:
    """Is the result what the example's author meant?"""
    if got == want:
        return True
    if isinstance(got, (float, Decimal, fractions.Fraction)) and type(want) in (int, float):
        return same_number(float(got), want, *how)
    if type(got) is not type(want):
        return False
    if isinstance(got, (dict, set)):
        got, want = (sorted(x.items() if isinstance(x, dict) else x, key=repr) for x in (got, want))
    if not isinstance(got, (list, tuple)):
        # Two objects of a class with no __eq__ are never equal, whatever they hold.
        return None if got.__eq__(want) is NotImplemented and not isinstance(got, Enum) else False
    verdicts = {same(a, b, *how) for a, b in zip(got, want, strict=False)}
    return len(got) == len(want) and False not in verdicts and (None not in verdicts or None)


def same_number(got: float, want: float, about: bool, rounds: bool) -> Verdict:
    if isinstance(want, int) and not about:
        return round(got, 9) == want
    if isclose(got, want, abs_tol=0 if want else ZERO):
        return True
    if isinf(want) or (not about and (rounds or want % 1 == 0)):
        return False
    places = -int(Decimal(repr(want)).as_tuple().exponent)
    excess = (abs(got) - abs(want)) * 10.0**places  # in units of the last digit that was written
    if got * want < 0 or not -0.5 <= excess < 0.999:  # it was neither rounded nor cut short
        return False
    # 3.14 may stand for pi, but 3.1 is too little to go on.
    return about or (excess <= 0.5 and (places > 1 or abs(want) >= 10)) or None
