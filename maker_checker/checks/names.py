"""Which names the files define, and by what name a file is imported. Nothing is run."""

import ast
from os.path import abspath, relpath
from pathlib import Path
from typing import Any

from ..basics.parsing import globals_of
from ..basics.place import at
from ..basics.text import Files
from ..project.inputs import real_path

FOR_TESTING = "fixture", "subprocess", "tmp_path", "def test", "class Test"


def is_open_ended(code: str) -> bool:
    """Names that a file gets by `import *`, or makes as it runs, show only by running."""
    return " import *" in code or "globals()" in code


def place_of(name: str, files: Files) -> tuple[str, str]:
    """The folder that a file is imported from, and its name there, such as shop.prices."""
    path, drafts = Path(abspath(at(name))), list(map(real_path, files))
    root, module = path.parent, path.stem
    is_relative = "\nfrom ." in f"\n{files[name]}"
    while (marker := root / "__init__.py").exists() or marker in drafts or is_relative:
        root, module, is_relative = root.parent, f"{root.name}.{module}", False
    return Path(relpath(root, at())).as_posix(), module.removesuffix(".__init__")


def modules_of(files: Files) -> dict[str, str]:
    """The text of each Python file, by the name that it is imported by."""
    return {place_of(name, files)[1]: text for name, text in files.items() if name.endswith(".py")}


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
    if isinstance(node, ast.ImportFrom) and node.module not in modules_of(files):
        wanted = {alias.name for alias in node.names}
        return node.module == "__future__" or wanted <= {*theirs, "*"}
    # A fixture, a test or a helper that starts the file may share a name with it by chance.
    is_theirs = theirs.get(getattr(node, "name", ""))
    return bool(is_theirs) and not any(map(ast.unparse(node).count, FOR_TESTING))
