"""A Checker's checks, in Python or in sh, are run on a draft and can be kept."""

import json
import os
import subprocess
import sys

import pytest
from harness import write
from trial_bench import bench_of

from maker_checker.execute import trials
from maker_checker.review.checks import (
    MAX_STATEMENTS,
    blocks_of_checks,
    jobs_in,
    try_again,
    try_checks,
)
from maker_checker.review.kept import keep_checks, run_kept
from maker_checker.review.statements import text_of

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


def blocks(source, language="python"):
    return blocks_of_checks(f"REJECTED\n```{language}\n{source}\n```")


def tried(source, code=WRONG, name="solution.py", language="python"):
    with bench_of([name]) as bench:
        return try_checks(bench, blocks(source, language), {name: code})


def passes(checks):
    return [check["passed"] for check in checks]


def results(*args, **options):
    return passes(tried(*args, **options).checks)


def test_each_bare_assert_is_a_check_and_a_failure_shows_its_values():
    found = tried(f"assert median([1]) == 1\n{EVEN}median([])\nprint(median([2]))\nmedian([2])")
    assert json.loads(json.dumps(found.checks)) == found.checks
    assert [(check["said"], check["shown"]) for check in found.checks] == [
        ("`assert median([1]) == 1` passed", "median([1]) gave 1"),
        ("`assert median([3, 1]) == 2` failed: median([3, 1]) gave 3", "median([3, 1]) gave 3"),
    ]
    assert found.questions == [
        {"call": "median([])", "result": "raises IndexError"},
        {"call": "print(median([2]))", "result": "returns None and printed '2'"},
        {"call": "median([2])", "result": "returns 2"},
    ]


FORMS = [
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
    f"def test_even():\n    {EVEN}if __name__ == '__main__':\n    test_even()",
    "def check(f):\n    assert f([3, 1]) == 2\ncheck(median)",
    "for xs, want in [([1], 1), ([3, 1], 2)]:\n    assert median(xs) == want",
    "@pytest.mark.parametrize('xs', [[2], [3, 1]])\ndef test_it(xs): assert median(xs) == 2",
    "@pytest.fixture\ndef xs(): return [3, 1]\ndef test_it(xs, tmp_path, capsys):\n"
    "    assert median(xs) == pytest.approx(2)",
    "with pytest.raises(TypeError):\n    median(['a'])",
    "import unittest\nclass Even(unittest.TestCase):\n    def setUp(self): self.xs = [3, 1]\n"
    "    def test_it(self): self.assertEqual(median(self.xs), 2)\nunittest.main()",
    "try:\n    median(['a'])\n    assert False\nexcept TypeError:\n    pass",
    "sys.stdin = io.StringIO('3')\nassert median([int(input()), 1]) == 2",
    "assert math.isclose(median([3, 1]), 2)",
    f"@pytest.mark.asyncio\nasync def test_it():\n    await asyncio.sleep(0)\n    {EVEN}",
    f"async def test_it():\n    {EVEN}asyncio.run(test_it())",
    f"async def main():\n    {EVEN}asyncio.run(main())",
    "assert await asyncio.to_thread(median, [3, 1]) == 2",
    "os.mkdir('d')\nopen('d/n', 'w').write('3')\nassert median([int(open('d/n').read()), 1]) == 2",
    "code = open('solution.py').read() + 'print(median([3, 1]))'\n"
    "assert subprocess.check_output([sys.executable, '-c', code]).strip() == b'2.0'",
]


@pytest.mark.parametrize(("code", "passed"), [(WRONG, False), (RIGHT, True)])
def test_every_form_of_check_tests_the_draft(code, passed):
    sources = [text_of(jobs_in(blocks(form), {"solution.py": code})[-1]) for form in FORMS]
    checks = each_on(map(str.strip, sources), code)
    assert [check["said"] for check in checks if check["passed"] is not passed] == []


def test_a_check_can_be_run_on_the_next_draft():
    checks = tried(f"os.mkdir('d')\n{EVEN}assert median([1]) == 1\ndef test_it(): {EVEN}").checks
    with bench_of(["solution.py"]) as bench:
        assert try_again(bench, checks, {"solution.py": WRONG}) == checks
        assert passes(checks) == [False, True, False]
        assert passes(try_again(bench, checks, {"solution.py": RIGHT})) == [True] * 3


def each_on(sources, code):
    """Several checks in one process, each as if it were the only one."""
    with bench_of(["solution.py"]) as bench:
        return try_again(bench, [{"source": f"{x}\n"} for x in sources], {"solution.py": code})


def test_what_is_shown_has_the_input_and_the_result_and_not_the_guess():
    shown = {
        "assert 77 == median([3, 1])": "median([3, 1]) gave 3",
        "assert abs(median([3]) - 77) < 0.1": "median([3]) gave 3",
        "xs = [3]\nassert median(xs) == 77": "xs = [3]\nmedian(xs) gave 3, where xs = [3]",
        "with pytest.raises(KeyError):\n    median([3])": "median([3]) gave 3",
        "def test_it():\n    assert median([4]) == 77": "def test_it():\n    median([4]) gave 4",
        "assert median([]) == 77": "median([]) raised IndexError: list index out of range "
        "at `return sorted(xs)[len(xs) // 2]`",
    }
    assert [check["shown"] for check in each_on(shown, WRONG)] == list(shown.values())


def test_a_check_that_misses_the_file_is_no_pass():
    sources = [
        "assert 1 + 1 == 2",
        "assert callable(median)",
        "def fixed(xs):\n    return 2\nassert fixed([3, 1]) == 2",
        "def test_it():\n\n    def median(xs):\n        return 2\n    assert median([3, 1]) == 2",
        "assert median([1]) == 1\nassert 1 + 1 == 2",
    ]
    assert passes(each_on(sources, WRONG + "print(median([1]))\n")) == [None] * len(sources)


def test_a_check_that_is_broken_or_skipped_has_failed_and_says_why():
    why = {
        "assert median([1]) == expected": "NameError: name 'expected'",
        "assert median([1], 2) == 1": "TypeError",
        "def test_it(no_such):\n    assert median([1]) == 1": "FixtureLookupError",
        "def test_it():\n    median([1])\n    pytest.skip()": "Skipped",
        "@pytest.mark.xfail\ndef test_it():\n    assert median([1]) == 2": "gave 1",
    }
    for check, words in zip(each_on(why, WRONG), why.values(), strict=True):
        assert check["passed"] is False and words in check["said"], check


def test_a_crash_in_the_set_up_is_a_failed_check():
    first, second, third = tried(f"m = median([])\nassert m == 0\n{EVEN}", RIGHT).checks
    assert first["said"].startswith("`m = median([])` failed: it raised IndexError")
    assert passes([first, second, third]) == [False, None, True]


@pytest.mark.parametrize(
    ("code", "passed", "words"),
    [
        ("def median(xs):\n    while True: pass", False, "ran for more than 1 s"),
        ("import os\ndef median(xs): os._exit(0)", False, "ended Python"),
        ("def median(xs): raise SystemExit(0)", False, "SystemExit"),
        ("def median(xs): return median(xs)", False, "RecursionError"),
        (RIGHT + "1 / 0", False, "could not start: the file raised ZeroDivisionError"),
        (WRONG + "raise SystemExit(0)", False, "gave 3"),
        (f"input()\n{RIGHT}", True, "passed"),
        (f"import time\nwhile True: time.sleep(9)\n{RIGHT}", True, "passed"),
    ],
)
def test_a_file_that_never_answers_fails_but_a_script_need_not_end(
    code, passed, words, monkeypatch
):
    monkeypatch.setattr(trials, "SECONDS", 1)
    [check] = tried(EVEN, code).checks
    assert check["passed"] is passed and words in check["said"], check


def test_a_module_that_is_not_installed_is_named_with_its_python_but_only_to_the_user():
    with bench_of(["a.py"]) as bench:
        [check] = try_checks(bench, blocks(EVEN), {"a.py": f"import made_up\n{RIGHT}"}).checks
        python = bench.runner.python
    assert check["passed"] is None and "made_up" in check["said"] and python not in check["said"]
    assert bench.state["pending"]["not_run"] == [
        f"The module made_up is not installed in {python}."
    ]


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script of sh")
def test_a_python_that_cannot_start_the_driver_fails_no_check():
    os.makedirs(".venv/bin")
    write(".venv/bin/python", "#!/bin/sh\necho SyntaxError; exit 1\n")
    os.chmod(".venv/bin/python", 0o755)
    with bench_of(["a.py"]) as bench:
        bench.runner.python = os.path.abspath(".venv/bin/python")
        assert passes(try_checks(bench, blocks(EVEN), {"a.py": RIGHT}).checks) == [None]
    assert "Python 3.10 or later" in bench.state["pending"]["not_run"][0]


@pytest.mark.sandbox
def test_what_the_sandbox_refuses_is_not_run_and_spoils_no_other_check(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "notes.txt"
    code = f"{RIGHT}def save(): open({str(outside)!r}, 'w')"
    with bench_of(["a.py"]) as bench:
        found = try_checks(bench, blocks(f"assert not save()\n{EVEN}"), {"a.py": code})
    assert passes(found.checks) == [None, True] and not outside.exists(), found.checks[0]["said"]
    assert "--no-sandbox" in bench.state["pending"]["not_run"][0]


@pytest.mark.extras
def test_a_flask_app_that_starts_serving_is_tried_by_its_test_client(monkeypatch):
    pytest.importorskip("flask")
    code = """from flask import Flask
app, seen = Flask(__name__), []
@app.post("/")
def count():
    seen.append(1)
    return {"n": len(seen)}
app.run(port=0)
"""
    test = "def test_{}():\n    assert app.test_client().post('/').json == {{'n': {}}}\n"
    source = test.format("a", 1) + test.format("b", 1) + test.format("c", 2)
    assert results(source, code, "app.py") == [True, True, False]


@pytest.mark.extras
def test_a_table_of_pandas_is_shown():
    pytest.importorskip("pandas")
    code = "import pandas as pd\ndef twice(df): return df * 3"
    source = "df = pd.DataFrame({'a': [7]})\npd.testing.assert_frame_equal(twice(df), df * 2)"
    [check] = tried(source, code).checks
    assert check["passed"] is False and "twice(df) gave a 0  21" in check["said"], check


def test_a_value_or_a_file_in_another_language_can_be_checked_in_python():
    assert results("assert WORD.match('a')", "import re\nWORD = re.compile('a')") == [True]
    source = "db = sqlite3.connect('')\nassert [*db.execute(open('q.sql').read())] == [(1,)]"
    assert results(source, "select 1", "q.sql") == [True]


def test_two_files_may_define_the_same_name():
    files = {"a.py": "def f(): return 1", "b.py": "def f(): return 2"}
    source = "from a import f\nassert f() == 1\nfrom b import f\nassert f() == 2"
    with bench_of(files) as bench:
        assert passes(try_checks(bench, blocks(source), files).checks) == [True, True]


def test_a_check_sees_what_the_ones_before_it_did():
    pops = "s = Stack()\ns.push(1)\ns.push(2)\nassert s.pop() == 2\nassert s.pop() == 1\ns.pop()"
    found = tried(pops, STACK)
    assert passes(found.checks) == [True, True]
    assert found.checks[1]["shown"] == "s = Stack()\ns.push(1)\ns.push(2)\ns.pop()\ns.pop() gave 1"
    assert found.questions == [{"call": "s.pop()", "result": "raises IndexError"}]


def test_questions_are_short_and_plain_text():
    code = "class Odd:\n    def __repr__(self): return '\\x1b[2J\\n' * 500\ndef f(x): return Odd()"
    found = tried("len([])\nf(1)\nf(2)", code).questions
    assert [question["call"] for question in found] == ["f(1)", "f(2)"]
    assert found[0]["result"].isprintable() and len(found[0]["result"]) == 120


def test_quoted_code_and_other_languages_are_not_checks():
    review = (
        f"It has\n```python\nreturn xs[mid]\n```\nUse\n```python\n{RIGHT}```\n```js\nf(1)\n```\n"
    )
    assert blocks_of_checks(review) == blocks_of_checks("```\n\0(((\n```") == []
    found = blocks_of_checks(f"{review}```\n{EVEN}```\n```\nmedian([])\n```\n```bash\nls\n```")
    assert [block.text for block in found] == [EVEN, "median([])\n", "ls\n"]


WC = "import sys\nprint(len(open(sys.argv[1]).read().split()))\n"
COUNT = "echo one two > a.txt\npython wc.py a.txt | tee out\ngrep -x 2 out"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no sh")
@pytest.mark.parametrize(
    ("source", "name", "code", "passed", "words"),
    [
        (COUNT, "wc.py", WC, True, "exit code 0, and printed:\n```\n2\n2\n```"),
        (COUNT, "wc.py", "print(8)", False, "exit code 1, and printed:\n```\n8\n```"),
        ("python wc.py\necho fine", "wc.py", WC, False, 'File "wc.py", line 2'),
        ("python wc.py", "wc.py", "import made_up", None, "the module made_up"),
        ("true install this && python wc.py", "wc.py", WC, None, "nothing may be installed"),
        ("echo 2 | grep 2", "wc.py", WC, None, "whatever the file holds"),
        ("echo Al | ./hi.sh | grep 'Hi Al'", "hi.sh", "read n; echo Hi $n", True, "Hi Al"),
        ("python wc.py", "wc.py", "print(8)", None, "8\n```\nIt passes whatever"),
        ("python wc.py | grep -q 2", "wc.py", "print(8)", False, "printed:\n```\n8\n"),
        ('test "$(python wc.py)" = 2', "wc.py", "print(8)", False, "test 8 = 2"),
        (". ./lib.sh\nfalse", "lib.sh", "exit 0", None, "before its end"),
        ("sh a.sh && echo fine", "a.sh", "exit 3", False, "exit code 3"),
    ],
)
def test_an_sh_block_is_one_check_in_any_language(source, name, code, passed, words):
    [check] = tried(source, code, name, "sh").checks
    assert (check["passed"], check["language"]) == (passed, "sh") and words in check["said"], check


@pytest.mark.parametrize("name", ["my-file.py", "src/pkg/maths.py", "random.py", "../far/maths.py"])
def test_kept_checks_run_again_on_the_file_as_it_now_is(name, tmp_path, monkeypatch):
    (tmp_path / "home/.loop/run-001").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "home")
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    write(os.path.join(os.path.dirname(name), "two.py"), "TWO = 2\n")
    code = f"from {'.' * name.startswith('src')}two import TWO\n{RIGHT}{TODO}"
    source = f"os.mkdir('d')\nadd(1)\nassert count() == 9\nassert count() == 1\n{EVEN}"
    checks = tried(source, code, name).checks
    state = {"name": name, "options": {}, "folder": ".loop/run-001"}
    state["rounds"] = [{"result": "APPROVED", "checks": checks}]
    keep_checks(state)
    assert state["kept_checks"] == ".loop/run-001/test_checks.py"
    write(name, code + WRONG)
    with bench_of([name]) as bench:
        assert passes(run_kept(bench.runner, state)) == [True, False]
    assert not os.path.exists("d")


def test_the_kept_files_can_be_run_by_hand():
    os.makedirs("src/shop")
    write("src/shop/__init__.py", "")
    write("src/shop/maths.py", WRONG + TODO)
    sources = [
        "from maths import *\nmedian([])\nassert median([1]) == 9\nassert median([math.e]) > 2\n",
        "add(1)\nassert count() == 1\n",
        "add(1)\nassert count() == 1\nadd(2)\nassert count() == 2\n",
        "def test_it():\n    assert maths.median([1]) == 1\n",
        f"def test_it():\n    {EVEN}",
    ]
    checks = [{"source": source, "passed": True} for source in sources]
    checks.append({"source": "echo one\n", "passed": True, "language": "sh"})
    state = {"name": "src/shop/maths.py", "options": {}, "folder": "."}
    state["rounds"] = [{"result": "APPROVED", "checks": checks}]
    keep_checks(state)
    command = [sys.executable, "-IB", "-m", "pytest", "-q", state["kept_checks"]]
    assert "1 failed, 4 passed" in subprocess.run(command, capture_output=True, text=True).stdout
    assert os.path.exists("check-6.sh")


def test_checks_past_the_limit_are_not_dropped_in_silence():
    with bench_of(["a.py"]) as bench:
        found = try_checks(bench, blocks(EVEN * (MAX_STATEMENTS + 1)), {"a.py": RIGHT})
    assert passes(found.checks) == [True] * MAX_STATEMENTS
    assert "too many checks" in bench.state["pending"]["not_run"][0]
