"""A spare copy of the project, for a control run when the user's files may not be written."""

import os
import shutil
from pathlib import Path

from ...place import at
from ...text import Files

MOST_BYTES, BYTES_PER_ENTRY = 200_000_000, 20_000  # so that very many small files count too
LEFT_OUT = (".loop", ".git", "__pycache__")
LINKED = ("node_modules", ".venv", "venv")  # they are large, and tests only read them


class NoCopy(Exception):
    """Why there is no copy that the tests can run in."""


def spare_copy(copy: Path, files: Files) -> Path:
    """Copy the project with these texts in it."""
    sizes = []

    def copy_file(source: str, target: str) -> None:
        sizes.append(os.path.getsize(source) + BYTES_PER_ENTRY)
        if sum(sizes) > MOST_BYTES:
            raise NoCopy("the folder is too large to copy")
        shutil.copy2(source, target)

    ignore = shutil.ignore_patterns(*LEFT_OUT, *LINKED, copy.parent.name)
    shutil.copytree(at(), copy, symlinks=True, ignore=ignore, copy_function=copy_file)
    for name in LINKED:
        if at(name).is_dir():
            (copy / name).symlink_to(at(name).absolute(), True)
    for name, text in files.items():
        path = copy / os.path.relpath(at(name), at())
        if copy.resolve() not in path.resolve().parents:
            raise NoCopy(f"{name} lies outside the folder")
        path.unlink()  # it may be read-only
        path.write_bytes(text.encode(errors="replace"))
    return copy
