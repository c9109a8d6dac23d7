"""What differs between two texts, in time that grows with their size and not its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from os.path import commonprefix

Pairs = list[tuple[int, int]]
Change = tuple[int, int, int, int]  # before[a:b] became after[c:d]

CONTEXT_LINES = 3
STEPS_A_LINE = 12  # what the exact search may spend before a rougher one takes over
ROUGH_PASSES = 4
CLOSE_READING = 20_000  # characters, in all, that are compared letter by letter
PIECE = 1500


def matching_lines(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """Rising index pairs of equal lines: the most there can be, unless very much has moved."""
    return match_lines(before, after, ROUGH_PASSES)


def match_lines(before: list[str], after: list[str], passes: int) -> Pairs:
    head = shared_start(before, after)
    tail = shared_start(before[head:][::-1], after[head:][::-1])
    old_end, new_end = len(before) - tail, len(after) - tail
    # A line that only one side has cannot match, so the search need not see it.
    shared = set(before[head:old_end]) & set(after[head:new_end])
    old_at = [i for i in range(head, old_end) if before[i] in shared]
    new_at = [j for j in range(head, new_end) if after[j] in shared]
    old, new = [before[i] for i in old_at], [after[j] for j in new_at]
    middle = fewest_changes(old, new) if shared else []
    if middle is None:
        middle = around_landmarks(old, new, passes)
    return [
        *((i, i) for i in range(head)),
        *((old_at[i], new_at[j]) for i, j in middle),
        *((old_end + n, new_end + n) for n in range(tail)),
    ]


def shared_start(one: list[str], other: list[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def fewest_changes(old: list[str], new: list[str]) -> Pairs | None:
    """The best matching, by Myers's method, or None if finding it would take too long."""
    steps = STEPS_A_LINE * (len(old) + len(new))
    # For each number of changes: how far into `old` each diagonal (i - j) gets.
    reach: list[dict[int, int]] = [{1: 0}]
    while steps > 0:
        changes, row = len(reach) - 1, {}
        for diagonal in range(-changes, changes + 1, 2):
            start = i = step_onto(diagonal, reach[-1])[1]
            while i < len(old) and i - diagonal < len(new) and old[i] == new[i - diagonal]:
                i += 1
            if i >= len(old) and i - diagonal >= len(new):
                return way_back(reach, diagonal, i)
            row[diagonal] = i
            steps -= 1 + i - start
        reach.append(row)
    return None


def step_onto(diagonal: int, row: dict[int, int]) -> tuple[int, int]:
    """The better neighbour from which to enter a diagonal, and where in `old` that lands."""
    inserting, deleting = row.get(diagonal + 1, -1), row.get(diagonal - 1, -2) + 1
    return (diagonal + 1, inserting) if inserting >= deleting else (diagonal - 1, deleting)


def way_back(reach: list[dict[int, int]], diagonal: int, end: int) -> Pairs:
    pairs: Pairs = []
    for row in reversed(reach):
        neighbour, start = step_onto(diagonal, row)
        pairs.extend((i, i - diagonal) for i in reversed(range(start, end)))
        diagonal, end = neighbour, row[neighbour]
    return pairs[::-1]


def around_landmarks(old: list[str], new: list[str], passes: int) -> Pairs:
    """Pair each line's nth copy with its nth copy, then match what lies between those."""
    places: dict[str, list[int]] = {}
    for j in reversed(range(len(new))):
        places.setdefault(new[j], []).append(j)
    # Where a line has as many copies as before, they are very likely the same ones.
    steady = {line for line, count in Counter(old).items() if count == len(places[line])}
    usable = steady if passes > 1 and steady else places.keys()
    copies = [(i, places[s].pop()) for i, s in enumerate(old) if s in usable and places[s]]
    pairs = longest_rising(copies)
    for a, b, c, d in list(changes_between(pairs, len(old), len(new))):
        if passes > 1 and a < b and c < d:
            pairs += [(a + i, c + j) for i, j in match_lines(old[a:b], new[c:d], passes - 1)]
    return sorted(pairs)


def longest_rising(pairs: Pairs) -> Pairs:
    """The most pairs that rise on the right, of pairs that already rise on the left."""
    lowest_ends: list[int] = []
    ranks = []
    for _, j in pairs:
        ranks.append(bisect_left(lowest_ends, j))
        lowest_ends[ranks[-1] : ranks[-1] + 1] = [j]
    chosen: Pairs = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(lowest_ends) - 1 - len(chosen):
            chosen.append(pair)
    return chosen[::-1]


def changes_between(pairs: Pairs, old_length: int, new_length: int) -> Iterator[Change]:
    a = c = 0
    for b, d in [*pairs, (old_length, new_length)]:
        if a < b or c < d:
            yield a, b, c, d
        a, c = b + 1, d + 1


def changes_in(old: list[str], new: list[str]) -> Iterator[Change]:
    return changes_between(matching_lines(old, new), len(old), len(new))


def unified(name: str, before: str, after: str) -> str:
    """A unified diff, or "" if no line changed or the file is new."""
    if not before or before == after:
        return ""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    hunks: list[list[Change]] = []
    for change in changes_in(old, new):
        if not hunks or change[0] - hunks[-1][-1][1] > 2 * CONTEXT_LINES:
            hunks.append([])
        hunks[-1].append(change)
    lines = [line for hunk in hunks for line in hunk_lines(hunk, old, new)]
    return "\n".join([f"--- a/{name}", f"+++ b/{name}", *lines]) if lines else ""


def hunk_lines(hunk: list[Change], old: list[str], new: list[str]) -> Iterator[str]:
    lead, trail = min(CONTEXT_LINES, hunk[0][0]), min(CONTEXT_LINES, len(old) - hunk[-1][1])
    at, end = hunk[0][0] - lead, hunk[-1][1] + trail
    yield f"@@ -{line_range(at, end)} +{line_range(hunk[0][2] - lead, hunk[-1][3] + trail)} @@"
    for a, b, c, d in hunk:
        yield from (f" {line}" for line in old[at:a])
        yield from (f"-{line}" for line in old[a:b])
        yield from (f"+{line}" for line in new[c:d])
        at = b
    yield from (f" {line}" for line in old[at:end])


def line_range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{min(start + 1, end)},{end - start}"


def percent_changed(before: str, after: str) -> float:
    """The share of characters that differ. Lines are matched first, for speed."""
    if before == after:
        return 0.0
    old, new = before.splitlines(True), after.splitlines(True)
    changed, allowance = 0.0, CLOSE_READING
    for a, b, c, d in changes_in(old, new):
        for was, now in pieces("".join(old[a:b]), "".join(new[c:d])):
            size = len(was) + len(now)
            allowance -= size if was and now else 0
            # What there is no time to read closely counts as changed.
            alike = SequenceMatcher(None, was, now).ratio() if allowance >= 0 else 0
            changed += size * (1 - alike)
    return 100 * changed / (len(before) + len(after))


def pieces(was: str, now: str) -> Iterator[tuple[str, str]]:
    """Two texts cut in step, as difflib's time can grow with the cube of a long one."""
    if len(was) + len(now) > PIECE:
        for _ in ("start", "end"):
            same = len(commonprefix([was, now]))
            was, now = was[same:][::-1], now[same:][::-1]
    count = (len(was) + len(now)) // PIECE + 1
    for n in range(count):
        yield (
            was[len(was) * n // count : len(was) * (n + 1) // count],
            now[len(now) * n // count : len(now) * (n + 1) // count],
        )
