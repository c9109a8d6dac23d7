"""Where the run in this thread works, and whether it may print. No run changes directory."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any, NamedTuple


class Place(NamedTuple):
    folder: Path = Path()
    quiet: bool = False
    may_ask: bool = False
    say: Callable[..., None] = print  # in a run, that of loop.py
    script: str = "loop.py"  # and where that file is
    typed: Sequence[str] = ("TASK",)  # the words of the command line, if there was one


PLACE: ContextVar[Place] = ContextVar("place", default=Place())  # noqa: B039 (it is immutable)


def at(*parts: str | Path) -> Path:
    """A path as the user means it: from --folder, or else from the current folder."""
    return PLACE.get().folder.joinpath(*parts)


@contextlib.contextmanager
def working_in(place: Place) -> Iterator[None]:
    token = PLACE.set(place)
    try:
        yield
    finally:
        PLACE.reset(token)


def in_a_thread(job: Callable[[], Any]) -> Future[Any]:
    """It works in the same place. An executor would wait for the server at exit. This does not."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future
