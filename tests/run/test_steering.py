"""A person can steer: hints, follow-ups, their own edits, another judge, and disputes."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    BAD,
    CHECK,
    GOOD,
    TEST,
    block,
    failing,
    kept,
    read,
    role_of,
    text_of,
    version,
    write,
)

import loop

pytestmark = pytest.mark.usefixtures("check")
ENDINGS = {
    "approved": {"maker": [version(0)]},
    "blocked": {"maker": [version(0), "BLOCKED: ints or floats?"], "checker": ["REJECTED\nNo."]},
    "stuck": {"maker": [version(0)], "checker": ["REJECTED\nNo."]},
    "max_rounds_reached": {"maker": [*map(version, (3, 2, 1, 0))], "checker": ["REJECTED\nNo."]},
    "error": {"maker": [version(0)], "checker": [failing(402, "Pay up")]},
}
DISPUTE = "DISPUTE: one and two make three."


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_hint_follows_any_ending_and_reaches_every_agent(server, cli, ending):
    server.says(**ENDINGS[ending])
    first = cli("Write add", "--checker", "logic", "--checker", "review")
    assert first.status == ending and "--resume" in first.said.splitlines()[-1]
    server.says(maker=[version(9)], checker=["APPROVED"])
    server.requests.clear()
    run = cli("--resume", "Take floats")
    assert (run.status, run.state["task"]) == ("approved", "Write add")
    assert "version 0" in server.to("maker")[0] and "version 9" in read("solution.py")
    assert [
        all(s in text_of(r) for s in ("Write add", "Take floats")) for r in server.requests
    ] == [True] * 3
    before, after = read("STATE.md").split("Take floats")
    assert before.count("## Round") == first.state["total_rounds"] and after.count("## Round") == 1


def test_a_hint_brings_fresh_rounds_but_no_fresh_budget(server, cli):
    server.says(maker=map(version, range(9)), checker=["REJECTED\nNo."])
    cli("t", "--max-rounds", 2, "--max-requests", 9)
    assert cli("--resume", "one").state["total_rounds"] == 4
    run = cli("--resume", "two")
    assert (run.status, len(server.requests)) == ("out_of_budget", 9)
    assert all(hint in server.to("maker")[-1] for hint in ("one", "two"))


def test_the_runs_own_task_or_the_hint_just_given_is_a_plain_resume(server, cli):
    cli("t", "--max-requests", 1)
    assert cli("--resume", "t", "--max-requests", 2).status == "approved"
    cli("--resume", "more", "--max-requests", 3)
    run = cli("--resume", "more", "--max-requests", 4)
    assert run.status == "approved" and read("STATE.md").count("The User Adds") == 1


def test_a_follow_up_that_fails_leaves_the_approved_file(server, cli):
    cli("t")
    server.says(maker=[block(BAD)], checker=["REJECTED\nNo."])
    run = cli("--resume", "Now subtract")
    assert (run.status, read("solution.py"), read(run.state["best_candidate"])) == (
        "stuck",
        GOOD,
        BAD,
    )
    assert cli("--resume").code == 1 and "Your edit" not in run.said


def test_from_python_the_hint_is_the_task(server):
    loop.run_loop("t")
    loop.run_loop("first hint", resume=True)
    assert loop.run_loop("second hint", resume=True)["total_rounds"] == 3
    assert re.search("first hint.*second hint", server.to("checker")[-1], re.S)


@pytest.mark.parametrize("words", [[], ["--max-requests", 1]], ids=["stuck", "mid-round"])
def test_the_users_edit_is_the_new_starting_point(server, cli, words):
    write("a.py", BAD)
    server.says(maker=[version(1)], checker=["REJECTED\nNo."])
    cli("t", "--file", "a.py", *words)
    write("a.py", BAD + "# my edit\n")
    server.says(maker=[version(2)], checker=["APPROVED"])
    assert cli("--resume", "--max-requests", 99).status == "approved"
    assert "# my edit" in server.to("maker")[-1] and "version 1" not in server.to("maker")[-1]
    assert (BAD + "# my edit\n").encode() in kept() and "version 1" in read("STATE.md")


def test_a_follow_up_starts_from_an_edit_to_the_approved_file(server, cli):
    cli("t")
    write("solution.py", GOOD + "# my edit\n")
    cli("--resume", "Go on")
    assert "# my edit" in server.to("maker")[1]


@pytest.mark.parametrize(
    "words", [["--checker", "logic"], ["--checker-model", "b"], [*TEST, "--checker", "none"]]
)
def test_another_judge_hears_the_stuck_file_with_no_maker(server, cli, words):
    server.says(checker=["REJECTED\nNo.", "APPROVED"])
    assert (cli("t").status, cli("--resume").status) == ("stuck", "stuck")
    assert (cli("--resume", *words).status, read("solution.py")) == ("approved", GOOD)
    assert len(server.to("maker")) == 3


def test_mended_tests_are_another_judge_and_a_hearing_is_resumed(server, cli):
    write("check.py", CHECK.replace("== 3", "== 4"))
    assert cli("t", *TEST, "--max-requests", 3).status == "stuck"
    write("check.py", CHECK)
    assert cli("--resume").status == "out_of_budget"
    assert cli("--resume", "--max-requests", 4).status == "approved"
    assert server.roles == ["maker"] * 3 + ["checker"]


def test_an_approval_keeps_the_judges_that_gave_it(server, cli):
    cli("t")
    run = cli("--resume", *TEST, "--checker", "logic", "--report")
    assert "use --review" in run.said and "review alone" in run.said
    assert (run.state["options"]["test"], server.roles[2:]) == ([], ["summarizer"])


def test_a_reply_to_a_prompt_that_has_changed_since_does_not_count(server, cli):
    write("mine.txt", "Be kind.")
    server.script = lambda r: (
        failing(402, "Pay") if "logic Checker" in text_of(r) else server.next_reply(r)
    )
    assert cli("t", "--checker", "mine.txt", "--checker", "logic").code == 3
    write("mine.txt", "Be strict.")
    server.script = lambda r: "REJECTED" if "Be strict" in text_of(r) else server.next_reply(r)
    assert cli("--resume", "--max-rounds", 1).status == "max_rounds_reached"


def test_a_dispute_of_no_objection_is_no_appeal(server, cli):
    server.says(maker=[block(GOOD), DISPUTE])
    cli("t")
    run = cli("--resume", "Take floats")
    assert run.code == 0 and "appeal" not in run.said


def test_clearing_away_an_old_solution_is_no_edit(server, cli):
    write("solution.py", "# old\n")
    cli("t", "--max-requests", 1)
    Path("solution.py").unlink()
    assert (cli("--resume", "--max-requests", 2).code, server.roles) == (0, ["maker", "checker"])


def test_those_that_objected_are_shown_both_sides_of_a_dispute(server, cli):
    def model(request):
        text = text_of(request)
        if role_of(request) == "maker":
            return DISPUTE if "It gives four" in text else block(GOOD)
        objects = "logic Checker" in text and "make three" not in text
        return "REJECTED\nIt gives four." if objects else "APPROVED"

    server.script = model
    assert cli("t", "--checker", "logic", "--checker", "facts", "--max-requests", 4).code == 1
    run = cli("--resume", "--max-requests", 6)
    assert (run.status, read("solution.py")) == ("approved", GOOD)
    [told] = [asked for asked in server.to("checker") if "make three" in asked]
    assert all(s in told for s in ("logic Checker", "It gives four", GOOD))
    assert "on appeal" in run.said and "on appeal" in read("STATE.md")


def test_a_file_is_disputed_once(server, cli):
    server.says(
        maker=[block(GOOD), DISPUTE], checker=["REJECTED\nNo.", "REJECTED\nStill no.", "APPROVED"]
    )
    assert (cli("t").status, len(server.to("checker"))) == ("stuck", 2)


def test_red_tests_cannot_be_disputed_nor_can_nothing(server, cli):
    server.says(maker=[DISPUTE, block(BAD), DISPUTE])
    run = cli("t", *TEST, "--max-rounds", 3)
    assert run.code == 1 and not server.to("checker") and not Path("solution.py").exists()
    assert "no objection" in run.said and "cannot be disputed" in run.said


def test_the_maker_gets_the_latest_feedback_and_requests_do_not_grow(server, cli):
    reviews = [f"REJECTED\nFault {n:02}. {'And so on. ' * 99}" for n in range(12)]
    server.says(maker=map(version, range(10, 22)), checker=reviews)
    cli("t", "--max-rounds", 12)
    asked = server.to("maker")
    assert re.findall(r"Fault (\d+)", asked[-1]) == ["10"]
    assert len(asked[-1]) == len(asked[5])


@pytest.mark.parametrize("ending", ["approved", "blocked", "stuck"])
def test_the_printed_command_for_a_hint_runs(server, script, ending):
    server.says(**ENDINGS[ending])
    command = script("loop.py", "t").said.splitlines()[-1].partition(": ")[2]
    server.says(maker=[version(9)], checker=["APPROVED"])
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0
    assert "version 9" in read("solution.py")


TASK = "Write add, so that add(1, 2) == 3"


def test_a_repair_that_fails_the_same_example_is_followed_by_a_fresh_start(server, cli):
    write("a.py", "def add(a, b):\n    return 0\n")
    server.says(maker=[version(0, BAD), version(1, BAD), block("def add(a, b):\n    return 9\n")])
    cli(TASK, "--file", "a.py", "--max-requests", 2)
    run = cli("--resume", "--max-requests", 3)
    assert [this["fresh"] for this in run.state["rounds"]] == [False, False, True]
    _, repair, fresh = server.to("maker")
    assert "a - b" in repair and "a - b" not in fresh
    assert "return 0" in fresh and "should give 3" in fresh


def test_a_fresh_start_keeps_the_hints_and_loses_no_better_draft(server, cli):
    server.says(maker=[version(0), version(1), version(1), block(BAD)], checker=["REJECTED\nNo."])
    cli(TASK, "--max-rounds", 1)
    run = cli("--resume", "Mind that add(2, 2) == 4", "--max-rounds", 3)
    assert "Mind that" in server.to("maker")[-1] and "a + b" not in server.to("maker")[-1]
    assert "version 1" in read(run.state["best_candidate"])


@pytest.mark.parametrize("word", ["DISPUTE", "BLOCKED"])
def test_the_same_file_with_a_reason_takes_a_wrong_example_to_the_checker(server, cli, word):
    server.says(maker=[block(GOOD), f"{word}: one and two make three.\n{block(GOOD)}"])
    run = cli("Write add, so that add(1, 2) == 4")
    assert (run.status, server.roles) == ("approved", ["maker"] * 2 + ["checker"] * 2)
    assert run.state["rounds"][-1]["ruling"] in run.said.split("rests on")[1]
    assert run.state["rounds"][-1]["ruling"] and run.state["basis"] == ["review"]


def test_a_lost_dispute_of_an_example_is_followed_by_a_fresh_start(server, cli):
    server.says(maker=[block(BAD), "DISPUTE: it is right.", block(GOOD)])
    server.says(checker=["REJECTED\nIt subtracts.", "APPROVED"])
    run = cli(TASK)
    assert [this["fresh"] for this in run.state["rounds"]] == [False, False, True]
    assert "a - b" not in server.to("maker")[2] and "should give 3" in server.to("maker")[2]


def test_a_new_file_is_a_draft_whatever_word_stands_above_it(server, cli):
    server.says(maker=[f"BLOCKED: it cannot be done.\n{block(GOOD)}"])
    assert (cli("t").status, read("solution.py")) == ("approved", GOOD)
