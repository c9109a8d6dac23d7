"""Starts a Python draft as a user would. This file runs in the project's own Python.

First it reports each module that the draft imports and this Python lacks. It looks inside
functions too, which a start may never reach.
"""

import ast
import difflib
import os
import pkgutil
import runpy
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module, util
from pathlib import Path

from ..execute.driver import put_on_path


def lacking(tree: ast.Module) -> Iterator[str]:
    modules, used = [], []  # `used` has a pair such as ("math", "pi") for each name in a module
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                modules += [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), aliases, 0):
                modules.append(module)
                used += [(module, alias.name) for alias in aliases]
            case ast.Attribute(ast.Name(module), name):
                used.append((module, name))
    for module, *parts in (each.split(".") for each in modules):
        if module not in sys.stdlib_module_names and not util.find_spec(module):
            refuse_a_slip(
                module, parts + [name for owner, name in used if owner == module], modules
            )
            yield f"No module named {module!r}"


def refuse_a_slip(module: str, names: list[str], imported: list[str]) -> None:
    """`collection` means `collections`. But `httpx` is no slip for `http`, which has no `get`."""
    real = [*sys.stdlib_module_names, *(each.name for each in pkgutil.iter_modules())]
    for near in difflib.get_close_matches(module, real, n=1, cutoff=0.8):
        if (
            near not in imported
            and util.find_spec(near)
            and set(names) <= set(dir(import_module(near)))
        ):
            sys.exit(f"ImportError: there is no module {module}. Did you mean {near}?")


def main() -> None:
    del sys.argv[0]  # what is left is the draft and its arguments
    path = Path(sys.argv[0]).absolute()
    module, code = put_on_path(path), path.read_bytes()
    try:
        report = "\n".join(lacking(ast.parse(code, path)))
        Path(os.environ["LOOP_SCRATCH"], "report").write_text(report, "utf-8")
        if module == path.stem:  # it is in no package
            runpy.run_path(str(path), run_name="__main__")
        elif b"__main__" in code and path.stem != "__init__":
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        else:
            import_module(module)
    except Exception as error:
        frames = error.__traceback__  # the first few are ours
        while frames and frames.tb_frame.f_code.co_filename != str(path):
            frames = frames.tb_next
        traceback.print_exception(None, error, frames, chain=False)
        sys.exit(1)
