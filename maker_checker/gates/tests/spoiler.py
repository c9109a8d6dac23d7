"""In a control run this follows the last line of a Python draft, and makes all of it wrong.

It runs in the user's Python, so it needs nothing of the package, and no recent syntax.
"""

from __future__ import annotations

import os
from typing import Any

REPORT, OPEN = os.environ.get("LOOP_SCRATCH", "") + "/report", open  # a test may mock `open`


def note(*words: str) -> None:
    with OPEN(REPORT, "a", encoding="utf-8") as report:
        print(*words, file=report)


class Wrong:
    """Stands for every function, class and value of the module, and for all that they give."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        note("(called)")
        return Wrong()

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("_") else Wrong()

    def __eq__(self, other: object) -> bool:
        note("(compared)")
        return False


def spoil(names: dict[str, Any]) -> None:
    """Tests that live in the module stay, and doctest finds its examples in `__test__`."""
    if names["__name__"] == "__main__":
        raise SystemExit(97)
    note("(imported)")
    for name, value in list(names.items()):
        if not (name.startswith("__") or hasattr(value, "countTestCases")):
            note(name)
            names[name] = Wrong()
            if callable(value) and getattr(value, "__module__", "") == names["__name__"]:
                names.setdefault("__test__", {})[name] = value
