"""--review judges a file as it is."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BAD, GOOD, ROOT, TEST, after, read, write

pytestmark = pytest.mark.usefixtures("check")
REVIEW = ("--review", "--file", "solution.py")


def stamp():
    info = os.stat("solution.py")
    return info.st_ino, info.st_mtime_ns, info.st_ctime_ns, Path("solution.py").read_bytes()


@pytest.mark.parametrize(("verdict", "code"), [("APPROVED", 0), ("REJECTED\nUgly.", 1)])
def test_one_request_no_maker_and_no_write(server, cli, verdict, code):
    write("solution.py", GOOD.rstrip().replace("\n", "\r\n"))
    server.says(checker=[verdict])
    before = stamp()
    run = cli("It must add", *REVIEW, *TEST)
    assert (run.code, server.roles, stamp()) == (code, ["checker"], before)
    assert "It must add" in server.to("checker")[0] and "all green" in server.to("checker")[0]


def test_with_no_task_it_asks_for_defects(server, cli):
    write("solution.py", GOOD)
    assert "defects" in cli(*REVIEW, "--report").state["task"]
    assert server.roles == ["checker", "summarizer"]


@pytest.mark.parametrize("text", [BAD, "def add(:\n"])
def test_the_free_rungs_come_first_and_a_mended_file_is_judged_again(server, cli, text):
    write("solution.py", text)
    assert (cli(*REVIEW, *TEST).code, cli("--resume").code, server.requests) == (1, 1, [])
    write("solution.py", GOOD)
    assert (cli("--resume").code, server.roles) == (0, ["checker"])


def test_red_tests_are_run_again_as_what_they_rest_on_may_be_mended(cli):
    write("solution.py", "from helper import add\n")
    write("helper.py", BAD)
    assert cli(*REVIEW, *TEST).code == 1
    write("helper.py", GOOD + "# mended\n")
    assert cli("--resume").code == 0


def test_tests_that_cannot_fail_approve_nothing_alone(cli):
    write("solution.py", BAD)
    assert cli(*REVIEW, "--test", "exit 0", "--checker", "none").code == 3


def test_a_file_that_changes_during_its_review_is_not_approved(server, cli):
    write("solution.py", GOOD)
    server.says(checker=[after(lambda: write("solution.py", BAD), "APPROVED")])
    assert (cli(*REVIEW).code, read("solution.py")) == (3, BAD)


@pytest.mark.skipif(os.name == "nt" or not shutil.which("git"), reason="needs git and sh")
def test_the_docs_git_hook_stops_a_commit_that_is_rejected(server, monkeypatch):
    [hook] = re.findall(r"```sh\n(#!/bin/sh.*?)```", read(ROOT / "docs/project.md"), re.S)
    Path("bin").mkdir()
    write("bin/maker-checker", f'#!/bin/sh\nexec "{sys.executable}" "{ROOT}/loop.py" "$@"\n')
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    subprocess.run(["git", "init", "-q", "--template="], check=True)
    Path(".git/hooks").mkdir()
    write(".git/hooks/pre-commit", hook)
    for name in ("bin/maker-checker", ".git/hooks/pre-commit"):
        os.chmod(name, 0o755)

    def commit(text):
        write("my maths.py", text)
        subprocess.run(["git", "add", "my maths.py"], check=True)
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        settings = ["-c", "core.hooksPath=.git/hooks", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *who, *settings, "commit", "-qm", "x"]).returncode

    server.says(checker=["REJECTED\nIt subtracts.", "APPROVED"])
    assert (commit(BAD), commit(GOOD), server.roles) == (1, 0, ["checker"] * 2)
