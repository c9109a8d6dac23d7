"""Runs inside each Python that a test command starts, where it is loaded as sitecustomize.py.

It notes whether the tests import a candidate, and whether the candidate then ends them. In a
control run it also breaks a module as it is imported. The file itself stays sound, so a linter
in the same command cannot fail in place of the tests.

This is the user's Python, so the file needs nothing of the package, and no recent syntax.
"""

from __future__ import annotations

import atexit
import builtins
import json
import os
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from typing import Any

HERE, MKDIR = os.path.dirname(__file__), os.mkdir  # a test may put a mock in its place
PLAN: dict[str, Any] = {}  # from plan.json: "files", "tests", and how to "spoil" a file
LOADED: dict[int, str] = {}  # by process, the candidate that it imported


def note(kind: str, path: str) -> None:
    """A note is an empty folder, named for what was seen and for the file's place in the plan."""
    with suppress(OSError):  # the watcher must never be why a test fails
        MKDIR(f"{HERE}/{kind}-{PLAN['files'].index(path)}")


def real(path: str | os.PathLike[str]) -> str:
    """Code that is given with `python -c` counts as a file named <string> in the folder."""
    return os.path.normcase(os.path.realpath(path))


def frames_in(kind: str) -> list[Any]:
    """The calls now under way in the candidate's "files", or in the "tests"."""
    frames, frame = [], sys._getframe().f_back
    while frame:
        if real(frame.f_code.co_filename) in PLAN[kind]:
            frames.append(frame)
        frame = frame.f_back
    return frames


def leaving() -> None:
    """SystemExit is on its way. A test that expects it goes on, and any other stands still."""
    ours, tests = frames_in("files"), {frame: frame.f_lasti for frame in frames_in("tests")}

    def look_back() -> None:
        if all(frame.f_lasti == step for frame, step in tests.items()):
            note("exit", real(ours[0].f_code.co_filename))

    if ours and tests:
        atexit.register(look_back)


def soft_exit(code: Any = None, leave: Any = sys.exit) -> None:
    leaving()
    leave(code)


def hard_exit(status: int, leave: Any = os._exit) -> None:
    """Nothing can catch this exit. With no caller at all, it was registered with atexit."""
    by_candidate = frames_in("files") or not sys._getframe().f_back
    if by_candidate and os.getpid() in LOADED and not status:
        note("exit", LOADED[os.getpid()])
    leave(status)


class Wrong:
    """Stands for every function, class and value of a broken module, and for all they give."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        return Wrong()

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("_") else Wrong()

    def __eq__(self, other: object) -> bool:
        note("compared", *PLAN["spoil"])
        return False


def spoil(names: dict[str, Any]) -> None:
    """Tests that live in the module stay, and doctest finds its examples in `__test__`."""
    for name, value in list(names.items()):
        if not (name.startswith("__") or hasattr(value, "countTestCases")):
            names[name] = Wrong()
            if callable(value) and getattr(value, "__module__", "") == names["__name__"]:
                names.setdefault("__test__", {})[name] = value


def exec_module(loader: Any, module: Any, usual: Any = SourceFileLoader.exec_module) -> None:
    path, names = real(loader.path), vars(module)
    if path not in PLAN["files"]:
        usual(loader, module)
        return
    note("loaded", path)
    LOADED[os.getpid()] = path
    # Python has no hook for this statement, so the statement is made to call us.
    source = loader.get_data(path).replace(b"raise SystemExit", b"raise _leaving() or SystemExit")
    code = compile(source, loader.path, "exec", dont_inherit=True)
    how = PLAN["spoil"].get(path)
    if how == "empty":
        names.update({name: None for name in code.co_names if name not in names})
    else:
        exec(code, names)
    if how == "wrong":
        spoil(names)
    note("imported", path)


def start() -> None:
    with open(f"{HERE}/plan.json") as file:
        PLAN.update(json.load(file))
    if real(sys.argv[0]) in PLAN["spoil"]:  # the tests also start it as a program
        os._exit(1)
    vars(os).update(_exit=hard_exit)
    vars(sys).update(exit=soft_exit)
    vars(builtins).update(exit=soft_exit, quit=soft_exit, _leaving=leaving)
    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment,method-assign]
    sys.path.remove(HERE)
    watcher = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # the user's own sitecustomize, if there is one
    except ImportError:
        sys.modules[__name__] = watcher


if __name__ == "sitecustomize":
    start()
