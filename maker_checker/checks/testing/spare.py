"""A spare copy of the project, for a control run when the user's files may not be written."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from ...text import Files
from .environment import is_venv

MOST_FILES, MOST_BYTES = 10_000, 200_000_000
LEFT_OUT = (".loop", ".git", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".tox")


class NoControl(Exception):
    """No control run can be had. The message says why."""


class Spare:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path_of(self, name: str) -> Path:
        try:
            path = self.folder / Path(name).resolve().relative_to(Path.cwd().resolve())
        except ValueError:
            raise NoControl(f"{name} lies outside the current folder") from None
        if self.folder not in path.resolve().parents or not path.is_file():
            raise NoControl(f"{name} lies in a folder that is not copied")
        return path

    @contextlib.contextmanager
    def holding(self, files: Files) -> Iterator[None]:
        paths = {self.path_of(name): text for name, text in files.items()}
        before = {path: path.read_bytes() for path in paths}
        for path, text in paths.items():
            path.chmod(path.stat().st_mode | 0o200)
            path.write_bytes(text.encode(errors="replace"))
        yield
        for path, data in before.items():
            path.write_bytes(data)

    def moved(self, text: str) -> str:
        """A command or a search path, pointing at the copy where it named the project."""
        here = os.getcwd()
        for inside in (each.name for each in self.folder.iterdir() if not each.is_symlink()):
            text = text.replace(os.path.join(here, inside), str(self.folder / inside))
        return os.pathsep.join(
            str(self.folder) if it == here else it for it in text.split(os.pathsep)
        )

    def import_root(self, name: str) -> str:
        """Put first on the path, this wins over an editable install of the real project."""
        folder = self.path_of(name).parent
        while folder != self.folder.parent and (folder / "__init__.py").exists():
            folder = folder.parent
        return str(folder)


@contextlib.contextmanager
def spare_copy(tick: Callable[[], None]) -> Iterator[Spare]:
    with tempfile.TemporaryDirectory(prefix="loop", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve()
        copy = top / (Path.cwd().name or "project")
        try:
            copy_project(copy, top, tick)
        except OSError as error:
            raise NoControl(f"the folder could not be copied ({error})") from error
        yield Spare(copy)


def copy_project(copy: Path, top: Path, tick: Callable[[], None]) -> None:
    """Installed packages are linked and not copied: they are large, and tests only read them."""
    folders, count, size = [Path()], 0, 0
    for folder in folders:
        (copy / folder).mkdir()
        tick()
        for path in folder.iterdir():
            count += 1
            if path.name in LEFT_OUT or path.resolve() == top:
                continue
            if path.is_symlink():
                (copy / path).symlink_to(os.readlink(path), path.is_dir())
            elif path.name == "node_modules" or is_venv(path):
                (copy / path).symlink_to(path.absolute(), True)
            elif path.is_dir():
                folders.append(path)
            elif path.is_file():
                size += path.stat().st_size
                if count > MOST_FILES or size > MOST_BYTES:
                    raise NoControl("the folder is too large to copy")
                shutil.copy2(path, copy / path)
