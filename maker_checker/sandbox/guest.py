"""The sandbox from the inside. This file runs on WebAssembly, as the module `sandbox_guest`.

The guest is a snapshot of an interpreter that has just imported this file. It has no library
on disk, so it holds only the modules that were imported by then.
"""

import contextlib
import errno
import gc
import importlib
import json
import os
import pkgutil
import sys
import traceback
from typing import Any

LEFT_OUT = {"antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo"}
FOR_PYTEST = {"pytest", "_pytest", "iniconfig", "packaging"}
FOR_PYTEST |= {"pygments.lexers.python", "pygments.lexers.diff", "pygments.formatters.terminal"}
# The standard modules that stand on a part of the system that the sandbox does not have.
ABSENT = ("threading", "multiprocessing", "subprocess", "asyncio", "socket", "signal", "zoneinfo")
REFUSALS = (errno.ENOENT, errno.ENOTSUP, errno.ENOSYS, errno.EPERM)


def lacks(error: BaseException | None) -> str:
    """Why this exception may be the sandbox's fault and not the code's, or "" if it is not."""
    if error is None:
        return ""
    need = needed_by(error)
    return f"it needs {need}, which the sandbox lacks" if need else lacks(error.__context__)


def needed_by(error: BaseException) -> str | None:
    # An exception is the library's only if none of the user's code ran after the library's.
    need = module = ""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "").partition(".")[0]
        if not frame.f_code.co_filename.startswith(("/python/", "<frozen")):
            need = ""
        elif module in ABSENT:
            need = need or module
    match error:
        case _ if need:
            return need
        case KeyError() | RuntimeError() if module in ("os", "pathlib"):  # as in Path.home()
            return "an environment variable"
        case ModuleNotFoundError(name=name):
            return f"the module {name}"
        case ImportError(name=name) | AttributeError(obj=object(__name__=name)):
            return f"a part of {name}" if name in ("os", "time", *ABSENT) else None
        case OSError() if error.errno in REFUSALS:
            return f"the file {error.filename}" if error.filename else "an operating system"
        case OverflowError() if " C " in str(error) or "index-sized" in str(error):
            return "a 64-bit Python"
        case EOFError():
            return "a keyboard"
    return None


def report(value: Any) -> None:
    """The true standard error carries the reports. It is a file, so they outlast a crash."""
    print("\nreport", json.dumps(value), file=sys.__stderr__, flush=True)


class WitWorld:
    """What the worker calls. componentize-py looks for a class of this name."""

    def run(self, job: str) -> str:
        program, given = json.loads(job)
        os.chdir("/work")
        sys.path[:], sys.argv, sys.dont_write_bytecode = ["/work"], ["sandbox"], True
        sys.stdout = sys.stderr = open(1, "w", 1, "utf-8", "replace")  # noqa: SIM115
        names: dict[str, Any] = {"__name__": "sandbox_guest"}
        try:
            exec(program, names)
            for name in os.listdir():  # the user's statistics.py comes before the library's
                if name.endswith(".py"):
                    sys.modules.pop(name[:-3], None)
            names["main"](given, report)
        except BaseException as error:
            return f"raised {error!a:.300}"
        return ""


def import_all_of(name: str) -> None:
    with contextlib.suppress(BaseException):  # some modules cannot work on WebAssembly
        for part in pkgutil.iter_modules(importlib.import_module(name).__path__):
            if part.name != "__main__":
                import_all_of(f"{name}.{part.name}")


if sys.platform == "wasi":
    for name in sorted(sys.stdlib_module_names - LEFT_OUT | FOR_PYTEST):
        import_all_of(name)
    gc.freeze()  # no run need search the snapshot for garbage
