"""The diff that a Checker reads, and how much of a file changed."""

import difflib
import random
import re
from pathlib import Path

import pytest
from harness import block, write

import loop


def as_text(lines):
    return "".join(f"{line}\n" for line in lines)


def test_the_diff_has_the_usual_form(server):
    dice = random.Random(4)
    for _ in range(20):
        old = [f"line {n}" for n in range(dice.randrange(40, 200))]
        new = [*old, "the end"]
        for n in range(dice.randrange(4)):
            at = dice.randrange(len(new))
            new[at : at + dice.randrange(3)] = [f"new {n}"] * dice.randrange(3)
        write("f.txt", as_text(old))
        server.says(maker=[block(as_text(new), "")])
        loop.run_loop("t", 1, file="f.txt", quiet=True)
        usual = difflib.unified_diff(old, new, "a/f.txt", "b/f.txt", n=8, lineterm="")
        assert f"```\n{as_text(usual)}```" in re.sub(",1(?= )", "", server.to("checker")[-1])


@pytest.mark.parametrize("kinds", [2, 30, 10**6])
def test_untouched_lines_keep_their_ends_however_often_they_repeat(server, kinds):
    dice = random.Random(2)
    old = [str(dice.randrange(kinds)) for _ in range(5000)]
    new = old.copy()
    for _ in range(40):
        del new[dice.randrange(len(new))]
        new.insert(dice.randrange(len(new)), "new")
    write("f.txt", "".join(line + "\r" * (n % 3 > 0) + "\n" for n, line in enumerate(old)))
    server.says(maker=[block(as_text(new), "")])
    assert loop.run_loop("t", 1, file="f.txt", quiet=True)["status"] == "approved"
    saved = Path("f.txt").read_bytes().decode()
    assert saved.splitlines() == new and abs(saved.count("\r") - 5000 * 2 // 3) <= 80


LINES = "".join(f"total_{n} = price({n}) * amount({n})\n" for n in range(100))


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("keep\nabcd\n", "keep\nabXd\n", "max_rounds_reached"),
        (f"{'a' * 5000}x{'b' * 5000}\n", f"{'a' * 5000}y{'b' * 5000}\n", "stuck"),
        (f"{'a' * 5000}\n", f"{'b' * 5000}\n", "max_rounds_reached"),
        (LINES, LINES.replace("*", "+"), "stuck"),
    ],
    ids=["a letter", "a letter in a long line", "every letter", "a letter in every line"],
)
def test_min_change_counts_characters(server, cli, before, after, status):
    server.says(maker=[block(before, ""), block(after, "")], checker=["REJECTED"])
    assert cli("t", "--file", "f.txt", "--max-rounds", 2, "--min-change", 9).status == status
