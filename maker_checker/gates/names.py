"""Names that a Python file uses and never defines. Nothing in the file is ever run."""

from ..basics.parsing import names_under, parse_python
from ..basics.text import first_few

# A file that uses one of these can make names as it runs, which pyflakes cannot see.
MAKE_NAMES = {"globals", "locals", "vars", "exec", "setattr", "builtins", "__builtins__", "gettext"}


def undefined_names(name: str, text: str, original_text: str) -> str:
    """Words for the Maker, or "". What the user's original left undefined is not its fault."""
    found = undefined_in(name, text)
    excused = undefined_in(name, original_text) if found else {}
    lines = [f"- `{word}`, on line {line}" for word, line in found.items() if word not in excused]
    title = f"{name} uses names that it never defines or imports:"
    return "\n".join([title, *first_few(lines)]) if lines else ""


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
    used = names_under(tree) if found else set()
    names = set() if used & MAKE_NAMES else used
    return {x: line for x, line in found.items() if x in names}
