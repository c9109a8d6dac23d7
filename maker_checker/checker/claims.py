"""The checks that a Checker ends its review with: finding them, running them and keeping them."""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from ..fences import blocks_in
from ..parsing import parse_python
from ..sandbox import python
from ..text import source_of

MAX_STATEMENTS = 100  # of one review
MAX_MENDS = 30  # lines that may be dropped from a block, as prose
MAX_QUESTIONS = 3
NOT_RUN = "was not run: "  # as claims_guest.py words it
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
NEEDLESS = {"*", "pytest", "annotations"}  # imports that a check has no use for

Statements = list[Any]


class Trial(NamedTuple):
    """One thing for the sandbox to run: a test by its name, or else a call after its set-up."""

    source: str
    test: str = ""
    call: str = ""


class Check(NamedTuple):
    node: Any
    alone: Trial
    in_order: Trial
    only_asserts: bool  # whether nothing but asserts came before it


class Tried(NamedTuple):
    checks: list[dict[str, Any]]  # each has "source", "passed" (True, False or None) and "said"
    questions: list[dict[str, str]]  # each has "call" and "result"
    not_run: str = ""  # why the sandbox could not run some check, if it could not


def statements_in(source: str) -> Statements:
    """The Python in a block, less any line that does not parse, and with no `if __name__`."""
    lines = source.split("\n")
    for _ in range(MAX_MENDS):
        try:
            body: Statements = parse_python("\n".join(lines)).body
            return [
                inner
                for node in body
                for inner in (node.body if ast.unparse(node).startswith("if __name__") else [node])
            ]
        except SyntaxError as error:
            del lines[min(error.lineno or 1, len(lines)) - 1]
        except (ValueError, RecursionError, MemoryError):
            break
    return []


def asserts(node: ast.AST) -> bool:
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


def called(node: ast.stmt) -> str:
    """What a call that stands alone calls, or "" for any other statement."""
    match node:
        case ast.Expr(ast.Call(function)):
            return ast.unparse(function)
    return ""


def claims_in(review: str) -> str:
    """The source of a review's checks. A block that only quotes or rewrites the file has none."""
    found = []
    for block in blocks_in(review):
        body = statements_in(block.text)
        if any(map(asserts, body)) or all(called(x) or isinstance(x, IMPORTS) for x in body):
            found += body
    return text_of(found)


def text_of(body: Iterable[ast.AST]) -> str:
    return "".join(f"{ast.unparse(node)}\n" for node in body)


def without_copies(body: Statements, files: Mapping[str, str]) -> Iterator[Any]:
    """Leave out whatever would stand in the place of the files' own functions and classes."""
    defined = (node for text in files.values() for node in statements_in(text))
    theirs = {node.name for node in defined if isinstance(node, DEFINITIONS)}
    stems = [PurePath(name).stem for name in files]
    for node in body:
        if isinstance(node, IMPORTS):
            module = getattr(node, "module", "") or ""
            tells_which_file = len(files) > 1 and module.split(".")[-1] in stems
            unwanted = NEEDLESS if tells_which_file or not module else NEEDLESS | theirs
            node.names = [x for x in node.names if (x.asname or x.name) not in unwanted]
            if not node.names:
                continue
        if is_test(node) or getattr(node, "name", "") not in theirs:
            yield node


def wrapped(opening: str, body: Statements) -> Any:
    """These statements, under a line such as `def f():`."""
    node: Any = parse_python(f"{opening} pass").body[0]
    node.body = body
    return node


def one_by_one(node: Any) -> Iterator[Any]:
    """A class of tests is a check for each of them."""
    if not isinstance(node, ast.ClassDef):
        yield node
        return
    for test in filter(is_test, node.body):
        single = copy.copy(node)
        single.body = [part for part in node.body if part is test or not is_test(part)]
        yield single


def split(body: Statements) -> tuple[list[Check], list[Trial]]:
    """The checks, and the calls that stand alone.

    `assert stack.pop() == 1` may depend on the assert before it, and only running can tell.
    So a bare check is also tried after all that came before it, whatever came of that.
    """
    checks, calls = [], []
    set_up: Statements = []
    history: Statements = []
    helpers = [node.name for node in body if isinstance(node, DEFINITIONS) and asserts(node)]
    only_asserts = True
    for node in body:
        function = called(node)
        is_check = function in helpers or (asserts(node) and not isinstance(node, DEFINITIONS))
        only_asserts &= isinstance(node, (ast.Assert, *IMPORTS))
        if is_test(node):
            for test in one_by_one(node):
                trial = Trial(text_of([*set_up, test]), test.name)
                if asserts(test) or helpers:
                    checks.append(Check(test, trial, trial, False))
        elif function.startswith(("test", "unittest.", "pytest.main")):
            continue  # pytest calls the tests
        elif is_check or function:
            if is_check:
                forms = (wrapped("def test_check():", [*x, node]) for x in (set_up, history))
                alone, in_order = (Trial(text_of([form]), "test_check") for form in forms)
                checks.append(Check(node, alone, in_order, only_asserts))
            elif f"\n{function.split('.')[0]} = " in f"\n{text_of(set_up)}":
                set_up.append(node)  # such as stack.push(1)
            if not is_check and function != "print":
                calls.append(Trial(text_of(history), call=ast.unparse(node)))
            step = ast.Expr(node.test) if isinstance(node, ast.Assert) else node
            history.append(wrapped("with contextlib.suppress(BaseException):", [step]))
        else:
            set_up.append(node)
            history.append(node)
    return checks, calls


def clipped(text: str, limit: int) -> str:
    """One short line, with nothing in it that a terminal would obey."""
    line = " ".join(part.strip() for part in text.split("\n") if part.strip())
    line = "".join(letter if letter.isprintable() else "?" for letter in line)
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def header(names: Iterable[str]) -> tuple[str, str]:
    """The top of a test file, and the line under it that loads these files."""
    files = ", ".join(repr(name) for name in names if name.endswith(".py"))
    return source_of(f"{__package__}.prelude"), f"_load({files})\n"


def try_claims(
    source: str,
    files: Mapping[str, str],
    context: Mapping[str, str],
    seconds: float,
    tick: Callable[[], None] = lambda: None,
) -> Tried:
    """Run checks on a candidate's files. `context` holds the files that lie beside them."""
    tested = {python.inside(name): text for name, text in files.items() if name.endswith(".py")}
    body = list(without_copies(statements_in(source)[:MAX_STATEMENTS], tested))
    checks, calls = split(body)
    if not tested or not (checks or calls):
        return Tried([], [])
    trials = [x.alone for x in checks] + [x.in_order for x in checks] + calls
    trials = list(dict.fromkeys(trials))
    prelude = "".join(header(tested))
    given = {"files": list(tested), "seconds": seconds, "prelude": prelude, "trials": trials}
    program = source_of(f"{__package__}.claims_guest")
    outcome = python.run(program, {**context, **files}, given, seconds, tick)
    cut_short = NOT_RUN + outcome.problem if outcome.lacking else "was cut short"
    results: dict[Trial, tuple[bool | None, str]] = dict.fromkeys(trials, (None, ""))
    for report in outcome.reports:
        match report:
            case [int(number), passed, str(said)] if 0 <= number < len(trials):
                results[trials[number]] = None if outcome.lacking and not said else passed, said

    kept, questions = [], []
    for check in checks:
        # The shorter form serves if the order made no difference, and nothing was set up.
        (passed, said), later = results[check.alone], results[check.in_order]
        is_same = later == (passed, said) and (passed or check.only_asserts)
        trial = check.alone if is_same or not later[1] else check.in_order
        passed, said = results[trial]
        title = clipped(ast.unparse(check.node), 200)
        said = said or (cut_short if passed is None else f"failed, as the file {outcome.problem}")
        said = clipped(said.replace(f" at `{title}`", ""), 400)
        kept.append({"source": trial.source, "passed": passed, "said": f"`{title}` {said}"})
    for trial in calls:
        passed, said = results[trial]
        is_set_up = said == "returns None" and any(trial.call in x.in_order.source for x in checks)
        if passed is not None and not is_set_up:
            result = clipped(said or outcome.problem, 120)
            questions.append({"call": clipped(trial.call, 200), "result": result})
    words = [*(said for _, said in results.values()), cut_short]
    not_run = next((x.removeprefix(NOT_RUN) for x in words if x.startswith(NOT_RUN)), "")
    return Tried(kept, questions[:MAX_QUESTIONS], clipped(not_run, 300))


def as_test_file(sources: Iterable[str], names: Iterable[str]) -> str:
    """Checks as one file for pytest. `names` are the files that they test."""
    top, load = header(names)
    kept: Statements = []
    taken: set[str] = set()
    for number, source in enumerate(dict.fromkeys(sources), 1):
        body = statements_in(source)
        # Two checks may give one name to different things, so the later one's gets a number.
        own = {getattr(node, "name", "") for node in body}
        own |= {ast.unparse(target) for node in body for target in getattr(node, "targets", [])}
        for part in ast.walk(ast.Module(body, [])):
            field = "name" if part in body else "arg" if isinstance(part, ast.arg) else "id"
            if getattr(part, field, None) in own & taken:
                setattr(part, field, f"{getattr(part, field)}_{number}")
        taken |= own
        kept += body
    # If nothing outside the tests can hold on to a file's old names, each test starts afresh.
    if all(isinstance(node, ast.FunctionDef) and not node.decorator_list for node in kept):
        load = f"def setup_function():\n    {load}"
    return "\n\n".join([top, load, *dict.fromkeys(text_of([node]) for node in kept)])
