"""The terminal: colour, --quiet, and one guard for closed pipes, narrow consoles and keys."""

import contextlib
import os
import re
import sys

from .keys import hide_keys
from .place import PLACE
from .text import printable

COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
HEADLINE = re.compile(  # the lesson's, each under its colour
    r"\n(?:(?P<bold>=+ ROUND)|(?P<cyan>\[[^\]\n]+\]:\Z)"
    r"|(?P<green>Round \d+: APPROVED\Z|LOOP COMPLETE)|(?P<red>Round \d+: \w+\Z|LOOP ENDED))"
)


def say(text: str, colour: str = "", end: str = "\n") -> None:
    """Neither a narrow console nor a closed pipe is worth ending a run for."""
    place = PLACE.get()
    if place.quiet:
        return
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    text = printable(hide_keys(str(text))).encode(encoding, "replace").decode(encoding)
    if end and (headline := HEADLINE.match(text)):  # a model's words come with no end
        colour = str(headline.lastgroup)
    with contextlib.suppress(OSError, ValueError):
        if colour and sys.stdout and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
            print(f"\x1b[{COLOURS[colour]}m", end="")
            place.say(text, end="")
            print("\x1b[0m", end=end, flush=True)
        else:
            place.say(text, end=end)


def complain(text: str) -> None:
    """An error goes to standard error, even under --quiet."""
    with contextlib.suppress(OSError, ValueError):
        print(printable(hide_keys(text)), file=sys.stderr, flush=True)


def has_a_person() -> bool:
    """Whether there is someone to ask. Under --json, --quiet or from Python there is not."""
    return PLACE.get().may_ask and all(each and each.isatty() for each in (sys.stdin, sys.stdout))
