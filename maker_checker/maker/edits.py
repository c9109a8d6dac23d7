"""Applying edits: whole lines, exactly one match, and no guessing."""

import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from ..errors import NoFile
from ..files.diffs import matching_lines
from .labels import Label
from .pairing import is_fence

SHOWN_LINES = 30
SHOWN_LETTERS = 300


class Miss(NoFile):
    """An edit does not fit the file. The message says what stands there instead."""


class Edit(NamedTuple):
    label: Label
    lines: tuple[str, ...]  # the old lines, a divider, and the new lines
    dividers: tuple[int, ...]  # more than one where the text has lines that look like it


class Draft:
    """A file under edit."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.lines = text.removesuffix("\n").split("\n") if text else []
        self.ending = "\n" if text.endswith("\n") or not text else ""
        # With one letter for each distinct line, str.find looks for whole lines, and quickly.
        self.alphabet: dict[str, str] = {}
        self.spelling = self.spell(self.lines)

    def text(self) -> str:
        return "\n".join(self.lines) + self.ending

    def spell(self, lines: list[str]) -> str:
        if len(self.alphabet) + len(lines) > sys.maxunicode:
            raise NoFile("the edits are too long")
        letters = self.alphabet
        return "".join(
            letters.setdefault(line.rstrip(" \t\r"), chr(len(letters))) for line in lines
        )

    def places(self, lines: list[str], most: int = 2) -> list[int]:
        """Where these lines stand in the file, blanks at their ends aside."""
        wanted, found = self.spell(lines), [-1]
        while len(found) <= most and (at := self.spelling.find(wanted, found[-1] + 1)) >= 0:
            found.append(at)
        return found[1:]

    def halves(self, edit: Edit) -> tuple[list[str], list[str]]:
        """The old and the new lines. A line of equals signs that the file has there is text."""
        lines, dividers = list(edit.lines), edit.dividers
        passed = bisect_left(dividers[:-1], True, key=lambda n: not self.places(lines[: n + 1], 1))
        divider = dividers[passed]
        return lines[:divider], lines[divider + 1 :]

    def fit(self, edit: Edit) -> tuple[list[str], list[str], list[int]]:
        """An edit's old and new lines, and the places where the old ones stand."""
        old, new = self.halves(edit)
        if not any(map(str.strip, old)):
            return [], new, [] if any(map(str.strip, self.lines)) else [0]
        for tidy_old, tidy_new in without_packing(old, new):
            if places := self.places(tidy_old, 5):
                return tidy_old, tidy_new, places
        return old, new, []

    def apply(self, edit: Edit, title: str) -> None:
        old, new, places = self.fit(edit)
        if len(places) != 1:
            raise Miss(f"{title} {self.why_not(old, places)}")
        start, end = places[0], places[0] + len(old)
        # A line that the edit only repeats keeps the blanks that it had at its end.
        for i, j in matching_lines(old, new):
            new[j] = self.lines[start + i]
        self.lines[start:end] = new
        self.spelling = self.spelling[:start] + self.spell(new) + self.spelling[end:]

    def why_not(self, old: list[str], places: list[int]) -> str:
        if not old:
            return f"quotes no line of {self.name}, so it has no place. Quote a line beside it"
        if places:
            numbers = ", ".join(str(place + 1) for place in places)
            return (
                f"matches {self.name} in more than one place (at lines {numbers}). Quote more"
                f" lines, so that only one fits. The first is:\n{self.excerpt(places[0], len(old))}"
            )
        missing = next((line for line in old if not self.places([line], 1)), None)
        cause = "those lines do not follow one another there"
        if missing is not None:
            cause = f"it has no line {missing[:SHOWN_LETTERS]!r}"
        start = self.nearest(old)
        advice = f"does not match {self.name}: {cause}. Copy whole lines exactly, with their indent"
        if start is None:
            return f"{advice}. Nothing in the file is like them"
        return f"{advice}. This stands near line {start + 1}:\n{self.excerpt(start, len(old))}"

    def nearest(self, old: list[str]) -> int | None:
        """Where the lines were probably meant to be. This is only ever shown, never edited."""
        wanted = {line.strip(): n for n, line in enumerate(old) if line.strip()}
        bare = [line.strip() for line in self.lines]
        copies = Counter(bare)
        votes: dict[int, float] = {}
        for n, line in enumerate(bare):
            if line in wanted:
                votes[n - wanted[line]] = votes.get(n - wanted[line], 0) + 1 / copies[line]
        if votes:
            return max(0, max(votes, key=votes.__getitem__))
        longest = max(wanted, key=len)
        found = next((n for n, line in enumerate(bare) if longest in line), None)
        if found is None:
            words = set(longest[:SHOWN_LETTERS].split())
            starts = [line[:SHOWN_LETTERS] for line in bare]
            likely = sorted(starts, key=lambda line: -len(words.intersection(line.split())))
            close = get_close_matches(longest[:SHOWN_LETTERS], likely[:200], 1, 0.4)
            found = starts.index(close[0]) if close else None
        return None if found is None else max(0, found - wanted[longest])

    def excerpt(self, start: int, length: int) -> str:
        lines = self.lines[max(0, start - 2) : start + min(length + 2, SHOWN_LINES)]
        text = "\n".join(line[:SHOWN_LETTERS] for line in lines)
        fence = "`" * 3
        while fence in text:
            fence += "`"
        return f"{fence}\n{text}\n{fence}"


def without_packing(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The two halves as they came, then less the blank lines and fences put around them."""
    yield old, new
    for _ in ("start", "end"):
        blank = blank_at_start(old)
        old, new = old[blank:][::-1], new[min(blank, blank_at_start(new)) :][::-1]
    yield old, new
    if len(old) > 2 and len(new) > 1 and all(map(is_fence, (old[0], old[-1], new[0], new[-1]))):
        yield old[1:-1], new[1:-1]


def blank_at_start(lines: list[str]) -> int:
    return next((n for n, line in enumerate(lines) if line.strip()), len(lines))
