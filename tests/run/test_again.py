"""--again: a request that has not changed gets the stored reply."""

import shutil
from pathlib import Path

import pytest
from harness import BAD, GOOD, PYTHON, block, kept, read, version, write

import loop

ORIGINAL = "def add(a, b):\n    return 0\n"


@pytest.fixture
def again(server, cli):
    """The server's list of requests then holds those of the new run alone."""

    def run(*words):
        server.requests.clear()
        return cli("--again", *words)

    return run


def drafts(run):
    return [this["candidate"] for this in run.state["rounds"]]


def test_with_nothing_changed_it_costs_no_request_however_often(server, cli, again):
    server.says(maker=map(version, range(9)), checker=["REJECTED\nNo.", "APPROVED"])
    write("spec.md", "Add them.")
    first = cli("t", "--context", ".", "--max-rounds", 6, "--report")
    for number in (2, 3):
        run = again()
        assert (run.code, server.requests, drafts(run)) == (0, [], drafts(first))
        assert run.state["folder"] == f".loop/run-00{number}"
        assert run.state["usage"]["requests"] == 0 and "ended on the same file" in run.said
    assert run.state["options"]["max_rounds"] == 6


def test_an_edited_checker_prompt_costs_one_request_and_meets_the_same_draft(
    server, cli, again, monkeypatch
):
    server.says(maker=map(version, range(9)), checker=["APPROVED", "REJECTED\nToo plain."])
    cli("t", "--max-rounds", 1)
    monkeypatch.setattr(loop, "CHECKER_SYSTEM_PROMPT", loop.CHECKER_SYSTEM_PROMPT + "\nBe strict.")
    run = again()
    assert (run.status, server.roles) == ("max_rounds_reached", ["checker"])
    assert "version 0" in server.to("checker")[0]
    assert "\n+Be strict." in run.said and "run-002: max_rounds_reached" in run.said


def test_it_starts_from_the_same_file_and_the_timings_of_tests_make_no_request_new(
    server, cli, again
):
    write("a.py", ORIGINAL)
    timed = "import random\nprint(f'Ran in {random.random():.9f}s')\n"
    write("check.py", f"{timed}from a import add\nassert add(1, 2) == 3\n")
    server.says(maker=[block(BAD), block(GOOD), version(9)])
    cli("t", "--file", "a.py", "--test", f"{PYTHON} check.py")
    assert (again().code, server.requests, read("a.py")) == (0, [], GOOD)
    assert again("--model", "other").code == 0
    assert ORIGINAL in server.to("maker")[0] and GOOD not in server.to("maker")[0]


def test_after_the_users_own_edit_it_starts_from_that(server, cli, again):
    write("a.py", "LIMIT = 1 < 2\n")
    server.says(checker=["REJECTED\nNo."], maker=[block("LIMIT = 3\n")])
    cli(
        "t",
        "--file",
        "a.py",
        "--test",
        f'{PYTHON} -c "import a; print(a.LIMIT)"',
        "--max-rounds",
        1,
    )
    write("a.py", "LIMIT = 1 <= 2\n")
    assert "+LIMIT = 1 <= 2" in again().state["again"]["changes"]
    assert "1 <= 2" in server.to("maker")[0]


def test_options_and_a_task_that_are_given_replace_the_stored_ones(server, cli, again):
    cli("t", "--model", "a", "--max-rounds", 7)
    run = again("--checker-model", "b", "--max-rounds", loop.MAX_ROUNDS)
    assert [request["model"] for request in server.requests] == ["b"]
    assert "--max-rounds was 7, and is 4" in run.state["again"]["changes"]
    assert again("another task").state["task"] == "another task"
    assert [request["model"] for request in server.requests] == ["a", "b"]


def test_an_edit_to_the_model_counts_and_from_python_the_cap_is_kept(server, monkeypatch):
    loop.run_loop("t", 7)
    monkeypatch.setattr(loop, "MODEL", "new/model")
    assert loop.run_loop("", again=True)["options"]["max_rounds"] == 7
    assert [request["model"] for request in server.requests[2:]] == ["new/model"] * 2


def test_a_fresh_start_is_not_answered_with_the_first_draft(server, cli, again):
    server.says(maker=[version(0), version(0), version(1)], checker=["REJECTED\nNo.", "APPROVED"])
    cli("t", "--max-rounds", 2)
    run = again("--max-rounds", 3)
    assert (run.code, len(server.to("maker"))) == (0, 1)
    assert "version 1" in drafts(run)[-1]
    assert (drafts(again()), server.requests) == (drafts(run), [])


def test_a_run_that_was_cut_short_goes_on_though_the_one_before_is_cleared_away(server, cli, again):
    cli("t")
    assert again("--checker", "logic", "--checker", "facts", "--max-requests", 1).code == 1
    shutil.rmtree(".loop/run-001")
    assert cli("--resume", "--max-requests", 2).code == 0 and server.roles == ["checker"] * 2


def test_it_needs_a_run_and_does_not_go_with_resume(cli, again):
    assert again().code == 2 and not Path(".loop").exists()
    cli("t")
    assert again("--resume").code == 2


def test_undoing_an_edit_to_a_prompt_costs_nothing(server, cli, again, monkeypatch):
    server.says(maker=map(version, range(9)))
    first = cli("t")
    with monkeypatch.context() as edit:
        edit.setattr(loop, "MAKER_SYSTEM_PROMPT", "Be brief.")
        assert drafts(again()) != drafts(first) and len(server.requests) == 2
    assert (drafts(again()), server.requests) == (drafts(first), [])


def test_a_verdict_that_was_unclear_is_not_reused(server, cli, again):
    server.says(checker=["Hm.", "Hm.", "APPROVED"])
    assert (cli("t").code, again().code, server.roles) == (3, 0, ["checker"])


def test_it_shows_how_the_files_differ(server, cli, again):
    checks = block("assert add(2, 2) == 4\nassert add(0, 0) == 0\n")
    server.says(maker=[block(GOOD), block(BAD)], checker=[f"APPROVED\n{checks}"])
    cli("add(1, 2) == 3, and add(5, 0) == 5", "--max-rounds", 1)
    differences = again("--model", "other").state["again"]["changes"]
    assert "-    return a + b\n+    return a - b" in differences
    assert "a - b" in read("STATE.md").split("Compared with")[1]


def test_a_learners_own_constants_are_neither_stored_nor_shown(server, cli, again, monkeypatch):
    monkeypatch.setattr(loop, "MY_TOKEN", "hunter2", raising=False)
    cli("t")
    monkeypatch.setattr(loop, "MY_TOKEN", "hunter3")
    monkeypatch.setattr(loop, "TEACHER_PROMPT", "Teach.", raising=False)
    said = again().said
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert "+Teach." in said and "hunter" not in said + str(stored)


def test_it_replaces_only_what_a_run_has_left_and_keeps_a_copy_of_that(server, cli, again):
    server.says(maker=map(version, range(9)))
    cli("t")
    cli("--resume", "Take floats")
    assert again().code == 0 and "version 0" in read("solution.py")
    assert any(b"version 1" in copy for copy in kept())


def test_a_solution_that_was_edited_by_hand_is_left_alone_however_often(server, cli, again):
    cli("t")
    write("solution.py", mine := GOOD + "\n\nMINE = 1\n")
    for run in again(), again("--model", "other"), cli("--resume"):
        assert (run.code, read("solution.py")) == (3, mine) and "--take" in run.said
        assert "To carry on" not in run.said


def test_a_file_that_was_edited_by_hand_is_the_new_start(server, cli, again):
    write("a.py", ORIGINAL)
    cli("t", "--file", "a.py")
    write("a.py", mine := GOOD + "\n\nMINE = 1\n")
    server.says(maker=[block(mine + "MORE = 2\n")])
    assert again().code == 0 and mine in server.to("maker")[0] and "MORE" in read("a.py")
