"""Starts a Python draft as a user would. This file runs in the project's own Python.

A crash is certain if the draft had not yet looked at anything outside itself. No argument, input,
variable, file or program can then have caused it, and the exit code says so.
"""

import ast
import os
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

ASKS, CERTAIN, RUNS_ON = 122, 123, 124  # exit codes
OUTSIDE = "open", "os.", "glob.", "socket.", "sqlite3.", "subprocess.", "ctypes."
LOOKS: list[object] = []


def watched(function: Any) -> Any:
    def noted(*given: Any, **named: Any) -> Any:
        LOOKS.append(given)
        return function(*given, **named)

    return noted


class Arguments(list):  # type: ignore[type-arg]
    __getitem__, __len__, __iter__ = map(watched, (list.__getitem__, list.__len__, list.__iter__))


def on_event(event: str, _: Any) -> None:
    if event == "builtins.input":
        os._exit(ASKS)
    if event.startswith(OUTSIDE) and "importlib" not in sys._getframe(1).f_code.co_filename:
        LOOKS.append(event)


def main() -> None:
    path, root, module, seconds = sys.argv[1:]
    code = Path(path).read_bytes()
    # A library may take long to load, and look at much. Neither is the draft's doing.
    for text in map(ast.unparse, ast.parse(code).body):
        if text.startswith(("import ", "from ")):
            with suppress(Exception):
                exec(text, {})

    sys.path[:0] = os.path.abspath(root), os.getcwd()
    sys.argv = Arguments([path])
    os._Environ.__getitem__ = watched(os._Environ.__getitem__)  # type: ignore[method-assign]
    os.stat = watched(os.stat)  # as os.path.exists calls it
    sys.stdin = os.fdopen(os.dup(1), "w")  # to read from that is an OSError
    sys.addaudithook(on_event)
    clock = threading.Timer(float(seconds), os._exit, [RUNS_ON])
    clock.daemon = True
    clock.start()
    try:
        if module != Path(path).stem and b"__main__" not in code:  # it is part of a package
            import_module(module)
        else:
            script = vars(sys.modules["__main__"])
            script.update(__file__=path, __package__=module.rpartition(".")[0])
            exec(compile(code, path, "exec"), script)
    except Exception as error:
        if str(error) in ("not readable", "read"):  # which is said of that stdin
            os._exit(ASKS)
        is_plain = type(error).__module__ in ("builtins", "re")  # a library's may mean anything
        is_excused = LOOKS or isinstance(error, (OSError, ModuleNotFoundError))
        traceback.print_exc(-1, chain=False)  # only now, since it opens the file
        sys.exit(CERTAIN if is_plain and not is_excused else 1)
