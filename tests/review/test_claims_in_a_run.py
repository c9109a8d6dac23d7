"""What a Checker's checks and open questions do to a run."""

import subprocess
import sys

import pytest
from harness import block, role_of, text_of, version, write

from maker_checker.review.review import A_CHECK_FAILED, ASK_FOR_CHECKS, NOT_REPRODUCED

RIGHT = """\
def median(xs):
    xs = sorted(xs)
    return (xs[len(xs) // 2] + xs[(len(xs) - 1) // 2]) / 2
"""
WRONG = "def median(xs):\n    return sorted(xs)[len(xs) // 2]\n"
ODD, EVEN = "assert median([1]) == 1\n", "assert median([3, 1]) == 2\n"
MISTAKEN = "assert median([3, 1]) == 1\n"


def yes(checks):
    return f"APPROVED\n{block(checks)}"


def no(checks):
    return f"REJECTED\nLook at even lengths.\n{block(checks)}"


def results(run, number=-1, kind="checks"):
    return [trial["passed"] for trial in run.state["rounds"][number][kind]]


def pytest_on(path):
    command = [sys.executable, "-IB", "-m", "pytest", "-q", "-p", "no:cacheprovider", path]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_a_yes_whose_checks_pass_rests_on_them_and_they_are_kept(server, cli):
    server.says(maker=[block(RIGHT)], checker=[yes(ODD + EVEN)])
    run = cli("t")
    assert server.roles == ["maker", "checker"] and ASK_FOR_CHECKS in server.to("checker")[0]
    assert (run.state["basis"], results(run)) == (["review", "checks"], [True, True])
    assert "2 passed" in pytest_on(run.state["kept_checks"])
    write("solution.py", WRONG)
    assert "1 failed, 1 passed" in pytest_on(run.state["kept_checks"])


@pytest.mark.parametrize(
    ("second", "status"),
    [("APPROVED", "approved"), ("REJECTED", "max_rounds_reached"), ("Hm.", "error")],
)
def test_a_yes_whose_check_fails_is_asked_once_more_and_that_answer_decides(
    server, cli, second, status
):
    server.says(maker=[block(WRONG)], checker=[yes(ODD + EVEN), second])
    run = cli("t", "--max-rounds", 1)
    first, again = server.to("checker")[:2]
    assert again.startswith(first) and "assert 3 == 2" in again and A_CHECK_FAILED in again
    assert run.status == status and len(server.requests) == (4 if status == "error" else 3)
    if second == "REJECTED":
        assert "assert 3 == 2" in run.state["rounds"][0]["checker_feedback"]
        assert [check["proof"] for check in run.state["rounds"][0]["checks"]] == [False, True]


def test_a_proved_objection_reaches_the_maker_and_guards_later_drafts_for_free(server, cli):
    server.says(maker=[block(WRONG), version(2, WRONG), block(RIGHT)])
    server.says(checker=[no(ODD + EVEN), yes(ODD + EVEN)])
    run = cli("t")
    assert server.roles == ["maker", "checker", "maker", "maker", "checker"]
    assert [this["stopped_by"] for this in run.state["rounds"]] == ["review", "objections", ""]
    assert all("assert 3 == 2" in request for request in server.to("maker")[1:])
    assert (results(run, 1, "objections"), results(run, 2, "objections")) == ([False], [True])
    assert "2 passed" in pytest_on(run.state["kept_checks"])


@pytest.mark.parametrize(("heard", "code"), [("APPROVED", 0), (no(MISTAKEN), 1)])
def test_a_check_that_guards_may_be_disputed(server, cli, heard, code):
    server.says(maker=[block(RIGHT), version(2, RIGHT), "DISPUTE: the middle of 1 and 3 is 2."])
    server.says(checker=[no(MISTAKEN), heard])
    run = cli("t", "--max-rounds", 3)
    assert server.roles == ["maker", "checker", "maker", "maker", "checker"]
    assert "the middle of 1 and 3" in server.to("checker")[1] and run.code == code
    assert "assert 2.0 == 1" in server.to("checker")[1] and not run.state["kept_checks"]


@pytest.mark.parametrize(
    ("second", "code", "checks"),
    [("APPROVED", 0, [True]), ("REJECTED", 1, [True]), (no(ODD + EVEN), 1, [True, False])],
)
def test_a_no_whose_checks_pass_is_told_so_once(server, cli, second, code, checks):
    server.says(maker=[block(WRONG)], checker=[no(ODD), second])
    run = cli("t", "--max-rounds", 1)
    _, again = server.to("checker")
    assert NOT_REPRODUCED in again and (run.code, results(run)) == (code, checks)
    assert ("even lengths" in run.state["rounds"][0]["checker_feedback"]) == bool(code)


def test_a_checker_that_may_change_its_mind_is_asked_for_its_score_again(server, cli):
    server.says(checker=[no("assert add(1, 1) == 2\n"), "APPROVED\nScore: 90/100"])
    assert cli("t", "--min-score", 80).code == 0
    assert server.to("checker")[1].endswith("Score: N/100.")


@pytest.mark.parametrize(("review", "code"), [(yes, 0), (no, 1)])
@pytest.mark.parametrize("checks", ["assert (((\n", "assert nothing([1]) == 2\nassert 1 == 1\n"])
def test_a_review_whose_checks_are_of_no_use_stands_alone(server, cli, review, code, checks):
    server.says(maker=[block(WRONG)], checker=[review(checks)])
    run = cli("t", "--max-rounds", 1)
    assert (run.code, len(server.requests)) == (code, 2) and "checks" not in run.state["basis"]


@pytest.mark.parametrize("flags", [("--no-run",), ("--file", "notes.md")])
def test_where_nothing_can_run_no_checks_are_asked_for(server, cli, flags):
    server.says(maker=[block(WRONG, "")], checker=[yes(f"{EVEN}median([])\n")])
    run = cli("median([3, 1]) should return 2", *flags)
    [asked], [this] = server.to("checker"), run.state["rounds"]
    assert ASK_FOR_CHECKS not in asked and run.state["basis"] == ["review"]
    assert this["checks"] == this["questions"] == this["examples"] == []


def test_each_of_several_checkers_answers_for_its_own_checks_on_several_files(server, cli):
    files = f"a.py\n{block(WRONG)}\nb.py\n{block('def two(): return 2' + chr(10))}"

    def model(request):
        text = text_of(request)
        if role_of(request) == "maker":
            return files
        if "logic Checker" in text:
            return "APPROVED" if A_CHECK_FAILED in text else yes(f"import a\n{ODD}{MISTAKEN}")
        return yes("from b import two\nassert two() == 2\n")

    server.script = model
    run = cli("t", "--file", "a.py", "--file", "b.py", "--checker", "logic", "--checker", "facts")
    checks = [(check["by"], check["passed"]) for check in run.state["rounds"][0]["checks"]]
    assert checks == [("logic", True), ("logic", False), ("facts", True)]
    assert (run.code, len(server.requests)) == (0, 4)
    assert "2 passed" in pytest_on(run.state["kept_checks"])


def test_a_resumed_run_buys_neither_review_twice_and_keeps_its_guards(server, cli):
    server.says(maker=[block(WRONG), version(2, WRONG)], checker=[yes(EVEN), "REJECTED"])
    assert cli("t", "--max-requests", 2).status == "out_of_budget"
    assert cli("--resume", "--max-requests", 3).status == "out_of_budget"
    assert A_CHECK_FAILED in server.to("checker")[1]
    run = cli("--resume", "--max-requests", 4)
    assert server.roles == ["maker", "checker", "checker", "maker"]
    assert [this["stopped_by"] for this in run.state["rounds"]] == ["review", "objections"]


def test_open_questions_block_nothing_and_an_answer_is_a_gate(server, cli):
    answered = RIGHT.replace("    xs =", "    if not xs:\n        return None\n    xs =")
    server.says(maker=[block(RIGHT), version(2, RIGHT), block(answered)])
    server.says(checker=[yes("median([])\nmedian([1, 'a'])\nmedian([2])\nmedian([3])\n")])
    run = cli("t")
    assert run.code == 0 and run.state["rounds"][0]["questions"] == [
        {"call": "median([])", "result": "raises IndexError"},
        {"call": "median([1, 'a'])", "result": "raises TypeError"},
        {"call": "median([2])", "result": "returns 2.0"},
    ]
    run = cli("--resume", "median([]) should return None")
    assert [this["stopped_by"] for this in run.state["rounds"]] == ["", "examples", ""]


def test_an_open_question_is_put_to_the_original_too(server, cli):
    write("solution.py", WRONG)
    review = yes(f"{MISTAKEN}median([])\nmedian([1, 2])\n")
    server.says(maker=[block(RIGHT)], checker=[review, "APPROVED"])
    assert cli("t", "--file", "solution.py").state["rounds"][0]["questions"] == [
        {"call": "median([])", "result": "raises IndexError"},
        {"call": "median([1, 2])", "result": "returns 1.5", "original": "returns 2"},
    ]


def test_the_testers_tests_run_in_the_sandbox_and_are_not_the_users(server, cli, tmp_path):
    tests = f"from solution import median\ndef test_it():\n    open('ran', 'w')\n    {EVEN}"
    server.says(tester=[block(tests)], maker=[block(RIGHT)])
    run = cli("t", "--write-tests")
    assert run.state["rounds"][0]["tester"] == "passed 1 of 1 in the sandbox"
    assert "tests" not in run.state["basis"] and not list(tmp_path.rglob("ran"))
