"""A Checker's checks run on the candidate, with real pytest, and can be kept as a test file."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from maker_checker.review.claims import as_test_file, claims_in, try_claims

RIGHT = """\
def median(xs):
    xs = sorted(xs)
    return (xs[len(xs) // 2] + xs[(len(xs) - 1) // 2]) / 2
"""
WRONG = "def median(xs):\n    return sorted(xs)[len(xs) // 2]\n"
EVEN = "assert median([3, 1]) == 2\n"
STACK = """\
class Stack:
    def __init__(self): self.items = []
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop()
"""
TODO = "ITEMS = []\ndef add(x): ITEMS.append(x)\ndef count(): return len(ITEMS)\n"


def tried(source, code=WRONG, name="solution.py", seconds=60, context=()):
    return try_claims(source, {name: code}, dict(context), seconds, lambda: None)


def results(*args, **options):
    return [check["passed"] for check in tried(*args, **options).checks]


def test_each_bare_assert_is_a_check_and_a_failure_shows_its_values():
    found = tried(f"assert median([1]) == 1\n{EVEN}median([])\nmedian([2])\n")
    assert json.loads(json.dumps(found.checks)) == found.checks
    assert [check["said"] for check in found.checks] == [
        "`assert median([1]) == 1` passed",
        "`assert median([3, 1]) == 2` failed with AssertionError: assert 3 == 2 "
        "+  where 3 = median([3, 1])",
    ]
    assert found.questions == [
        {"call": "median([])", "result": "raises IndexError"},
        {"call": "median([2])", "result": "returns 2"},
    ]


@pytest.mark.parametrize(
    "source",
    [
        EVEN,
        f"Here are my checks:\n{EVEN}That's all!",
        RIGHT + EVEN,
        f"from your_module import median\n{EVEN}",
        f"from your_module import *\n{EVEN}",
        f"from statistics import median\n{EVEN}",
        "import solution\nassert solution.median([3, 1]) == 2",
        "from solution import median as m\nassert m([3, 1]) == 2",
        f"print(median([]))\nmedian([])\n{EVEN}print('All assertions pass')",
        "xs = [3, 1]\ngot = median(xs)\nassert got == 2",
        f"if __name__ == '__main__':\n    {EVEN}",
        f"def test_even():\n    {EVEN}test_even()",
        "def check(f):\n    assert f([3, 1]) == 2\ncheck(median)",
        "for xs, want in [([1], 1), ([3, 1], 2)]:\n    assert median(xs) == want",
        "@pytest.mark.parametrize('xs', [[2], [3, 1]])\ndef test_it(xs): assert median(xs) == 2",
        "@pytest.fixture\ndef xs(): return [3, 1]\ndef test_it(xs, tmp_path, capsys):\n"
        "    assert median(xs) == pytest.approx(2)",
        "with pytest.raises(TypeError):\n    median(['a'])",
        "import unittest\nclass Even(unittest.TestCase):\n    def setUp(self): self.xs = [3, 1]\n"
        "    def test_it(self): self.assertEqual(median(self.xs), 2)\nunittest.main()",
    ],
)
def test_a_check_tests_the_candidate_and_guards_the_next_draft(source):
    [check] = tried(claims_in(f"REJECTED\n```python\n{source}\n```")).checks
    assert check["passed"] is False, check
    assert results(check["source"]) == [False]
    assert results(check["source"], RIGHT) == [True]


@pytest.mark.parametrize(
    "source",
    [
        "assert 1 + 1 == 2",
        "assert 1 + 1 == 3",
        "assert callable(median)",
        "assert median([1]) == expected",
        "assert median([1], 2) == 1",
        "def fixed(xs): return 2\nassert fixed([3, 1]) == 2",
        "def test_it():\n    def median(xs): return 2\n    assert median([3, 1]) == 2",
        "def test_it(no_such_fixture): assert median([1]) == 1",
        "def test_it():\n    median([1])\n    pytest.skip()\n    assert False",
        "import numpy\ndef test_it(): assert median([1]) == 1",
        "return 1\nassert median([1]) == 1",
    ],
)
def test_a_check_that_is_broken_or_misses_the_file_counts_neither_way(source):
    assert results(source, WRONG + "print(median([1]))\n") in ([None], [])


@pytest.mark.parametrize(
    ("code", "passed", "words"),
    [
        ("def median(xs):\n    while True: pass", False, "ran for more than 3 s"),
        ("import os\ndef median(xs): os._exit(0)", False, "ended Python"),
        ("def median(xs): raise SystemExit(0)", False, "SystemExit"),
        ("def median(xs): return nothing", False, "NameError"),
        ("def median(xs): return median(xs)", False, "RecursionError"),
        (RIGHT + "1 / 0", False, "importing the file raises ZeroDivisionError"),
        (RIGHT + "raise SystemExit", False, "importing the file raises SystemExit"),
        ("import numpy\n" + RIGHT, None, "the module numpy"),
        ("import threading\ndef median(xs): threading.Thread().start()", None, "threading"),
        (RIGHT + "input()", None, "a keyboard"),
    ],
)
def test_a_file_that_never_answers_fails_unless_the_sandbox_is_the_cause(code, passed, words):
    [check] = tried(EVEN, code, seconds=3 if "while" in code else 60).checks
    assert check["passed"] is passed and words in check["said"], check


def test_a_check_that_loops_by_itself_is_not_the_files_fault():
    assert results(f"{EVEN}def test_it():\n    while True: assert True", seconds=3) == [False, None]


def test_two_files_may_define_the_same_name():
    files = {"a.py": "def f(): return 1", "b.py": "def f(): return 2"}
    source = "from a import f\nassert f() == 1\nfrom b import f\nassert f() == 2"
    checks = try_claims(source, files, {}, 60, lambda: None).checks
    assert [check["passed"] for check in checks] == [True, True]


def test_a_check_sees_what_the_ones_before_it_did():
    pops = "s = Stack()\ns.push(1)\ns.push(2)\nassert s.pop() == 2\nassert s.pop() == 1\ns.pop()"
    found = tried(pops, STACK)
    assert [check["passed"] for check in found.checks] == [True, True]
    assert found.questions == [{"call": "s.pop()", "result": "raises IndexError"}]
    shared = "def wrap(x, into=[]):\n    into.append(x)\n    return into"
    assert results("assert wrap(1) == [1]\nassert wrap(2) == [2]", shared) == [True, False]


def test_a_failed_check_keeps_the_steps_that_a_right_file_needs():
    source = "assert next_id() == 1\nassert next_id() == 2"
    _, proof = tried(source, "def next_id(): return 1").checks
    right = "import itertools\nIDS = itertools.count(1)\ndef next_id(): return next(IDS)"
    assert proof["passed"] is False and results(proof["source"], right)[-1] is True


def test_a_check_that_misses_the_file_is_not_counted_for_coming_after_one_that_reached_it():
    assert results("assert median([1]) == 1\nassert 1 + 1 == 3") == [True, None]


def test_questions_are_short_and_plain_text():
    code = "class Odd:\n    def __repr__(self): return '\\x1b[2J\\n' * 500\ndef f(x): return Odd()"
    found = tried("len([])\nmissing()\nf(1)\nf(2)", code).questions
    assert [question["call"] for question in found] == ["f(1)", "f(2)"]
    assert found[0]["result"].isprintable() and len(found[0]["result"]) == 120


def test_quoted_code_and_other_languages_are_not_checks():
    review = f"It has\n```python\nreturn xs[mid]\n```\nUse\n```python\n{RIGHT}```\n"
    assert claims_in(review) == claims_in("APPROVED") == claims_in("```\n\0(((\n```") == ""
    assert claims_in(f"{review}```\n{EVEN}```\n```\nmedian([])\n```") == f"{EVEN}median([])\n"
    assert tried(EVEN, "x", "page.html") == ([], [])


@pytest.mark.parametrize(
    "name", ["solution.py", "my-file.py", "src/pkg/maths.py", "statistics.py", "../far/maths.py"]
)
def test_the_kept_file_runs_under_pytest_from_the_users_folder(name, tmp_path):
    beside = {str(Path(name).with_name("two.py")): "TWO = 2\n"}
    code = f"from {'.' * name.startswith('src')}two import TWO\nimport datetime\n{RIGHT}{TODO}"
    code += "class Path: pass\ndef _load(): pass\n"
    if name == "solution.py":
        reviews = ["add(1)\nassert count() == 1\nadd(2)\nassert count() == 2"]
        reviews += ["from datetime import datetime\nassert median([datetime.min.day, 3]) == 2"]
    else:
        reviews = [f"XS = [{n}]\ndef test_it(): assert median(XS) == {n}" for n in (1, 2)] + [EVEN]
    checks = [x for review in reviews for x in tried(review, code, name, context=beside).checks]
    assert [check["passed"] for check in checks] == [True] * 3
    kept = ".loop/run-001/test_checks.py"
    test_file = as_test_file([check["source"] for check in checks], [name])

    def outcome(code):
        for path, text in {name: code, **beside, kept: test_file}.items():
            (tmp_path / "home" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "home" / path).write_text(text)
        command = [sys.executable, "-IB", "-m", "pytest", "-q", kept]
        return subprocess.run(command, cwd=tmp_path / "home", capture_output=True, text=True).stdout

    (tmp_path / "home").mkdir()
    assert "\n3 passed" in outcome(code), test_file
    if name == "solution.py":
        assert "1 failed, 2 passed" in outcome(code + WRONG)
