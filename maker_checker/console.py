"""The terminal: colour, --quiet, and one guard for closed pipes, narrow consoles and keys."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator

import loop

from .keys import hide_keys
from .place import PLACE

COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
HEADLINE = re.compile(  # the lesson's, each under its colour
    r"\n(?:(?P<bold>=+ ROUND)|(?P<cyan>\[[^\]\n]+\]:\Z)"
    r"|(?P<green>Round \d+: APPROVED\Z|LOOP COMPLETE)|(?P<red>Round \d+: \w+\Z|LOOP ENDED))"
)


def say(text: str, colour: str = "", end: str = "\n") -> None:
    with painted(colour):
        loop.say(text, end=end)


def complain(text: str) -> None:
    """An error goes to standard error, even under --quiet."""
    with contextlib.suppress(OSError, ValueError):
        print(loop.printable(hide_keys(text)), file=sys.stderr, flush=True)


def safely(lessons_say: Callable[..., None]) -> Callable[..., None]:
    """Neither a narrow console nor a closed pipe is worth ending a run for."""

    def saying(text: str, end: str = "\n") -> None:
        if PLACE.get().quiet:
            return
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        text = loop.printable(hide_keys(str(text))).encode(encoding, "replace").decode(encoding)
        headline = HEADLINE.match(text) if end else None  # a model's words come with no end
        with painted(headline and headline.lastgroup), contextlib.suppress(OSError, ValueError):
            lessons_say(text, end=end)

    return saying


@contextlib.contextmanager
def painted(colour: str | None) -> Iterator[None]:
    if colour:
        switch(COLOURS[colour])
    try:
        yield
    finally:
        if colour:
            switch("0")


def switch(code: str) -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        if sys.stdout.isatty() and not (os.environ.get("NO_COLOR") or PLACE.get().quiet):
            print(f"\x1b[{code}m", end="", flush=True)
