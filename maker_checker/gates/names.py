"""Names that a Python file uses and never defines. Nothing in the file is ever run."""

import ast

from ..parsing import parse_python
from ..project.languages import language_of

MOST_SHOWN = 8
# A file that uses one of these can make names as it runs, which pyflakes cannot see.
MAKE_NAMES = {"globals", "locals", "vars", "exec", "setattr", "builtins", "__builtins__", "gettext"}


def undefined_names(name: str, text: str, original_text: str) -> str:
    """Words for the Maker, or "". What the user's original left undefined is not its fault."""
    found = undefined_in(text) if language_of(name) == "python" else {}
    excused = undefined_in(original_text) if found else {}
    lines = [f"- `{word}`, on line {line}" for word, line in found.items() if word not in excused]
    title = f"{name} uses names that it never defines or imports:"
    return "\n".join([title, *lines[:MOST_SHOWN]]) if lines else ""


def undefined_in(text: str) -> dict[str, int]:
    """Each undefined name, with a line that uses it."""
    try:
        from pyflakes import checker, messages  # type: ignore[import-untyped]

        tree = parse_python(text.removeprefix("\ufeff"))
        complaints = checker.Checker(tree, withDoctest=False).messages
    except (ImportError, SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    # pyflakes also reads the words in a quoted annotation, which Python never looks up.
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return {
        each.message_args[0]: each.lineno
        for each in complaints
        if isinstance(each, messages.UndefinedName)
        and each.message_args[0] in used
        and not used & MAKE_NAMES
    }
