"""Tries one statement of a Checker's checks, for driver.py. A test goes through pytest."""

import ast
import os
import sys
from functools import wraps
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from .driver import Result, Session, Step, awaited, brief, described, drive, names_in

NO_VALUES = (FunctionType, ModuleType)
PYTEST = "--noconftest --assert=plain -s -p no:terminal -p no:cacheprovider -p no:faulthandler"


def subject_of(node: Any) -> Any:
    """The part of an assertion that is the real result, and not the guess. None for other code."""
    match node:
        case ast.Assert(test) if names_in(test):  # `assert False` observes nothing
            return observed_in(test)
        case ast.With([ast.withitem(opening)], [*_, ast.Expr(test)]):
            return test if "aises(" in ast.unparse(opening) else None
        case ast.Expr(ast.Call(function, [test, *_])) if "assert" in ast.unparse(function):
            return test
    return None


def observed_in(test: Any) -> Any:
    match test:
        case ast.Compare(left, _, [right]) if not names_in(left):  # as in 3 == f(2)
            return right
        case (
            ast.Compare(left) | ast.UnaryOp(_, left) | ast.Call(ast.Name("abs"), [ast.BinOp(left)])
        ):
            return observed_in(left)
    return test


class Watcher(ast.NodeTransformer):
    """Rewrites `assert f(2) == 3` as `assert _saw("f(2)", f(2)) == 3`."""

    subject: Any = None

    def visit(self, node: Any) -> Any:
        self.subject = subject_of(node) or self.subject
        if node is self.subject:
            return ast.Call(
                ast.Name("_saw", ast.Load()), [ast.Constant(ast.unparse(node)), node], []
            )
        return self.generic_visit(node)


class Plugin:
    """For pytest: lets a test be async, and keeps what went wrong. A skip is no pass."""

    def __init__(self, session: Session) -> None:
        self.error: BaseException | None = None
        self.pytest_runtest_setup = lambda: session.watch()

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> None:
        test = pyfuncitem.obj
        pyfuncitem.obj = wraps(test)(lambda **fixtures: awaited(test(**fixtures)))

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.excinfo and not self.error:
            self.error = call.excinfo.value
            item.session.shouldstop = "the first failure is the one that is told"


def run_test(name: str, session: Session) -> None:
    """pytest is given an empty file, whose module it finds to be imported already."""
    sys.settrace(None)
    import pytest

    file = Path(os.environ["LOOP_SCRATCH"], "loop_checks.py")
    file.touch()
    session.module.__file__, sys.modules[file.stem] = str(file), session.module
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="")
    settings = file.with_name("pytest.ini")  # so that none of the project's are read
    settings.write_text("[pytest]\npython_classes = *\n")
    plugin = Plugin(session)
    code = pytest.main([f"{file}::{name}", "-c", str(settings), *PYTEST.split()], [plugin])
    if plugin.error or code:
        raise plugin.error or RuntimeError("pytest could not collect this test")


def reaches_draft(source: str, session: Session) -> bool:
    """Whether it called one of the draft's functions, used its other values, or named its file."""
    values = {name for name, value in session.theirs.items() if type(value) not in NO_VALUES}
    is_named = any(Path(file).name in source for file in session.files)
    return bool(session.frame or is_named or values & names_in(ast.parse(source)))


def tried(step: Step, session: Session) -> Result:
    """A step has its `source`, and its `kind`: test, assert, question or set-up."""
    source, kind = step["source"], step["kind"]
    seen: Result = {}
    result: Result

    def saw(subject: str, value: Any) -> Any:
        used = names_in(ast.parse(f"({subject})")) - {subject}
        inputs = described({k: v for k, v in sys._getframe(1).f_locals.items() if k in used})
        did = f"gave {brief(value)}" + (inputs and f", where {inputs}")
        seen.update(subject=subject, did=did)
        return value

    session.names["_saw"] = saw
    tree: Any = Watcher().visit(ast.parse(source))
    try:
        value = session.run(tree)
        if kind == "test":
            run_test(tree.body[0].name, session)
        result = {"passed": True, "did": f"returns {brief(value)}" if kind == "question" else "ran"}
        result |= seen
    except BaseException as error:
        result = session.crashed(error)
        session.unset.update(step["sets"])
        if kind == "question":
            result["raises"] = type(error).__name__
        elif isinstance(error, AssertionError) or "DID NOT RAISE" in result["did"]:
            result |= seen
    if printed := session.printed():
        result["did"] += f" and printed {brief(printed)}"
    result["reached"] = reaches_draft(source, session) or session.notes.get("reached", False)
    if kind in ("set-up", "question"):  # later checks may look at what this step did
        session.notes["reached"] = result["reached"]
    return result


def main() -> None:
    drive(tried)
