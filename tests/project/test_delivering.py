"""The user's files are written once, on approval, and an edit of theirs survives."""

import errno
import os
import random
import shutil
from pathlib import Path

import pytest
from harness import BAD, GOOD, after, block, kept, read, write
from tokens import GITHUB

from maker_checker.run import delivering

TEXT = "one\ntwo\nthree\nfour\n"
APPROVED = TEXT.replace("one", "ONE")
REST = "\n\ndef other():\n    return 1\n"


@pytest.fixture
def approving(server, cli):
    """A run on these files in which each becomes `text`, while the user does something."""

    def run(files, meanwhile=int, text=APPROVED):
        for name in filter(files.get, files):
            Path(name).write_bytes(files[name])
        reply = "".join(f"{name}\n{block(text, name[2:])}\n" for name in files)
        server.says(maker=[reply], checker=[after(meanwhile, "APPROVED")])
        return cli("t", "--no-run", *(f"--file={name}" for name in files))

    return run


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("Abcd", "abcD", "AbcD"),
        ("xabcd", "abc", "xabc"),
        ("Abcd", "AbcD", "AbcD"),
        ("Abcd", "Xbcd", None),
        ("Abcd", "aBcd", None),
        ("abcdx", "abcdy", None),
        ("ad", "abxcd", None),
    ],
)
def test_changes_merge_unless_they_touch(merged, ours, theirs, expected):
    for sides in [(ours, theirs), (theirs, ours)]:
        assert merged("abcd", *sides) == (expected and list(expected))


def test_any_changes_to_different_halves_both_survive(merged):
    dice = random.Random(1)

    def changed(lines):
        kept = [line if dice.random() < 0.9 else f"new {line}" for line in lines]
        return [line for line in kept if dice.random() < 0.95]

    for size in [*range(0, 60, 6), 500]:
        top, end = ([f"{half} {n}" for n in range(size)] for half in ("top", "end"))
        new_top, new_end = changed(top), changed(end)
        result = merged([*top, "-", *end], [*new_top, "-", *end], [*top, "-", *new_end])
        assert result == [*new_top, "-", *new_end]


@pytest.fixture
def merged(server, cli):
    """The lines of a file that the user saved during a run, or None if it was left as saved."""

    def run(*versions):
        base, draft, saved = ("".join(f"{line}\n" for line in each) for each in versions)
        write("a.txt", base)
        server.says(
            maker=[block(draft, "")], checker=[after(lambda: write("a.txt", saved), "APPROVED")]
        )
        if cli("t", "--file", "a.txt").code == 0:
            return read("a.txt").splitlines()
        assert read("a.txt") == saved
        return None

    return run


THREE = {"a.txt": TEXT.encode(), "n.txt": None, "b.txt": TEXT.encode()}


def test_a_merge_keeps_the_users_new_line_ends_and_secrets(approving):
    edited = f"{TEXT}{GITHUB}\n".replace("\n", "\r\n")
    said = approving({"a.txt": TEXT.encode()}, lambda: write("a.txt", edited)).said
    assert Path("a.txt").read_bytes() == edited.replace("one", "ONE").encode()
    assert edited.encode() in kept() and "your own edit" in said and GITHUB not in said


@pytest.mark.parametrize("edit", [TEXT.replace("one", "1").encode(), b"\0\1", b"", None])
def test_after_a_clash_no_file_is_written(approving, edit):
    b = Path("b.txt")
    run = approving(THREE, b.unlink if edit is None else lambda: b.write_bytes(edit))
    assert (run.code, read("a.txt"), Path("n.txt").exists()) == (3, TEXT, False)
    assert (b.read_bytes() if b.exists() else None) == edit


def test_if_the_last_file_cannot_be_written_the_others_are_put_back(approving, monkeypatch):
    def replace(path, data, really=delivering.replace):
        if path.stem == "b":
            raise OSError(errno.ENOSPC, "No space left on device")
        really(path, data)

    monkeypatch.setattr(delivering, "replace", replace)
    assert approving(THREE).code == 3
    assert (read("a.txt"), read("b.txt"), Path("n.txt").exists()) == (TEXT, TEXT, False)


@pytest.mark.parametrize(
    ("name", "before", "now"),
    [
        ("a.py", "utf-16", "utf-8"),
        ("a.py", "cp1252", "utf-8"),
        ("a.py", "utf-8-sig", "utf-8-sig"),
        ("a.txt", "utf-16", "utf-16"),
    ],
)
def test_a_file_keeps_its_encoding_unless_python_could_not_read_it(approving, name, before, now):
    approving({name: "x = 'café'\r\n".encode(before)}, text="x = 'thé'\n")
    assert Path(name).read_bytes() == "x = 'thé'\r\n".encode(now)


def test_an_edit_during_a_run_is_merged_and_told(server, cli):
    write("a.py", BAD + REST)
    edit = after(lambda: write("a.py", f"{BAD}{REST}# mine\n"), "APPROVED")
    server.says(maker=[block(GOOD + REST)], checker=[edit])
    run = cli("t", "--file", "a.py")
    assert (run.code, read("a.py")) == (0, f"{GOOD}{REST}# mine\n") and "own edit" in run.said


@pytest.mark.parametrize("words", [[], ["--file", "solution.py"]])
def test_a_clash_exits_with_3_and_says_where_the_approved_file_is(server, cli, words):
    write("solution.py", BAD)
    mine = BAD.replace("-", "*")
    server.says(checker=[after(lambda: write("solution.py", mine), "APPROVED")])
    run = cli("t", *words)
    assert (run.code, read("solution.py")) == (3, mine) and run.status != "approved"
    assert ".loop/run-001/round-1.py" in run.said and read(".loop/run-001/round-1.py") == GOOD


def test_an_edit_to_the_file_that_the_maker_never_touched_survives(server, cli):
    write("a.py", BAD)
    write("b.py", "x = 1\n")
    edit = after(lambda: write("b.py", "x = 2\n"), "APPROVED")
    server.says(maker=[f"a.py\n{block(GOOD)}"], checker=[edit])
    assert cli("t", "--file", "a.py", "--file", "b.py").code == 0
    assert (read("a.py"), read("b.py")) == (GOOD, "x = 2\n")


def test_again_writes_a_solution_that_was_cleared_away(cli):
    assert cli("t").code == 0
    os.remove("solution.py")
    assert cli("--again").code == 0 and read("solution.py") == GOOD


@pytest.mark.parametrize("role", ["maker", "checker"])
@pytest.mark.parametrize(("review", "code"), [("APPROVED", 0), ("REJECTED", 1)])
def test_git_clean_during_a_run_loses_nothing(server, cli, role, review, code):
    server.says(checker=[review])
    server.says(**{role: [after(lambda: shutil.rmtree(".loop"), server.replies[role][0])]})
    assert cli("t", "--max-rounds", 1).code == code
    assert read(".loop/run-001/replies.jsonl").count("\n") == 2 and read(".loop/.gitignore")
    assert read("solution.py" if code == 0 else ".loop/run-001/round-1.py") == GOOD
