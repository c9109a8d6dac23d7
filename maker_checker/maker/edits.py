"""Applying edits: whole lines, exactly one match, and no guessing."""

from typing import NamedTuple

from ..errors import NoFile
from ..project.diffs import matching_lines
from ..text import Files, show

SHOWN_LINES = 30
SHOWN_LETTERS = 300


class Miss(NoFile):
    """An edit does not fit the file. The message says what stands there instead."""


class Edit(NamedTuple):
    path: str  # "" if the Maker gave none
    old: str  # whole lines, each with its end
    new: str


def apply_all(edits: list[Edit], files: Files) -> Files:
    """The files that the edits change. They work on copies, so a miss leaves nothing behind."""
    changed: Files = {}
    names = ", ".join(files)
    for edit in dict.fromkeys(edits):  # small models repeat themselves
        name = edit.path or names  # where there is only one file, an edit needs no path
        if name not in files:
            raise NoFile(f"only {names} may be changed, and each edit needs its path above it")
        changed[name] = edited(name, (files | changed)[name], edit)
    return changed


def edited(name: str, text: str, edit: Edit) -> str:
    if not edit.old.strip():
        if text.strip():
            raise Miss(f"an edit quotes no line of {name}. Quote a line beside its place")
        return edit.new
    old, new, lines = edit.old.split("\n")[:-1], edit.new.split("\n")[:-1], text.split("\n")
    if not places_of(old, lines):  # models put blank lines around both halves
        old, new = edit.old.strip("\n").split("\n"), new and edit.new.strip("\n").split("\n")
    places = places_of(old, lines)
    if not places:
        advice = nearest_to(old, lines) if text else "That file is still empty, so send it whole"
        raise Miss(f"an edit does not match {name}. {advice}")
    start, *others = places
    if others:
        raise Miss(
            f"an edit fits {name} in more than one place (at lines {start + 1}, {others[0] + 1})."
            f" Quote more lines, so that only one fits. {excerpt(lines, start, len(old))}"
        )
    # A line that the edit only repeats keeps the blanks that it had at its end.
    for was, now in matching_lines(old, new):
        new[now] = lines[start + was]
    lines[start : start + len(old)] = new
    return "\n".join(lines)


def places_of(passage: list[str], lines: list[str]) -> list[int]:
    """The lines on which a passage starts. Blanks at the ends of lines do not count."""
    wanted, lines = [*map(str.rstrip, passage)], [*map(str.rstrip, lines)]
    starts = (n for n, line in enumerate(lines) if line == wanted[0])
    return [n for n in starts if lines[n : n + len(wanted)] == wanted]


def nearest_to(old: list[str], lines: list[str]) -> str:
    """The passage that was probably meant. That is shown, and never edited."""
    from rapidfuzz import fuzz, process

    longest = max(old, key=len)
    _, _, nearest = process.extract(longest[:SHOWN_LETTERS], lines, scorer=fuzz.ratio, limit=1)[0]
    return (
        f"It looks for {longest[:SHOWN_LETTERS]!r}. Copy whole lines exactly, with their indent."
        f" {excerpt(lines, nearest - old.index(longest), len(old))}"
    )


def excerpt(lines: list[str], start: int, length: int) -> str:
    shown = lines[max(0, start - 2) :][: min(length + 4, SHOWN_LINES)]
    return show("This stands there", "\n".join(line[:SHOWN_LETTERS] for line in shown))
