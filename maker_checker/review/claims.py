"""The checks that a Checker ends its review with: finding them, running them and keeping them.

A check is stored as source code: its last statement is the check, and the rest leads up to it.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import filterfalse
from pathlib import PurePath
from typing import Any, NamedTuple

from ..fences import blocks_in
from ..gates.tally import clipped
from ..parsing import parse_python
from ..sandbox import python
from ..state import Question, Trial
from ..text import Files, source_of

MAX_STATEMENTS = 100  # of one review
MAX_MENDS = 30  # lines that may be dropped from a block, as prose
NOT_RUN = "was not run: "  # as claims_guest.py words it
PASSED = True, "passed"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Statements = list[Any]


class Check(NamedTuple):
    """`assert stack.pop() == 1` may depend on the assert before it, and only running can tell."""

    title: str
    in_order: str  # its source, with the checks that came before it
    alone: str  # and without them


class Tried(NamedTuple):
    checks: list[Trial]
    questions: list[Question]


# ---- Finding them ----------------------------------------------------------------------


def claims_in(review: str) -> str:
    """The source of a review's checks. A block that only quotes or rewrites the file has none."""
    found = []
    for block in blocks_in(review):
        body = statements_in(block.text)
        only_calls = all(called(x) or isinstance(x, ast.Import | ast.ImportFrom) for x in body)
        if only_calls or any(map(asserts, body)):
            found += body
    return text_of(found)


def statements_in(source: str) -> Statements:
    """The Python in a block, less any line that does not parse."""
    lines = source.split("\n")
    for _ in range(MAX_MENDS):
        try:
            return parse_python("\n".join(lines)).body
        except SyntaxError as error:
            del lines[min(error.lineno or 1, len(lines)) - 1]
        except (ValueError, RecursionError, MemoryError):
            break
    return []


def text_of(body: Statements) -> str:
    return "".join(f"{ast.unparse(node)}\n" for node in body)


def asserts(node: Any) -> bool:
    """Whether there is an assert in it, or a pytest.raises, a self.assertEqual or their like."""
    return any(
        isinstance(part, ast.Assert)
        or getattr(part, "attr", "").startswith(("assert", "raises", "fail"))
        for part in ast.walk(node)
    )


def is_test(node: Any) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(is_test, node.body))
    return isinstance(node, ast.FunctionDef) and node.name.startswith("test")


def is_check(node: Any) -> bool:
    return is_test(node) if isinstance(node, DEFINITIONS) else asserts(node)


def called(node: Any) -> str:
    """What a call that stands alone calls, or "" for any other statement."""
    match node:
        case ast.Expr(ast.Call(function)):
            return ast.unparse(function)
    return ""


def wrapped(opening: str, body: Statements) -> Any:
    """These statements, under a line such as `def f():`."""
    [node] = statements_in(f"{opening} pass")
    node.body = body
    return node


def steps_in(body: Statements, files: Files) -> Iterator[Any]:
    """One statement for each check, and nothing that would stand in for the files' own code."""
    theirs = {getattr(node, "name", 0) for text in files.values() for node in statements_in(text)}
    stems = [PurePath(name).stem for name in files]
    helpers = [node.name for node in body if isinstance(node, DEFINITIONS) and asserts(node)]
    for node in body:
        match node:
            case ast.If() if ast.unparse(node).startswith("if __name__"):
                yield from steps_in(node.body, files)
            case ast.ClassDef(body=parts) if is_test(node):
                shared = [part for part in parts if not is_test(part)]
                for test in filter(is_test, parts):
                    node.body = [*shared, test]
                    yield copy(node)
            case ast.ImportFrom(module, [ast.alias("*" | "annotations")]):
                pass  # it cannot stand inside a function, and the files' names are there anyway
            case ast.ImportFrom(module, names) if str(module).split(".")[-1] not in stems:
                if not any(each.name in theirs for each in names):  # or it misnames the file
                    yield node
            case _ if called(node).startswith(("test", "unittest.", "pytest.main")):
                pass  # pytest calls the tests
            case _ if called(node) in helpers:
                yield wrapped("def test_check():", [node])
            case _ if is_test(node) or getattr(node, "name", "") not in theirs:
                yield node


# ---- Running them ----------------------------------------------------------------------


def as_module(source: str) -> Statements:
    """A check for pytest, or all that leads up to a call. What came of earlier ones is ignored."""
    *before, last = statements_in(source)
    body = [
        wrapped("with contextlib.suppress(BaseException):", [x]) if is_check(x) or called(x) else x
        for x in before
    ]
    if is_test(last):
        return [*body, last]
    return [wrapped("def test_check():", [*body, last])] if is_check(last) else body


def header(names: Iterable[str]) -> tuple[str, str]:
    """The top of a test file, and the line under it that loads these files."""
    files = ", ".join(repr(name) for name in names if name.endswith(".py"))
    return source_of(f"{__package__}.prelude"), f"_import_files_under_test({files})\n"


def split(steps: Iterable[Any]) -> tuple[list[Check], dict[str, str]]:
    """The checks, and each call that stands alone under the source that ends with it."""
    checks, calls = [], {}
    history: Statements = []
    for node in steps:
        alone = text_of([*filterfalse(is_check, history), node])
        in_order = alone if is_test(node) else text_of([*history, node])
        if is_check(node):
            checks.append(Check(one_line(ast.unparse(node), 200), in_order, alone))
        elif called(node) not in ("", "print"):
            calls[in_order] = ast.unparse(node)
        if not is_test(node):
            history.append(node)
    return checks, calls


def try_claims(
    source: str, files: Files, context: Files, seconds: float, tick: Callable[[], None]
) -> Tried:
    """Run checks on a candidate's files. `context` holds the files that lie beside them."""
    tested = {python.inside(name): text for name, text in files.items() if name.endswith(".py")}
    checks, calls = split(steps_in(statements_in(source)[:MAX_STATEMENTS], tested))
    # A question is the likeliest to hang, so it comes last, where it costs no check its turn.
    jobs = {x.in_order: "" for x in checks} | {x.alone: "" for x in checks} | calls
    tried = Tried([], [])
    if not (tested and jobs):
        return tried
    top = "".join(header(tested))
    modules = [(f"{top}WATCH()\n{text_of(as_module(job))}", jobs[job]) for job in jobs]
    given = {"files": list(tested), "seconds": seconds, "modules": modules}
    program = source_of(f"{__package__}.claims_guest")
    outcome = python.run(program, context | files, given, seconds, tick)
    results = {job: result_in(outcome, number) for number, job in enumerate(jobs)}

    for title, in_order, alone in checks:
        # A check that fails alone may do so for want of the others, and would stop a right file.
        needs_no_others = results[alone] == results[in_order] == PASSED
        job = alone if needs_no_others or "not counted" in results[alone][1] else in_order
        passed, said = results[job]
        said = one_line(said.replace(f" at `{title}`", ""), 400)
        tried.checks.append({"source": job, "passed": passed, "said": f"`{title}` {said}"})
    for job, call in calls.items():
        passed, said = results[job]
        is_set_up = said == "returns None" and any(call in x.in_order for x in checks)
        if passed is not None and not is_set_up:
            tried.questions.append({"call": clipped(call), "result": one_line(said, 120)})
    return tried


def result_in(outcome: python.Outcome, number: int) -> tuple[bool | None, str]:
    """The guest's last word on a module. It has none if the run ended before the module did."""
    passed, said = dict(outcome.reports).get(number, (None, ""))
    if outcome.lacking and not said:
        return None, NOT_RUN + outcome.problem
    ended = "was cut short" if passed is None else f"failed, as the file {outcome.problem}"
    return passed, said or ended


def one_line(text: str, limit: int) -> str:
    return clipped(" ".join(filter(None, map(str.strip, text.split("\n")))), limit)


# ---- Keeping them ----------------------------------------------------------------------


def as_test_file(sources: Iterable[str], names: Iterable[str]) -> str:
    """Checks as one file for pytest. `names` are the files that they test."""
    top, load = header(names)
    kept: list[str] = []
    taken: set[str] = set()
    for number, source in enumerate(dict.fromkeys(sources), 1):
        body = as_module(source)
        # Two checks may give one name to different things, so the later one's gets a number.
        own = {getattr(node, "name", "") for node in body}
        own |= {ast.unparse(target) for node in body for target in getattr(node, "targets", [])}
        for part in ast.walk(ast.Module(body, [])):
            field = "name" if part in body else "arg" if isinstance(part, ast.arg) else "id"
            if getattr(part, field, None) in own & taken:
                setattr(part, field, f"{getattr(part, field)}_{number}")
        taken |= own
        kept += [text_of([node]) for node in body]
    # If nothing outside the tests can hold on to a file's old names, each test starts afresh.
    if all(text.startswith(("def ", "import ", "from ")) for text in kept):
        load += f"\n\ndef setup_function():\n    {load}"
    return "\n\n".join([top, load, *dict.fromkeys(kept)])
