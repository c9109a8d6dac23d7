"""Where the run in this thread works, and whether it may print. No run changes directory."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    folder: Path = Path()
    quiet: bool = False
    may_ask: bool = False
    say: Callable[..., None] = print  # in a run, that of loop.py
    script: str = "loop.py"  # and where that file is


PLACE: ContextVar[Place] = ContextVar("place", default=Place())  # noqa: B039 (it is immutable)


def at(*parts: str | Path) -> Path:
    """A path as the user means it: from --folder, or else from the current folder."""
    return PLACE.get().folder.joinpath(*parts)


def as_named(path: Path) -> str:
    """The other way: the name by which a path is stored, and shown to a model."""
    folder = PLACE.get().folder
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


@contextlib.contextmanager
def working_in(place: Place) -> Iterator[None]:
    token = PLACE.set(place)
    try:
        yield
    finally:
        PLACE.reset(token)
