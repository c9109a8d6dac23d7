"""Writing files so that a crash or a full disk loses nothing."""

import contextlib
import glob
import os
import time
from pathlib import Path

from ..basics.place import at
from ..basics.text import digest


def read_bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def mode_of(path: Path) -> int | None:
    return path.stat().st_mode & 0o7777 if path.exists() else None


def write_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write all or nothing, and through a symlink, not over it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, mode = path.with_name(f".{path.name}.loop-draft"), mode or mode_of(path)
    try:
        with open(draft, "wb") as file:
            if mode:
                draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        for pause in (0.05, 0.1, 0.2):  # on Windows, any reader blocks this for a moment
            with contextlib.suppress(PermissionError):
                return os.replace(draft, path)
            time.sleep(pause)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def replace(path: Path, data: bytes | None) -> None:
    """Rewrite one of the user's files, or with None remove it."""
    if data is None:
        path.resolve().unlink(missing_ok=True)
    else:
        write_file(path, data)
    forget_bytecode(path)


def forget_bytecode(path: Path) -> None:
    """Python trusts its cache if size and second match, as they do after a quick edit."""
    for each in {path, path.resolve()}:
        for cached in each.parent.glob(f"__pycache__/{glob.escape(each.stem)}.*.pyc"):
            cached.unlink(missing_ok=True)


def keep(path: Path, folder: str) -> Path:
    """Copy a file into the run's folder, never over a different one, and say where."""
    data, copy, count = path.read_bytes(), at(folder, "kept", path.name), 1
    while read_bytes(copy) not in (None, data):
        count += 1
        copy = copy.with_name(f"{count}-{path.name}")
    if not copy.exists():
        write_file(copy, data, mode_of(path))
    return copy


def fingerprint(data: bytes | None) -> str:
    return "" if data is None else digest(data)


def restore(path: Path, data: bytes | None) -> None:
    """Undo a replace. A full disk may still have room for the original where it was."""
    try:
        replace(path, data)
    except OSError:
        if data is None:
            raise
        path.write_bytes(data)
        forget_bytecode(path)
