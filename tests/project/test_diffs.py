"""Matching lines, the diff that a Checker reads, and how much of a file changed."""

import difflib
import random
import re

import pytest

from maker_checker.project.diffs import matching_lines, percent_changed, unified


def most_in_common(before, after):
    row = [0] * (len(after) + 1)
    for line in before:
        above, row = row, [0]
        for j, other in enumerate(after):
            row.append(above[j] + 1 if line == other else max(row[j], above[j + 1]))
    return row[-1]


def checked_pairs(before, after):
    pairs = matching_lines(before, after)
    assert all(i >= 0 and j >= 0 and before[i] == after[j] for i, j in pairs)
    assert all(a < c and b < d for (a, b), (c, d) in zip(pairs, pairs[1:], strict=False))
    return pairs


def test_short_texts_get_the_best_matching():
    dice = random.Random(1)
    for _ in range(2000):
        before, after = (dice.choices("abcd", k=dice.randrange(10)) for _ in range(2))
        assert len(checked_pairs(before, after)) == most_in_common(before, after)


@pytest.mark.parametrize("kinds", [1, 2, 30, 10**6])
@pytest.mark.parametrize("edits", [1, 40])
def test_untouched_lines_are_matched_however_often_they_repeat(kinds, edits):
    dice = random.Random(2)
    before = [str(dice.randrange(kinds)) for _ in range(5000)]
    after = before.copy()
    for _ in range(edits):
        del after[dice.randrange(len(after))]
        after.insert(dice.randrange(len(after)), str(dice.randrange(kinds + 1)))
    assert len(checked_pairs(before, after)) >= len(before) - edits


def test_a_line_that_moves_far_does_not_unmatch_the_rest():
    assert len(checked_pairs(["x", *["="] * 5000], [*["="] * 5000, "x"])) == 5000


@pytest.mark.parametrize("kinds", [2, 50, 10**6])
def test_shuffled_texts_still_get_a_sound_matching(kinds):
    dice = random.Random(3)
    before = [str(dice.randrange(kinds)) for _ in range(2000)]
    assert checked_pairs(before, dice.sample(before, 1900))


def test_swapped_halves_keep_the_larger_one():
    lines = [str(n) for n in range(3000)]
    assert len(checked_pairs(lines, lines[1000:] + lines[:1000])) == 2000


def test_the_diff_has_the_usual_form():
    dice = random.Random(4)
    for _ in range(200):
        old = [f"line {n}" for n in range(dice.randrange(1, 200))]
        new = old.copy()
        for n in range(dice.randrange(4)):
            at = dice.randrange(len(new) + 1)
            new[at : at + dice.randrange(3)] = [f"new {n}"] * dice.randrange(3)
        before, after = ("".join(f"{line}\n" for line in lines) for lines in (old, new))
        usual = difflib.unified_diff(old, new, "a/f", "b/f", lineterm="")
        assert re.sub(",1(?= )", "", unified("f", before, after)) == "\n".join(usual)


@pytest.mark.parametrize(
    ("before", "after", "percent"),
    [
        ("", "", 0),
        ("a\n", "a\n", 0),
        ("", "a\n", 100),
        ("keep\nabcd\n", "keep\nabXd\n", 10),
        ("a" * 50_000 + "x" + "b" * 49_999, "a" * 50_000 + "y" + "b" * 49_999, 0.001),
        ("a" * 40_000, "b" * 40_000, 100),
    ],
    ids=["empty", "same", "new", "a letter", "a letter in a long line", "every letter"],
)
def test_percent_changed_counts_characters(before, after, percent):
    assert percent_changed(before, after, 100) == pytest.approx(percent)


def test_a_small_change_to_each_of_many_lines_is_a_small_change():
    before = "".join(f"total_{n} = price({n}) * amount({n})\n" for n in range(100))
    assert 2 < percent_changed(before, before.replace("*", "+"), 20) < 20
