"""The copy of the project, in which every command runs.

It mirrors real paths under one root, so `../` and a file outside the folder are where they
should be. A command may leave anything in it, links above all. So nothing here follows a link:
what is not exactly as we left it is removed, and then made anew.
"""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from os.path import dirname, isdir, isfile, realpath, splitdrive
from pathlib import Path

from .contents import Contents, Item

ORDER = ["folder", "file", "draft", "build", "shared", "link"]  # in which things are made


def stamp_of(path: str) -> object:
    status = os.lstat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_real_folder(path: str) -> bool:
    status = os.lstat(path)
    is_junction = sys.platform == "win32" and status.st_reparse_tag
    return stat.S_ISDIR(status.st_mode) and not is_junction


def opened(folder: str) -> list[str]:
    """What a folder holds, whatever a command did to its permissions."""
    os.chmod(folder, 0o700)
    return [folder + os.sep + name for name in os.listdir(folder)]


def remove(path: str) -> None:
    if is_real_folder(path):
        for each in opened(path):
            remove(each)
        os.rmdir(path)
        return
    if sys.platform == "win32" and stat.S_ISREG(os.lstat(path).st_mode):
        os.chmod(path, stat.S_IWRITE)  # or a read-only file would stay
    os.unlink(path)


def link(target: str, path: str) -> None:
    if sys.platform != "win32":
        os.symlink(target, path)
    elif isdir(target):  # Windows lets few users make a real link
        with suppress(OSError):  # and some drives have no junctions either
            __import__("_winapi").CreateJunction(target, path)
    else:
        shutil.copy2(target, path)


def bytes_at(path: str | Path, limit: int) -> bytes:
    """The start of a file that a command left, unless it is a link, or no plain file."""
    if realpath(path) == str(path) and isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(limit)
    return b""


class Copy:
    def __init__(self, root: Path) -> None:
        self.root = str(root)
        self.items: Contents = {}  # what it should hold, by the paths in the copy
        self.stamps: dict[str, object] = {}  # of each, as we left it

    def inside(self, path: str | Path) -> str:
        """Where a real path lies in the copy."""
        drive, rest = splitdrive(path)
        return self.root + (drive and os.sep + drive.strip(":\\")) + rest.rstrip(os.sep)

    def update(self, wanted: Contents, may_lead_out: bool) -> None:
        """Code that is neither confined nor the user's must find no link to what is real."""
        items = {self.inside(path): item for path, item in wanted.items()}
        for folder in {path.rpartition(os.sep)[0] for path in items}:
            while folder.startswith(self.root):  # whatever holds something is no link
                items[folder] = Item("folder")
                folder = dirname(folder)
        for path, item in list(items.items()):
            if item.kind == "link" and self.inside(item.source) in items:
                items[path] = Item("link", self.inside(item.source))
            elif item.kind in ("link", "shared") and not may_lead_out:
                del items[path]
        self.stamps = {x: self.stamps[x] for x in self.stamps if items.get(x) == self.items[x]}
        self.items = items
        for path in list(self.strays()):
            remove(path)
        missing = items.keys() - self.stamps.keys()
        for path in sorted(missing, key=lambda path: (ORDER.index(items[path].kind), path)):
            # What of the user's has gone, or cannot be read, is missing here too.
            with suppress(FileNotFoundError, PermissionError, FileExistsError):
                self.make(path, items[path])
                self.stamps[path] = stamp_of(path)

    def strays(self) -> Iterator[str]:
        """All that is not as we left it. The stamps of such things are forgotten."""
        stamps, self.stamps, waiting = self.stamps, {}, [self.root]
        for path in waiting:
            is_folder = path in stamps and self.items[path].kind == "folder"
            if is_folder and is_real_folder(path):
                waiting += opened(path)
            elif stamps.get(path) != stamp_of(path):
                yield path
                continue
            self.stamps[path] = stamps[path]

    def changes(self, or_rewritten: bool) -> Iterator[str]:
        """What has come, gone or been given other bytes since the last update or look."""
        before = set(self.stamps)
        for path in {*self.strays()} | (before - self.stamps.keys()):
            data = b"" if or_rewritten else self.items.get(path, Item("new")).read()
            if not data or bytes_at(path, len(data) + 1) != data:
                yield path

    def make(self, path: str, item: Item) -> None:
        if item.kind == "folder":
            os.mkdir(path)
        elif item.kind in ("file", "draft"):  # shutil.copy2 would take twice as long
            data = item.read()
            with open(path, "wb", opener=partial(os.open, mode=item.mode | stat.S_IWUSR)) as file:
                file.write(data)
            if item.kind == "file":  # a draft stays the newest, so that `make` builds it
                os.utime(path, ns=item.times)
        elif item.kind == "build":
            link(tempfile.mkdtemp(dir=f"{dirname(self.root)}/cache"), path)
        else:
            link(item.source, path)
