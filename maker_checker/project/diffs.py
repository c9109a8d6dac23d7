"""What differs between two texts."""

from difflib import SequenceMatcher
from typing import Any

from ..errors import NoFile

SHORT = 200  # lines in two texts, which difflib compares in less time than rapidfuzz takes to load
EXACT_UP_TO = 10**9  # pairs of lines; the exact search needs a bit of memory for each


class Matcher(SequenceMatcher[str]):
    """difflib's own search can take minutes on a long file, so rapidfuzz does that part."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        from rapidfuzz.distance import Indel, Levenshtein

        is_short = len(old) * len(new) <= EXACT_UP_TO
        steps = (
            Indel.editops(old, new) if is_short else Levenshtein.editops(old, new, score_hint=64)
        )
        self.runs = steps.as_matching_blocks()
        super().__init__()

    def get_matching_blocks(self) -> Any:
        return self.runs


def compared(old: list[str], new: list[str]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, old, new) if len(old + new) < SHORT else Matcher(old, new)


def matching_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Rising index pairs of equal lines: the most there can be, unless the texts are huge."""
    runs = Matcher(old, new).runs if old else []
    return [(i + n, j + n) for i, j, size in runs for n in range(size)]


def changes_in(old: list[str], new: list[str]) -> list[tuple[list[str], list[str]]]:
    """Each passage that changed, as it was and as it is."""
    steps = compared(old, new).get_opcodes()
    return [(old[a:b], new[c:d]) for kind, a, b, c, d in steps if kind != "equal"]


def merged(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """The lines with the changes of both sides. NoFile if two changes overlap or touch."""
    changes = {  # A change that both sides made counts once.
        (start, end, tuple(side[first:last]))
        for side in (ours, theirs)
        for kind, start, end, first, last in compared(base, side).get_opcodes()
        if kind != "equal"
    }
    lines, free_from = base.copy(), len(base) + 1
    for start, end, new in sorted(changes, reverse=True):  # Backwards, so that no number shifts.
        if end >= free_from:
            raise NoFile("both changed the same lines")
        lines[start:end], free_from = new, start
    return lines


def unified(name: str, before: str, after: str) -> str:
    """A unified diff, or "" if no line changed or the file is new."""
    if not before or before == after:
        return ""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    lines = []
    for hunk in compared(old, new).get_grouped_opcodes():
        (_, a, _, c, _), (_, _, b, _, d) = hunk[0], hunk[-1]
        lines.append(f"@@ -{line_range(a, b)} +{line_range(c, d)} @@")
        for kind, a, b, c, d in hunk:
            if kind == "equal":
                lines += [f" {line}" for line in old[a:b]]
            else:
                lines += [f"-{line}" for line in old[a:b]] + [f"+{line}" for line in new[c:d]]
    return "\n".join([f"--- a/{name}", f"+++ b/{name}", *lines]) if lines else ""


def line_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{min(start + 1, end)},{end - start}"


def percent_changed(before: str, after: str, most: float) -> float:
    """The share of characters that differ. For speed, any share above `most` counts as 100."""
    from rapidfuzz.distance import Indel

    return 100 * Indel.normalized_distance(before, after, score_cutoff=min(most / 100, 1))
