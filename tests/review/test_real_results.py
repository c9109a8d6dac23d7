"""What a Checker's checks and open questions do to a run, and its ruling on an example."""

import pytest
from harness import block, finishing, read, role_of, text_of, version, write

from maker_checker.review.review import (
    JUDGE_THE_RESULTS,
    NOT_REPRODUCED,
)
from maker_checker.review.ruling import ONE_QUESTION

RIGHT = """\
def median(xs):
    xs = sorted(xs)
    return (xs[len(xs) // 2] + xs[(len(xs) - 1) // 2]) / 2
"""
WRONG = "def median(xs):\n    return sorted(xs)[len(xs) // 2]\n"
ODD, EVEN = "assert median([1]) == 1\n", "assert median([3, 1]) == 2\n"
MISTAKEN = "assert median([3, 1]) == 777\n"
DISPUTE = "DISPUTE: the task allows either middle number."


def yes(checks):
    return f"APPROVED\n{block(checks)}"


def no(checks):
    return f"REJECTED\nLook at even lengths.\n{block(checks)}"


def results(run, number=-1, kind="checks"):
    return [trial["passed"] for trial in run.state["rounds"][number][kind]]


def rungs(run):
    return [this["stopped_by"] for this in run.state["rounds"]]


def test_an_approval_whose_checks_pass_costs_one_request_and_rests_on_them(server, cli):
    server.says(maker=[block(RIGHT)], checker=[yes(ODD + EVEN)])
    run = cli("t")
    assert server.roles == ["maker", "checker"] and "pytest" in server.to("checker")[0]
    assert (run.state["basis"], results(run)) == (["review", "checks"], [True, True])


@pytest.mark.parametrize("first", [yes(MISTAKEN), f"{yes(MISTAKEN)}\nNice work.", no(MISTAKEN)])
def test_a_failed_check_is_judged_in_a_new_conversation_without_the_guess(server, cli, first):
    server.says(maker=[block(RIGHT)], checker=[first, "APPROVED\n\nThe check was wrong."])
    run = cli("t", "--max-rounds", 1)
    _, again = server.to("checker")
    assert "median([3, 1]) gave 2.0" in again and "777" not in again
    assert all((words in again) == (words in first) for words in ("even lengths", "Nice work"))
    assert [message["role"] for message in server.requests[-1]["messages"]] == ["system", "user"]
    assert run.code == 0 and "1 of its checks failed" in run.said


def test_a_crash_in_a_checks_own_set_up_is_put_to_the_checker_who_may_be_unclear(server, cli):
    review = yes("xs = open('absent.txt').read()\nassert median(xs) == 1\n")
    cut_off = finishing("APPROVED\nBut it cannot", "length")
    server.says(maker=[block(RIGHT)], checker=[review, cut_off, "Hm."])
    assert cli("t").status == "error"
    assert "FileNotFoundError" in server.to("checker")[1] and len(server.to("checker")) == 3


def test_a_check_that_bore_out_a_rejection_is_evidence_on_later_drafts_and_no_gate(server, cli):
    server.says(maker=[block(WRONG), version(2, WRONG), block(RIGHT)])
    server.says(checker=[yes(ODD + EVEN), "REJECTED", "REJECTED", "APPROVED"])
    run = cli("t")
    assert rungs(run) == ["review", "review", ""]
    assert "`assert median([3, 1]) == 2` failed" in server.to("maker")[1]
    assert "median([3, 1]) gave 3" in server.to("checker")[2]
    assert (results(run, 1, "objections"), results(run, 2, "objections")) == ([False], [True])


@pytest.mark.parametrize(("second", "code"), [("APPROVED\nScore: 90/100", 0), ("REJECTED", 1)])
def test_a_rejection_whose_checks_pass_is_told_so_once(server, cli, second, code):
    server.says(maker=[block(WRONG)], checker=[no(ODD), second])
    run = cli("t", "--max-rounds", 1, "--min-score", 80)
    _, again = server.to("checker")
    assert NOT_REPRODUCED in again and again.endswith("Score: N/100.") and run.code == code
    assert ("even lengths" in run.state["rounds"][0]["checker_feedback"]) == bool(code)


def test_a_script_is_checked_by_commands_whose_output_is_judged(server, cli):
    script = "import sys\nif len(sys.argv) > 1:\n    print(len(open(sys.argv[1]).read()))\n"
    check = block("echo one two > a.txt\npython wc.py a.txt | tee out\ngrep -x 2 out\n", "sh")
    server.says(maker=[block(script)], checker=[f"APPROVED\n{check}", "REJECTED"])
    run = cli("Write wc.py, which counts words", "--max-rounds", 1)
    first, again = server.to("checker")
    assert "printed '8'" in again and results(run) == [False]
    assert run.code == 1 and "printed '8'" in run.state["rounds"][0]["checker_feedback"]


@pytest.mark.parametrize("flags", [("--no-run",), ("--file", "notes.md")])
def test_where_nothing_can_run_no_checks_are_asked_for(server, cli, flags):
    server.says(maker=[block(WRONG, "")], checker=[yes(f"{EVEN}median([])\n")])
    run = cli("t", *flags)
    [asked], [this] = server.to("checker"), run.state["rounds"]
    assert "End your review" not in asked and run.state["basis"] == ["review"]
    assert this["checks"] == this["questions"] == []


def test_each_of_several_checkers_answers_for_its_own_checks_on_several_files(server, cli):
    files = f"a.py\n{block(WRONG)}\nb.py\n{block('def two(): return 2' + chr(10))}"

    def model(request):
        text = text_of(request)
        if role_of(request) == "maker":
            return files
        if "logic Checker" in text:
            return "APPROVED" if JUDGE_THE_RESULTS in text else yes(f"import a\n{ODD}{MISTAKEN}")
        return yes("from b import two\nassert two() == 2\n")

    server.script = model
    run = cli("t", "--file", "a.py", "--file", "b.py", "--checker", "logic", "--checker", "facts")
    checks = [(check["by"], check["passed"]) for check in run.state["rounds"][0]["checks"]]
    assert checks == [("logic", True), ("logic", False), ("facts", True)]
    assert (run.code, len(server.requests)) == (0, 4)


def test_a_run_that_stops_between_the_two_looks_buys_neither_twice(server, cli):
    server.says(maker=[block(RIGHT)], checker=[yes(MISTAKEN), "APPROVED"])
    assert cli("t", "--max-requests", 2).status == "out_of_budget"
    assert cli("--resume", "--max-requests", 3).status == "approved"
    assert server.roles == ["maker", "checker", "checker"]


def test_open_questions_block_nothing_and_are_put_to_the_original_too(server, cli):
    write("solution.py", WRONG)
    server.says(maker=[block(RIGHT)], checker=[yes("median([])\nmedian([1, 2])\n")])
    run = cli("t", "--file", "solution.py")
    assert (run.code, server.roles) == (0, ["maker", "checker"])
    assert run.state["rounds"][0]["questions"] == [
        {"call": "median([])", "result": "raises IndexError", "original": ""},
        {"call": "median([1, 2])", "result": "returns 1.5", "original": "returns 2"},
    ]


def test_a_disputed_example_is_ruled_on_before_the_file_is_reviewed(server, cli):
    server.says(maker=[block(WRONG), DISPUTE])
    run = cli("Either middle number will do. median([3, 1]) should return 1")
    ruling, review = server.to("checker")
    assert (
        ONE_QUESTION in ruling and "median([3, 1]) gave 3" in ruling and "allows either" in ruling
    )
    assert ONE_QUESTION not in review and read("solution.py") == WRONG
    assert "ruled that the task allows its result: median([3, 1]) gave 3" in run.said


@pytest.mark.parametrize("ruling", ["REJECTED", "?"])
def test_an_example_that_is_not_set_aside_is_never_approved(server, cli, ruling):
    server.says(maker=[block(WRONG), DISPUTE, DISPUTE])
    server.says(checker=[ruling] * (1 + (ruling == "?")) + ["APPROVED"])
    run = cli("median([3, 1]) should return 2", "--max-rounds", 3, "--no-guardrails")
    assert run.code == 1 and all(ONE_QUESTION in asked for asked in server.to("checker"))
