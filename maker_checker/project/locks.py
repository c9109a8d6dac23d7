"""One run to a folder, and one to a file. The system lets go when a process dies."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from ..place import at

LOCK = ".loop-lock"
BUSY = "Another run is at work in this folder. Wait for it, stop it, or use another folder."


def take(lock: BinaryIO, busy: str) -> None:
    taken = OSError if sys.platform == "win32" else BlockingIOError  # Wine gives no error code
    try:
        if sys.platform == "win32":
            import msvcrt

            lock.seek(0)
            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except taken:
        raise InputError(busy) from None


@contextlib.contextmanager
def folder_lock(home: Path) -> Iterator[None]:
    at(home).mkdir(exist_ok=True)
    with open(at(home, "lock"), "ab") as lock:
        take(lock, BUSY)
        yield


@contextlib.contextmanager
def file_lock(name: str) -> Iterator[str]:
    """Lies beside the file, where a run from any folder finds it, and names our folder.

    Yields the folder that it named before: that of a run that was killed, or "".
    """
    real = at(name).resolve()
    path = real.with_name(f".{real.name}{LOCK}")
    busy = f"Another run is at work on {name}. Wait for it, or stop it."
    with contextlib.ExitStack() as cleanup:
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                cleanup.callback(remove_quietly, folder)
        if path.is_symlink():  # never write through it
            path.unlink()
        lock = cleanup.enter_context(open(path, "a+b", buffering=0))
        take(lock, busy)
        if not (path.exists() and os.path.samestat(path.stat(), os.fstat(lock.fileno()))):
            raise InputError(busy)  # its holder removed it just as we opened it
        cleanup.callback(remove_quietly, path)
        if sys.platform == "win32":  # there, an open file cannot be removed
            cleanup.callback(lock.close)
        lock.seek(0)
        earlier = os.fsdecode(lock.read(4096))
        lock.truncate(0)
        lock.write(os.fsencode(at().absolute()))
        yield earlier


def remove_quietly(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
