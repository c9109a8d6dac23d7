"""A Checker's checks, in Python or in sh, are run on a draft as a pytest file, and are kept."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import block, read, role_of, text_of, write
from running import git, lay_out, needs, posix

import loop
from maker_checker.checks import running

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


KEPT = ".loop/run-001/test_checks.py"


@pytest.fixture
def reviewed(server):
    """Run the loop on a draft whose Checker approves with these blocks, and then gives way."""

    def run(code, *blocks, name="solution.py", task="t", language="python", **options):
        review = "\n".join(["APPROVED", *(block(f"{each}\n", language) for each in blocks)])
        server.says(maker=[block(code, "")], checker=[review, "APPROVED"])
        state = loop.run_loop(task, 1, file=name, **options)
        return state["rounds"][-1]

    return run


def passes(this):
    return [check["passed"] for check in this["checks"]]


def by_hand():
    """Plain pytest, with nothing of ours on its path."""
    command = [sys.executable, "-IB", "-m", "pytest", "-q", "-p", "no:cacheprovider", KEPT]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_a_bare_assert_is_a_test_and_a_bare_call_a_question(reviewed):
    this = reviewed(WRONG, f"assert median([1]) == 1\n{EVEN}median([])\nprint(median([2]))")
    assert [(check["said"], check["shown"]) for check in this["checks"]] == [
        ("`assert median([1]) == 1` passed", "median([1]) gave 1"),
        ("`assert median([3, 1]) == 2` failed: median([3, 1]) gave 3", "median([3, 1]) gave 3"),
    ]
    assert [{"call": x["call"], "result": x["result"]} for x in this["questions"]] == [
        {"call": "median([])", "result": "raises IndexError"},
        {"call": "print(median([2]))", "result": "returns None and printed '2'"},
    ]


FORMS = [
    EVEN,
    f"Here are my checks:\n{EVEN}That's all!",
    RIGHT + EVEN,
    f"from your_module import median\n{EVEN}",
    f"from __future__ import annotations\nfrom your_module import *\n{EVEN}",
    f"from statistics import median\n{EVEN}",
    "import solution\nassert solution.median([3, 1]) == 2",
    "from solution import median as m\nassert m([3, 1]) == 2",
    f"print(median([]))\nmedian([])\n{EVEN}print('All assertions pass')",
    "xs = [3, 1]\ngot = median(xs)\nassert got == 2",
    f"if __name__ == '__main__':\n    {EVEN}",
    f"def test_even():\n    {EVEN}if __name__ == '__main__':\n    test_even()",
    "def check(f):\n    assert f([3, 1]) == 2\ncheck(median)",
    "for xs, want in [([1], 1), ([3, 1], 2)]:\n    assert median(xs) == want",
    "@pytest.mark.parametrize('xs', [[1, 3], [3, 1]])\ndef test_it(xs): assert median(xs) == 2",
    "@pytest.fixture\ndef xs(): return [3, 1]\ndef test_it(xs, tmp_path, capsys):\n"
    "    assert median(xs) == pytest.approx(2)",
    "with pytest.raises(TypeError):\n    median(['a'])",
    "import unittest\nclass Even(unittest.TestCase):\n    def setUp(self): self.xs = [3, 1]\n"
    "    def test_it(self): self.assertEqual(median(self.xs), 2)\nunittest.main()",
    "try:\n    median(['a'])\n    assert False\nexcept TypeError:\n    pass",
    "assert math.isclose(median([3, 1]), 2)",
    f"@pytest.mark.asyncio\nasync def test_it():\n    await asyncio.sleep(0)\n    {EVEN}",
    f"async def test_it():\n    {EVEN}asyncio.run(test_it())",
    f"async def main():\n    {EVEN}asyncio.run(main())",
    "assert await asyncio.to_thread(median, [3, 1]) == 2",
    "os.mkdir('d')\nopen('d/n', 'w').write('3')\nassert median([int(open('d/n').read()), 1]) == 2",
    "code = open('solution.py').read() + 'print(median([3, 1]))'\n"
    "assert subprocess.check_output([sys.executable, '-c', code]).strip() == b'2.0'",
]


def test_every_form_of_check_fails_a_wrong_draft(reviewed):
    # Several of the forms come to the very same test, which counts once.
    assert passes(reviewed(WRONG, *FORMS)) == [False] * (len(FORMS) - 6)


def test_every_form_of_check_passes_a_right_draft_and_is_kept_for_plain_pytest(reviewed):
    checks = reviewed(RIGHT, *FORMS)["checks"]
    assert [check["said"] for check in checks if not check["passed"]] == []
    assert " passed" in by_hand() and "failed" not in by_hand() and not Path("d").exists()
    write("solution.py", WRONG)
    assert " passed" not in by_hand()


def test_the_second_look_has_what_led_up_to_a_result_and_not_the_guess(reviewed, server):
    this = reviewed(
        WRONG + STACK,
        "assert 777 == median([3, 1])",
        "assert abs(median([4]) - 777) < 0.1",
        "assert math.isclose(median([5]), 777)",
        "assert median([6]) == 6 and median([7]) == 777",
        "for xs in [[8]]:\n    assert median(xs) == 777",
        "with pytest.raises(KeyError):\n    median([9])",
        "s = Stack()\ns.push(1)\ns.push(2)\nassert s.pop() == 2\nassert s.pop() == 777",
    )
    look = server.to("checker")[1]
    assert passes(this).count(False) == 7 and "777" not in look and "KeyError" not in look
    shown = [f"median([{n}]) gave {n}" for n in (4, 5, 7, 9)]
    shown += ["median(xs) gave 8, where xs = [8]", "s.push(2)", "s.pop() gave 1"]
    assert [words for words in shown if words not in look] == []


def test_a_check_that_misses_the_file_is_no_pass(reviewed):
    this = reviewed(
        WRONG + "print(median([1]))\n",
        "assert median([1]) == 1\nassert 1 + 1 == 2\nassert callable(median)",
        "def test_it():\n\n    def median(xs):\n        return 2\n    assert median([3, 1]) == 2",
        "def test_lazy():\n    yield median([1])",
        "def test_skipped():\n    median([1])\n    pytest.skip()",
        "@pytest.mark.skipif(True, reason='Windows')\ndef test_other(): assert median([1]) == 2",
    )
    assert passes(this) == [True, *[None] * 6]


def test_a_check_that_is_broken_or_hidden_has_failed_and_says_why(reviewed):
    why = {
        "assert median([1]) == expected": "NameError: name 'expected'",
        "m = median([])\nassert m == 0": "IndexError",
        "def test_it(no_such):\n    assert median([1]) == 1": "FixtureLookupError",
        "@pytest.mark.xfail\ndef test_it():\n    assert median([1]) == 2": "gave 1",
        f"def test_a():\n    {EVEN}def test_a():\n    assert median([1]) == 1": "gave 3",
        f"class TestA:\n    def test(self): {EVEN}    def test(self): median([1])": "gave 3",
    }
    failed = [check for check in reviewed(WRONG, *why)["checks"] if check["passed"] is False]
    for check, words in zip(failed, why.values(), strict=True):
        assert words in check["said"], check


@pytest.mark.parametrize(
    ("code", "passed", "words"),
    [
        ("def median(xs):\n    while True: pass", False, "ran for more than 3 s"),
        ("import os\ndef median(xs): os._exit(0)", False, "ended Python"),
        ("def median(xs): raise SystemExit(0)", False, "SystemExit"),
        (RIGHT + "raise SystemExit(0)", False, "could not start"),
        (f"input()\n{RIGHT}", None, "keyboard"),
        (f"import made_up\n{RIGHT}", None, "made_up"),
    ],
)
def test_a_file_that_never_answers_passes_no_check(reviewed, monkeypatch, code, passed, words):
    monkeypatch.setattr(running, "SECONDS", 3 if "while" in code else 60)
    [check] = reviewed(f"{code}\n", EVEN)["checks"]
    assert check["passed"] is passed and words in check["said"], check


@pytest.mark.sandbox
def test_what_the_sandbox_refuses_is_not_run_and_spoils_no_other_check(reviewed, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "notes.txt"
    this = reviewed(
        f"{RIGHT}def save(): open({str(outside)!r}, 'w')\n", f"assert not save()\n{EVEN}"
    )
    assert passes(this) == [None, True] and not outside.exists()
    assert "--no-sandbox" in "".join(this["not_run"])


def test_what_one_test_leaves_in_the_module_fails_no_other(reviewed):
    test = "def test_{}():\n    add(1)\n    assert count() == 1 == len(ITEMS)\n"
    assert passes(reviewed(TODO, test.format("a") + test.format("b"))) == [True, True]
    assert "2 passed" in by_hand()


def test_a_question_has_fixtures_and_a_name_and_works_for_a_script(reviewed, capsys):
    question = """\
def ask_a_file_that_is_empty(tmp_path):
    (tmp_path / "a").touch()
    return subprocess.check_output([sys.executable, "wc.py", tmp_path / "a"]).strip()"""
    reviewed(WC, question, name="wc.py")
    assert "a file that is empty: returns b'0'" in capsys.readouterr().out.split("LOOP COMPLETE")[1]


def test_the_kept_file_has_the_examples_and_the_checks_that_passed_as_they_were_written(
    reviewed, capsys
):
    good = (
        "def test_an_even_count_gives_the_mean():\n    # Both count.\n    assert median([3,1])==2"
    )
    task = "median([7]) == 7, and median([1, 1 / 3]) should return 0.67"
    reviewed(
        RIGHT, f"{good}\ndef test_wrong(): assert median([1]) == 9\ndef ask_it(): 1", task=task
    )
    assert good in read(KEPT) and "assert median([7]) == 7" in read(KEPT)
    assert "test_wrong" not in read(KEPT) and "maker_checker" not in read(KEPT)
    assert "3 passed" in by_hand() and KEPT in capsys.readouterr().out.replace("\\", "/")


@pytest.mark.parametrize("name", ["my-file.py", "src/pkg/maths.py", "random.py"])
def test_a_file_is_imported_whatever_it_is_called_and_wherever_it_lies(reviewed, cli, capsys, name):
    lay_out({Path(name).with_name("two.py"): "TWO = 2\n"})
    code = f"from {'.' * name.startswith('src')}two import TWO\n{RIGHT}"
    assert passes(reviewed(code, f"{EVEN}assert median([TWO]) == 2", name=name)) == [True, True]
    assert "2 passed" in by_hand()
    write(name, code + WRONG)
    capsys.readouterr()
    run = cli("--run-checks", ".loop/run-001")
    assert run.code == 1 and "1 passed, 1 failed, 0 not run" in run.said


@pytest.mark.parametrize(("original", "words"), [(WRONG, "2 of the 3"), (RIGHT + TODO, "None of")])
def test_the_same_tests_run_on_the_original(reviewed, capsys, original, words):
    write("solution.py", original)
    reviewed(f"{RIGHT}{TODO}\n", f"{EVEN}assert median([1]) == 1\nassert count() == 0")
    last = capsys.readouterr().out.split("LOOP COMPLETE")[1]
    assert words in last and "before the change" in last


def test_the_checker_is_told_what_the_examples_did_before(reviewed, server):
    write("solution.py", WRONG)
    reviewed(RIGHT, task="median([3, 1]) should return 2")
    assert "1 of the 1 examples failed before the change" in server.to("checker")[0]


@needs("git")
@pytest.mark.parametrize("what", [["--file", "a.py"], ["--staged"]])
def test_a_check_that_proved_a_finding_is_run_again_on_the_fix(server, cli, what):
    write("a.py", WRONG)
    git("init", "-q"), git("add", "a.py")
    server.says(maker=[block(RIGHT)], checker=[f"REJECTED\n{block(EVEN)}", "REJECTED", "APPROVED"])
    assert cli("--review", *what).code == 1
    run = cli("--resume", "fix it")
    assert "1 of the 1 examples and checks failed before" in run.said
    assert EVEN in read(".loop/run-002/test_checks.py")


def test_checks_run_in_the_projects_own_setting(reviewed):
    conftest = (
        "import os, pytest\nos.environ['MODE'] = 'on'\n@pytest.fixture\ndef two(): return 2\n"
    )
    lay_out({"conftest.py": conftest, "pytest.ini": "[pytest]\naddopts = -x -k nothing\n"})
    tests = "def test_a(): assert median([]) == 0\ndef test_b(two): assert median([3, 1]) == two"
    assert passes(reviewed(f"import os\nos.environ['MODE']\n{RIGHT}", tests)) == [False, True]


@pytest.mark.extras
def test_a_django_project_is_set_up_as_its_manage_py_does(reviewed):
    pytest.importorskip("django")
    manage = "def main():\n    os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'conf')\n"
    lay_out({"manage.py": manage, "conf.py": "INSTALLED_APPS = ['shop']", "shop/__init__.py": ""})
    code = "from django.db import models\nclass Item(models.Model):\n    def n(self): return 1\n"
    assert passes(reviewed(code, "assert Item().n() == 1", name="shop/models.py")) == [True]
    assert "1 passed" in by_hand()


def test_a_value_or_a_file_in_another_language_can_be_checked_in_python(reviewed):
    assert passes(reviewed("import re\nWORD = re.compile('a')\n", "assert WORD.match('a')")) == [
        True
    ]
    source = "db = sqlite3.connect('')\nassert [*db.execute(open('q.sql').read())] == [(1,)]"
    assert passes(reviewed("select 1\n", source, name="q.sql")) == [True]


WC = "import sys\nprint(len(open(sys.argv[1]).read().split()))\n"
MAKE = "echo one two > a.txt\n"


@posix
def test_an_sh_block_is_one_test_and_by_hand_it_leaves_the_users_folder_alone(reviewed):
    expected = {
        f"{MAKE}python wc.py a.txt | tee out\ngrep -x 2 out": True,
        f"{MAKE}python wc.py a.txt | tee out\ngrep -x 3 out": False,
        "python wc.py\necho fine": False,
        "true install this && python wc.py": None,
        "echo 2 | grep 2": None,
        f"{MAKE}python wc.py a.txt": None,
        f"{MAKE}python wc.py a.txt | grep 2\nexit 0\nfalse": None,
    }
    this = reviewed(WC, *expected, name="wc.py", language="sh")
    assert passes(this) == list(expected.values())
    write("a.txt", "mine")
    assert "1 passed" in by_hand() and read("a.txt") == "mine" and not os.path.exists("out")


@pytest.mark.parametrize("name", ["a.py", "a.js"])
def test_every_kind_of_program_is_asked_for_pytest_tests(reviewed, server, name):
    reviewed("x = 1\n", name=name)
    [asked] = [text_of(each) for each in server.requests if role_of(each) == "checker"]
    assert "pytest" in asked and "ask_" in asked and "tee" not in asked


def test_a_dataclass_is_tested_though_none_of_its_own_lines_runs(reviewed):
    code = "from dataclasses import dataclass\n@dataclass\nclass Point:\n    x: int\n"
    assert passes(reviewed(code, "assert Point(1).x == 1")) == [True]


def test_a_helper_may_have_the_name_of_the_file_or_of_one_of_its_functions(reviewed):
    code = "def run():\n    print(3)\n\n\nif __name__ == '__main__':\n    run()\n"
    tests = (
        "def run():\n    return subprocess.check_output([sys.executable, 'solution.py'])\n"
        "def solution():\n    return int(run())\n"
        "def test_it():\n    assert solution() == 3\n"
    )
    assert passes(reviewed(code, tests)) == [True]


@pytest.mark.extras
def test_django_tests_get_a_database_of_their_own(reviewed):
    pytest.importorskip("django")
    manage = "def main():\n    os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'conf')\n"
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": os.path.abspath("real.db")}
    conf = f"INSTALLED_APPS = ['shop']\nDATABASES = {{'default': {database}}}"
    lay_out({"manage.py": manage, "conf.py": conf, "shop/__init__.py": ""})
    code = "from django.db import models\nclass Item(models.Model):\n    pass\n"
    test = "from django.test import TransactionTestCase\nclass TestIt(TransactionTestCase):\n"
    test += "    def test_it(self): assert Item.objects.create().pk == 1"
    assert passes(reviewed(code, test, name="shop/models.py")) == [True]
    assert "1 passed" in by_hand() and not Path("real.db").exists()


def test_by_hand_no_test_reaches_the_data_beside_a_script_or_in_the_home(reviewed, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, os.path.abspath("home"))
    code = "from pathlib import Path\nimport words\n"
    code += "for folder in Path(__file__).parent, Path.home():\n"
    code += "    (folder / 'todo.json').write_text('[]')\nprint(words.DONE)\n"
    test = "SCRIPT = Path('todo.py').resolve()\ndef test_it(tmp_path):\n"
    test += "    assert subprocess.check_output([sys.executable, SCRIPT], cwd=tmp_path).strip()"
    lay_out({"words.py": "DONE = 1", "todo.json": "mine", "home/todo.json": "mine"})
    assert passes(reviewed(code, test, name="todo.py")) == [True]
    assert "1 passed" in by_hand() and read("todo.json") == read("home/todo.json") == "mine"


def test_a_test_counts_though_a_fixture_has_run_the_script_for_it(reviewed):
    tests = """@pytest.fixture(scope="module")
def lines(): return subprocess.check_output([sys.executable, "a.py"]).split()
def test_first(lines): assert lines[:1] == [b"1"]
def test_second(lines): assert lines[1:] == [b"2"]"""
    assert passes(reviewed("print(1, 2)\n", tests, name="a.py")) == [True, True]


def test_a_follow_up_is_tried_with_the_kept_tests_and_keeps_them(server, reviewed):
    reviewed(RIGHT, f"def test_even():\n    {EVEN}")
    more = "APPROVED\n" + block("def test_one():\n    assert one() == 1\n")
    one = "def one():\n    return 1\n"
    server.says(maker=[block(WRONG + one), block(RIGHT + one)], checker=["REJECTED\nEven.", more])
    assert loop.run_loop("Add one()", 2, resume=True)["status"] == "approved"
    assert "median([3, 1]) gave 3" in server.to("checker")[1] and "2 passed" in by_hand()


def test_a_new_package_is_imported_as_one(server, cli):
    files = {"shop/__init__.py": "from .cart import total\n", "shop/cart.py": "total = sum\n"}
    check = block("from shop.cart import total\nassert total([1, 2]) == 3\n")
    reply = "\n".join(f"{name}\n{block(text)}" for name, text in files.items())
    server.says(maker=[reply], checker=[f"APPROVED\n{check}"])
    run = cli("t", "--file", "shop/__init__.py", "--file", "shop/cart.py")
    assert run.state["basis"] == ["review", "checks"] and "1 passed" in by_hand()


def test_a_test_that_a_script_prints_nothing_counts(reviewed):
    test = "assert subprocess.check_output([sys.executable, 'tail.py'], input=b'') == b''"
    code = "import sys\nprint(sys.stdin.read(), end='')\n"
    assert passes(reviewed(code, test, name="tail.py")) == [True]


def test_a_check_that_swallows_its_own_failure_does_not_count(reviewed):
    swallows = "try:\n    assert median([]) is None\nexcept:\n    pass"
    assert passes(reviewed(RIGHT, f"{EVEN}{swallows}")) == [True]
