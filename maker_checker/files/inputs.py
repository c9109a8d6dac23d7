"""The files that the Maker may change: are they fit for that, and what do they hold?"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..keys import HIDDEN, hide_keys
from .disk import read_bytes
from .encoding import Form, read_text

MAX_FILE = 1_000_000  # bytes in one --file: about 250,000 tokens, for each Checker to read


class Own(NamedTuple):
    """One of the user's files, as a run finds it."""

    text: str
    form: Form
    data: bytes | None  # None if it does not exist


def check_place(name: str, taken: Sequence[str], home: Path, to_write: bool) -> None:
    path = Path(os.path.realpath(name))
    if path.is_dir() or name.endswith(("/", os.sep)):
        raise InputError(f"{name} is a folder. Give --file the path of one file.")
    if path in [Path(other).resolve() for other in taken] or home.resolve() in path.parents:
        raise InputError(f"{name} is also --image or a log. Choose another --file.")
    nearest = next(each for each in [path, *path.parents] if os.path.exists(each))
    if nearest != path and not nearest.is_dir():
        raise InputError(f"{nearest.name} is a file and not a folder. Choose another --file.")
    if nearest == path and not path.is_file():
        raise InputError(f"{name} is not an ordinary file. Choose another --file.")
    if to_write and not all(
        os.access(each, os.W_OK) for each in {nearest, path.parent} if each.exists()
    ):
        raise InputError(f"{name} is read-only. Make it writable, or work on a copy.")


def read_own(name: str, encoding: str, limit: int) -> Own:
    if not os.path.exists(name):
        return blank(name)
    text, form = read_text(name, "--file", encoding, limit)
    data = Path(name).read_bytes()
    as_saved = data.replace(b"\0", b"").decode("latin-1")
    if HIDDEN in text and hide_keys(as_saved) != as_saved:  # it would be saved hidden
        raise InputError(f"{name} holds your API key. Move the key to the environment first.")
    return Own(text, form, data)


def blank(name: str) -> Own:
    """A file to write from nothing. What lies there now is no starting point."""
    return Own("", Form(name=name), read_bytes(Path(name)))
