"""A review of a change, from the command line and from a hook."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from gits import PICTURE, SAFE, UNSAFE, commit, git, save, stage
from harness import PYTHON, ROOT, block, read, write

pytestmark = pytest.mark.usefixtures("repository")
posix = pytest.mark.skipif(os.name == "nt", reason="needs sh")
TEST = ("--test", f"{PYTHON} check.py")
CHECK = "from a import divide\nassert divide(1, 0) is None\n"
REVIEW = ("--review", "--staged")
FINDING = "REJECTED\nmajor: divide(1, 0) raises."


def hook(*words):
    path = Path(".git/hooks/pre-commit")
    write(path, f"#!/bin/sh\n{shlex.join([sys.executable, str(ROOT / 'loop.py'), *words])}\n")
    path.chmod(0o755)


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


def test_a_rejection_says_so_and_a_hint_then_goes_to_the_maker(server, cli):
    commit({"a.py": SAFE})
    git("switch", "-c", "work")
    commit({"a.py": UNSAFE})
    server.says(checker=[FINDING, "APPROVED"], maker=[block(SAFE)])
    run = cli("--review", "--since", "main", "--no-run")
    assert run.code == 1 and "rejected" in run.said and "max_rounds_reached" not in run.said
    assert cli("--resume", "fix it").code == 0 and read("a.py") == SAFE
    assert all(words in server.to("maker")[0] for words in ("fix it", "divide(1, 0) raises"))


def test_a_removed_import_that_is_still_used_is_rejected_for_no_request(server, cli):
    uses = "def here():\n    return os.getcwd()\n"
    commit({"a.py": f"import os\n{uses}"})
    stage({"a.py": uses})
    run = cli(*REVIEW)
    assert (run.code, server.requests) == (1, []) and "os" in run.said


def test_a_file_that_did_not_parse_before_either_blocks_nothing(server, cli):
    files = {
        "fixture.py": "def broken(:\n",
        "tsconfig.json": '// a comment\n{"a": 1}\n',
        "template.py": "{% if a %}\nx = 1\n{% endif %}\n" * 5,
    }
    commit(files)
    git("mv", "template.py", "moved.py")
    files["moved.py"] = files.pop("template.py")
    stage({name: text.replace("\n", " \n", 1) for name, text in files.items()})
    assert (cli(*REVIEW).code, server.roles) == (0, ["checker"])


def test_the_checker_gets_a_long_file_by_its_changed_parts_and_no_lock_file(server, cli):
    long = "".join(f"value_{number} = {number}\n" for number in range(3000))
    commit({"long.py": long, "old.py": SAFE})
    git("mv", "old.py", "new.py")
    stage({"long.py": long.replace("= 1500", "= None"), "uv.lock": long * 30, "REPORT.md": "Mine"})
    run = cli(*REVIEW, "--no-run")
    [request] = server.to("checker")
    assert run.code == 0 and len(request) < 10_000 and "divide" not in request
    assert all(words in request for words in ("+value_1500 = None", "uv.lock", "Mine"))
    assert "uv.lock" in run.said and read("REPORT.md") == "Mine"


def test_the_checkers_checks_run_on_the_staged_text_from_any_folder(server, cli):
    commit({"a.py": SAFE, "sub/b.txt": "words\n"})
    stage({"a.py": UNSAFE})
    write("a.py", SAFE)
    server.says(checker=[f"{FINDING}\n" + block("assert divide(1, 0) is None\n")])
    run = cli(*REVIEW, "--folder", "sub")
    assert (run.code, read("a.py")) == (1, SAFE) and "ZeroDivisionError" in server.to("checker")[1]


def test_tests_run_on_what_is_staged_and_on_no_other_edit(server, cli):
    commit({"a.py": "from b import divide\n", "b.py": UNSAFE, "check.py": CHECK})
    stage({"a.py": "from b import divide  # changed\n"})
    save({"b.py": SAFE})
    assert (cli(*REVIEW, *TEST).code, server.requests) == (1, [])
    stage({})
    save({"a.py": "def broken(:\n", "b.py": UNSAFE})
    assert (cli(*REVIEW, *TEST).code, read("b.py")) == (0, UNSAFE)


def test_tests_run_on_a_change_that_only_deletes(server, cli):
    commit({"a.py": SAFE, "check.py": CHECK})
    git("rm", "--cached", "a.py")
    assert (cli(*REVIEW, *TEST).code, server.requests) == (1, [])


@posix
@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
def test_in_a_partial_commit_tests_see_that_part_and_cannot_write_to_the_index(server, options):
    stray = "git init -q made && touch made/x && git -C made add x && git add made/x; "
    commit({"a.py": UNSAFE, "b.py": "", "check.py": f"import b\n{CHECK}"})
    hook(*REVIEW, "--test", stray + TEST[1], *options)
    stage({"b.py": "raise SystemExit('not in this commit')\n"})
    save({"a.py": SAFE})
    git("commit", "-m", "A part", "a.py")
    assert "not in this commit" not in server.to("checker")[0]
    assert git("show", "--name-only", "--format=") == "a.py\n"
    assert git("status", "--short") == "M  b.py\n"


@posix
def test_the_published_hook_stops_a_commit_whose_mended_copy_is_not_staged(server):
    commit({"a.py": SAFE})
    options = read(ROOT / ".pre-commit-hooks.yaml").split("entry: maker-checker")[1].split("\n")[0]
    hook(*options.split())
    stage({"a.py": UNSAFE})
    write("a.py", mended := f"{SAFE}# mended\n")
    server.says(checker=[FINDING, "APPROVED"])
    git("commit", "-m", "Rejected", check=False)
    assert git("show", "HEAD:a.py") == SAFE and "mended" not in server.to("checker")[0]
    git("commit", "-am", "Approved")
    assert (git("show", "HEAD:a.py"), git("status", "--short")) == (mended, "")


def test_a_folder_whose_name_only_ends_like_ours_is_reviewed(repository, cli):
    stage({"event.loop/main.py": "def broken(:\n"})
    assert cli("--review", "--staged").code == 1
