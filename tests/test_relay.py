"""examples/relay.py: the gate for outside agents."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import relay
from harness import PYTHON, ROOT, read, write

GREEN, RED = ["--test", "exit 0"], ["--test", "exit 2"]
REVIEW = ["--review-out", "review.md"]


@pytest.fixture(autouse=True)
def clean_review(server):
    write("review.md", "Looks right.\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(("text", "code"), [("Très bien\r\n", 0), ("blocker: café\r\n", 1)])
def test_reviews_are_read_in_any_case_and_encoding(encoding, text, code):
    Path("review.md").write_bytes(text.encode(encoding))
    assert relay.main(["--gate", *GREEN, *REVIEW, "--blocker-pattern", "^BLOCKER"]) == code


@pytest.mark.parametrize(
    "data",
    [b"", b"\x89PNG\0\0\0\0", "Fine.\r\n".encode("utf-16") + b"BLOCKER: a leak\n", None],
    ids=["empty", "binary", "mixed encodings", "missing"],
)
def test_without_a_readable_review_it_is_the_checkers_move(capsys, data):
    os.remove("review.md") if data is None else Path("review.md").write_bytes(data)
    assert relay.main(["--tick", *GREEN, *REVIEW]) == 1
    assert "Checker's move" in capsys.readouterr().out


def test_a_test_that_hangs_closes_the_gate():
    hang = ["--test", f'{PYTHON} -c "import time; time.sleep(60)"', "--test-timeout", "0.3"]
    assert relay.main(["--gate", *hang, *REVIEW]) == 1


def test_ticks_are_counted_until_a_reset(capsys):
    tick = ["--tick", *RED, *REVIEW]
    codes = [relay.main([*tick, "--goal", "Ship it"]), *(relay.main(tick) for _ in range(4))]
    said = capsys.readouterr().out
    assert codes == [1, 1, 1, 2, 2] and "Maker's move" in said and said.count("Ship it") == 5
    assert [relay.main(w) for w in (["--reset"], tick, ["--tick", *GREEN, *REVIEW])] == [0, 1, 0]


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--tick", *GREEN],
        ["--gate", *REVIEW],
        ["--tick", *GREEN, *REVIEW, "--max", "x"],
        ["--gate", *GREEN, *REVIEW, "--blocker-pattern", "("],
        ["--tick", *GREEN, *REVIEW, "--state", "review.md"],
        ["--reset", "--state", "review.md"],
    ],
)
def test_wrong_usage_is_neither_complete_nor_give_up(words):
    assert (relay.main(words), read("review.md")) == (64, "Looks right.\n")


def test_the_printed_check_survives_the_shell(capsys):
    test = f"""{PYTHON} -c "print('a $b')" && exit 0"""
    relay.main(["--print-check", "--test", test, "--review-out", "it's mine.md"])
    command = capsys.readouterr().out.strip()
    for review, code in [("Fine", 0), ("BLOCKER", 1)]:
        write("it's mine.md", review)
        assert subprocess.run(command, shell=True).returncode == code


def test_the_self_test_needs_no_package_and_leaves_nothing():
    command = [sys.executable, "-I", "-S", ROOT / "examples/relay.py", "--self-test"]
    assert subprocess.run(command).returncode == 0
    assert (os.listdir(), os.listdir(os.environ["TMPDIR"])) == (["review.md"], [])


def test_the_self_test_can_fail(monkeypatch):
    monkeypatch.setattr(relay, "gate", lambda args: None)
    assert relay.main(["--self-test"]) == 1
