"""From a block that a model wrote to the pieces of a pytest file.

A bare assert becomes a test, a call that stands alone an open question, and an sh block a test.
"""

import ast
from collections.abc import Iterable
from textwrap import indent
from typing import Any, NamedTuple

from ..fences import Block, blocks_in
from ..parsing import parse_python
from ..project.languages import language_of
from ..state import Trial
from ..text import Files
from .guesses import WithoutGuesses, subjects_of
from .names import names_defined_in, names_in, stands_in_for
from .programs import installs

MAX_MENDS = 30  # lines that may be dropped from a block, as prose


class Tests(NamedTuple):
    shared: list[str]  # imports, constants, helpers and fixtures
    by_name: dict[str, str]  # each test, question and class of tests

    def add(self, name: str, text: str) -> None:
        """A second test of one name would hide the first."""
        new = f"{name}_{len(self.by_name) + 1}" if name in self.by_name else name
        self.by_name[new] = text.replace(f" {name}", f" {new}", 1)

    def source_of(self, name: str) -> str:
        """One test, with all that it may need."""
        return "\n".join([*self.shared, self.by_name[name]]) + "\n"


def mended(source: str) -> tuple[list[str], list[Any]]:
    """The lines of a block and its statements, less any line that is not Python."""
    lines = source.split("\n")
    for _ in range(MAX_MENDS):
        try:
            return lines, parse_python("\n".join(lines)).body
        except SyntaxError as error:
            del lines[min(error.lineno or 1, len(lines)) - 1]
        except (ValueError, RecursionError, MemoryError):
            break
    return [], []


def is_test(node: Any) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(is_test, node.body))
    return str(getattr(node, "name", "")).startswith(("test", "ask_"))


def asserts(node: Any) -> bool:
    return any(isinstance(part, ast.Assert) or subjects_of(part) for part in ast.walk(node))


def is_a_call(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await)


def is_script(block: Block) -> bool:
    return language_of(block.language) == "bash" and bool(block.text.strip())


def blocks_of_checks(reply: str) -> list[Block]:
    """A block that only quotes or rewrites the file holds no checks."""

    def holds_checks(block: Block) -> bool:
        body = mended(block.text)[1] if language_of(block.language) in ("python", "") else []
        only_asks = any(map(is_a_call, body)) and not any(hasattr(node, "name") for node in body)
        return is_script(block) or only_asks or any(asserts(x) or is_test(x) for x in body)

    return list(filter(holds_checks, blocks_in(reply)))


def tests_in(sources: Iterable[Trial], files: Files, last_only: bool = False) -> Tests:
    """One file from several sources. A stored check is the last of those in its source."""
    merged = Tests([], {})
    for each in sources:
        source = each["source"]
        if each.get("language") == "sh":
            check = (
                "pytest.skip('not run: nothing may be installed')"
                if installs(source, files)
                else ""
            )
            source = function("test_script", [check, f"terminal.check({source!r})"])
        shared, by_name = pieces_of(source, files)
        merged.shared.extend(piece for piece in shared if piece not in merged.shared)
        for name, text in list(by_name.items())[-1 if last_only else 0 :]:
            merged.add(name, text)
    return merged


def pieces_of(source: str, files: Files) -> Tests:
    lines, body = mended(source)
    tests, steps, theirs, done = Tests([], {}), list[Any](), names_defined_in(files), 0
    definitions = [node for node in body if hasattr(node, "name")]
    helpers = {node.name for node in definitions if asserts(node)}
    # A main block or a call that starts the tests is left to pytest.
    started = {node.name for node in definitions if is_test(node)}
    for node in body:
        if ast.unparse(node).startswith("if __name__"):
            body += [] if started else node.body
        elif stands_in_for(node, files):
            pass
        elif node in definitions:
            keep_as_written(tests, node, lines, done)
        elif names_in(node) & started or ast.unparse(node).endswith("test.main()"):
            pass
        elif asserts(node) or (is_a_call(node) and names_in(node) & helpers):
            add_function(tests, "test_check", [*steps, node])
            if isinstance(node, ast.Assert) and names_in(node) & set_by(steps):
                steps += WithoutGuesses().visit(node)  # s.pop() has changed what comes next
        elif is_a_call(node) and names_in(node) & (theirs.keys() | set_by(steps)):
            if names_in(node) & set_by(steps) and any(map(asserts, body[body.index(node) :])):
                steps.append(node)  # as s.push(1) prepares for an assert
            else:
                add_function(tests, "ask_", [*steps, ast.Return(node.value)])
        elif definitions or isinstance(node, ast.Import | ast.ImportFrom):
            tests.shared.append(ast.unparse(node))
        else:
            steps.append(node)
        done = node.end_lineno
    return tests


def keep_as_written(tests: Tests, node: Any, lines: list[str], start: int) -> None:
    """With its comments. Inside a class too, no test may hide another."""
    methods = [part for part in node.body if is_test(part)]
    for number, method in enumerate(methods):
        if method.name in [earlier.name for earlier in methods[:number]]:
            lines[method.lineno - 1] = lines[method.lineno - 1].replace("(", f"_{number}(", 1)
    text = "\n".join(lines[start : node.end_lineno]).strip("\n")
    tests.add(node.name, text) if is_test(node) else tests.shared.append(text)


def set_by(steps: list[Any]) -> set[str]:
    names = (node for step in steps for node in ast.walk(step) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def add_function(tests: Tests, name: str, statements: list[Any]) -> None:
    tests.add(name, function(name, list(map(ast.unparse, statements))))


def function(name: str, lines: list[str], fixtures: str = "") -> str:
    body = indent("\n".join(filter(None, lines)), "    ")
    return f"{'async def' if 'await ' in body else 'def'} {name}({fixtures}):\n{body}"
