"""--staged and --since: the change as git holds it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import KEY, ROOT, block, read, write

from maker_checker import place
from maker_checker.errors import InputError
from maker_checker.project import changes
from maker_checker.project.changes import MAX_CHANGE, read_change

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes and odd names")
GUARD = "    if not b:\n        return None\n"
SAFE = f"def divide(a, b):\n{GUARD}    return a / b\n"
UNSAFE = SAFE.replace(GUARD, "")
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def git(*words, check=True):
    return subprocess.run(["git", *words], check=check, capture_output=True, text=True).stdout


def stage(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    git("add", "-A")


def commit(files):
    stage(files)
    git("commit", "-m", "A commit")


def staged():
    return read_change(True, "", "")


def notes_in(diff):
    """The line that opens each file's part, unless it only says that a text file is new."""
    return [part.split("\n")[0] for part in diff.split("\n\n") if not part.endswith("added.")]


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[user]\nname = a\nemail = a@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git("init", "-b", "main", "project")
    monkeypatch.chdir("project")


def test_the_index_counts_and_not_the_working_folder():
    commit({"a.py": SAFE, "same.py": "x = 1\n"})
    stage({"a.py": UNSAFE})
    Path("a.py").write_text(SAFE)
    diff, files = staged()
    assert files == {"a.py": UNSAFE} and "\n-    if not b:\n" in diff


def test_before_the_first_commit():
    assert staged() == ("", {})
    stage({"a.py": SAFE})
    assert staged() == ("a.py was added.", {"a.py": SAFE})


def test_the_runs_own_files_and_a_mere_intent_to_add_are_no_change():
    commit({"a.py": SAFE})
    stage({"STATE.md": "a", "REPORT.md": "b", ".loop/run-001/a.py": "c", "sub/.loop/d": "d"})
    Path("later.py").write_text(SAFE)
    git("add", "-N", "later.py")
    assert staged() == ("", {})
    git("mv", "a.py", "sub/REPORT.md")
    assert staged()[1] == {"sub/REPORT.md": SAFE}


def test_renames_deletions_and_binary_files_are_named():
    commit({"old.py": SAFE, "gone.py": "LIMIT = 5\n", "gone.png": PICTURE})
    git("mv", "old.py", "new.py")
    git("rm", "gone.py", "gone.png")
    stage({"big.png": PICTURE + os.urandom(2 * MAX_CHANGE)})
    diff, files = staged()
    assert files == {"new.py": SAFE} and "\n-LIMIT = 5" in diff and "divide" not in diff
    assert notes_in(diff) == [
        "big.png was added. It is binary, and is not sent.",
        "gone.png was deleted. It is binary, and is not sent.",
        "gone.py was deleted.",
        "new.py was renamed from old.py.",
    ]


def test_since_goes_from_the_branch_point_to_the_last_commit(capsys):
    commit({"a.py": SAFE})
    git("switch", "-c", "work")
    commit({"a.py": UNSAFE})
    git("switch", "main")
    commit({"theirs.py": "x = 1\n"})
    git("switch", "work")
    assert read_change(False, "HEAD", "")[0] == "" == capsys.readouterr().out
    stage({"b.py": "y = 2\n"})
    diff, files = read_change(False, "main", "")
    assert files == {"a.py": UNSAFE} and "theirs" not in diff
    assert "uncommitted" in capsys.readouterr().out
    assert list(read_change(True, "main", "")[1]) == ["a.py", "b.py"]


@pytest.mark.parametrize("ref", ["nowhere", "--output=made", "--all", "-h", "HEAD:a.py", "a.py"])
def test_a_bad_ref_is_named(ref):
    commit({"a.py": SAFE})
    with pytest.raises(InputError, match=f"--since {ref} is not a branch"):
        read_change(False, ref, "")
    assert sorted(os.listdir()) == [".git", "a.py"]


def test_without_a_repository_or_without_git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with place.working_in(place.Place(tmp_path)), pytest.raises(InputError, match="repository"):
        staged()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="git, which is not installed"):
        staged()


def test_names_are_from_the_runs_folder_whatever_the_users_settings(monkeypatch):
    commit({"a.py": SAFE, "sub/old.py": "x = 1\n", ".gitattributes": "*.py -diff\n"})
    git("mv", "sub/old.py", "sub/new.py")
    stage({"a.py": UNSAFE, "sub/STATE.md": "ours"})
    with place.working_in(place.Place(Path("sub"))):
        plain = staged()
        settings = "color.ui=always diff.external=false diff.noprefix=true diff.relative=true"
        for setting in [*settings.split(), "diff.renames=false", "core.abbrev=4"]:
            git("config", *setting.split("="))
        monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
        assert staged() == plain
    assert list(plain[1]) == ["../a.py", "new.py"] and "-    if not b:" in plain[0]


@posix
@pytest.mark.parametrize("worktree", [False, True])
def test_inside_a_hook_it_sees_what_is_about_to_be_committed(tmp_path, monkeypatch, worktree):
    commit({"a.py": SAFE, "sub/b.py": ""})
    program = (
        f"import sys, json; sys.path.insert(0, {str(ROOT)!r}); import loop\n"
        "from maker_checker.project.changes import read_change\n"
        "print(json.dumps(read_change(True, '', '')[1]))"
    )
    seen, hook = tmp_path / "seen", Path(".git/hooks/pre-commit")
    command = shlex.join([sys.executable, "-c", program])
    hook.write_text(f"#!/bin/sh\ncd sub && {command} > {shlex.quote(str(seen))}\n")
    hook.chmod(0o755)
    if worktree:
        git("worktree", "add", "../other")
        monkeypatch.chdir("../other")
    Path("a.py").write_text(UNSAFE)
    git("commit", "-am", "Not staged")
    assert json.loads(seen.read_text()) == {"../a.py": UNSAFE}
    commit({"sub/b.py": SAFE})
    assert json.loads(seen.read_text()) == {"b.py": SAFE}


@posix
def test_odd_names_links_submodules_and_modes():
    commit({"run.sh": "true\n"})
    Path("run.sh").chmod(0o755)
    Path("link").symlink_to("../config")
    odd = ["-dash.py", "a b.py", 'q"uo\\te.py', "two\nlines.py", "日本.py", ":colon", "[id]*.js"]
    stage({name: f"# {number}\n" for number, name in enumerate(odd)})
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    diff, files = staged()
    assert set(files) == {"./-dash.py", *odd[1:], "run.sh"}
    assert notes_in(diff) == [
        "inner was added. It is a submodule, and is not sent.",
        "link was added. It is a link, and is not sent.",
        "run.sh was changed. Its mode went from 100644 to 100755.",
    ]


@pytest.mark.parametrize("codec", ["utf-16", "utf-8-sig", "koi8-r"])
def test_the_diff_is_of_the_text_however_it_is_saved(codec):
    commit({"a.txt": "Привет\r\n".encode(codec)})
    stage({"a.txt": "Привет\r\nмир\r\n".encode(codec)})
    diff, files = read_change(True, "", "koi8-r")
    assert files == {"a.txt": "Привет\nмир\n"} and "\n Привет\n+мир" in diff


def test_secrets_are_named_and_not_sent(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    commit({".env": "OLD=hunter1\n", "prod.env": "MOVED=hunter2\n"})
    git("rm", ".env")
    git("mv", "prod.env", "settings.txt")
    stage({"sub/.env.local": "NEW=hunter3\n", "id_rsa": "hunter4", "a.py": f"KEY = {KEY!r}\n"})
    change = staged()
    assert list(change[1]) == ["a.py"] and change[0].count("is not sent") == 4
    assert KEY not in str(change) and "hunter" not in str(change)


def test_a_merge_conflict_is_refused():
    commit({"a.py": SAFE})
    git("switch", "-c", "work")
    commit({"a.py": "x = 1\n"})
    git("switch", "main")
    commit({"a.py": "x = 2\n"})
    git("merge", "work", check=False)
    with pytest.raises(InputError, match="a.py has a merge conflict"):
        staged()


def test_a_change_past_the_limits_is_refused(monkeypatch):
    stage({"a.txt": "x" * (MAX_CHANGE // 2), "b.txt": "y" * (MAX_CHANGE // 2)})
    with pytest.raises(InputError, match="with b.txt, is over the size limit of 1 MB"):
        staged()
    stage({"a.txt": "x" * 5 * MAX_CHANGE})
    with pytest.raises(InputError, match="a.txt.* size limit of 1 MB"):
        staged()
    monkeypatch.setattr(changes, "MAX_FILES", 1)
    with pytest.raises(InputError, match="over 1 files"):
        staged()


REVIEW = ("--review", "--staged")
FINDING = "REJECTED\nmajor: divide(1, 0) raises."


def test_a_review_judges_what_is_staged_in_one_request_and_leaves_no_mess(server, cli):
    commit({"sub/a.py": SAFE, "old.txt": "words\n", "gone.py": "LIMIT = 5\n", "STATE.md": "mine"})
    git("mv", "old.txt", "new.txt")
    git("rm", "gone.py")
    stage({"sub/a.py": UNSAFE, "sub/__init__.py": "", "a.png": PICTURE})
    write("sub/a.py", SAFE)
    server.says(checker=[FINDING])
    before = git("status", "--short")
    run = cli(*REVIEW, "--no-run")
    [request] = server.to("checker")
    for words in (UNSAFE, "-    if not b:", "-LIMIT = 5", "renamed from old.txt", "It is binary"):
        assert words in request
    assert (run.code, server.roles, git("status", "--short")) == (1, ["checker"], before)
    assert "a.png" in run.said and "changed during the run" not in run.said
    assert (read("STATE.md"), read("sub/a.py")) == ("mine", SAFE)


def test_no_change_costs_no_request_and_writes_nothing(server, cli):
    commit({"a.py": SAFE})
    write("a.py", UNSAFE)
    assert cli(*REVIEW).code == cli("--review", "--since", "main").code == 0
    assert cli("--review", "--since", "nowhere").code == 2
    assert (server.requests, sorted(os.listdir())) == ([], [".git", "a.py"])


def test_a_change_that_only_deletes_is_still_reviewed(server, cli):
    commit({"a.py": SAFE})
    git("rm", "a.py")
    server.says(checker=[FINDING])
    assert cli(*REVIEW).code == 1 and "-    if not b:" in server.to("checker")[0]


def test_the_first_commit_is_reviewed_and_a_syntax_error_in_it_is_free(server, cli):
    stage({"a.py": "def f(:\n"})
    write("a.py", SAFE)
    assert (cli(*REVIEW, "--no-run").code, server.requests) == (1, [])
    git("add", "a.py")
    assert cli("--resume").code == 2
    assert (cli("--again").code, server.roles) == (0, ["checker"])


def test_the_offered_command_hands_the_findings_to_the_maker(server, cli):
    commit({"a.py": SAFE})
    git("switch", "-c", "work")
    commit({"a.py": UNSAFE})
    server.says(checker=[FINDING, "APPROVED"], maker=[block(SAFE)])
    said = cli("--review", "--since", "main", "--no-run").said
    words = said.rpartition("to the Maker:")[2].partition("loop.py")[2].split()
    assert cli(*words, "--no-run").code == 0 and read("a.py") == SAFE
    assert "divide(1, 0) raises" in server.to("maker")[0]


def test_the_checkers_checks_run_on_the_staged_text_from_any_folder(server, cli):
    commit({"a.py": SAFE, "sub/b.txt": "words\n"})
    stage({"a.py": UNSAFE})
    write("a.py", SAFE)
    server.says(checker=[f"{FINDING}\n" + block("assert divide(1, 0) is None\n")])
    run = cli(*REVIEW, "--folder", "sub")
    assert (run.code, server.roles, read("a.py")) == (1, ["checker"], SAFE)
    assert "ZeroDivisionError" in run.state["rounds"][0]["checker_feedback"]


def test_tests_of_another_copy_are_no_evidence_for_the_staged_one(server, cli):
    stage({"a.py": UNSAFE})
    write("a.py", SAFE)
    run = cli(*REVIEW, "--test", "exit 0")
    assert (run.code, server.requests) == (2, []) and "not as git holds it" in run.said


@posix
def test_the_published_hook_stops_a_commit_whose_mended_copy_is_not_staged(server):
    commit({"a.py": SAFE})
    options = read(ROOT / ".pre-commit-hooks.yaml").split("entry: maker-checker")[1].split("\n")[0]
    hook = Path(".git/hooks/pre-commit")
    write(hook, f"#!/bin/sh\n{shlex.join([sys.executable, str(ROOT / 'loop.py')])}{options}\n")
    hook.chmod(0o755)
    stage({"a.py": UNSAFE})
    write("a.py", mended := f"{SAFE}# mended\n")
    server.says(checker=[FINDING, "APPROVED"])
    git("commit", "-m", "Rejected", check=False)
    assert git("show", "HEAD:a.py") == SAFE and "mended" not in server.to("checker")[0]
    git("commit", "-am", "Approved")
    assert (git("show", "HEAD:a.py"), git("status", "--short")) == (mended, "")
