"""The terminal: colour, --quiet, and one guard for closed pipes, narrow consoles and keys."""

import os
import sys
from contextlib import suppress

from .keys import hide_keys
from .place import PLACE
from .text import printable

COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
HEADLINES = {
    "=====": "bold",
    "\n[": "cyan",
    ": APPROVED": "green",
    ": REJECTED": "red",
}  # loop.py's


def say(text: str, colour: str = "", end: str = "\n") -> None:
    """Neither a narrow console nor a closed pipe is worth ending a run for."""
    place = PLACE.get()
    with suppress(OSError, ValueError, AttributeError):
        if place.quiet:
            return
        encoding = sys.stdout.encoding or "utf-8"
        text = printable(hide_keys(str(text))).encode(encoding, "replace").decode(encoding)
        if end and text.startswith("\n"):  # a model's words come with no end
            colour = colour or next((HEADLINES[x] for x in HEADLINES if x in text[:20]), "")
        if colour and sys.stdout.isatty() and not os.getenv("NO_COLOR"):
            print(f"\x1b[{COLOURS[colour]}m", end="")
            place.say(text, end="")
            print("\x1b[0m", end=end, flush=True)
        else:
            place.say(text, end=end)


def complain(text: str) -> None:
    """An error goes to standard error, even under --quiet."""
    with suppress(OSError, ValueError):
        print(printable(hide_keys(text)), file=sys.stderr, flush=True)


def has_a_person() -> bool:
    """Whether there is someone to ask. Under --json, --quiet or from Python there is not."""
    return PLACE.get().may_ask and all(each and each.isatty() for each in (sys.stdin, sys.stdout))


def agrees(question: str, by_default: str) -> bool:
    with suppress(EOFError):
        complain(question)  # Under --json, standard output is not for people.
        return (input().strip().lower() or by_default) in ("y", "yes")
    return False
