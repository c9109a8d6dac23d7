"""The files that the Maker may change: are they fit for that, and what do they hold?"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .. import place
from ..errors import InputError
from ..keys import hide_keys
from ..state import HOME
from .disk import read_bytes
from .encoding import MAX_INPUT, Form, read_text

MAX_FILE = 1_000_000  # bytes in one --file: about 250,000 tokens, for each Checker to read
PATH = re.compile(r"(?:\b[A-Z]:)?[-./\\\w\u00c0-\u024f]+", re.ASCII)


class Own(NamedTuple):
    """One of the user's files, as a run finds it."""

    text: str  # with its secrets hidden; form.encode puts them back
    form: Form
    data: bytes | None  # None if it does not exist
    base: str | None = None  # the text that an approval may replace, if not what is on disk


def real_path(name: str | Path) -> Path:
    """Unlike Path.resolve, this never raises for a link that loops. It stops at that link."""
    return Path(os.path.realpath(place.at(name)))


def mentioned_in(text: str) -> list[str]:
    """The words of a task that are paths of files which exist."""
    words = dict.fromkeys(word.rstrip(".") for word in PATH.findall(text[:20_000]))
    return [word for word in words if "." in word and os.path.isfile(place.at(word))]


def is_our_page(path: Path) -> bool:
    """The loop keeps a copy of each page that it writes. Any other is the user's own."""
    if path.name not in ("STATE.md", "REPORT.md"):
        return False
    return read_bytes(path) in map(read_bytes, (path.parent / HOME).glob(f"*/{path.name}"))


def check_place(name: str, taken: Sequence[str], home: Path, to_write: bool) -> None:
    path = real_path(name)
    nearest = next(filter(os.path.lexists, [path, *path.parents]))
    if os.path.isdir(path) or name.endswith(("/", os.sep)):
        raise InputError(f"{name} is a folder. Give --file the path of one file.")
    if path in map(real_path, taken) or real_path(home) in path.parents:
        raise InputError(f"{name} is also --image or a log. Choose another --file.")
    if nearest.is_symlink():
        raise InputError(f"{name} goes through a link that loops. Choose another --file.")
    if nearest != path and not nearest.is_dir():
        raise InputError(f"{nearest.name} is a file and not a folder. Choose another --file.")
    if nearest == path and not path.is_file():
        raise InputError(f"{name} is not an ordinary file. Choose another --file.")
    needed = filter(os.path.exists, [nearest, path.parent])
    if to_write and not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"{name} is read-only. Make it writable, or work on a copy.")


def read_own(name: str, encoding: str, limit: int) -> Own:
    if not os.path.exists(place.at(name)):
        return blank(name)
    text, form = read_text(name, "--file", encoding, limit)
    as_saved = form.data.decode(form.encoding)
    if hide_keys(as_saved) != as_saved:  # The key would be saved hidden, and so be lost.
        raise InputError(f"{name} holds your API key. Move the key to the environment first.")
    return Own(text, form, form.data)


def blank(name: str) -> Own:
    """A file to write from nothing. What lies there now is no starting point."""
    path = place.at(name)
    if os.path.isfile(path) and path.stat().st_size > MAX_INPUT:
        raise InputError(f"{name} is far over the size limit of 1 MB. Choose another --file.")
    return Own("", Form(name=name), read_bytes(path))
