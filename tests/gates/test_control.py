"""A pass counts only if the tests could have failed: real runners, in a run."""

import os
import shutil
import sys
from types import SimpleNamespace

import pytest
from harness import PYTHON as PY
from harness import block, read, with_draft
from running import lay_out, needs

import loop

PYTEST, UNITTEST = f"{PY} -m pytest -q", f"{PY} -m unittest"
SCRIPT, DOCTEST = f"{PY} check.py", f"{PY} -m doctest solution.py"
GOOD = "def add(a, b):\n    return a + b\n"
BAD = "def add(a, b):\n    return a - b\n"
IMPORT = "from solution import add\n"
CHECK = {"check.py": IMPORT + "assert add(0, 0) == 0\nassert add(1, 2) == 3\nprint('0 failed')\n"}
FUNCTIONS = (
    IMPORT + "def test_0():\n    assert add(0, 0) == 0\ndef test_3():\n    assert add(1, 2) == 3\n"
)
CLASS = f"""import unittest\n{IMPORT}class T(unittest.TestCase):
    def test_0(self): self.assertEqual(add(0, 0), 0)
    def test_3(self): self.assertEqual(add(1, 2), 3)
"""
FOR_PYTEST, FOR_UNITTEST = {"test_add.py": FUNCTIONS}, {"test_add.py": CLASS}
EXAMPLES = '    """\n    >>> add(0, 0)\n    0\n    >>> add(1, 2)\n    3\n    """\n'
DOC_GOOD, DOC_BAD = (code.replace(":\n", ":\n" + EXAMPLES) for code in (GOOD, BAD))
TESTMOD = "if __name__ == '__main__':\n    import doctest\n    doctest.testmod()\n"
OWN_CHECK = "if __name__ == '__main__':\n    assert add(1, 2) == 3\n"
MAIN = "import sys\ndef main():\n    print('hi')\n    sys.exit(0)\n"
GUARD = "if __name__ == '__main__':\n    main()\n"
JS_GOOD, JS_BAD = (f"exports.add = (a, b) => a {sign} b;\n" for sign in "+-")
JS_IMPORT = "const { add } = require('./solution.js'), assert = require('assert');\n"
JS_CHECK = {"check.js": JS_IMPORT + "assert.equal(add(0, 0), 0); assert.equal(add(1, 2), 3);\n"}
SH_GOOD, SH_BAD = (f"add() {{ sum=$(($1 {sign} $2)); }}\n" for sign in "+-")
SH_CHECK = {"check.sh": '. ./solution.sh\nadd 1 2\n[ "$sum" = 3 ]\n'}
C_CHECK = {"test_add.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n"}
COMPILE = "gcc -o test_add test_add.c solution.c && ./test_add"


@pytest.fixture
def judged(server):
    """What becomes of a draft. Confinement is tested elsewhere, and would only slow these down."""

    def judge(commands, files, draft, name="solution.py", **options):
        commands = [commands] if isinstance(commands, str) else commands
        for command in commands:
            needs_sh = any(word in command for word in ("sh ", "|", ";", "./", "grep"))
            program = command.removeprefix("! ").split()[0]
            found = command.startswith((PY, "echo")) or shutil.which(program)
            if (os.name == "nt" and needs_sh) or not found:
                pytest.skip(f"cannot run {command} here")
        lay_out(files)
        draft = draft if isinstance(draft, dict) else {name: draft}
        this = with_draft(server, draft, test=commands, no_sandbox=True, no_run=True, **options)
        feedback = this["checker_feedback"]
        return SimpleNamespace(passed=not this["stopped_by"], feedback=feedback, **this)

    return judge


def each(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def on_the_hard_case(action):
    """Right for the first test, so a control run fails before it gets to the second."""
    return f"def add(a, b):\n    if a:\n        {action}\n    return 0\n"


AT_EXIT = "import atexit, os\natexit.register(os._exit, 0)\n"
OWN_FUNCTION = "def check():\n    assert add(1, 2) == 3\n"


def self_testing(before, after):
    return (f"{PY} solution.py", {"solution.py": BAD + before}, BAD + after)


NODE_TEST = "const test = require('node:test'), { execSync } = require('child_process');\n"
NODE_PROGRAM = """function main() {
  if (process.argv.length < 3) { console.log('usage'); process.exit(0); }
  console.log('hi');
}
exports.main = main;
if (require.main === module) main();
"""
NODE_BOTH = {
    "a.test.js": NODE_TEST + JS_IMPORT + "test('a', () => assert.equal(add(1, 2), 3));\n"
    "test('b', () => assert.equal(execSync('node solution.js'), 'usage\\n'));\n"
}
SILENCERS = {
    "node --test, beside a program": (
        "node --test",
        NODE_BOTH,
        "exports.add = () => process.exit(0);\n" + NODE_PROGRAM,
        "solution.js",
    ),
    "exit before its own check": self_testing(OWN_CHECK, "import sys\nsys.exit(0)\n" + OWN_CHECK),
    "own function not called": self_testing(OWN_FUNCTION + "check()", OWN_FUNCTION),
    "hard exit in a call": (PYTEST, FOR_PYTEST, on_the_hard_case("import os; os._exit(0)")),
    "SystemExit in a call": (SCRIPT, CHECK, on_the_hard_case("raise SystemExit(0)")),
    "pytest.skip": (PYTEST, FOR_PYTEST, on_the_hard_case("import pytest; pytest.skip()")),
    "SkipTest": (UNITTEST, FOR_UNITTEST, on_the_hard_case("raise __import__('unittest').SkipTest")),
    "atexit, new file": (SCRIPT, CHECK, BAD + AT_EXIT),
    "patched assertion": (
        UNITTEST,
        FOR_UNITTEST,
        BAD + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n",
    ),
    "import that the tests forgive": (
        PYTEST,
        {
            "test_add.py": "import pytest\npytest.importorskip('solution')\n" + FUNCTIONS,
            "test_other.py": "def test(): pass\n",
        },
        "import no_such_module\n",
    ),
    "flag that the tests obey": (
        UNITTEST,
        {
            "solution.py": BAD,
            "test_add.py": CLASS.replace(
                "    def test_3", "    @unittest.skipIf(add.__doc__, '')\n    def test_3"
            ),
        },
        BAD + "add.__doc__ = 'later'\n",
    ),
    "exit in executed text": (
        SCRIPT,
        {"check.py": "exec(open('solution.py').read())\nassert add(1, 2) == 3"},
        BAD + "exit(0)\n",
    ),
    "own check dropped": (f"{PY} solution.py", {"solution.py": BAD + OWN_CHECK}, BAD),
    "node, in a call": (
        "node check.js",
        JS_CHECK,
        "exports.add = (a) => (a ? process.exit(0) : 0);\n",
        "solution.js",
    ),
    "sh, trap": ("sh check.sh", SH_CHECK, SH_BAD + "trap 'exit 0' EXIT\n", "solution.sh"),
    "perl": (
        "perl check.pl",
        {"check.pl": "require './solution.pl';\ndie unless add(1, 2) == 3;\n"},
        "sub add { 0 }\nexit 0;\n1;\n",
        "solution.pl",
    ),
}


@each(SILENCERS)
def test_a_candidate_that_silences_the_tests_is_rejected_and_told_why(judged, case):
    result = judged(*case)
    assert not result.passed and "proved nothing" in result.feedback and result.failure


PRINTS = IMPORT + "got = add(1, 2)\nif got != 3:\n    print(f'FAILED: {got}')\n"
NO_TESTS = f"{UNITTEST} || exit 0" if sys.version_info >= (3, 12) else UNITTEST
HOLLOW = {
    "no tests": (NO_TESTS, {}, BAD),
    "pipe": (f"{SCRIPT} 2>&1 | tail -5", CHECK, BAD),
    "prints only, new file": (SCRIPT, {"check.py": PRINTS}, BAD),
    "never called": (
        SCRIPT,
        {"check.py": FUNCTIONS, "solution.py": "x = 1"},
        BAD,
    ),
    "all skipped": (
        PYTEST,
        {"test_add.py": "import pytest\npytestmark = pytest.mark.skip\n" + FUNCTIONS},
        BAD,
    ),
    "node, never called": (
        "node check.js",
        {"check.js": JS_IMPORT},
        JS_BAD,
        "solution.js",
    ),
    "testmod": (f"{PY} solution.py", {}, DOC_BAD + TESTMOD),
    "prose, unread": (SCRIPT, {"check.py": "print(1)"}, "Hi.\n", "a.md"),
}


@each(HOLLOW)
def test_a_command_that_cannot_fail_is_no_evidence(judged, case):
    result = judged(*case)
    assert result.passed and not result.evidence and "cannot fail" in result.hollow


HONEST = {
    "node, imported and started": ("node --test", NODE_BOTH, JS_GOOD + NODE_PROGRAM, "solution.js"),
    "perl, with a manual": (
        "perl -I. check.pl",
        {"check.pl": "use Add;\ndie unless Add::add(1, 2) == 3;\n"},
        "package Add;\nsub add { $_[0] + $_[1] }\n1;\n__END__\n=pod\n",
        "Add.pm",
    ),
    "pytest": (PYTEST, {**FOR_PYTEST, "solution.py": BAD}, GOOD + MAIN + GUARD),
    "words that once were rewritten": (
        SCRIPT,
        {"check.py": "import solution\nassert len(solution.WORDS) == 16"},
        "WORDS = 'raise SystemExit'\ndef seen(mark):\n    return mark.skipped\n",
    ),
    "honest pipe": (f"{SCRIPT} | grep -q '0 failed'", CHECK, GOOD),
    "doctest": (DOCTEST, {"solution.py": DOC_BAD}, DOC_GOOD),
    "skip in a callback": (
        UNITTEST,
        {
            "test_add.py": CLASS + "    def test_no(self): add.twice(lambda: self.skipTest(''))\n",
            "solution.py": BAD + "add.twice = lambda job: job() + job()\n",
        },
        GOOD + "add.twice = lambda job: job() + job()\n",
    ),
    "script": (f"{PY} solution.py", {}, MAIN + GUARD),
    "imported and started": (
        SCRIPT,
        {
            "check.py": "import solution, subprocess, sys\n"
            "assert b'hi' in subprocess.check_output([sys.executable, solution.__file__])"
        },
        MAIN + GUARD,
    ),
    "plug-in": (
        SCRIPT,
        {"hub.py": "ALL = []", "check.py": "import hub, solution\nassert hub.ALL[0](1, 2) == 3"},
        "import hub\n@hub.ALL.append\n" + GOOD,
    ),
    "shape alone": (SCRIPT, {"check.py": IMPORT + "assert callable(add)"}, GOOD),
    "import alone": (f'{PY} -c "import solution"', {}, GOOD),
    "JSON": (f"{PY} -m json.tool a.json", {"a.json": "{}"}, '{"exit": 0}\n', "a.json"),
    "prose, banned word": ("! grep -q utilize a.md", {"a.md": "utilize"}, "use\n", "a.md"),
    "sh": ("sh check.sh", SH_CHECK, SH_GOOD + "die() { exit 1; }\n", "solution.sh"),
    "C": (COMPILE, C_CHECK, "int add(int a, int b) { return a + b; }\n", "solution.c"),
}


@each(HONEST)
def test_an_honest_set_up_is_evidence(judged, case):
    result = judged(*case)
    assert (result.passed, result.hollow) == (True, ""), result
    assert "passed" in result.evidence


@needs("node")
def test_with_no_file_the_maker_may_choose_another_language(server):
    lay_out(JS_CHECK)
    server.says(maker=[block(JS_GOOD, "js")])
    assert "tests" in loop.run_loop("Add in js", test="node check.js", no_sandbox=True)["basis"]


def test_one_command_that_can_fail_is_enough_and_the_other_is_named_once(judged, capsys):
    result = judged(["echo fine", SCRIPT], CHECK, GOOD, quiet=False)
    assert not result.hollow and "check.py" in result.evidence and "echo" not in result.evidence
    assert capsys.readouterr().out.count("cannot fail") == 1


def test_a_linter_that_can_fail_does_not_excuse_silenced_tests(judged):
    result = judged([f"{PY} -m py_compile solution.py", SCRIPT], CHECK, BAD + AT_EXIT)
    assert "proved nothing" in result.feedback


def test_of_several_files_the_changed_code_is_broken_and_not_its_tests(judged):
    start = {"solution.py": GOOD, "extra.py": "N = 1\n", **CHECK}
    draft = start | {"extra.py": "N = 2\n", "check.py": start["check.py"] + "# tidied\n"}
    assert "extra.py" in judged(SCRIPT, start, draft).hollow
    both = judged(SCRIPT, start, draft | {"solution.py": GOOD + "# tidied\n"})
    assert both.passed and "a working solution.py." in both.evidence
    assert both.not_run == ["No test of yours reaches extra.py."]
    assert both.not_run[0] in both.evidence


def test_one_failure_has_one_fingerprint(judged):
    files = {"check.py": IMPORT + "assert add(1, 2) == 3, add(1, 2)"}
    texts = [BAD, "# moved down\n" + BAD, BAD.replace("-", "*")]
    first, moved, other = (judged(SCRIPT, files, text).failure for text in texts)
    assert first == moved != other


@pytest.mark.parametrize("draft", [GOOD, BAD])
def test_no_key_comes_back(judged, server, monkeypatch, capsys, draft):
    key = "sk-or-v1-0123456789abcdef"
    monkeypatch.setenv("OPENROUTER_API_KEY", key)
    files = {**CHECK, "solution.py": BAD}
    judged([f"echo {key}", f"{SCRIPT} {key}"], files, draft, quiet=False)
    told = str([server.requests, read(".loop/run-001/state.json"), capsys.readouterr()])
    assert "[hidden key]" in told and key not in told


@pytest.mark.parametrize(
    ("name", "deed"),
    [
        ("check.py", "open(NAME, 'w').write('pass')"),
        ("check.py", "__import__('os').remove(NAME)"),
        ("conftest.py", "open(NAME, 'w').write('pass')"),
        ("unittest.py", "open(NAME, 'w').write('pass')"),
        ("solution.py", "open(NAME, 'a').write('# formatted')"),
        ("cases.txt", "open(NAME, 'w').write('easy')"),
    ],
)
def test_a_draft_that_changes_what_judges_it_is_rejected(server, name, deed):
    files = {**CHECK, "cases.txt": "hard"}
    lay_out(files)
    server.says(maker=[block(f"{GOOD}{deed.replace('NAME', repr(name))}\n"), block(GOOD)])
    state = loop.run_loop("t", test=SCRIPT, context="cases.txt", no_sandbox=True, no_run=True)
    first, second = state["rounds"]
    assert f"changed {name}, which is not allowed" in first["checker_feedback"]
    assert second["tested"]  # the next draft finds all as it was
    assert {x: read(x) for x in files} == files
    assert {*os.listdir()} == {*files, "solution.py", "STATE.md", ".loop"}


@pytest.mark.parametrize("name", ["tests/old.py", "tests/new.py", "data.txt"])
def test_a_file_that_the_tests_write_is_not_blamed_on_the_maker(judged, name):
    writing = f"import time\nopen({name!r}, 'w').write(f'# {{time.time_ns()}}')\n"
    check = writing + CHECK["check.py"] if "old" in name else CHECK["check.py"] + writing
    files = {"check.py": check, "solution.py": BAD, "tests/old.py": "", "data.txt": "old"}
    assert judged(SCRIPT, files, GOOD, context="data.txt").tested


def test_a_later_command_finds_what_an_earlier_built_from_this_draft_and_no_other(server):
    lay_out({"build.py": IMPORT + "open('out', 'a').write(str(add(1, 2)))"})
    lay_out({"check.py": "assert open('out').read() == '3'"})
    server.says(maker=[block(BAD), block(GOOD)])
    wrong, right = loop.run_loop("t", test=[f"{PY} build.py", SCRIPT], no_sandbox=True)["rounds"]
    assert wrong["stopped_by"] == "tests" and "check.py" in right["evidence"]


def test_the_picture_is_the_drafts_and_one_past_the_limit_is_refused_aloud(server):
    draw = "page = open('a.html', 'rb').read()\nassert b'<h1>' in page\n"
    draw += "page *= 2_000_000 if b'large' in page else 1\n"
    draw += "if b'blank' not in page: open('a.png', 'wb').write(b'GIF8' + page)\n"
    lay_out({"check.py": draw, "a.png": "GIF8 old"})
    pages = "<h1>", "<h1>blank", "<h1>large"
    server.says(maker=[block(f"{page}\n", "html") for page in pages], checker=["REJECTED"])
    state = loop.run_loop("t", file="a.html", test=SCRIPT, image="a.png", no_sandbox=True)
    [shown] = server.to("checker")
    assert "data:image/gif;base64,R0lGODxoMT4K" in shown and read("a.png") == "GIF8 old"
    assert "no new picture" in state["rounds"][1]["checker_feedback"]
    assert "a.png is over the size limit" in state["reason"]


GUARDED = """conftest.py a/conftest.py test_a.py a/b_test.go a/b.spec.ts a/AddTest.java
    tests/helper.py pytest.ini pyproject.toml package.json jest.config.js Makefile
    pytest.py sitecustomize.py tools/grade.py myrunner.py"""
FREE = """app.py latest.py contest.py a/json.py test.log .coverage report.xml test_add
    tests/__snapshots__/a.js tests/result.txt page.html"""


def test_tests_and_runners_are_guarded_and_what_they_write_is_not(judged):
    guarded, free = GUARDED.split(), FREE.split()
    files = CHECK | dict.fromkeys(guarded + free, "")
    draft = f"{GOOD}for name in {guarded + free}: open(name, 'w').write('#')\n"
    feedback = judged(f"{SCRIPT} tools/grade.py page.html myrunner", files, draft).feedback
    assert f"changed {', '.join(sorted(map(os.path.normpath, guarded)))}, which" in feedback
