"""The checks that a Checker ends its review with: finding them, running them and keeping them."""

import ast
import copy
import sys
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

Statements = list[Any]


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
    """Leave out whatever would stand in the place of the file's own functions and classes."""
    defined = (node for text in files.values() for node in statements_in(text))
    theirs = {node.name for node in defined if isinstance(node, DEFINITIONS)}
    stems = [PurePath(name).stem for name in files]
    for node in body:
        if isinstance(node, ast.ImportFrom) and str(node.module).split(".")[-1] not in stems:
            unwanted = theirs if node.module in sys.stdlib_module_names else {"*", *theirs}
            node.names = [x for x in node.names if (x.asname or x.name) not in unwanted]
            if not node.names:
                continue
        if is_test(node) or getattr(node, "name", "") not in theirs:
            yield node


def as_test(set_up: Statements, node: Any) -> str:
    """One check as a module for pytest. A bare one moves into a function, with its set-up."""
    if is_test(node):
        return text_of([*set_up, node])
    function: Any = parse_python("def test_check(): pass").body[0]
    function.body = [*(step for step in set_up if not isinstance(step, IMPORTS)), node]
    return text_of([*(step for step in set_up if isinstance(step, IMPORTS)), function])


def one_by_one(node: Any) -> Iterator[Any]:
    """A class of tests is a check for each of them."""
    if not isinstance(node, ast.ClassDef):
        yield node
        return
    for test in filter(is_test, node.body):
        single = copy.copy(node)
        single.body = [part for part in node.body if part is test or not is_test(part)]
        yield single


def split(body: Statements) -> tuple[list[tuple[Any, str, str]], list[tuple[str, str]]]:
    """The checks, each alone and in its order, and the lone calls, each after its set-up.

    `assert stack.pop() == 1` may depend on the assert before it, and only running can tell.
    So a check is also tried after all that came before it, whatever came of that.
    """
    checks, calls = [], []
    set_up: Statements = []
    history: Statements = []
    helpers = [node.name for node in body if isinstance(node, DEFINITIONS) and asserts(node)]
    for node in body:
        function = called(node)
        is_check = function in helpers or (asserts(node) and not isinstance(node, DEFINITIONS))
        if is_test(node):
            for test in filter(lambda test: asserts(test) or helpers, one_by_one(node)):
                checks.append((test, as_test(set_up, test), as_test(set_up, test)))
        elif function.startswith(("test", "unittest.", "pytest.main")):
            continue  # pytest calls the tests
        elif is_check or function:
            if is_check:
                checks.append((node, as_test(set_up, node), as_test(history, node)))
            elif function != "print":
                calls.append((text_of(history), ast.unparse(node)))
            forgiven: Any = parse_python("with contextlib.suppress(BaseException): pass").body[0]
            forgiven.body = [ast.Expr(node.test) if isinstance(node, ast.Assert) else node]
            if not is_check and f"\n{function.split('.')[0]} = " in f"\n{text_of(set_up)}":
                set_up.append(node)  # such as stack.push(1)
            history.append(forgiven)
        else:
            set_up.append(node)
            history.append(node)
    return checks, calls


def clipped(text: str, limit: int) -> str:
    line = text.replace("\n", " ").encode(errors="replace").decode()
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
    # A trial is (source, the test's name, a call). The same one is run only once.
    trials = [
        (check[form], getattr(check[0], "name", "test_check"), "")
        for form in (1, 2)
        for check in checks
    ]
    trials = list(dict.fromkeys([*trials, *((set_up, "", call) for set_up, call in calls)]))
    given = {
        "files": list(tested),
        "seconds": seconds,
        "prelude": "".join(header(tested)),
        "trials": [(f"exec(PRELUDE)\n{text}", name, call) for text, name, call in trials],
    }
    program = source_of(f"{__package__}.claims_guest")
    outcome = python.run(program, {**context, **files}, given, seconds, tick)
    results = {}
    for report in outcome.reports:
        match report:
            case [int(number), passed, str(said)] if number < len(trials):
                if said or not outcome.lacking:
                    results[trials[number][::2]] = passed, said
    missing = None, NOT_RUN + outcome.problem if outcome.lacking else "was cut short"
    words = (said for _, said in [*results.values(), missing] if said.startswith(NOT_RUN))
    not_run = clipped(next(words, "").removeprefix(NOT_RUN), 300)

    tried = Tried([], [])
    for node, alone, in_order in checks:
        text, (passed, said) = alone, results.get((alone, ""), missing)
        later = results.get((in_order, ""), (None, ""))
        # The shorter form is kept if the order made no difference, and nothing was set up.
        is_bare = all(
            isinstance(x, (ast.Assert, *IMPORTS)) for x in body if x.lineno <= node.lineno
        )
        if later[1] and not (later == (passed, said) and (passed or is_bare)):
            text, (passed, said) = in_order, later
        title = clipped(" ".join(ast.unparse(node).split("\n")), 200)
        said = said.replace(f" at `{title}`", "") or f"failed, as the file {outcome.problem}"
        said = clipped(" ".join(map(str.strip, said.strip().split("\n"))), 400)
        tried.checks.append({"source": text, "passed": passed, "said": f"`{title}` {said}"})
    for set_up, call in calls:
        passed, said = results.get((set_up, call), missing)
        is_set_up = said == "returns None" and any(call in check[2] for check in checks)
        if passed is not None and not is_set_up:
            result = clipped(said or outcome.problem, 120)
            tried.questions.append({"call": clipped(call, 200), "result": result})
    return Tried(tried.checks, tried.questions[:MAX_QUESTIONS], not_run)


def as_test_file(sources: Iterable[str], names: Iterable[str]) -> str:
    """Checks as one file for pytest. `names` are the files that they test."""
    top, load = header(names)
    imports, parts, taken, is_plain = {}, [], set(), True
    for number, source in enumerate(dict.fromkeys(sources), 1):
        body = statements_in(source)
        imports.update({text_of([node]): "" for node in body if isinstance(node, IMPORTS)})
        body = [node for node in body if not isinstance(node, IMPORTS)]
        is_plain &= all(isinstance(x, ast.FunctionDef) and not x.decorator_list for x in body)
        # Two checks may give one name to different things, so the later one's gets a number.
        own = {getattr(node, "name", "") for node in body}
        own |= {ast.unparse(target) for node in body for target in getattr(node, "targets", [])}
        for part in (part for node in body for part in ast.walk(node)):
            field = "name" if part in body else "arg" if isinstance(part, ast.arg) else "id"
            if getattr(part, field, None) in own & taken:
                setattr(part, field, f"{getattr(part, field)}_{number}")
        taken |= own
        parts += [text_of([node]) for node in body]
    if is_plain:  # nothing outside the tests holds on to a class, so each can start afresh
        parts.insert(0, f"def setup_function():\n    {load}")
    return "\n\n".join([top, load + "".join(imports), *parts])
