"""Tries one example on a draft, for driver.py, in the project's own Python.

The reader of sentences takes anything that looks like a call and a result. Only here, with the
draft's names at hand, does it show that "F(0) = 0" was mathematics, and is no example.
"""

import ast
import builtins
import collections
import datetime
import sys
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...execute.driver import Result, Session, Step, awaited, brief, drive, names_in
from . import commands
from .comparing import same

NO_EXAMPLE = {"passed": None, "did": ""}
NO_VALUE = ...  # in place of a result that is not Python
# What people write in an example without importing it.
UNDERSTOOD = vars(collections) | vars(datetime) | {"Decimal": Decimal, "Fraction": Fraction}
UNDERSTOOD.update(true=True, false=False, null=None, none=None, __name__="example")
UNDERSTOOD.update(Path=Path, may_fail=suppress(Exception))


def main() -> None:
    drive(tried)


def tried(given: Step, session: Session) -> Result:
    if "command" in given:
        return commands.tried(given, session)
    example = collections.defaultdict(str, given)
    prepare(example, session)
    try:
        session.run(ast.parse(example["setup"]))
    except Exception as error:
        return crashed(example, session, error, "could not be set up: an earlier line ")
    want = expected(example, session)
    if want is NO_VALUE and not (example["raises"] or example["written"]):
        return NO_EXAMPLE
    try:
        return judged(example, session, want)
    except (Exception, SystemExit) as error:
        return crashed(example, session, error)


def prepare(example: Step, session: Session) -> None:
    if example["fresh"]:
        session.names.clear()
    session.names |= UNDERSTOOD | session.theirs | session.names
    # `datetime` names a module and a class, and the draft may have imported the other one.
    if "datetime" in (source := example["setup"] + example["call"] + example["want"]):
        is_module = any(f"datetime.{name}" in source for name in datetime.__all__)
        session.names["datetime"] = datetime if is_module else datetime.datetime


def expected(example: Step, session: Session) -> Any:
    """Words, a type and a list with a gap in it are no values."""
    with suppress(Exception):
        want = session.run(ast.parse(example["want"] or "..."))
        if not (callable(want) or hasattr(want, "__args__") or "Ellipsis" in repr(want)):
            return want
    return NO_VALUE


def uses_draft(example: Step, session: Session) -> bool:
    """`len("abc") == 3` says nothing of it."""
    variables = session.names.keys() - UNDERSTOOD.keys() - sys.stdlib_module_names
    used = names_in(ast.parse(example["setup"] + example["call"]))
    return bool(used & (variables | session.theirs.keys()))


def judged(example: Step, session: Session, want: Any) -> Result:
    if example["written"] and "await " not in example["call"]:
        passed, got, printed = by_doctest(example, session)
    else:
        passed, got, printed = False, session.run(ast.parse(example["call"])), session.printed()
    if not uses_draft(example, session):
        return NO_EXAMPLE
    if isinstance(got, Iterator) and example["form"] == "gives":  # as in "yields [0, 2]"
        got = list(got)
    passed = passed or (not example["raises"] and is_meant(example, got, printed, want))
    did = f"gave {brief(got)}" + (printed and f" and printed {brief(printed)}")
    return {"passed": passed, "did": did}


def is_meant(example: Step, got: Any, printed: str, want: Any) -> bool:
    if example["form"] != "returns" and printed == str(want) != "":
        return True
    # "print(f(2))  # 3" does not tell a number from a text, and nor does "f(2) -> 3/4".
    is_spelled = (example["form"] == "shows" and not example["written"]) or "/" in example["want"]
    if is_spelled and isinstance(got, str) and got == example["want"].replace(" / ", "/"):
        return True
    return same(got, want, "rough" if example["about"] else example["precision"])


def by_doctest(example: Step, session: Session) -> tuple[bool, Any, str]:
    """Whether doctest passes a line of a transcript, what that line gave, and what it printed."""
    import doctest

    session.get_ready(ast.parse(example["call"]))
    line = doctest.Example(example["call"], example["written"])
    test = doctest.DocTest([line], {}, "example", None, 0, None)
    test.globs = session.names
    runner = doctest.DebugRunner(None, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    try:
        runner.run(test, clear_globs=False)
    except doctest.UnexpectedException as unexpected:
        raise unexpected.exc_info[1] from unexpected.exc_info[1].__context__
    except doctest.DocTestFailure as failure:
        # It may be right all the same, as "a" is for 'a'. Python's prompt keeps the value in _.
        value = vars(builtins).get("_")
        printed = failure.got.removesuffix(f"{value!r}\n")
        return False, awaited(value) if printed != failure.got else None, printed.strip()
    return True, vars(builtins).get("_"), ""


def crashed(example: Step, session: Session, error: BaseException, step: str = "") -> Result:
    if isinstance(error, NameError) and not session.frame:
        return not_defined(example, session, error)
    # A pair whose input does not fit the parameters was not meant for this function.
    is_misread = example["form"] == "pair" or isinstance(error, SyntaxError)
    if not uses_draft(example, session) or (is_misread and not session.frame):
        return NO_EXAMPLE
    result = session.crashed(error)
    kinds = [kind.__name__ for kind in type(error).__mro__]
    if not step and example["raises"].split(".")[-1] in kinds:
        result["passed"] = True
    return result | {"did": step + result["did"]}


def not_defined(example: Step, session: Session, error: NameError) -> Result:
    """A function that the draft lacks, or else a letter in a formula, or a word about a method."""
    name = str(error.name)
    is_method = any(hasattr(x, name) for x in session.theirs.values() if isinstance(x, type))
    if is_method or example["form"] == "beside" or uses_draft(example, session):
        return {"passed": None, "did": str(error)} if example["written"] else NO_EXAMPLE
    is_called = f"{name}(" in example["setup"] + example["call"]
    return {"passed": False, "did": f"could not be called: {error}"} if is_called else NO_EXAMPLE
