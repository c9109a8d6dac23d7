"""Starts a Python draft as a user would. This file runs in the project's own Python.

First it reports each module that the draft imports and this Python lacks, with the one that was
plainly meant, or "". It looks inside functions too, which a start may never reach.
"""

import ast
import difflib
import json
import os
import pkgutil
import runpy
import sys
import traceback
from importlib import import_module, util
from pathlib import Path

from ..execute.driver import put_on_path


def lacking(tree: ast.Module) -> dict[str, str]:
    modules, used = [], []  # `used` has a pair such as ("math", "pi") for each name in a module
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                modules += [alias.name.partition(".")[0] for alias in aliases]
            case ast.ImportFrom(str(module), aliases, 0):
                modules.append(module.partition(".")[0])
                used += [(module, alias.name) for alias in aliases]
            case ast.Attribute(ast.Name(module), name):
                used.append((module, name))
    return {
        module: meant_by(module, {name for owner, name in used if owner == module}, modules)
        for module in modules
        if module not in sys.stdlib_module_names and not util.find_spec(module)
    }


def meant_by(module: str, names: set[str], imported: list[str]) -> str:
    """`collections` for `collection`. But `httpx` is no slip for `http`, which has no `get`."""
    real = [*sys.stdlib_module_names, *(each.name for each in pkgutil.iter_modules())]
    for near in difflib.get_close_matches(module, real, cutoff=0.8):
        if near not in imported and util.find_spec(near) and names <= set(dir(import_module(near))):
            return near
    return ""


def main() -> None:
    del sys.argv[0]  # what is left is the draft and its arguments
    path = Path(sys.argv[0]).absolute()
    module, code = put_on_path(path), path.read_bytes()
    Path(os.environ["LOOP_SCRATCH"], "report").write_text(json.dumps(lacking(ast.parse(code))))
    try:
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
