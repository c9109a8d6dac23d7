"""Applying edits: whole lines, exactly one match, and no guessing."""

from typing import NamedTuple

from ..basics.errors import NoFile
from ..basics.text import Files

COPY_IT = "Copy whole lines exactly as they stand in the file, with their indent"


class Miss(NoFile):
    """An edit does not fit the file."""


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
    if not (edit.old.strip() and text):
        raise Miss(f"an edit quotes no line of {name}. Quote one, or send a new file whole")
    old, new, lines = edit.old.split("\n")[:-1], edit.new.split("\n")[:-1], text.split("\n")
    places = places_of(old, lines)
    if not places:
        raise Miss(f"the edit for {edit.old!r:.200} does not match {name}. {COPY_IT}")
    start, *others = places
    if others:
        raise Miss(
            f"an edit fits {name} in more than one place (at lines {start + 1}, {others[0] + 1})."
            " Quote more lines, so that only one fits"
        )
    lines[start : start + len(old)] = new
    return "\n".join(lines)


def places_of(passage: list[str], lines: list[str]) -> list[int]:
    """The lines on which a passage starts. Blanks at the ends of lines do not count."""
    wanted, lines = [*map(str.rstrip, passage)], [*map(str.rstrip, lines)]
    return [n for n in range(len(lines)) if lines[n : n + len(wanted)] == wanted]
