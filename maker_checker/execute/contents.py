"""What the copy holds: the project's files, less its secrets, with links to what is large."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..project.languages import is_code
from ..project.secrets import is_secret_file

LARGE_FILE, LARGE_FOLDER, MANY_FILES = 20_000_000, 200_000_000, 20_000
LEFT_OUT = ".git .loop __pycache__ .mypy_cache .pytest_cache .ruff_cache .cache .vite .vite-temp"
NEVER = set(LEFT_OUT.split())
is_secret = functools.lru_cache(100_000)(is_secret_file)  # each command asks of each file again


class Item(NamedTuple):
    """A "folder", a "file", a "draft", a "link" of the user's, or something "shared" by a link."""

    kind: str
    source: str = ""  # where its bytes are, or where it leads
    size: int = 0
    mode: int = 0o644
    times: tuple[int, int] = (0, 0)  # of its last change of any kind, and of its bytes
    data: bytes = b""  # of a draft

    def read(self) -> bytes:
        if self.kind != "file":
            return self.data
        with open(self.source, "rb", buffering=0) as file:
            return file.read()


def is_package(folder: str | Path) -> bool:
    return os.path.exists(f"{folder}/__init__.py")


def is_catch_all(folder: Path) -> bool:
    """A home or a temporary folder is no project, though it be a repository."""
    places = Path.home(), Path(tempfile.gettempdir())
    return any(place.resolve().is_relative_to(folder) for place in places)


def file_item(path: str) -> Item:
    status = os.stat(path)
    times = status.st_ctime_ns, status.st_mtime_ns
    return Item("file", path, status.st_size, status.st_mode, times)


def is_installed(folder: str) -> bool:
    """Each of Node's packages counts by itself, so that a workspace's link leads into the copy."""
    parent, name = os.path.split(folder)
    if "node_modules" in parent.split(os.sep)[-2:]:
        return name != ".bin" and name[0] != "@"
    return any(os.path.exists(f"{folder}/{sign}") for sign in ("pyvenv.cfg", "conda-meta"))


def listing(folder: str) -> Iterator[tuple[str, Item]]:
    """What lies right in a folder. Sockets, pipes and what cannot be read are passed over."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            path = entry.path
            if entry.name in NEVER:
                continue
            if entry.is_symlink():
                if not is_secret(target := os.path.realpath(path)):
                    yield path, Item("link", target)
            elif entry.is_dir():
                yield path, Item("shared", path) if is_installed(path) else Item("folder")
            elif entry.is_file():
                item = file_item(path)
                yield path, Item("shared", path) if item.size > LARGE_FILE else item


def tree(folder: str) -> Iterator[tuple[str, Item]]:
    for path, item in listing(folder):
        yield path, item
        if item.kind == "folder":
            yield from tree(path)


class Contents:
    """Chooses the items, by their real paths. It looks again before each command."""

    def __init__(self, folder: Path, named: list[str], has_tests: bool) -> None:
        repositories = (each for each in (folder, *folder.parents) if (each / ".git").exists())
        top = next(repositories, None)
        self.in_git = top is not None and not is_catch_all(top)
        self.top = top if top and self.in_git else folder
        self.whole = (self.in_git or has_tests) and not is_catch_all(self.top)
        self.folder, self.has_tests = folder, has_tests
        self.named = list(map(self.real, named))
        self.large: set[str] = set()
        self.near = {folder}  # the folders on the way to each named file
        for path in [folder / "any", *self.named]:
            for parent in path.parents:
                self.near.add(parent)
                inside = parent != self.top and parent.is_relative_to(self.top)
                if not (inside or (is_package(parent) and parent != self.top)):
                    break

    def real(self, name: str) -> Path:
        return Path(os.path.realpath(self.folder / name))

    def items(self) -> dict[str, Item]:
        found: dict[str, Item] = {}
        for folder in self.near:
            if not (self.whole and folder.is_relative_to(self.top)):
                found.update(self.sources_in(str(folder), not is_catch_all(folder)))
        if self.whole:
            found.update(self.everything_in(str(self.top)))
        found = {
            path: item for path, item in found.items() if not is_secret(path) or os.path.isdir(path)
        }
        return found | {str(path): file_item(str(path)) for path in self.named if path.is_file()}

    def everything_in(self, folder: str) -> Iterator[tuple[str, Item]]:
        for path, item in listing(folder):
            yield path, item
            if item.kind == "folder":
                yield from self.copied_or_shared(path)

    def copied_or_shared(self, folder: str) -> Iterator[tuple[str, Item]]:
        """Nothing can be hidden in a folder that is shared, so one with a secret is taken apart."""
        if folder not in self.large:
            found = dict(islice(tree(folder), MANY_FILES))
            size = sum(item.size for item in found.values())
            if len(found) < MANY_FILES and size < LARGE_FOLDER:
                return iter(found.items())
            if Path(folder) in self.near or any(map(is_secret, found)):
                return self.everything_in(folder)
            self.large.add(folder)
        return iter([(folder, Item("shared", folder))])

    def sources_in(self, folder: str, deeper: bool) -> Iterator[tuple[str, Item]]:
        """Source files, those of packages, and perhaps those that lie one plain folder down."""
        for path, item in islice(listing(folder), MANY_FILES // 10):
            name = os.path.basename(path)
            if item.kind != "folder":
                tools = name in (".venv", "package.json")
                if is_code(name) or tools or (self.has_tests and name[0] != "."):
                    yield path, item
            elif name == "node_modules":
                yield from tree(path)
            elif is_package(path) or (deeper and name[0] != ".") or name == "tests":
                yield from self.sources_in(path, False)
