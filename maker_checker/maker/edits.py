"""Applying edits: whole lines, exactly one match, and no guessing."""

from typing import NamedTuple

import loop

from ..errors import NoFile
from ..files.diffs import matching_lines
from ..text import Files

SHOWN_PLACES = 5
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
    edits = list(dict.fromkeys(edits))  # small models repeat themselves
    changed: Files = {}
    for number, edit in enumerate(edits, 1):
        try:
            name = file_for(edit, files | changed)
            changed[name] = edited(name, (files | changed)[name], edit)
        except Miss as miss:
            raise Miss(f"edit {number} of {len(edits)} {miss}") from None
    return changed


def file_for(edit: Edit, files: Files) -> str:
    """The file that an edit names or, failing a name, the only one that it fits."""
    names = ", ".join(files)
    if edit.path and edit.path not in files:
        raise NoFile(f"the reply edits {edit.path}, but only {names} may be changed")
    if edit.path or len(files) == 1:
        return edit.path or names
    fitting = [name for name in files if places_of(edit.old.strip("\n"), files[name])]
    if len(fitting) != 1:
        raise Miss(f"names no file, and fits no single one of {names}. Put a path above it")
    return fitting[0]


def edited(name: str, text: str, edit: Edit) -> str:
    if not text.strip():
        if edit.old.strip():
            raise NoFile(f"there is no text in {name} to edit yet, so send the whole file")
        return edit.new
    old, new = edit.old.removesuffix("\n"), edit.new
    if not old.strip():
        raise Miss(f"quotes no line of {name}, so it has no place. Quote a line beside it")
    if not places_of(old, text):  # models put blank lines around both halves
        old, new = old.strip("\n"), new.strip("\n") + "\n" * bool(new)
    places = places_of(old, text)
    lines, old_lines, new_lines = text.split("\n"), old.split("\n"), new.split("\n")[:-1]
    if not places:
        raise Miss(f"does not match {name}: {why_not(old_lines, lines)}")
    if len(places) > 1:
        numbers = ", ".join(str(place + 1) for place in places)
        raise Miss(
            f"matches {name} in more than one place (at lines {numbers}). Quote more lines,"
            f" so that only one fits. The first is:\n{excerpt(lines, places[0], len(old_lines))}"
        )
    start = places[0]
    # A line that the edit only repeats keeps the blanks that it had at its end.
    for was, now in matching_lines(old_lines, new_lines):
        new_lines[now] = lines[start + was]
    lines[start : start + len(old_lines)] = new_lines
    return "\n".join(lines)


def places_of(passage: str, text: str) -> list[int]:
    """The first few lines on which a passage starts. Blanks at the ends of lines do not count."""
    wanted, whole = (
        "\n".join(["", *map(str.rstrip, each.split("\n")), ""]) for each in (passage, text)
    )
    places: list[int] = []
    at = whole.find(wanted)
    while at >= 0 and len(places) < SHOWN_PLACES:
        places.append(whole.count("\n", 0, at))
        at = whole.find(wanted, at + 1)
    return places


def why_not(old: list[str], lines: list[str]) -> str:
    """What is wrong, and the passage that was probably meant. That is shown, and never edited."""
    from rapidfuzz import fuzz, process

    known = set(map(str.rstrip, lines))
    absent = [line[:SHOWN_LETTERS] for line in old if line.rstrip() not in known]
    cause = f"it has no line {absent[0]!r}" if absent else "those lines do not follow one another"
    longest = max(old, key=len)
    _, _, nearest = process.extract(longest[:SHOWN_LETTERS], lines, scorer=fuzz.ratio, limit=1)[0]
    start = max(0, nearest - old.index(longest))
    return (
        f"{cause}. Copy whole lines exactly, with their indent."
        f" This stands near line {start + 1}:\n{excerpt(lines, start, len(old))}"
    )


def excerpt(lines: list[str], start: int, length: int) -> str:
    shown = lines[max(0, start - 2) : start + min(length + 2, SHOWN_LINES)]
    return loop.fenced("\n".join(line[:SHOWN_LETTERS] for line in shown))
