"""examples/grade_checker.py: scoring a Checker on code whose truth is known."""

import signal
import sys
from pathlib import Path

import grade_checker
import pytest
from harness import (
    BAD,
    GOOD,
    KEY,
    block,
    failing,
    silence,
    text_of,
    wait_for,
    write,
)
from shared import measuring

import loop

COUNTS = ("right", "wrong", "wrong_approved", "right_rejected", "unclear")
IMPORTS = "import asyncio, pytest, unittest\nfrom solution import add\n"
CHECK = "assert add(20, 22) == 42"


def cases(tests=IMPORTS + f"def test(): {CHECK}", **solutions):
    Path("cases/add").mkdir(parents=True, exist_ok=True)
    write("cases/add/task.txt", "Write add")
    write("cases/add/tests.py", tests)
    for name, code in (solutions or {"a": GOOD, "b": BAD}).items():
        write(f"cases/add/{name}.py", code)
    return Path("cases")


@pytest.fixture
def grade(tool, judge_here, monkeypatch):
    """It names its Checker, so that an edit of your own to loop.py changes no count here."""

    def run(*words):
        words += () if "--checker" in words else ("--checker", "review")
        return tool(grade_checker, "--cases", "cases", *words)

    cases()
    monkeypatch.setattr(loop, "CHECKS", loop.CHECKS[:])
    return run


def rows_of(grade, *words):
    return grade(*words, "--json").rows


def test_mistakes_are_counted_for_each_checker_and_the_tests_stay_unseen(server, grade):
    def model(request):
        if "Say no" in text_of(request):
            return "REJECTED"
        return "Hm." if "# odd" in text_of(request) else "APPROVED"

    server.script = model
    cases(c=GOOD + "# odd\n", d=BAD + "# odd\n")
    write("no.txt", "Say no")
    checkers = ["--checker", "review", "--checker", "no.txt", "--checker", "self"]
    assert [[row[key] for key in COUNTS] for row in rows_of(grade, *checkers, "--jobs", 2)] == [
        [2, 2, 1, 0, 2],
        [2, 2, 0, 2, 0],
        [2, 2, 1, 0, 2],
    ]
    assert not any("42" in text_of(r) or "b.py" in text_of(r) for r in server.requests)
    table = grade().said
    assert "1/2 (9%-91%)" in table and "wrong approved: add/b.py" in table
    assert "Requests used: 0" in table


def test_it_carries_on_the_next_day_and_a_rerun_is_free(server, grade):
    cases(c=GOOD + "# more\n")
    server.says(checker=["APPROVED", failing(429, "free-models-per-day"), "APPROVED"])
    first, second, third = grade(), grade(), grade()
    assert (first.code, second.code, len(server.requests)) == (3, 0, 4)
    assert "needs 3 request" in first.said and "needs 2 request" in second.said
    assert "Requests used: 0" in third.said
    assert "needs 2 request" in grade("--model", "another", "--limit", 2).said


def test_a_second_asking_that_fails_or_is_over_the_limit_is_not_unclear(server, grade):
    server.says(checker=["Hm.", failing(401, "User not found."), "APPROVED"])
    for words, requests in [(["--max-requests", 1, "--jobs", 2], 1), ([], 2)]:
        [row] = rows_of(grade, *words)
        assert (row["unclear"], row["unanswered"], len(server.requests)) == (0, 2, requests)


def test_an_edited_prompt_is_asked_again_with_the_key_from_dotenv(server, grade):
    write(".env", f"LOOP_API_KEY={KEY}\n")
    for prompt in ("One", "Two"):
        write("mine.txt", prompt)
        grade("--checker", "mine.txt", "--limit", 1)
    assert [request["key"] for request in server.requests] == [f"Bearer {KEY}"] * 2


def test_a_solution_that_no_checker_would_see_is_left_out(server, grade):
    cases(b="def add(:\n")
    [row] = rows_of(grade)
    assert (row["right"], row["wrong"], row["unanswered"], len(server.requests)) == (1, 0, 0, 1)


def test_bad_input_is_refused_before_any_request(server, grade):
    assert grade("--checker", "review", "--checker", "unheard-of").code == 2
    cases("x = 1")
    assert (grade().code, grade("--cases", "nowhere").code, server.requests) == (2, 2, [])


@pytest.mark.parametrize("place", [2, 3])
def test_a_teacher_in_the_checks_is_left_out_of_the_grade(server, grade, place):
    def teacher_approves(state, this, ask):
        return loop.Verdict(False, ask("Teacher", "Teach", [loop.user(this["candidate"])]))

    loop.CHECKS.insert(place, teacher_approves)
    done = grade()
    assert (done.code, len(server.requests)) == (0, 2), done.said
    assert "teacher_approves" in done.said and "wrong approved: add/b.py" in done.said


def test_an_edited_prompt_is_compared_with_the_shipped_one(server, tool, grade, monkeypatch):
    def unnamed(*words):
        return tool(grade_checker, "--cases", "cases", *words)

    write("shipped.txt", f"{loop.CHECKER_SYSTEM_PROMPT}\n")
    monkeypatch.setattr(grade_checker, "SHIPPED", Path("shipped.txt").resolve())
    server.script = lambda request: "REJECTED" if "Say no" in text_of(request) else "APPROVED"
    assert [row["checker"] for row in rows_of(unnamed)] == ["review"]

    monkeypatch.setattr(loop, "CHECKER_SYSTEM_PROMPT", "Say no")
    rows = [(r["checker"], r["wrong_approved"], r["right_rejected"]) for r in rows_of(unnamed)]
    assert rows == [("review", 0, 1), ("shipped", 1, 0)]
    assert len(server.requests) == 4  # what was asked before the edit is not bought again
    assert "add --checker shipped" in grade().said


def test_the_cache_never_answers_a_fresh_start_with_the_first_draft(server, monkeypatch):
    drafts = []

    def start_afresh(state, this, ask):
        system, *messages = server.requests[0]["messages"]
        again = ask("Maker", system["content"], messages, temperature=loop.MAKER_TEMPERATURE)
        drafts.append([this["maker_output"], again])
        return loop.Verdict(True)

    server.says(maker=[block(BAD), block(GOOD), "Never asked."])
    monkeypatch.setattr(loop, "CHECKS", [*loop.CHECKS, start_afresh])
    for _ in range(2):
        measuring.run_cached("Write add", {"model": "m"}, measuring.cache_folder("replies"))
    first, second = server.to("maker")
    assert first == second and drafts == [[block(BAD), block(GOOD)]] * 2


def test_the_cache_takes_a_request_that_names_no_temperature(server):
    replies = measuring.Replies(measuring.cache_folder("replies"), {}, offline=False)
    server.script = lambda request: "Plain enough."
    assert replies.ask(loop.connect(), "Teacher", "Teach", [loop.user("Hi")]) == "Plain enough."


def test_runs_side_by_side_keep_their_own_replies(server):
    server.script = lambda request: block(f"name = {text_of(request).count('zebra')}\n")
    cache = measuring.cache_folder("replies")

    def work(count):
        return measuring.run_cached("zebra " * count, {"model": "m"}, cache, maker_only=True)

    runs = dict(measuring.side_by_side(work, range(1, 5), 4))
    assert {n: run.replies for n, run in runs.items()} == {
        n: [block(f"name = {n}\n")] for n in range(1, 5)
    }


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C there")
def test_ctrl_c_ends_the_grader_without_waiting_for_the_server(server, spawn):
    server.says(checker=[silence])
    words = ["--cases", cases(), "--checker", "review", "--limit", 1, "--no-sandbox"]
    process = spawn(*words, script="examples/grade_checker.py")
    wait_for(lambda: server.requests)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=60)[0]
    assert (process.returncode, len(server.requests)) == (3, 1)
    assert "Interrupted." in said and "Traceback" not in said


def test_no_run_grades_the_review_without_its_checks(server, grade):
    server.says(checker=[f"APPROVED\n{block(CHECK + chr(10))}", "APPROVED"])
    cases(a=BAD + "# first\n")
    [row] = rows_of(grade, "--no-run")
    assert (row["wrong_approved"], len(server.requests)) == (2, 2)
