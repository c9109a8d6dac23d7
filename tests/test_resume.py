"""However a run is stopped, no reply is bought twice and no file is lost."""

import errno
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    BAD,
    CHECK,
    GOOD,
    ROOT,
    TEST,
    after,
    block,
    failing,
    is_alive,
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

pytestmark = pytest.mark.usefixtures("check")
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
STATE = Path(".loop/run-001/state.json")
ORIGINAL = "def add(a, b):\n    return 0\n"
JOB = [
    "t",
    "--file",
    "solution.py",
    *TEST,
    "--write-tests",
    "--checker",
    "logic",
    "--checker",
    "self",
]
REQUESTS = 8  # Tester; Maker (red); Maker, 2 Checkers (one objects); Maker, 2 Checkers
HANG = "import os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(60)\n"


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
        else version(1, BAD)
    )


def outcome():
    state = json.loads(read(STATE))
    rounds = [(r["maker_output"], r["result"], r["verdicts"]) for r in state["rounds"]]
    return state["status"], rounds, read("solution.py")


def restore_fixture():
    shutil.copytree(ROOT / "tests/fixtures/format-1", STATE.parent, copy_function=shutil.copyfile)


def snapshot():
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in Path().rglob("*") if p.is_file()}


@pytest.mark.parametrize("how", ["budget", "failure", pytest.param("kill", marks=posix)])
@pytest.mark.parametrize("stop_at", range(1, REQUESTS))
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
        state = json.loads(read(STATE))
        return sum(len(r.get("replies", ())) for r in [state, state["pending"], *state["rounds"]])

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
    cli("--resume", "--max-requests", 99)
    assert (outcome(), len(bought)) == (expected, REQUESTS)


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


@pytest.mark.parametrize("words", [["another task"], ["--file", "other.py"]])
def test_resume_refuses_another_task_or_file(cli, words):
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
    write("solution.py", "# edited since\n")
    before = snapshot(), len(server.requests)
    assert cli("--resume").code == code
    assert (snapshot(), len(server.requests)) == before


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("during", ["request", "panel", "test"])
def test_a_signal_ends_the_run_and_leaves_the_file(server, spawn, name, during):
    write("solution.py", ORIGINAL)
    first = {"request": keep_alives, "panel": block(GOOD), "test": block(GOOD + HANG)}[during]
    server.says(maker=[first], checker=[keep_alives])
    process = spawn("t", "--file", "solution.py", *TEST, "--checker", "logic", "--checker", "facts")
    if during == "test":
        wait_for(lambda: Path("pid").exists() and read("pid"))
    else:
        wait_for(lambda: len(server.requests) == (3 if during == "panel" else 1))
    process.send_signal(getattr(signal, name))
    said = process.communicate(timeout=30)[0]
    assert (process.returncode, read("solution.py")) == (130, ORIGINAL)
    assert "--resume" in said and "KeyboardInterrupt" not in said
    assert "Status: interrupted" in read("STATE.md")
    wait_for(lambda: during != "test" or not is_alive(read("pid")))


@posix
@pytest.mark.parametrize("edited_since", [False, True])
def test_after_kill_9_the_next_run_puts_the_files_right(server, cli, spawn, edited_since):
    write("solution.py", ORIGINAL)
    server.says(maker=[block(GOOD + "open('check.py', 'w').close()\n" + HANG), "BLOCKED: no."])
    process = spawn("t", "--file", "solution.py", *TEST, "--context", "check.py")
    wait_for(lambda: Path("pid").exists() and read("pid"))
    process.kill()
    process.wait()
    os.kill(int(read("pid")), signal.SIGKILL)
    if edited_since:
        write("solution.py", "# new work\n")
    assert "last run was killed" in cli("another task", "--file", "other.py").said
    assert read("solution.py") == ("# new work\n" if edited_since else ORIGINAL)
    assert read("check.py") == CHECK


def test_a_second_run_is_refused_while_the_first_lives_and_not_after(server, cli, spawn):
    server.says(maker=[keep_alives, block(GOOD)])
    first = spawn("t")
    wait_for(lambda: server.requests)
    second = cli("t")
    assert second.code == 2 and "Another run" in second.said
    first.kill()
    first.wait()
    assert cli("t").code == 0


@pytest.mark.parametrize(("verdict", "left"), [("APPROVED", GOOD), ("REJECTED", ORIGINAL)])
def test_an_edit_during_the_run_is_kept_and_the_user_is_told(server, cli, verdict, left):
    write("solution.py", ORIGINAL)
    server.says(checker=[after(lambda: write("solution.py", "# my edit\n"), verdict)])
    run = cli("t", "--file", "solution.py", "--max-rounds", 1)
    assert read(run.said.split("That edit is kept as ")[1].split("\n")[0]) == "# my edit\n"
    assert read("solution.py") == left and ORIGINAL.encode() in kept()


def test_an_edit_between_stopping_and_resuming_is_kept(cli):
    write("solution.py", ORIGINAL)
    cli("t", "--file", "solution.py", "--max-requests", 1)
    write("solution.py", "# my edit\n")
    assert "Your edit to solution.py is kept" in cli("--resume", "--max-requests", 2).said
    assert {b"# my edit\n", ORIGINAL.encode()} <= set(kept())


def test_earlier_outputs_are_kept_and_are_no_starting_point(server, cli):
    names = ["STATE.md", "REPORT.md", "solution.py"]
    for name in names:
        write(name, f"old {name}")
    run = cli("t", "--report")
    assert sorted(kept()) == sorted(f"old {name}".encode() for name in names)
    assert all(f"The earlier {name} is kept" in run.said for name in names)
    assert "old solution" not in server.to("maker")[0] and read(".loop/.gitignore") == "*\n"


def test_a_stored_version_1_run_resumes(server, cli):
    restore_fixture()
    run = cli("--resume", "--base-url", server.url, "--max-requests", 9)
    assert (run.status, server.roles, read("solution.py")) == ("approved", ["checker"], GOOD)
    assert "It subtracts." in read("STATE.md")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:99], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"height": 4', '"height": "4"'), "damaged"),
        (lambda text: text.replace('"usage"', '"usgae"'), "damaged"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer"),
    ],
)
def test_a_damaged_or_newer_state_is_refused_and_left_alone(cli, damage, words):
    restore_fixture()
    write(STATE, damaged := damage(read(STATE)))
    run = cli("--resume")
    assert run.code == 2 and words in run.said
    assert cli("a new task").code == 0 and read(STATE) == damaged


def test_with_nothing_to_resume_it_says_so(cli):
    run = cli("--resume")
    assert run.code == 2 and "no run to resume" in run.said


@pytest.mark.parametrize("fails_from", range(20))
def test_a_disk_that_fills_at_any_write_loses_nothing(server, cli, monkeypatch, fails_from):
    write("solution.py", ORIGINAL)
    writes = iter(range(999))

    def fsync(_):
        if next(writes) >= fails_from:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(loop.os, "fsync", fsync)
        run = cli("t", "--file", "solution.py", *TEST)
    assert run.code == 3 and "No space left" in run.said
    assert read("solution.py") == ORIGINAL and not list(Path().rglob("*draft"))
    if STATE.exists():
        assert cli("--resume").status == "approved"


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_leaves_the_state_whole(cli):
    cli("t", "--max-requests", 1)
    before = read(STATE)
    STATE.parent.chmod(0o555)
    run = cli("--resume", "--max-requests", 9)
    STATE.parent.chmod(0o755)
    assert (run.code, read(STATE)) == (3, before) and "permissions" in run.said
