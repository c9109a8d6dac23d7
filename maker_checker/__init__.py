"""What loop.py gains when this folder stands beside it. Every module here is private."""

import importlib
import sys
from typing import Any


class Namespace:
    """Stands for a module that was run from its path, and so is not in sys.modules."""


def wrap(lesson: dict[str, Any]) -> None:
    """Wrap the functions of the loop.py whose globals these are, whatever its name.

    Our modules say `import loop`, so each copy of the lesson gets them imported afresh.
    """
    module: Any = sys.modules.get(lesson["__name__"])
    if module is None or vars(module) is not lesson:
        module = Namespace()
        module.__dict__ = lesson
    for name in list(sys.modules):
        if name.partition(".")[0] == __name__:
            del sys.modules[name]
    earlier, sys.modules["loop"] = sys.modules.get("loop"), module
    try:
        importlib.import_module(f"{__name__}.seam").wrap_the_lesson()
    finally:
        sys.modules["loop"] = earlier or module
