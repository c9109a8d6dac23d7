"""What differs between two texts."""

from difflib import SequenceMatcher

AROUND = 8  # the lines on each side of a change that a Checker is shown
SHORT = 200  # lines in two texts, which difflib compares in less time than rapidfuzz takes to load
EXACT_UP_TO = 10**9  # pairs of lines; the exact search needs a bit of memory for each


def compared(old: list[str], new: list[str]) -> SequenceMatcher[str]:
    """On long texts difflib's own search can take minutes, so rapidfuzz does that part."""
    if len(old + new) < SHORT:
        return SequenceMatcher(None, old, new)
    from rapidfuzz.distance import Indel, Levenshtein

    is_short = len(old) * len(new) <= EXACT_UP_TO
    steps = Indel.editops(old, new) if is_short else Levenshtein.editops(old, new, score_hint=64)
    matcher = SequenceMatcher[str]()
    vars(matcher)["matching_blocks"] = steps.as_matching_blocks()
    return matcher


def unified(name: str, before: str, after: str, around: int = 3) -> str:
    """A unified diff with so many lines around each change, or "" if no line changed."""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    lines = []
    for hunk in compared(old, new).get_grouped_opcodes(around):
        (_, a, _, c, _), (_, _, b, _, d) = hunk[0], hunk[-1]
        lines.append(f"@@ -{min(a + 1, b)},{b - a} +{min(c + 1, d)},{d - c} @@")
        for kind, a, b, c, d in hunk:
            lines += [(" " if kind == "equal" else "-") + line for line in old[a:b]]
            lines += [f"+{line}" for line in new[c:d] if kind != "equal"]
    return "\n".join([f"--- a/{name}", f"+++ b/{name}", *lines]) if lines else ""


def percent_changed(before: str, after: str, most: float) -> float:
    """The share of characters that differ. For speed, any share above `most` counts as 100."""
    from rapidfuzz.distance import Indel

    return 100 * Indel.normalized_distance(before, after, score_cutoff=min(most / 100, 1))
