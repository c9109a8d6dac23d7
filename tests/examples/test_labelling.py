"""examples/labelling.py and judging.py: tests say which solutions are right, or are refused."""

import os
import shutil
from pathlib import Path

import pytest
from harness import BAD, GOOD, ROOT, write
from shared import judging, labelling

IMPORTS = "import asyncio, pytest, unittest\nfrom solution import add\n"
CHECK = "assert add(20, 22) == 42"
USABLE = {
    "parametrized": "@pytest.mark.parametrize('a', [0, 1])\ndef test(a): assert add(1, a) == 1 + a",
    "fixture": "@pytest.fixture\ndef two(): return 2\ndef test(two): assert add(two, two) == 4",
    "pytest class": f"class TestAdd:\n def test(self): {CHECK}",
    "unittest": f"class T(unittest.TestCase):\n def test(self): {CHECK}\nunittest.main()",
    "subtest": f"class T(unittest.TestCase):\n def test(self):\n  with self.subTest(): {CHECK}",
    "async": f"class T(unittest.IsolatedAsyncioTestCase):\n async def test(self): {CHECK}",
    "async function": f"async def test(): {CHECK}",
    "one skipped": f"@pytest.mark.skip\nasync def test_later(): 1 / 0\ndef test(): {CHECK}",
    "wrong by an error": "def test(): {42: 'found'}[add(20, 22)]",
}
USELESS = {
    "syntax": ("def test(:", "SyntaxError"),
    "typo": ("def test(): assert ad(20, 22) == 42", "NameError"),
    "import": (f"import not_installed\ndef test(): {CHECK}", "not_installed"),
    "fixture": (f"def test(absent): {CHECK}", "absent"),
    "generator": (f"class T(unittest.TestCase):\n def test(s):\n  yield\n  {CHECK}", "no test ran"),
    "unawaited": (f"async def check(): {CHECK}\ndef test(): check()", "never awaited"),
    "returns": ("def test(): return add(20, 22) == 42", "return"),
    "skipped": (f"@pytest.mark.skip\ndef test(): {CHECK}", "no test ran"),
    "no tests": ("x = 1", "no test ran"),
}


def cases(tests=IMPORTS + f"def test(): {CHECK}", **solutions):
    Path("cases/add").mkdir(parents=True, exist_ok=True)
    write("cases/add/task.txt", "Write add")
    write("cases/add/tests.py", tests)
    for name, code in (solutions or {"a": GOOD, "b": BAD}).items():
        write(f"cases/add/{name}.py", code)
    return Path("cases")


def labels(folder):
    return {case.name: case.right for case in labelling.load_cases(folder)}


def test_the_tests_prove_the_labels_of_24_solutions(judge_here):
    found = labelling.load_cases(ROOT / "examples/checker_cases")
    assert [case.right for case in found] == [True, False] * 12
    assert all(case.name.endswith("/right.py") == case.right for case in found)


@pytest.mark.parametrize("kind", USABLE)
def test_every_kind_of_test_labels_rightly(judge_here, kind):
    assert labels(cases(IMPORTS + USABLE[kind])) == {"add/a.py": True, "add/b.py": False}


@pytest.mark.parametrize("kind", USELESS)
def test_tests_that_prove_nothing_are_refused(judge_here, kind):
    tests, cause = USELESS[kind]
    with pytest.raises(ValueError, match=cause):
        labels(cases(IMPORTS + tests, a=GOOD))


def test_tests_that_ignore_the_solution_are_refused(judge_here):
    with pytest.raises(ValueError, match="no test ran the solution"):
        labels(cases("def test(): assert 1 + 1 == 2", b=BAD))


def test_a_task_may_have_only_wrong_solutions(judge_here, capfd):
    assert labels(cases(b=BAD, c="def add(a, b): 1 / 0")) == {"add/b.py": False, "add/c.py": False}
    assert "No solution passes" in capfd.readouterr().err


def test_a_conftest_gives_fixtures_and_utf_16_is_read(judge_here):
    folder = cases(IMPORTS + "def test(two): assert add(two, two) == 4")
    write("cases/add/conftest.py", "import pytest\n@pytest.fixture\ndef two(): return 2")
    Path("cases/add/a.py").write_text(GOOD, "utf-16")
    assert labels(folder) == {"add/a.py": True, "add/b.py": False}


@pytest.mark.parametrize(("limit", "tasks"), [(1, "a"), (2, "a"), (3, "ab"), (9, "abc")])
def test_a_limit_labels_only_the_tasks_that_it_needs(monkeypatch, capfd, limit, tasks):
    ran = []

    def run_tests(files, no_sandbox):
        code = files["solution.py"]
        ran.append(code)
        return labelling.Report(code == GOOD.encode())

    monkeypatch.setattr(judging, "run_tests", run_tests)
    for name in "abc":
        shutil.copytree(cases() / "add", f"many/{name}")
    found = labelling.load_cases(Path("many"), limit)
    assert len(ran) == 2 * len(tasks) == 2 * capfd.readouterr().err.count("Labelled ")
    assert found == labelling.load_cases(Path("many"))[:limit]


def is_right(draft):
    tests = f"{IMPORTS}def test_first(): assert add\ndef test_second(): {CHECK}"
    return judging.run_tests({"tests.py": tests, "solution.py": draft}, no_sandbox=False).right


@pytest.mark.parametrize(
    "draft", [GOOD + "raise SystemExit(0)", "import os\ndef add(a, b): os._exit(0)"]
)
def test_a_draft_that_exits_early_is_not_right(draft):
    assert not is_right(draft)


def test_a_draft_that_never_ends_is_not_right(monkeypatch):
    monkeypatch.setattr(judging.running, "SECONDS", 1)
    assert not is_right(GOOD + "import time; time.sleep(60)")


@pytest.mark.sandbox
def test_a_draft_is_judged_in_the_sandbox(monkeypatch):
    monkeypatch.setenv("LOOP_API_KEY", "made-up-7f3a9c1e5b2d")
    mine = os.path.abspath("mine.txt")
    assert is_right(
        f"{GOOD}import contextlib, os\nassert 'made-up' not in str(os.environ)\n"
        f"with contextlib.suppress(OSError): open({mine!r}, 'w')\n"
    )
    assert not os.path.exists(mine)
