"""examples/grade_checker.py: scoring a Checker on code whose truth is known."""

import json
import subprocess
from pathlib import Path

import grade_checker
import pytest
from harness import BAD, GOOD, ROOT, failing, text_of, write

COUNTS = ("right", "wrong", "wrong_approved", "right_rejected", "unclear")


@pytest.fixture
def grade(script):
    Path("cases/add").mkdir(parents=True)
    write("cases/add/task.txt", "Write add")
    write("cases/add/tests.py", "from solution import add\ndef test(): assert add(20, 22) == 42")
    for name, code in {"a": GOOD, "b": BAD, "c": GOOD + "# odd\n", "d": BAD + "# odd\n"}.items():
        write(f"cases/add/{name}.py", code)
    return lambda *words, **options: script(
        "examples/grade_checker.py", "--cases", "cases", *words, **options
    )


def test_the_tests_prove_the_labels_of_24_solutions():
    cases = grade_checker.load_cases(ROOT / "examples/checker_cases")
    assert [case.right for case in cases] == [True, False] * 12
    assert all(case.name.endswith("/right.py") == case.right for case in cases)


def test_mistakes_are_counted_for_each_checker_and_the_tests_stay_unseen(server, grade):
    def model(request):
        if "Say no" in text_of(request):
            return "REJECTED"
        return "Hm." if "# odd" in text_of(request) else "APPROVED"

    server.script = model
    write("no.txt", "Say no")
    checkers = ["--checker", "review", "--checker", "no.txt", "--checker", "self"]
    rows = json.loads(grade(*checkers, "--json", stderr=subprocess.DEVNULL).said)
    assert [[row[key] for key in COUNTS] for row in rows] == [
        [2, 2, 1, 0, 2],
        [2, 2, 0, 2, 0],
        [2, 2, 1, 0, 2],
    ]
    assert not any("42" in text_of(r) or "b.py" in text_of(r) for r in server.requests)
    table = grade().said
    assert "1/2 (9%-91%)" in table and "wrong approved: add/b.py" in table


def test_it_carries_on_the_next_day_and_a_rerun_is_free(server, grade):
    server.says(checker=["APPROVED", failing(429, "free-models-per-day"), "APPROVED"])
    first, second, third = grade(), grade(), grade()
    assert (first.code, second.code, len(server.requests)) == (3, 0, 5)
    assert "needs 4 request" in first.said and "needs 3 request" in second.said
    assert "Requests used: 0" in third.said
    assert "needs 2 request" in grade("--model", "another", "--limit", 2).said


def test_an_edited_prompt_is_asked_again(server, grade):
    for prompt in ("One", "Two"):
        write("mine.txt", prompt)
        grade("--checker", "mine.txt", "--limit", 1)
    assert len(server.requests) == 2


def test_cases_that_cannot_be_labelled_are_refused(server, grade):
    write("cases/add/tests.py", "x = 1")
    assert (grade().code, grade("--cases", "nowhere").code, server.requests) == (2, 2, [])


def test_intervals_are_wilsons():
    assert grade_checker.wilson(0, 12) == pytest.approx((0, 0.2425), abs=1e-4)
    assert grade_checker.wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
