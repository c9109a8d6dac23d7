"""The user's files are written once, on approval, and an edit of theirs survives."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from harness import BAD, GOOD, after, block, read, write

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


THREE = {"a.txt": TEXT.encode(), "n.txt": None, "b.txt": TEXT.encode()}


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


def test_an_edit_during_a_run_stays_and_the_run_can_go_on_from_it(server, cli):
    write("a.py", BAD + REST)
    edit = after(lambda: write("a.py", f"{BAD}{REST}# mine\n"), "APPROVED")
    mended = f"{GOOD}{REST}# mine\n"
    server.says(maker=[block(GOOD + REST), block(mended)], checker=[edit, "APPROVED"])
    run = cli("t", "--file", "a.py")
    assert (run.code, read("a.py")) == (3, f"{BAD}{REST}# mine\n") and "--take" in run.said
    assert (cli("--resume").code, read("a.py")) == (0, mended)
    assert "# mine" in server.to("maker")[1]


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
    assert cli("t", "--file", "a.py", "--file", "b.py").code == 3
    assert (read("a.py"), read("b.py")) == (BAD, "x = 2\n")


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
