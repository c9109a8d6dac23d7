"""examples/grade_checker.py: scoring a Checker on code whose truth is known."""

import importlib.util
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import labelling
import measuring
import pytest
from harness import (
    BAD,
    GOOD,
    KEY,
    ROOT,
    block,
    edited_lesson,
    failing,
    silence,
    text_of,
    wait_for,
    write,
)

import loop

COUNTS = ("right", "wrong", "wrong_approved", "right_rejected", "unclear")
IMPORTS = "import asyncio, pytest, unittest\nfrom solution import add\n"
CHECK = "assert add(20, 22) == 42"
USABLE = {
    "parametrized": "@pytest.mark.parametrize('a', [0, 1])\ndef test(a): assert add(1, a) == 1 + a",
    "fixture": "@pytest.fixture\ndef two(): return 2\ndef test(two): assert add(two, two) == 4",
    "pytest class": f"class TestAdd:\n def test(self): {CHECK}",
    "unittest": f"class T(unittest.TestCase):\n def test(self): {CHECK}\nunittest.main()",
    "subtest": f"class T(unittest.TestCase):\n def test(self):\n  with self.subTest(): {CHECK}",
    "async": f"class T(unittest.IsolatedAsyncioTestCase):\n async def test(self): {CHECK}",
    "one skipped": f"@pytest.mark.skip\nasync def test_later(): 1 / 0\ndef test(): {CHECK}",
    "wrong by an error": "def test(): {42: 'found'}[add(20, 22)]",
}
USELESS = {
    "syntax": ("def test(:", "SyntaxError"),
    "typo": ("def test(): assert ad(20, 22) == 42", "NameError"),
    "import": (f"import not_installed\ndef test(): {CHECK}", "not_installed"),
    "fixture": (f"def test(absent): {CHECK}", "absent"),
    "async": (f"async def test(): {CHECK}\ndef test_more(): assert add", "did not run"),
    "async method": (f"class T(unittest.TestCase):\n async def test(self): {CHECK}", "did not run"),
    "generator": (f"class T(unittest.TestCase):\n def test(s):\n  yield\n  {CHECK}", "did not run"),
    "unawaited": (f"async def check(): {CHECK}\ndef test(): check()", "never awaited"),
    "returns": ("def test(): return add(20, 22) == 42", "return"),
    "skipped": (f"@pytest.mark.skip\ndef test(): {CHECK}", "no test ran"),
    "no tests": ("x = 1", "no test ran"),
    "exits": ("import os\ndef test(): os._exit(0)", "exited"),
}
TEACHER = """
def teacher_approves(state, this, ask):
    review = ask("Teacher", "You are the Teacher.", [user(show("The file", this["candidate"]))])
    return Verdict(read_verdict(review) is True, review, on_screen=True)

CHECKS.insert({place}, teacher_approves)
"""


def cases(tests=IMPORTS + f"def test(): {CHECK}", **solutions):
    Path("cases/add").mkdir(parents=True, exist_ok=True)
    write("cases/add/task.txt", "Write add")
    write("cases/add/tests.py", tests)
    for name, code in (solutions or {"a": GOOD, "b": BAD}).items():
        write(f"cases/add/{name}.py", code)
    return Path("cases")


def labels(folder):
    return {case.name: case.right for case in labelling.load_cases(folder)}


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def grade(script):
    """It names its Checker, so that an edit of your own to loop.py changes no count here."""

    def run(*words, **options):
        words += () if "--checker" in words else ("--checker", "review")
        return script("examples/grade_checker.py", "--cases", "cases", *words, **options)

    cases()
    return run


@pytest.fixture
def grade_after(script):
    """The grader of a download without git, in which loop.py has been edited."""

    def edit(*edits):
        clone = edited_lesson(*edits, name="loop.py").parent
        shutil.copytree(ROOT / "examples", clone / "examples", dirs_exist_ok=True)
        write(clone / "examples/prompts/shipped.txt", f"{loop.CHECKER_SYSTEM_PROMPT}\n")
        grader = clone / "examples/grade_checker.py"
        return lambda *words, **options: script(grader, "--cases", "cases", *words, **options)

    cases()
    return edit


def rows_of(grade, *words):
    return json.loads(grade(*words, "--json", stderr=subprocess.DEVNULL).said)


def test_the_tests_prove_the_labels_of_24_solutions():
    found = labelling.load_cases(ROOT / "examples/checker_cases")
    assert [case.right for case in found] == [True, False] * 12
    assert all(case.name.endswith("/right.py") == case.right for case in found)


@pytest.mark.parametrize("kind", USABLE)
def test_every_kind_of_test_labels_rightly(kind):
    assert labels(cases(IMPORTS + USABLE[kind])) == {"add/a.py": True, "add/b.py": False}


@pytest.mark.parametrize("kind", USELESS)
def test_tests_that_prove_nothing_are_refused(kind):
    tests, cause = USELESS[kind]
    with pytest.raises(ValueError, match=cause):
        labels(cases(IMPORTS + tests, a=GOOD))


def test_tests_that_ignore_the_solution_are_refused():
    with pytest.raises(ValueError, match="empty solution"):
        labels(cases("def test(): assert 1 + 1 == 2", b=BAD))


def test_a_task_may_have_only_wrong_solutions(capfd):
    assert labels(cases(b=BAD, c="def add(a, b): 1 / 0")) == {"add/b.py": False, "add/c.py": False}
    assert "No solution passes" in capfd.readouterr().err


def test_a_conftest_gives_fixtures_and_utf_16_is_read():
    folder = cases(IMPORTS + "def test(two): assert add(two, two) == 4")
    write("cases/add/conftest.py", "import pytest\n@pytest.fixture\ndef two(): return 2")
    Path("cases/add/a.py").write_text(GOOD, "utf-16")
    assert labels(folder) == {"add/a.py": True, "add/b.py": False}


def test_without_pytest_the_cure_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match="pip install pytest"):
        labels(cases())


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


@pytest.mark.parametrize(("limit", "tasks"), [(1, "a"), (2, "a"), (3, "ab"), (9, "abc")])
def test_a_limit_labels_only_the_tasks_that_it_needs(monkeypatch, capfd, limit, tasks):
    ran = []

    def run_tests(tests, code):
        ran.append(code)
        return labelling.Report(code == GOOD.encode())

    monkeypatch.setattr(labelling, "run_tests", run_tests)
    for name in "abc":
        shutil.copytree(cases() / "add", f"many/{name}")
    found = labelling.load_cases(Path("many"), limit)
    assert len(ran) == 2 * len(tasks) == 2 * capfd.readouterr().err.count("Labelled ")
    assert found == labelling.load_cases(Path("many"))[:limit]


@pytest.mark.parametrize("place", [2, 3])
def test_a_teacher_in_the_checks_is_left_out_of_the_grade(server, grade_after, place):
    server.script = lambda request: "REJECTED" if "Teacher" in text_of(request) else "APPROVED"
    grade = grade_after(("\nSTOP_RULES =", TEACHER.format(place=place) + "\nSTOP_RULES ="))
    done = grade()
    assert (done.code, len(server.requests)) == (0, 2), done.said
    assert "teacher_approves" in done.said and "wrong approved: add/b.py" in done.said


def test_an_edited_prompt_is_compared_with_the_shipped_one(server, grade_after):
    server.script = lambda request: "REJECTED" if "Say no" in text_of(request) else "APPROVED"
    assert [row["checker"] for row in rows_of(grade_after())] == ["review"]

    grade = grade_after(("\nSTOP_RULES =", '\nCHECKER_SYSTEM_PROMPT = "Say no"\nSTOP_RULES ='))
    rows = [
        (row["checker"], row["wrong_approved"], row["right_rejected"]) for row in rows_of(grade)
    ]
    assert rows == [("review", 0, 1), ("shipped", 1, 0)]
    assert len(server.requests) == 4  # what was asked before the edit is not bought again
    assert "add --checker shipped" in grade("--checker", "review").said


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
    words = ["--cases", cases(), "--checker", "review"]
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


def test_intervals_are_wilsons():
    assert measuring.wilson(0, 12) == pytest.approx((0, 0.2425), abs=1e-4)
    assert measuring.wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
