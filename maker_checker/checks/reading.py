"""From a block that a model wrote to the pieces of a pytest file.

A bare assert becomes a test, a call that stands alone an open question, and an sh block a test.
"""

from ast import Assert, ClassDef, Return, unparse, walk
from collections.abc import Iterable
from textwrap import indent
from typing import Any, NamedTuple

from ..basics.parsing import is_a_call, mended, names_under, set_by
from ..basics.text import Files
from ..state import Trial
from .guesses import WithoutGuesses, subjects_of
from .names import names_defined_in, stands_in_for
from .programs import installs

NO_INSTALLS = "pytest.skip('nothing may be installed')"


class Tests(NamedTuple):
    shared: list[str]  # imports, constants, helpers and fixtures
    by_name: dict[str, str]  # each test, question and class of tests
    first: str = ""  # what comes before even the imports

    def add(self, name: str, text: str) -> None:
        """A second test of one name would hide the first."""
        new = name if self.by_name.get(name, text) == text else f"{name}_{len(self.by_name) + 1}"
        self.by_name[new] = text.replace(f" {name}", f" {new}", 1)

    def source_of(self, name: str) -> str:
        """One test, with all that it may need."""
        return "\n".join([*self.shared, self.by_name[name]]) + "\n"


def is_test(node: Any) -> bool:
    if isinstance(node, ClassDef):
        return any(map(is_test, node.body))
    return str(getattr(node, "name", "")).startswith(("test", "ask_"))


def asserts(node: Any) -> bool:
    return any(isinstance(part, Assert) or subjects_of(part) for part in walk(node))


def tests_in(sources: Iterable[Trial], files: Files, last_only: bool = False) -> Tests:
    """One file from several sources. A stored check is the last of those in its source."""
    merged = Tests([], {})
    for each in sources:
        source = each["source"]
        if each.get("language") in ("sh", "bash"):
            line = NO_INSTALLS if installs(source, files) else f"terminal.check({source!r})"
            source = function("test_script", [line])
        shared, by_name, _ = pieces_of(source, files)
        merged.shared.extend(piece for piece in shared if piece not in merged.shared)
        for name, text in list(by_name.items())[-1 if last_only else 0 :]:
            merged.add(name, text)
    return merged


def pieces_of(source: str, files: Files) -> Tests:
    lines, body = mended(source)
    tests, steps, theirs, done = Tests([], {}), list[Any](), names_defined_in(files), 0
    definitions = [node for node in body if hasattr(node, "name")]
    helpers = {node.name for node in definitions if asserts(node)}
    for node in body:
        text = unparse(node)
        is_on_a_variable = names_under(node) & set_by(steps)
        # A main block or a call that starts the tests is left to pytest.
        starts_tests = names_under(node) & tests.by_name.keys() or text.endswith("test.main()")
        if text.startswith("if __name__"):
            body += [] if tests.by_name else node.body
        elif (
            stands_in_for(node, files)
            or (starts_tests and is_a_call(node))
            or "\nexcept:\n    pass" in text  # which nothing could fail
        ):
            pass
        elif node in definitions:
            keep_as_written(tests, node, lines, done)
        elif asserts(node) or (is_a_call(node) and names_under(node) & helpers):
            add_function(tests, "test_check", [*steps, node])
            if isinstance(node, Assert) and is_on_a_variable:
                steps += WithoutGuesses().visit(node)  # s.pop() has changed what comes next
        elif is_a_call(node) and is_on_a_variable and any(map(asserts, body[body.index(node) :])):
            steps.append(node)  # as s.push(1) prepares for an assert
        elif is_a_call(node) and (is_on_a_variable or names_under(node) & theirs.keys()):
            add_function(tests, "ask_", [*steps, Return(node.value)])
        elif definitions or text.startswith(("import ", "from ")):
            tests.shared.append(text)
        else:
            steps.append(node)
        done = node.end_lineno
    return tests


def keep_as_written(tests: Tests, node: Any, lines: list[str], start: int) -> None:
    """With its comments. Inside a class too, no test may hide another."""
    seen: list[str] = []
    for method in filter(is_test, node.body):
        if method.name in seen:
            lines[method.lineno - 1] = lines[method.lineno - 1].replace("(", f"_{len(seen)}(", 1)
        seen.append(method.name)
    text = "\n".join(lines[start : node.end_lineno]).strip("\n")
    tests.add(node.name, text) if is_test(node) else tests.shared.append(text)


def add_function(tests: Tests, name: str, statements: list[Any]) -> None:
    tests.add(name, function(name, map(unparse, statements)))


def function(name: str, lines: Iterable[str], fixtures: str = "") -> str:
    body = indent("\n".join(filter(None, lines)), "    ")
    return f"{'async def' if 'await ' in body else 'def'} {name}({fixtures}):\n{body}"
