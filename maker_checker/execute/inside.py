"""Loaded as sitecustomize.py by each Python that a command starts.

This is the user's Python, so the file needs nothing of the package, and no recent syntax.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from os.path import dirname, isdir, isfile, realpath, splitdrive
from typing import Any

PYTEST = """pytest _pytest py pluggy iniconfig packaging pygments colorama exceptiongroup tomli
    typing_extensions"""


def in_the_copy(path: str) -> str:
    drive, rest = splitdrive(realpath(path))
    mirrored = os.environ["LOOP_COPY"] + (drive and os.sep + drive.strip(":\\")) + rest
    is_there = isdir(mirrored) or isfile(mirrored + ".py")
    return mirrored if is_there and realpath(mirrored) == mirrored else path


class OurPytest:
    """The last place to look, for a Python that has no pytest. It offers nothing else of ours."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        ours = os.environ.get("LOOP_PYTEST", "").split(os.pathsep)
        return PathFinder.find_spec(name, ours) if name in PYTEST.split() else None


def start() -> None:
    # An editable install points at the original: by a path, or by a table of setuptools'.
    sys.path[:] = [in_the_copy(path) for path in sys.path if path != dirname(__file__)]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            table = getattr(module, "MAPPING", {})
            table.update({package: in_the_copy(path) for package, path in table.items()})
    sys.meta_path.append(OurPytest)
    if sys.version_info >= (3, 14) and sys.platform == "linux":
        # The usual way, "forkserver", needs a socket. The program may still choose its own.
        context: Any = __import__("multiprocessing.context").context
        context._default_context._default_context = context._concrete_contexts["spawn"]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # the user's own sitecustomize, if there is one
    except ImportError:
        sys.modules[__name__] = ours


if __name__ == "sitecustomize" and "LOOP_COPY" in os.environ:
    start()
