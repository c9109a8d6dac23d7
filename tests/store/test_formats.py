"""What a released version stored still opens. The fixtures' replies were scripted."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import BAD, GOOD, ROOT, block, read, write

import loop

STATE = Path(".loop/run-001/state.json")
MOVED = {"replies", "models", "asked", "reused", "undo"}
ORIGINAL = "def add(a, b):\n    return 0\n"


@pytest.fixture
def resume(server, cli):
    def run(fixture, *words):
        restore(fixture)
        return cli("--resume", *words, "--base-url", server.url)

    return run


def restore(fixture):
    source = ROOT / "tests/fixtures" / fixture
    if (source / "state.json").exists():  # a run's folder alone
        shutil.copytree(source, STATE.parent, copy_function=shutil.copyfile)
    else:
        shutil.copytree(source, ".", copy_function=shutil.copyfile, dirs_exist_ok=True)
        Path("dot-loop").rename(".loop")


@pytest.fixture
def python_on_path(monkeypatch):
    """The fixtures' test command is `python check.py`."""
    monkeypatch.setenv(
        "PATH", os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    )


def test_a_run_that_ran_out_of_requests(server, resume):
    run = resume("format-1", "--max-requests", 9)
    assert (run.status, server.roles, read("solution.py")) == ("approved", ["checker"], GOOD)
    assert "It subtracts." in read("STATE.md") and json.loads(read(STATE))["format_version"] == 5


def test_a_half_answered_panel(server, resume):
    run = resume("format-1-half-panel")
    # The stored approval has a remark, so its Checker is asked for one word.
    [review] = [asked for asked in server.to("checker") if loop.ONE_WORD not in asked]
    assert run.status == "approved" and "facts" in review and len(server.requests) == 2
    assert "The logic holds." in read("STATE.md") and run.state["usage"]["requests"] == 5


def test_a_run_with_tests_and_a_file(server, resume, python_on_path):
    run = resume("format-1-tests", "--max-rounds", 2)
    assert (run.status, run.state["total_rounds"], read("maths.py")) == ("approved", 2, GOOD)
    assert BAD in server.to("maker")[0] and "add(1, 2) gave -1" in server.to("maker")[0]
    assert "both your tests and review" in run.said and "| 1 | tests |" in read("STATE.md")


def test_a_run_that_was_killed_during_a_test(server, resume, python_on_path):
    server.says(checker=["REJECTED\nNo."])
    run = resume("format-1-killed", "--max-rounds", 1)
    assert "last run was killed" in run.said and read("maths.py") == ORIGINAL
    assert (server.roles, run.state["rounds"][0]["candidate"]) == (["checker"], GOOD)


def test_an_approved_run_stays_as_it_is_and_takes_a_follow_up(server, cli, resume):
    run = resume("format-1-approved")
    assert (run.code, server.requests) == (0, []) and "review alone" in run.said
    assert read(STATE) == read(
        ROOT / "tests/fixtures/format-1-approved/dot-loop/run-001/state.json"
    )
    server.says(maker=[block(GOOD + "# documented\n")])
    run = cli("--resume", "Document it", "--base-url", server.url)
    assert (run.code, run.state["total_rounds"]) == (0, 3) and GOOD in server.to("maker")[0]
    assert "It subtracts." in read("STATE.md") and "documented" in read("maths.py")


def test_an_approval_whose_file_was_rolled_back_is_not_reported(cli):
    restore("format-1-approved")
    write("maths.py", ORIGINAL)
    assert cli("--resume").code == 2


def test_save_state_and_the_report_take_a_format_1_run(cli):
    restore("format-1-approved")
    assert cli("--report").code == 0 and "Total Rounds: 2" in read("REPORT.md")
    before = read("STATE.md").splitlines()
    loop.save_state(json.loads(read(STATE)))
    starts = ("## Round", "### Maker", "### Checker", "Task", "Status", "Result")
    promised = [line for line in before if line.startswith(starts)]
    assert [line for line in read("STATE.md").splitlines() if line in promised] == promised
    assert "It subtracts." in read("STATE.md")


def test_a_format_2_run_with_two_files_a_hint_and_an_unfinished_appeal(server, resume):
    run = resume("format-2", "--max-requests", 99)
    assert (run.status, server.roles) == ("approved", ["checker"]) and "on appeal" in run.said
    assert (read("a.py"), read("b.py")) == (GOOD, "LIMIT = 3\n")
    assert "Make the limit 3" in server.to("checker")[0] and "The User Adds" in read("STATE.md")


def assert_round_is_whole(old, new):
    assert all(new[key] == old[key] for key in old.keys() - MOVED)
    log = map(json.loads, read(STATE.with_name("replies.jsonl")).splitlines())
    moved = {r["role"]: r["reply"] for r in log if r["round"] == old["number"]}
    assert moved == old["replies"]


def assert_whole(state, fixture):
    """All that the older version stored of each finished round is still there."""
    stored = json.loads(read(ROOT / "tests/fixtures" / fixture / "dot-loop/run-001/state.json"))
    assert stored.keys() - state.keys() <= MOVED and stored["task"] == state["task"]
    for old, new in zip(stored["rounds"], state["rounds"], strict=False):
        del old["height"]  # the ladder has gained a rung
        assert_round_is_whole(old, new)
    assert all(words in read("STATE.md") for words in ("gave 0", "drops the sign", "logic holds"))


def test_a_finished_format_2_run_opens_whole_and_takes_a_follow_up(
    server, cli, resume, python_on_path
):
    run = resume("format-2-finished")
    assert (run.code, server.requests, run.state["total_rounds"]) == (0, [], 3)
    assert run.state["basis"] == ["review", "examples", "tests"]
    server.says(maker=[block(GOOD + "# documented\n")])
    run = cli("--resume", "Document it", "--base-url", server.url)
    assert (run.code, server.roles) == (0, ["maker", "checker", "checker"])
    assert_whole(run.state, "format-2-finished")


def test_a_format_2_run_that_was_killed_in_mid_round_buys_no_reply_again(
    server, resume, python_on_path
):
    run = resume("format-2-cut-off")
    assert (run.status, server.roles, read("maths.py")) == ("approved", ["checker"] * 2, GOOD)
    [review] = [asked for asked in server.to("checker") if loop.ONE_WORD not in asked]
    assert "facts Checker" in review and run.state["turns"] == []
    assert_whole(run.state, "format-2-cut-off")


def test_a_format_2_run_can_be_repeated_but_has_no_replies_to_lend(server, cli, python_on_path):
    restore("format-2-finished")
    run = cli("--again", "--base-url", server.url)
    assert (run.code, len(server.requests)) == (0, 3)


@pytest.mark.parametrize("fixture", ["format-1", "format-2"])
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:99], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"height": ', '"height": "4", "x": '), "damaged"),
        (lambda text: text.replace('"usage"', '"usgae"'), "damaged"),
        (lambda text: text.replace('"min_score"', '"mni_score"'), "damaged"),
        (lambda text: text.replace('"format_version": ', '"format_version": 9'), "newer"),
    ],
)
def test_a_damaged_or_newer_state_is_refused_and_left_alone(cli, fixture, damage, words):
    restore(fixture)
    write(STATE, damaged := damage(read(STATE)))
    run = cli("--resume")
    assert run.code == 2 and words in run.said
    assert cli("a new task").code == 0 and read(STATE) == damaged


def test_a_run_of_format_3_opens_whole(server, cli):
    shutil.copytree(ROOT / "tests/fixtures/format-3", ".", dirs_exist_ok=True)
    Path("dot-loop").rename(".loop")
    stored = json.loads(read(".loop/run-001/state.json"))
    run = cli("--resume", "--base-url", server.url)
    assert (run.code, server.requests) == (0, [])
    assert run.state["basis"] == ["review", "examples", "checks"]
    assert cli("--run-checks", ".loop/run-001").code == 0
    run = cli("--resume", "Go on", "--max-requests", 1, "--base-url", server.url)
    assert_round_is_whole(stored["rounds"][0], run.state["rounds"][0])


def test_a_run_of_format_4_opens_whole_and_buys_no_reply_again(server, resume):
    run = resume("format-4", "--max-requests", 9)
    assert (run.status, server.roles, read("solution.py")) == ("approved", ["checker"], GOOD)
    stored = json.loads(read(ROOT / "tests/fixtures/format-4/state.json"))
    assert stored["rounds"][0].items() <= run.state["rounds"][0].items()
    assert "It subtracts." in read("STATE.md")


def test_a_run_of_format_5_keeps_its_tests_and_finishes_its_follow_up(server, cli):
    restore("format-5")
    stored = json.loads(read(STATE))
    assert "2 passed, 0 failed" in cli("--run-checks", ".loop/run-001").said
    run = cli("--resume", "--max-requests", 9, "--base-url", server.url)
    assert (run.status, server.roles) == ("approved", ["checker"])
    assert read("solution.py") == GOOD + "# documented\n" and "Document it" in read("STATE.md")
    for old, new in zip(stored["rounds"], run.state["rounds"][:2], strict=True):
        assert old.items() <= new.items()
