"""Which names some Python sets and uses, and by what name a file is imported. Nothing is run."""

import ast
import contextlib
import functools
import os
import symtable
from pathlib import Path
from typing import Any

from ..place import at
from ..text import Files


def names_in(node: Any) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


@functools.lru_cache(32)
def globals_of(code: str) -> dict[str, str]:
    """Each global name, and whether the code has "set" it, "imported" it or only "used" it."""
    found: dict[str, str] = {}
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        scopes = [symtable.symtable(code, "<code>", "exec")]
        for scope in scopes:
            scopes += scope.get_children()
            for symbol in filter(symtable.Symbol.is_global, scope.get_symbols()):
                found.setdefault(symbol.get_name(), "used")
                if symbol.is_assigned() or symbol.is_imported():
                    found[symbol.get_name()] = "set" if symbol.is_assigned() else "imported"
    return found


def is_open_ended(code: str) -> bool:
    """Names that a file gets by `import *`, or makes as it runs, show only by running."""
    return " import *" in code or "globals()" in code


def place_of(name: str, text: str) -> tuple[str, str]:
    """The folder that a file is imported from, and its name there, such as shop.prices."""
    path = Path(os.path.abspath(at(name)))
    root, module = path.parent, path.stem
    while (root / "__init__.py").exists() or (module == path.stem and "\nfrom ." in f"\n{text}"):
        root, module = root.parent, f"{root.name}.{module}"
    return Path(os.path.relpath(root, at())).as_posix(), module.removesuffix(".__init__")


def modules_of(files: Files) -> dict[str, str]:
    """The text of each Python file, by the name that it is imported by."""
    return {place_of(name, text)[1]: text for name, text in files.items() if name.endswith(".py")}


def names_defined_in(files: Files, how: str = "set") -> dict[str, str]:
    """The module that has each. Its own name counts too, and has the package for its module."""
    found = {}
    for module, text in modules_of(files).items():
        package, _, stem = module.rpartition(".")
        found[stem] = package
        found |= {name: module for name, x in globals_of(text).items() if x == how}
    return found


def stands_in_for(node: Any, files: Files) -> bool:
    """Whether a statement would test a copy of the file's code, or imports it by a wrong name."""
    theirs = names_defined_in(files)
    stems = [module.rpartition(".")[2] for module in modules_of(files)]
    match node:
        case ast.ImportFrom(module, aliases) if module not in modules_of(files):
            is_dotted = "." in str(module) and str(module).rpartition(".")[2] in stems
            wanted = {alias.name for alias in aliases}
            return module == "__future__" or not is_dotted and wanted <= {*theirs, "*"} - {*stems}
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            is_fixture = any("fixture" in ast.unparse(each) for each in node.decorator_list)
            return name in theirs and not (is_fixture or name.startswith(("test", "Test")))
    return False
