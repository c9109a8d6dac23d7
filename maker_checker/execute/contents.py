"""What of the user's lies in the copy. There are two rules.

In a repository, or with --test, it is the whole project. Otherwise it is the files that the
options or the task name, and the sources beside them.
"""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator
from itertools import islice
from os.path import basename, exists, join, realpath
from pathlib import Path
from typing import NamedTuple

from ..project.languages import is_code
from ..project.secrets import is_secret_file
from ..project.values import is_dotenv

LARGE, MANY_FILES = 200_000_000, 20_000  # a file or a folder past these is linked, and not copied
LEFT_OUT = """/.git /.loop /__pycache__ /.mypy_cache /.pytest_cache /.ruff_cache /.vite /.vite-temp
    /node_modules/.cache"""
NEVER = tuple(LEFT_OUT.replace("/", os.sep).split())
SETTINGS = ".venv package.json pyproject.toml pytest.ini setup.cfg tox.ini"  # code needs these too
is_secret = functools.lru_cache(100_000)(is_secret_file)  # each command asks of each file again


class Item(NamedTuple):
    """A "folder", a "file", a "draft", a "link" of the user's, or something "shared" by a link.

    A "build" folder is one that a compiler fills. It starts empty, and lasts for the whole run.
    """

    kind: str
    source: str = ""  # where its bytes are, or where it leads
    size: int = 0
    mode: int = 0o644
    times: tuple[int, int] = (0, 0)  # of its last change of any kind, and of its bytes
    data: bytes = b""  # of a draft

    def read(self) -> bytes:
        return Path(self.source).read_bytes() if self.kind == "file" else self.data


Items = Iterator[tuple[str, Item]]  # each by its real path
Contents = dict[str, Item]


def holds(folder: str | Path, *names: str) -> bool:
    return any(exists(join(folder, name)) for name in names)


def is_catch_all(folder: Path) -> bool:
    """A home or a temporary folder is no project, though it be a repository."""
    places = Path.home(), Path(tempfile.gettempdir())
    return any(place.resolve().is_relative_to(folder) for place in places)


def repository_of(folder: Path) -> Path | None:
    tops = (x for x in (folder, *folder.parents) if holds(x, ".git") and not is_catch_all(x))
    return next(tops, None)


def item_at(path: str) -> Item:
    status = os.stat(path)
    kind = "shared" if status.st_size > LARGE else "file"
    return Item(
        kind, path, status.st_size, status.st_mode, (status.st_ctime_ns, status.st_mtime_ns)
    )


def kind_of_folder(path: str) -> str:
    """Each of Node's packages counts by itself, so that a workspace's link leads into the copy."""
    parent, name = os.path.split(path)
    if "node_modules" in parent.split(os.sep)[-2:]:
        return "folder" if name.startswith((".bin", "@")) else "shared"
    if name == "target" and holds(parent, "Cargo.toml"):
        return "build"
    return "shared" if holds(path, "pyvenv.cfg", "conda-meta") else "folder"


def listing(folder: str) -> Items:
    """What lies right in a folder. Sockets, pipes and what cannot be read are passed over."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            path = entry.path
            if path.endswith(NEVER):
                continue
            if entry.is_symlink():
                yield path, Item("link", realpath(path))
            elif entry.is_dir():
                yield path, Item(kind_of_folder(path), path)
            elif entry.is_file():
                yield path, item_at(path)


def tree(folder: str) -> Items:
    for path, item in listing(folder):
        yield path, item
        if item.kind == "folder":
            yield from tree(path)


def whole_project(folder: str, named: list[Path], large: set[str]) -> Items:
    """`large` remembers the folders that are shared, so that each is measured once.

    Nothing can be hidden or replaced in those, so one with a secret or a named file is taken apart.
    """
    for path, item in listing(folder):
        if path in large:
            yield path, Item("shared", path)
            continue
        found = dict(islice(tree(path), MANY_FILES)) if item.kind == "folder" else {}
        if len(found) < MANY_FILES and sum(each.size for each in found.values()) < LARGE:
            yield from {path: item, **found}.items()
        elif any(file.is_relative_to(path) for file in named) or any(map(is_secret, found)):
            yield from whole_project(path, named, large)
        else:
            large.add(path)
            yield path, Item("shared", path)


def sources_beside(folder: Path) -> Items:
    """A file in a package has all of that package beside it."""
    while holds(folder, "__init__.py") and not is_catch_all(folder):
        folder = folder.parent
    return sources_in(str(folder), not is_catch_all(folder))


def sources_in(folder: str, deeper: bool) -> Items:
    """Code is also imported from packages, and from the plain folders that lie right there."""
    for path, item in islice(listing(folder), MANY_FILES // 10):
        name = basename(path)
        if item.kind != "folder":
            if is_code(name) or is_dotenv(name) or name in SETTINGS.split():
                yield path, item
        elif name == "node_modules":
            yield from tree(path)
        elif holds(path, "__init__.py") or (deeper and name[0] != ".") or name == "tests":
            yield from sources_in(path, False)
