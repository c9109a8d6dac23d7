"""Python's parser, for text that is not ours, and the names that it finds there. Nothing is run."""

import ast
import contextlib
import functools
import gc
import symtable
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

MAX_MENDS = 30  # lines that may be dropped from a block, as prose
ONE_AT_A_TIME = threading.RLock()  # warnings and the collector belong to the whole process


@contextmanager
def quietly() -> Iterator[None]:
    """An odd escape in a string is not for the terminal, so warnings are off.

    So is the collector. It may finalise an earlier run's SDK client in mid-parse, and on
    some versions of Python that breaks the parse with a SystemError.
    """
    with ONE_AT_A_TIME, warnings.catch_warnings(), ExitStack() as cleanup:
        warnings.simplefilter("ignore")
        if gc.isenabled():
            gc.disable()
            cleanup.callback(gc.enable)
        yield


def parse_python(source: str) -> ast.Module:
    with quietly():
        return ast.parse(source)


def names_under(node: Any) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def set_by(steps: Iterable[Any]) -> set[str]:
    """The names to which these statements assign."""
    names = (node for step in steps for node in ast.walk(step) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


@functools.lru_cache(32)
def globals_of(code: str) -> dict[str, str]:
    """Each global name, and whether the code has "set" it, "imported" it or only "used" it."""
    found: dict[str, str] = {}
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        scopes = [symtable.symtable(code, "<code>", "exec")]
        for scope in scopes:
            scopes += scope.get_children()
            for symbol in filter(symtable.Symbol.is_global, scope.get_symbols()):
                found.setdefault(symbol.get_name(), "used")
                if symbol.is_assigned() or symbol.is_imported():
                    found[symbol.get_name()] = "set" if symbol.is_assigned() else "imported"
    return found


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


def is_a_call(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await)
