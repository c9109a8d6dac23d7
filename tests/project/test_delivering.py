"""The user's files are written once, on approval, and an edit of theirs survives."""

import os
import random
import shutil
from pathlib import Path

import pytest
from harness import BAD, GOOD, after, block, read, write
from tokens import GITHUB

from maker_checker.errors import NoFile, Stop
from maker_checker.project import workspace as module
from maker_checker.project.diffs import merged
from maker_checker.project.inputs import MAX_FILE, read_own
from maker_checker.project.workspace import Workspace
from maker_checker.state import State, blank

TEXT = "one\ntwo\nthree\nfour\n"
APPROVED = TEXT.replace("one", "ONE")
REST = "\n\ndef other():\n    return 1\n"


def working_on(files):
    for name, data in files.items():
        if data is not None:
            Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    state = blank(State) | {"folder": "run", "options": {"encoding": ""}}
    return Workspace(state, {name: read_own(name, "", MAX_FILE) for name in files}, int)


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
def test_changes_merge_unless_they_touch(ours, theirs, expected):
    for sides in [(list(ours), list(theirs)), (list(theirs), list(ours))]:
        if expected:
            assert merged(list("abcd"), *sides) == list(expected)
        else:
            with pytest.raises(NoFile):
                merged(list("abcd"), *sides)


def test_any_changes_to_different_halves_both_survive():
    dice = random.Random(1)

    def changed(lines):
        kept = [line if dice.random() < 0.8 else f"new {line}" for line in lines]
        return [line for line in kept if dice.random() < 0.9]

    for size in [*range(60), 500]:
        top, end = ([f"{half} {n}" for n in range(size)] for half in ("top", "end"))
        new_top, new_end = changed(top), changed(end)
        result = merged([*top, "-", *end], [*new_top, "-", *end], [*top, "-", *new_end])
        assert result == [*new_top, "-", *new_end]


def test_a_merge_keeps_the_users_new_line_ends_and_secrets():
    workspace = working_on({"a.txt": TEXT})
    write("a.txt", edited := f"{TEXT}{GITHUB}\n".replace("\n", "\r\n"))
    workspace.deliver({"a.txt": APPROVED}, "there")
    assert Path("a.txt").read_bytes() == edited.replace("one", "ONE").encode()
    assert Path("run/kept/a.txt").read_bytes() == edited.encode()
    assert "your own edit" in workspace.state["notes"][-1] and GITHUB not in str(
        workspace.delivered
    )


@pytest.mark.parametrize("edit", [TEXT.replace("one", "1").encode(), b"\0\1", b"", None])
def test_after_a_clash_no_file_is_written(edit):
    workspace = working_on({"a.txt": TEXT, "new.txt": None, "b.txt": TEXT})
    os.remove("b.txt") if edit is None else Path("b.txt").write_bytes(edit)
    with pytest.raises(Stop, match="(?s)b.txt.*no file was written.*round-1"):
        workspace.deliver(dict.fromkeys(workspace.own, APPROVED), "round-1")
    assert read("a.txt") == TEXT and not Path("new.txt").exists() and not workspace.delivered
    assert module.read_bytes(Path("b.txt")) == edit


def test_if_the_last_file_cannot_be_written_the_others_are_put_back(monkeypatch):
    workspace, replace = working_on({"a.txt": TEXT, "new.txt": None, "b.txt": TEXT}), module.replace
    monkeypatch.setattr(module, "replace", lambda p, d: 1 / 0 if p.stem == "b" else replace(p, d))
    with pytest.raises(ZeroDivisionError):
        workspace.deliver(dict.fromkeys(workspace.own, APPROVED), "there")
    assert (read("a.txt"), read("b.txt"), Path("new.txt").exists()) == (TEXT, TEXT, False)


@pytest.mark.parametrize(
    ("name", "before", "now"),
    [
        ("a.py", "utf-16", "utf-8"),
        ("a.py", "cp1252", "utf-8"),
        ("a.py", "utf-8-sig", "utf-8-sig"),
        ("a.txt", "utf-16", "utf-16"),
    ],
)
def test_a_change_of_encoding_is_told(name, before, now):
    workspace = working_on({name: "x = 'café'\r\n".encode(before)})
    workspace.deliver({name: "x = 'thé'\n"}, "there")
    assert Path(name).read_bytes() == "x = 'thé'\r\n".encode(now)
    assert ("now utf-8" in workspace.state["notes"][-1]) == (before != now)


def test_a_run_says_that_a_python_file_is_no_longer_utf_16(cli):
    Path("a.py").write_bytes(BAD.encode("utf-16"))
    assert "a.py was utf-16" in cli("t", "--file", "a.py").said and read("a.py") == GOOD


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


@pytest.mark.parametrize("words", [[], ["--file", "solution.py"]])
def test_again_drops_neither_a_hand_edit_nor_a_follow_up(server, cli, words):
    write("solution.py", BAD + REST)
    last = f"# by hand\n{GOOD}{REST}# a follow-up\n"
    server.says(maker=[block(GOOD + REST), block(last)])
    assert cli("t", *words).code == 0
    write("solution.py", f"# by hand\n{GOOD}{REST}")
    assert cli("--resume", "More").code == cli("--again").code == 0
    assert read("solution.py") == last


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
