"""However a run is stopped, no reply is bought twice and no file is lost."""

import errno
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from harness import (
    BAD,
    CHECK,
    GOOD,
    KEY,
    ROOT,
    TEST,
    after,
    block,
    failing,
    keep_alives,
    kept,
    read,
    role_of,
    text_of,
    version,
    wait_for,
    write,
)

import loop
from maker_checker.run import wiring

pytestmark = pytest.mark.usefixtures("check")
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
STATE = Path(".loop/run-001/state.json")
ORIGINAL = "def add(a, b):\n    return 0\n"
LOG = STATE.with_name("replies.jsonl")
JOB = ["t", "--file", "solution.py", "--write-tests", "--no-run"]
JOB += ["--checker", "logic", "--checker", "self"]
REQUESTS = 8  # Tester; Maker (no Python); Maker, 2 Checkers (one objects); Maker, 2 Checkers
HANG = "import time\ntime.sleep(60)\n"


def model(request):
    """Replies that depend on the request alone, as they must for runs to be compared."""
    text = text_of(request)
    if role_of(request) == "tester":
        return block("def test_nothing():\n    assert 1\n")
    if role_of(request) == "checker":
        return "REJECTED\nAgain." if "logic Checker" in text and "version 2" in text else "APPROVED"
    return (
        version(3)
        if "version 2" in text
        else version(2)
        if "version 1" in text
        else version(1, "def add(:\n")
    )


def outcome():
    state = json.loads(read(STATE))
    rounds = [(r["maker_output"], r["result"], r["verdicts"]) for r in state["rounds"]]
    return state["status"], rounds, read("solution.py")


def snapshot():
    files = filter(Path.is_file, Path().rglob("*"))
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in files if p.name != "lock"}


@pytest.mark.parametrize(
    ("how", "stop_at"),
    [(how, n) for how in ("budget", "failure") for n in range(1, REQUESTS)]
    + [pytest.param("kill", n, marks=posix) for n in (1, 3, 5)],
)
def test_stopping_at_any_request_and_resuming_changes_nothing(server, cli, spawn, stop_at, how):
    write("solution.py", ORIGINAL)
    server.script = model
    cli(*JOB)
    expected = outcome()
    assert (expected[0], len(server.requests)) == ("approved", REQUESTS)
    shutil.rmtree(".loop")
    write("solution.py", ORIGINAL)

    tickets, bought = iter(range(99)), []

    def stopping(request):
        if next(tickets) == stop_at and how != "budget":
            return failing(402, "Pay up") if how == "failure" else keep_alives
        bought.append(request)
        return model(request)

    def on_disk():
        return read(LOG).count("\n")

    server.script, server.requests = stopping, []
    if how == "kill":
        process = spawn(*JOB)
        answered = stop_at + (stop_at in (3, 6))  # the other Checker of a panel still replies
        wait_for(lambda: len(server.requests) > stop_at and on_disk() == answered)
        process.kill()
        process.wait()
    else:
        assert cli(*JOB, "--max-requests", stop_at if how == "budget" else 99).code in (1, 3)
    assert read("solution.py") == ORIGINAL
    run = cli("--resume", "--max-requests", 99)
    assert (outcome(), len(bought)) == (expected, REQUESTS)
    assert run.state["usage"]["requests"] == len(server.requests)


@pytest.mark.parametrize("torn", ['{"round": 1, "role": "Checker", "reply": "APPRO', "\0\0"])
def test_a_torn_last_line_of_the_log_costs_only_that_reply(server, cli, torn):
    cli("t", "--max-requests", 1)
    write(LOG, read(LOG) + torn)
    assert (cli("--resume", "--max-requests", 2).code, server.roles) == (0, ["maker", "checker"])
    assert [json.loads(line)["role"] for line in read(LOG).splitlines()] == ["Maker", "Checker"]


def test_the_log_grows_by_a_line_a_reply_and_holds_no_request(server, cli):
    sizes = []
    server.script = lambda request: (
        sizes.append(LOG.exists() and (LOG.stat().st_ino, read(LOG).count("\n")))
        or server.next_reply(request)
    )
    server.says(maker=map(version, range(2)), checker=["REJECTED", "APPROVED"])
    cli("An unusual task")
    assert sizes[1:] == [(LOG.stat().st_ino, lines) for lines in (1, 2, 3)]
    assert "unusual" not in read(LOG)


def test_a_prompt_that_is_edited_before_resuming_buys_nothing_twice(server, cli, monkeypatch):
    cli("t", "--max-requests", 1)
    monkeypatch.setattr(loop, "MAKER_SYSTEM_PROMPT", "Be brief.")
    assert (cli("--resume", "--max-requests", 2).code, server.roles) == (0, ["maker", "checker"])


def test_no_sandbox_is_never_taken_from_a_stored_run(server, cli, monkeypatch):
    first = cli("t", "--no-sandbox", "--max-requests", 1)
    assert first.said.strip().endswith("--no-sandbox") and '"no_sandbox": false' in read(STATE)
    write(STATE, read(STATE).replace('"no_sandbox": false', '"no_sandbox": true'))
    asked, make = [], wiring.Runner
    monkeypatch.setattr(wiring, "Runner", lambda *a, **k: asked.append(a[2]) or make(*a, **k))
    assert cli("--resume", "--max-requests", 2).code == cli("--again").code == 0
    assert asked == [False, False]


def test_a_token_in_a_task_or_a_test_command_is_not_stored(server, cli):
    token = "ghp" + "_" + "a1B2" * 9
    command = f"{TEST[1]} {token}"
    assert cli(f"Use {token}", "--test", command, "--max-requests", 1).code == 1
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert token not in str(stored) + str(server.requests)
    assert "Give it again" in cli("--resume").said
    assert cli("--resume", "--test", command, "--max-requests", 2).code == 0


@pytest.mark.parametrize("limit", [["--max-rounds", 1], ["--max-requests", 2]])
def test_the_printed_command_carries_on(server, script, limit):
    server.says(maker=map(version, range(2)), checker=["REJECTED", "APPROVED"])
    command = script("loop.py", "t", *limit).said.split("To carry on: ")[1].strip()
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0
    assert len(server.requests) == 4


def test_resume_keeps_its_settings_unless_they_are_given_again(server, cli):
    cli("t", "--model", "a", "--max-rounds", 7, "--max-requests", 1)
    assert (cli("--resume").status, len(server.requests)) == ("out_of_budget", 1)
    run = cli("--resume", "--max-requests", 2, "--checker-model", "b")
    assert [request["model"] for request in server.requests] == ["a", "b"]
    assert run.state["options"]["max_rounds"] == 7


@pytest.mark.parametrize("words", [["--review", "--file", "check.py"], ["--file", "other.py"]])
def test_resume_refuses_another_job_or_file(cli, words):
    cli("t", "--max-requests", 1)
    assert cli("--resume", *words).code == 2


def test_a_file_may_pass_after_the_user_mends_the_tests(cli):
    write("check.py", "import not_installed")
    cli("t", *TEST, "--max-rounds", 1)
    write("check.py", CHECK)
    assert cli("--resume", "--max-rounds", 2).status == "approved"


@pytest.mark.parametrize(
    ("reply", "code"), [(block(GOOD), 0), ("BLOCKED: no.", 1), (block(BAD), 1)]
)
def test_resuming_a_finished_run_changes_nothing(server, cli, reply, code):
    server.says(maker=[reply])
    cli("t", *TEST)
    before = snapshot(), len(server.requests)
    assert cli("--resume").code == code
    assert (snapshot(), len(server.requests)) == before


@posix
@pytest.mark.parametrize(
    ("name", "during"), [("SIGINT", "request"), ("SIGTERM", "panel"), ("SIGINT", "code")]
)
def test_a_signal_ends_the_run_and_leaves_the_file(server, spawn, name, during):
    write("solution.py", ORIGINAL)
    first = {"request": keep_alives, "panel": block(GOOD), "code": block(GOOD + HANG)}[during]
    server.says(maker=[first], checker=[keep_alives])
    process = spawn("t", "--file", "solution.py", *TEST, "--checker", "logic", "--checker", "facts")
    if during == "code":
        wait_for(lambda: server.requests and psutil.Process(process.pid).children())
    else:
        wait_for(lambda: len(server.requests) == (3 if during == "panel" else 1))
    process.send_signal(getattr(signal, name))
    said = process.communicate(timeout=30)[0]
    assert (process.returncode, read("solution.py")) == (130, ORIGINAL)
    assert "--resume" in said and "KeyboardInterrupt" not in said
    assert "Status: interrupted" in read("STATE.md")


CTRL_C_AT_AN_IMPORT = """\
import runpy, signal, sys
module, _, name = sys.argv.pop(1).partition(" as ")
class Finder:
    def find_spec(self, wanted, *_):
        if wanted == module:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:  # Python and pydantic disguise it at times
                raise RuntimeError from error
sys.meta_path.insert(0, Finder())
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name=name)
"""


@pytest.mark.parametrize("module", ["maker_checker.run.settling", "openrouter"])
def test_ctrl_c_during_start_up_ends_it_with_no_traceback(script, module):
    write("start.py", CTRL_C_AT_AN_IMPORT)
    run = script(Path("start.py").resolve(), f"{module} as __main__", ROOT / "loop.py", "t")
    assert (run.code, "Traceback" in run.said, Path(".loop").exists()) == (130, False, False)


def test_a_kill_brings_no_note_about_an_earlier_state_md(server, cli, spawn):
    server.says(maker=[keep_alives, block(GOOD)])
    process = spawn("t")
    wait_for(lambda: server.requests)
    process.kill()
    process.wait()
    run = cli("--resume")
    assert run.code == 0 and "earlier STATE.md" not in run.said and not kept()


def test_a_second_run_is_refused_while_the_first_lives_and_not_after(server, cli, spawn):
    server.says(maker=[keep_alives, block(GOOD)])
    first = spawn("t")
    wait_for(lambda: server.requests)
    second = cli("t")
    assert second.code == 2 and "Another run" in second.said
    first.kill()
    first.wait()
    assert cli("t").code == 0


def test_an_edit_during_a_run_that_approves_nothing_stays_in_place(server, cli):
    write("solution.py", ORIGINAL)
    edit = after(lambda: write("solution.py", "# my edit\n"), "REJECTED")
    server.says(maker=map(version, range(2)), checker=[edit, "REJECTED"])
    run = cli("t", "--file", "solution.py", *TEST, "--max-rounds", 2)
    assert read("solution.py") == "# my edit\n" and "is as it was" not in run.said


def test_a_refused_test_command_leaves_state_md_alone(cli):
    write("STATE.md", "mine")
    assert (cli("t", "--test", "no-such-program").code, read("STATE.md")) == (2, "mine")


def test_a_key_in_a_test_command_is_not_stored_and_is_asked_for_again(server, cli, monkeypatch):
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    write("check.py", f"{CHECK}assert __import__('sys').argv[1] == {KEY!r}")
    cli("t", "--test", f"{TEST[1]} {KEY}", "--max-requests", 1)
    assert "Give it again" in cli("--resume", "--max-requests", 2).said
    assert cli("--resume", "--max-requests", 2, "--test", f"{TEST[1]} {KEY}").code == 0
    assert KEY not in read(STATE)


def test_an_approval_is_never_reported_for_a_file_that_has_changed_since(server, cli):
    cli("t", "--file", "a.py")
    write("a.py", BAD)
    run = cli("--resume")
    assert (run.code, read("a.py"), len(server.requests)) == (2, BAD, 2)
    assert "LOOP COMPLETE" not in run.said
    subprocess.run(run.said.split("approved one back: ")[1].strip(), shell=True, check=True)
    assert (cli("--resume").code, read("a.py")) == (0, GOOD)


def test_the_command_that_takes_the_best_candidate_makes_its_folder(server, cli):
    server.says(checker=["REJECTED"])
    run = cli("t", "--file", "new/deep/a.py", "--max-rounds", 1)
    assert not Path("new").exists()
    for line in run.said.split("To take it: ")[1].split("\nTo carry on")[0].split("\n"):
        subprocess.run(line, shell=True, check=True)
    assert read("new/deep/a.py") == GOOD


def test_earlier_outputs_are_kept_and_are_no_starting_point(server, cli):
    names = ["STATE.md", "REPORT.md", "solution.py"]
    for name in names:
        write(name, f"old {name}")
    run = cli("t", "--report")
    assert sorted(kept()) == sorted(f"old {name}".encode() for name in names)
    assert all(f"The earlier {name} is kept" in run.said for name in names)
    assert "old solution" not in server.to("maker")[0] and read(".loop/.gitignore") == "*\n"


def test_with_nothing_to_resume_it_says_so(cli):
    run = cli("--resume")
    assert run.code == 2 and "no run to resume" in run.said


def test_a_disk_that_fills_at_any_write_loses_nothing_and_approves_no_other_file(cli, monkeypatch):
    codes = []
    while codes.count(0) < 2:  # the first 0 had no room for STATE.md, and the second had
        shutil.rmtree(".loop", ignore_errors=True)
        write("solution.py", ORIGINAL)
        room = iter(range(len(codes)))

        def fsync(_, room=room):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            run = cli("t", "--file", "solution.py")
        codes.append(run.code)
        assert (run.code, read("solution.py")) in [(3, ORIGINAL), (0, GOOD)]
        assert not list(Path().rglob("*draft")) and (not run.code or "No space left" in run.said)
        assert ("--resume" in run.said) == STATE.exists()
        if STATE.exists():
            run = cli("--resume")
            assert (run.status, read("solution.py")) == ("approved", GOOD), run.said
    assert codes.count(3) > 6


@pytest.mark.parametrize("words", [[], ["--quiet"]])
def test_a_reply_that_a_full_disk_loses_is_asked_for_again(server, cli, monkeypatch, words):
    def fsync(file):
        if server.requests:
            os.ftruncate(file, 9)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        run = cli("t", *words)
    assert run.code == 3 and "No space left" in run.said
    assert (cli("--resume").code, server.roles) == (0, ["maker", "maker", "checker"])


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_leaves_the_state_whole(cli):
    cli("t", "--max-requests", 1)
    before = read(STATE)
    STATE.parent.chmod(0o555)
    run = cli("--resume", "--max-requests", 9)
    STATE.parent.chmod(0o755)
    assert (run.code, read(STATE)) == (3, before) and "permissions" in run.said
