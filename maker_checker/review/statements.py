"""A block of a Checker's Python, as statements: which are checks, and what leads up to each."""

import ast
from collections.abc import Iterator
from copy import copy
from itertools import chain
from pathlib import PurePath
from typing import Any

from ..execute.driver_checks import subject_of
from ..parsing import parse_python
from ..text import Files

MAX_MENDS = 30  # lines that may be dropped from a block, as prose
IMPORTS = (ast.Import, ast.ImportFrom)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

Statements = list[Any]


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
    return any(isinstance(part, ast.Assert) or subject_of(part) for part in ast.walk(node))


def is_test(node: Any) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(is_test, node.body))
    return isinstance(node, FUNCTIONS) and node.name.startswith("test")


def called(node: Any) -> str:
    """What a call that stands alone calls, or "" for any other statement."""
    match node:
        case ast.Expr(ast.Call(function) | ast.Await(ast.Call(function))):
            return ast.unparse(function)
    return ""


def kind_of(node: Any, before: Statements) -> str:
    if is_test(node):
        return "test"
    if hasattr(node, "name"):  # a definition asserts nothing until it is called
        return "set-up"
    helpers = [f"{each.name}(" for each in before if isinstance(each, FUNCTIONS) and asserts(each)]
    if asserts(node) or (called(node) and any(name in ast.unparse(node) for name in helpers)):
        return "assert"
    return "question" if called(node) else "set-up"


def names_set_by(node: Any) -> list[str]:
    parts = list(ast.walk(node))
    imported = [part.asname or part.name for part in parts if isinstance(part, ast.alias)]
    stored = [part for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)]
    return imported + [part.id for part in stored if isinstance(part, ast.Name)]


def unguarded(node: Any) -> Statements:
    return list(node.body) if ast.unparse(node).startswith("if __name__") else [node]


def own_part(body: Statements, files: Files) -> Iterator[Any]:
    """One statement for each check, and nothing that would stand in for the files' own code."""
    theirs = {getattr(node, "name", 0) for text in files.values() for node in statements_in(text)}
    stems = [PurePath(name).stem for name in files]
    tests = [node.name for node in body if is_test(node)]
    for node in chain(*map(unguarded, body)):
        match node:
            case ast.ClassDef(body=parts) if is_test(node):
                shared = [part for part in parts if not is_test(part)]
                for test in filter(is_test, parts):
                    single = copy(node)
                    single.body = [*shared, test]
                    yield single
            case ast.ImportFrom(module, names) if str(module).split(".")[-1] not in stems:
                if not any(
                    each.name in (*theirs, "*") for each in names
                ):  # or it misnames the file
                    yield node
            case ast.Expr(ast.Call(ast.Name("print"), [ast.Constant()])):
                pass
            case ast.Expr() if any(f"{x}(" in ast.unparse(node) for x in (*tests, "test.main")):
                pass  # pytest calls the tests
            case _ if is_test(node) or getattr(node, "name", "") not in theirs:
                yield node


class WithoutGuesses(ast.NodeTransformer):
    """Rewrites `assert f(2) == 3` as `f(2)`."""

    def visit(self, node: Any) -> Any:
        subject = subject_of(node)
        return ast.Expr(subject) if subject else self.generic_visit(node)


def input_of(source: str) -> str:
    """What a check does to the file. Earlier checks are left out, unless there is a set-up."""
    *before, last = statements_in(source)
    before = [node for node in before if not isinstance(node, IMPORTS)]
    if all(isinstance(node, ast.Assert) for node in before):
        before = []
    return text_of([WithoutGuesses().visit(node) for node in (*before, last)]).strip()
