"""The files that the Maker may change: are they fit for that, and what do they hold?"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..basics.errors import InputError
from ..basics.keys import hide_keys
from ..basics.place import at
from ..state import HOME
from .disk import read_bytes
from .encoding import MAX_INPUT, Form, check_size, read_text

MAX_FILE = 1_000_000  # bytes in one --file: about 250,000 tokens, for each Checker to read
PATH = re.compile(r"(?:\b[A-Z]:)?[-./\\\w\u00c0-\u024f]+", re.ASCII)
NO_PLACE = """\
{} is a folder or is no ordinary file, or it lies behind a link that loops or behind something \
that is not a folder. Give --file the path of one file."""


class Own(NamedTuple):
    """One of the user's files, as a run finds it."""

    text: str  # with its secrets hidden; form.encode puts them back
    form: Form
    data: bytes | None  # None if it does not exist


def real_path(name: str | Path) -> Path:
    """Unlike Path.resolve, this never raises for a link that loops. It stops at that link."""
    return Path(os.path.realpath(at(name)))


def mentioned_in(text: str) -> list[str]:
    """The words of a task that are paths of files which exist."""
    words = dict.fromkeys(word.rstrip(".") for word in PATH.findall(text[:20_000]))
    return [word for word in words if "." in word and os.path.isfile(at(word))]


def is_our_page(path: Path) -> bool:
    """The loop keeps a copy of each page that it writes. Any other is the user's own."""
    if path.name not in ("STATE.md", "REPORT.md"):
        return False
    return read_bytes(path) in map(read_bytes, (path.parent / HOME).glob(f"*/{path.name}"))


def check_place(name: str, taken: Sequence[str], to_write: bool) -> None:
    path = real_path(name)
    nearest = next(filter(os.path.lexists, [path, *path.parents]))
    if path in map(real_path, taken) or real_path(HOME) in path.parents:
        raise InputError(f"{name} is also --image or a log. Choose another --file.")
    if name.endswith(("/", os.sep)) or not (
        path.is_file() if nearest == path else nearest.is_dir()
    ):
        raise InputError(NO_PLACE.format(name))
    needed = filter(os.path.exists, [nearest, path.parent])
    if to_write and not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"{name} is read-only. Make it writable, or work on a copy.")


def read_own(name: str, encoding: str, limit: int) -> Own:
    if not os.path.exists(at(name)):
        return unwritten(name)
    text, form = read_text(name, "--file", encoding, limit)
    as_saved = form.data.decode(form.encoding)
    if hide_keys(as_saved) != as_saved:  # The key would be saved hidden, and so be lost.
        raise InputError(f"{name} holds your API key. Move the key to the environment first.")
    return Own(text, form, form.data)


def unwritten(name: str) -> Own:
    """A file to write from nothing. What lies there now is no starting point."""
    path = at(name)
    if os.path.isfile(path):
        check_size(os.path.getsize(path), name, MAX_INPUT)
    return Own("", Form(name=name), read_bytes(path))
