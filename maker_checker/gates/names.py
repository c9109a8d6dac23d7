"""Names that a Python file uses and never defines. Nothing in the file is ever run."""

import ast

from ..parsing import parse_python

MOST_SHOWN = 8
# A file that uses one of these can make names as it runs, which pyflakes cannot see.
MAKE_NAMES = {"globals", "locals", "vars", "exec", "setattr", "builtins", "__builtins__", "gettext"}


def undefined_names(name: str, text: str, original_text: str) -> str:
    """Words for the Maker, or "". What the user's original left undefined is not its fault."""
    found = undefined_in(name, text)
    excused = undefined_in(name, original_text) if found else {}
    lines = [f"- `{word}`, on line {line}" for word, line in found.items() if word not in excused]
    title = f"{name} uses names that it never defines or imports:"
    return "\n".join([title, *lines[:MOST_SHOWN]]) if lines else ""


def undefined_in(name: str, text: str) -> dict[str, int]:
    """Each undefined name, with a line that uses it."""
    try:
        from pyflakes import checker, messages  # type: ignore[import-untyped]

        tree = parse_python(text.removeprefix("\ufeff"))
        complaints = checker.Checker(tree, name, withDoctest=False).messages
    except (ImportError, SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    found = {c.message_args[0]: c.lineno for c in complaints if type(c) is messages.UndefinedName}
    # pyflakes also reads the words in a quoted annotation, which Python never looks up.
    used = {node.id for node in names_under(tree)} if found else set()
    return {
        word: line
        for word, line in found.items()
        if word in used and not used & MAKE_NAMES and not is_set_later_in_a_loop(tree, word, line)
    }


def is_set_later_in_a_loop(tree: ast.AST, word: str, line: int) -> bool:
    """pyflakes reads from top to bottom, but a loop's next turn sees what this one has set."""
    return any(
        node.id == word and isinstance(node.ctx, ast.Store) and loop.lineno <= line < node.lineno
        for loop in ast.walk(tree)
        if isinstance(loop, ast.For | ast.AsyncFor | ast.While)
        for node in names_under(loop)
    )


def names_under(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
