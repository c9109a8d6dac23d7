"""--staged and --since: the change as git holds it."""

import json
import os
import random
import shlex
import shutil
import sys
import tracemalloc
from pathlib import Path

import pytest
from gits import PICTURE, SAFE, UNSAFE, commit, git, save, stage
from harness import KEY, PYTHON, ROOT
from tokens import GITHUB, STRIPE, private_key

import loop

MAX_DIFF, MAX_INPUT = 1_000_000, 10_000_000
pytestmark = pytest.mark.usefixtures("repository", "server")
posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes and odd names")
LONG = "".join(f"value_{number} = {number}\n" for number in range(3000))
LOOK = (
    "import json, pathlib; here = pathlib.Path.cwd(); "
    "top = next(x for x in [here, *here.parents] if x.name == 'project'); "
    "files = [x for x in top.rglob('*') if x.is_file() and '.git' not in x.parts]; "
    "exit(json.dumps({x.relative_to(top).as_posix(): x.read_text() for x in files}))"
)


def staged(**options):
    """What a Checker is given: the diff, and the changed text files."""
    state = loop.run_loop("", **{"review": True, "staged": True, "no_run": True} | options)
    return state["change"], state["start"]


def seen_by_tests(**options):
    """The files that a --test finds, from the top of the repository."""
    test = f'{PYTHON} -c "{LOOK}"'
    [this] = loop.run_loop("", review=True, staged=True, test=test, **options)["rounds"]
    return json.loads(this["checker_feedback"].splitlines()[-2])


def notes_in(diff):
    """The line that opens each file's part, unless it only says that a text file is new."""
    return [part.split("\n")[0] for part in diff.split("\n\n") if not part.endswith("added.")]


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
    save({".loop/run-001/STATE.md": "a", ".loop/run-002/REPORT.md": "b", "sub/.loop/d": "d"})
    stage({"STATE.md": "a", "REPORT.md": "b"})
    Path("later.py").write_text(SAFE)
    git("add", "-N", "later.py")
    assert staged() == ("", {})
    save({"REPORT.md": "My own report.\n"})
    git("add", "REPORT.md")
    assert staged()[1] == {"REPORT.md": "My own report.\n"}


def test_renames_deletions_and_binary_files_are_named():
    commit({"old.py": SAFE, "gone.py": "LIMIT = 5\n", "gone.png": PICTURE})
    git("mv", "old.py", "new.py")
    git("rm", "gone.py", "gone.png")
    stage({"big.png": PICTURE + os.urandom(2 * MAX_DIFF)})
    diff, files = staged()
    assert files == {} and "\n-LIMIT = 5" in diff and "divide" not in diff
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
    assert (
        staged(staged=False, since="HEAD")[0] == "" and "uncommitted" not in capsys.readouterr().out
    )
    stage({"b.py": "y = 2\n"})
    diff, files = staged(staged=False, since="main")
    assert files == {"a.py": UNSAFE} and "theirs" not in diff
    assert "uncommitted" in capsys.readouterr().out
    assert list(staged(since="main")[1]) == ["a.py", "b.py"]


@pytest.mark.parametrize("ref", ["nowhere", "--output=made", "--all", "-h", "HEAD:a.py", "a.py"])
def test_a_bad_ref_is_named(ref):
    commit({"a.py": SAFE})
    with pytest.raises(ValueError, match=f"--since {ref} is not a branch"):
        staged(staged=False, since=ref)
    assert sorted(os.listdir()) == [".git", "a.py"]


def test_without_a_repository_or_without_git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(ValueError, match="repository"):
        staged(folder=tmp_path)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match="git, which is not installed"):
        staged()


def test_names_are_from_the_runs_folder_whatever_the_users_settings(monkeypatch):
    commit({"a.py": SAFE, "sub/old.py": "x = 1\n", ".gitattributes": "*.py diff=python\n"})
    git("mv", "sub/old.py", "sub/new.py")
    stage({"a.py": UNSAFE})
    plain = staged(folder="sub")
    settings = "color.ui=always diff.external=false diff.noprefix=true diff.relative=true"
    for setting in [*settings.split(), "diff.renames=false", "core.abbrev=4"]:
        git("config", *setting.split("="))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert staged(folder="sub") == plain
    assert (
        list(plain[1]) == ["../a.py"]
        and "new.py was renamed from old.py" in plain[0]
        and "-    if not b:" in plain[0]
    )


@posix
@pytest.mark.parametrize("worktree", [False, True])
def test_inside_a_hook_it_sees_what_is_about_to_be_committed(tmp_path, monkeypatch, worktree):
    commit({"a.py": SAFE, "sub/b.py": ""})
    seen, hook = tmp_path / "seen", Path(".git/hooks/pre-commit")
    command = shlex.join([sys.executable, str(ROOT / "loop.py"), "--review", "--staged", "--json"])
    hook.write_text(f"#!/bin/sh\ncd sub && {command} > {shlex.quote(str(seen))}\n")
    hook.chmod(0o755)
    if worktree:
        git("worktree", "add", "../other")
        monkeypatch.chdir("../other")
    Path("a.py").write_text(UNSAFE)
    git("commit", "-am", "Not staged")
    assert json.loads(seen.read_text())["start"] == {"../a.py": UNSAFE}
    commit({"sub/b.py": SAFE})
    assert json.loads(seen.read_text())["start"] == {"b.py": SAFE}


@posix
def test_odd_names_links_submodules_and_modes():
    commit({"run.sh": "true\n"})
    Path("run.sh").chmod(0o755)
    Path("link").symlink_to("../config")
    odd = ["-dash.py", "a b.py", 'q"uo\\te.py', "two\nlines.py", "日本.py", ":colon", "[id]*.js"]
    stage({name: f"# {number}\n" for number, name in enumerate(odd)})
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    diff, files = staged()
    assert set(files) == {"./-dash.py", *odd[1:]}
    assert notes_in(diff) == [
        "inner was added. It is a submodule, and is not sent.",
        "link was added. It is a link, and is not sent.",
        "run.sh was changed.",
    ]


@pytest.mark.parametrize("codec", ["utf-16", "utf-8-sig", "koi8-r"])
def test_the_diff_is_of_the_text_however_it_is_saved(codec):
    commit({"a.txt": "Привет\r\n".encode(codec)})
    stage({"a.txt": "Привет\r\nмир\r\n".encode(codec)})
    diff, files = staged(encoding="koi8-r")
    assert files == {"a.txt": "Привет\nмир\n"} and "\n Привет\n+мир" in diff


def test_secrets_are_named_and_not_sent(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    commit({".env": "OLD=hunter1\n", "prod.env": "MOVED=hunter2\n"})
    git("rm", ".env")
    git("mv", "prod.env", "settings.txt")
    stage({"sub/.env.local": "NEW=hunter3\n", "id_rsa": "hunter4", "a.py": f"KEY = {KEY!r}\n"})
    change = staged()
    assert list(change[1]) == ["a.py"] and change[0].count("is not sent") == 3
    assert KEY not in str(change) and "hunter" not in str(change)


def test_a_merge_conflict_is_refused():
    commit({"a.py": SAFE})
    git("switch", "-c", "work")
    commit({"a.py": "x = 1\n"})
    git("switch", "main")
    commit({"a.py": "x = 2\n"})
    git("merge", "work", check=False)
    with pytest.raises(ValueError, match="(?s)merge conflict.*a.py"):
        staged()


def test_no_file_of_secrets_is_sent_under_either_of_its_names(capsys):
    names = ["secrets.yaml", "credentials.json", ".pypirc", ".npmrc", ".pgpass", "SERVER.PEM"]
    names += [".env-prod", ".env_local", "client_secret.json", ".streamlit/secrets.toml"]
    commit({"settings.txt": LONG + "hunter\n"})
    git("mv", "settings.txt", "prod.env")
    stage({"prod.env": LONG + "hunter2\n"} | {name: f"hunter {name}" for name in names})
    (diff, files), said = staged(), capsys.readouterr().out
    assert files == {} and "hunter" not in diff
    assert all(name in said and name in diff for name in [*names, "prod.env"])


def test_a_secret_is_hidden_in_removed_lines_and_in_the_margin_of_a_changed_part(server):
    key = private_key()
    commit({"a.py": f'OLD = "{GITHUB}"\nKEY = """{key}"""\nx = 1\n{LONG}'})
    stage({"a.py": f'NEW = "{STRIPE}"\nKEY = """{key}"""\nx = 2\n{LONG}'})
    sent = str(staged()) + server.to("checker")[0]
    assert not any(secret in sent for secret in [GITHUB, STRIPE, *key.split("\n")])
    assert '-OLD = "HIDDEN_SECRET_' in sent and "+x = 2" in sent


def test_what_git_is_told_not_to_show_is_named_and_left_out():
    rules = "*.snap -diff\ngen/** linguist-generated\n*.pb.go linguist-generated=true\n"
    commit({".gitattributes": rules + "mine.lock -linguist-generated\n", "gone.txt": LONG})
    git("rm", "gone.txt")
    names = ["a.snap", "gen/a.py", "a.pb.go", "uv.lock", "web/package-lock.json", "go.sum"]
    stage({name: f"noise {name}" for name in names} | {"mine.lock": "a", "file-lock.py": "b"})
    diff, files = staged()
    assert list(files) == ["file-lock.py", "mine.lock"]
    assert "noise" not in diff and "value_1" not in diff and diff.count("is not sent") == 7


def test_a_long_or_moved_file_is_shown_by_its_changed_parts(server):
    commit({"long.py": LONG, "old.py": SAFE * 30})
    git("mv", "old.py", "new.py")
    edited = {"long.py": LONG.replace("= 1500", "= None"), "new.py": SAFE * 30 + "x = 1\n"}
    stage(edited)
    diff, files = staged()
    assert len(diff) < 1500 and files == edited
    assert "+value_1500 = None" in diff and "+x = 1" in diff
    assert diff in server.to("checker")[0] and "value_2000" not in server.to("checker")[0]


def test_a_merge_is_judged_on_all_that_it_brings_in():
    commit({"a.py": SAFE})
    git("switch", "-c", "work")
    commit({"theirs.py": "y = 1\n"})
    git("switch", "main")
    commit({"ours.py": "x = 1\n"})
    git("merge", "--no-commit", "work")
    assert staged()[1] == {"theirs.py": "y = 1\n"}


def test_under_pre_commit_with_two_refs_it_reads_what_lies_between_them(monkeypatch):
    for files in [{"a.py": SAFE}, {"a.py": UNSAFE}, {"later.py": "x = 1\n"}]:
        commit(files)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~2")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD~1")
    assert staged()[1] == {"a.py": UNSAFE}


def test_tests_get_what_was_staged_and_the_index_is_left_alone():
    commit({"a.py": SAFE, "gone.py": "", "sub/b.py": "b = 1\n", ".env": "hunter"})
    git("rm", "gone.py")
    stage({"a.py": UNSAFE})
    save({"a.py": SAFE, "sub/b.py": "b = 2\n", "untracked.py": ""})
    index = Path(".git/index").read_bytes()
    assert seen_by_tests(folder="sub") == {"a.py": UNSAFE, "sub/b.py": "b = 1\n"}
    assert Path(".git/index").read_bytes() == index


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_a_file_in_git_lfs_is_named_and_is_checked_out_whole():
    git("lfs", "install", "--local")
    git("lfs", "track", "*.csv")
    stage({"a.csv": "a,b\n"})
    diff, files = staged()
    assert "a.csv was added. It is kept in Git LFS" in diff and "a.csv" not in files
    assert seen_by_tests()["a.csv"] == "a,b\n"


def test_a_large_binary_file_is_not_read_to_its_end():
    stage({"a.bin": bytes(6 * MAX_INPUT)})
    tracemalloc.start()
    diff = staged()[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "It is binary" in diff and peak < 4 * MAX_INPUT


def test_a_change_past_the_limits_is_refused():
    rows = [f"{number},{'x' * 90}\n" for number in range(10_000)]
    commit({"a.csv": "".join(rows)} | {f"old/{number}": f"{number}" for number in range(300)})
    git("mv", "old", "moved")  # which does not count
    for text in ["".join(random.Random(1).sample(rows, len(rows))), "x" * (MAX_INPUT + 1)]:
        stage({"a.csv": text})
        with pytest.raises(ValueError, match="with a.csv, is over the size limit.* -diff"):
            staged()
    stage({f"new/{number}": "new" for number in range(300)})
    with pytest.raises(ValueError, match="over 300 files"):
        staged()
