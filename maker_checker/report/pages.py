"""Writing STATE.md and REPORT.md: all or nothing, and never over a page that is not ours."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

from ..keys import hide_keys
from ..place import at
from ..project.disk import keep, read_bytes, write_file
from ..state import State
from .details import with_details

WritePage = Callable[[str, list[str], State], None]
RUN: ContextVar[tuple[Path, Callable[[str], None]] | None] = ContextVar("run", default=None)
# What REPORT.md opens with. summary.py sets it when the Summarizer has answered.
REPORT_FACTS: ContextVar[str] = ContextVar("facts", default="")


@contextlib.contextmanager
def kept_in(folder: Path, tell: Callable[[str], None]) -> Iterator[None]:
    """Meanwhile each page is copied into this folder, and none that was there is lost."""
    token = RUN.set((folder, tell))
    try:
        yield
    finally:
        RUN.reset(token)


def place_of(name: str, state: State) -> Path:
    """A review of a change leaves the repository as it is, or a commit hook would fail."""
    return at(state["folder"], name) if state.get("change") else at(name)


def completed(write_page: WritePage) -> WritePage:
    def writing(name: str, page: list[str], state: State) -> None:
        if state:
            page = with_details(page, state)
        elif facts := REPORT_FACTS.get():  # in place of the lines that the lesson copies
            page = [facts] if page[-1] == "> " else [facts, *page[1:]]
        run, theirs = RUN.get(), place_of(name, state)
        ours = run[0] / theirs.name if run else theirs
        upcoming = ours.with_name(f".next-{ours.name}")
        # A kill can fall between any two steps, so both copies count as our own.
        # A report was paid for, so even our own is kept.
        outdated = [read_bytes(ours), read_bytes(upcoming)] if state else []
        if run and read_bytes(theirs) not in (None, *outdated):
            run[1](f"The earlier {name} is kept as {keep(theirs, run[0])}")
        try:
            write_page(str(upcoming), list(map(hide_keys, page)), state)
            write_file(theirs, upcoming.read_bytes())
            if run:
                upcoming.replace(ours)
        finally:
            if not run:
                upcoming.unlink(missing_ok=True)

    return writing
