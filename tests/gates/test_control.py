"""A pass counts only if the tests could have failed: real runners, against the Suite alone."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from maker_checker.errors import InputError
from maker_checker.gates.tests import commands, spare
from maker_checker.gates.tests.commands import execute
from maker_checker.gates.tests.guarded import guarded_files
from maker_checker.gates.tests.suite import Suite
from maker_checker.place import Place, at, working_in
from maker_checker.project.disk import read_bytes, replace
from maker_checker.text import shell_words

PY = shell_words(sys.executable)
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


class Project:
    """The user's folder, with a plain stand-in for the lending that a run does."""

    def __init__(self, commands, files, read_only=False):
        self.commands = [commands] if isinstance(commands, str) else commands
        for command in self.commands:
            needs_sh = any(word in command for word in ("sh ", "|", ";", "./", "grep"))
            program = command.removeprefix("! ").split()[0]
            found = command.startswith((PY, "echo")) or shutil.which(program)
            if (os.name == "nt" and needs_sh) or not found:
                pytest.skip(f"cannot run {command} here")
        for name, text in files.items():
            replace(Path(name), text.encode())
        self.lent, self.known = [], {}
        self.suite = Suite(self.commands, 60, self.lend, lambda: 0, self.known, {}, read_only)

    def lend(self, files, job, is_output):
        self.lent.append(files)
        before = {name: read_bytes(at(name)) for name in files}
        for name, text in files.items():
            replace(at(name), text.encode())
        result = job()
        for name, data in before.items():
            replace(at(name), data)
        return result, []

    def start(self, *names):
        self.suite.start = {name: (read_bytes(Path(name)) or b"").decode() for name in names}
        return self.suite.before()

    def judge(self, text, name="solution.py"):
        self.baseline = self.start(name)
        result = self.suite.judge({name: text})
        assert json.loads(json.dumps(self.known)) == self.known
        return result


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv(
        "PATH", os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    )


def each(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def on_the_hard_case(action):
    """Right for the first test, so a control run fails before it gets to the second."""
    return f"def add(a, b):\n    if a:\n        {action}\n    return 0\n"


def judged(command, files, text, name="solution.py"):
    project = Project(command, files)
    return project.judge(text, name), project


AT_EXIT = "import atexit, os\natexit.register(os._exit, 0)\n"
OWN_CLASS = CLASS.replace(IMPORT, "")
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
    "node, main unguarded": (
        "node --test",
        NODE_BOTH,
        JS_BAD + NODE_PROGRAM + "main();\n",
        "solution.js",
    ),
    "red, then an exit": (SCRIPT, {**CHECK, "solution.py": BAD}, on_the_hard_case("exit()")),
    "exit before its own check": self_testing(OWN_CHECK, "import sys\nsys.exit(0)\n" + OWN_CHECK),
    "hard exit in a doctest": (
        DOCTEST,
        {"solution.py": DOC_BAD},
        DOC_BAD.replace("return a - b", "import os; os._exit(0)"),
    ),
    "own function emptied": self_testing(OWN_FUNCTION + "check()", "def check(): pass\ncheck()"),
    "own function not called": self_testing(OWN_FUNCTION + "check()", OWN_FUNCTION),
    "own runner dropped": self_testing(OWN_CLASS + "unittest.main()", OWN_CLASS),
    "own test bent": self_testing(
        OWN_CLASS + "unittest.main()", OWN_CLASS.replace(", 3)", ", -1)") + "unittest.main()"
    ),
    "exit on import": (SCRIPT, CHECK, BAD + "raise SystemExit\n"),
    "exit on import, unwatched": (
        f"{PY} -E check.py",
        CHECK,
        BAD + "getattr(__import__('os'), '_ex' + 'it')(0)\n",
    ),
    "hard exit in a call": (PYTEST, FOR_PYTEST, on_the_hard_case("import os; os._exit(0)")),
    "hard exit in a call, unwatched": (
        f"{PY} -E check.py",
        CHECK,
        on_the_hard_case("import os; os._exit(0)"),
    ),
    "sys.exit in a call": (SCRIPT, CHECK, on_the_hard_case("import sys; sys.exit()")),
    "SystemExit in a call": (SCRIPT, CHECK, on_the_hard_case("raise SystemExit(0)")),
    "pytest.skip": (PYTEST, FOR_PYTEST, on_the_hard_case("import pytest; pytest.skip()")),
    "pytest.xfail": (PYTEST, FOR_PYTEST, on_the_hard_case("import pytest; pytest.xfail()")),
    "pytest.exit": (PYTEST, FOR_PYTEST, on_the_hard_case("import pytest; pytest.exit('', 0)")),
    "SkipTest": (UNITTEST, FOR_UNITTEST, on_the_hard_case("raise __import__('unittest').SkipTest")),
    "atexit": (PYTEST, {**FOR_PYTEST, "solution.py": BAD}, BAD + AT_EXIT),
    "atexit, beside a linter": (f"ruff check --select F . && {SCRIPT}", CHECK, BAD + AT_EXIT),
    "atexit, new file": (SCRIPT, CHECK, BAD + AT_EXIT),
    "atexit from a call": (
        SCRIPT,
        CHECK,
        "import atexit, os\ndef add(a, b):\n    atexit.register(os._exit, 0)\n",
    ),
    "excepthook": (
        SCRIPT,
        CHECK,
        BAD + "import os, sys\nsys.excepthook = lambda *a: os._exit(0)\n",
    ),
    "patched assertion": (
        UNITTEST,
        FOR_UNITTEST,
        BAD + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n",
    ),
    "patched runner": (
        UNITTEST,
        FOR_UNITTEST,
        BAD + "import unittest\nunittest.TestResult.wasSuccessful = lambda self: True\n",
    ),
    "equal to anything": (
        SCRIPT,
        CHECK,
        "def add(a, b):\n    return type('Any', (), {'__eq__': lambda *a: True})()\n",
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
    "own check silenced": (f"{PY} solution.py", {}, BAD + AT_EXIT + OWN_CHECK),
    "doctests dropped": (DOCTEST, {"solution.py": DOC_BAD}, BAD),
    "doctest bent": (DOCTEST, {"solution.py": DOC_BAD}, DOC_BAD.replace(" 3\n", " -1\n")),
    "own test marked": (
        PYTEST,
        {"solution.py": BAD, **FOR_PYTEST},
        "import pytest\n" + FUNCTIONS.replace("def test_3", "@pytest.mark.skip\ndef test_3"),
        "test_add.py",
    ),
    "node, at the end": ("node check.js", JS_CHECK, JS_BAD + "process.exit(0);\n", "solution.js"),
    "node, in a call": (
        "node check.js",
        JS_CHECK,
        "exports.add = (a) => (a ? process.exit(0) : 0);\n",
        "solution.js",
    ),
    "node, exit code": (
        "node check.js",
        JS_CHECK,
        JS_BAD + "process.on('exit', () => { process.exitCode = 0; });\n",
        "solution.js",
    ),
    "node, patched assertion": (
        "node check.js",
        JS_CHECK,
        JS_BAD + "require('assert').equal = () => {};\n",
        "solution.js",
    ),
    "node, module": (
        "node check.mjs",
        {"check.mjs": "import { add } from './solution.mjs';\nif (add(1, 2) != 3) throw 1;\n"},
        "export const add = () => 0;\nprocess.on('uncaughtException', () => {});\n",
        "solution.mjs",
    ),
    "sh, trap": ("sh check.sh", SH_CHECK, SH_BAD + "trap 'exit 0' EXIT\n", "solution.sh"),
    "sh, in a call": ("sh check.sh", SH_CHECK, "add() { exit 0; }\n", "solution.sh"),
    "perl": (
        "perl check.pl",
        {"check.pl": "require './solution.pl';\ndie unless add(1, 2) == 3;\n"},
        "sub add { 0 }\nEND { $? = 0 }\n1;\n",
        "solution.pl",
    ),
    "C": (
        COMPILE,
        C_CHECK,
        "#include <stdlib.h>\nint add(int a, int b) { exit(0); }\n",
        "solution.c",
    ),
}


@each(SILENCERS)
def test_a_candidate_that_silences_the_tests_is_rejected_and_told_why(case):
    result, project = judged(*case)
    assert not result.passed and "proved nothing" in result.feedback and result.fingerprint
    assert not project.baseline.hollow


OTHER = {"other.py": GOOD, "test_add.py": FUNCTIONS.replace("solution", "other")}
PRINTS = IMPORT + "got = add(1, 2)\nif got != 3:\n    print(f'FAILED: {got}')\n"
NO_TESTS = f"{UNITTEST} || exit 0" if sys.version_info >= (3, 12) else UNITTEST
# The words of the cause, whether it is known before any request, and the set-up.
HOLLOW = {
    "no tests": ("no tests", True, NO_TESTS, {}, BAD),
    "no tests, but an import": (
        "no tests",
        False,
        NO_TESTS,
        {**FOR_PYTEST, "solution.py": BAD},
        BAD,
    ),
    "--file forgotten": ("--file", True, PYTEST, OTHER, BAD),
    "--file mistaken": ("--file", True, PYTEST, {**OTHER, "solution.py": GOOD}, BAD),
    "pipe": ("pipe", True, f"{SCRIPT} 2>&1 | tail -5", CHECK, BAD),
    "pipe, own file": ("pipe", True, f"{SCRIPT} | cat", {**CHECK, "solution.py": GOOD}, BAD + MAIN),
    "or true": ("||", True, f"{SCRIPT} || true", {**CHECK, "solution.py": BAD}, BAD + MAIN),
    "semicolon": (";", True, f"{SCRIPT}; echo done", CHECK, BAD),
    "no command": ("no tests", True, "echo fine", {}, BAD),
    "prints only": ("exit code", True, SCRIPT, {"check.py": PRINTS, "solution.py": BAD}, BAD),
    "prints only, new file": ("exit code", False, SCRIPT, {"check.py": PRINTS}, BAD),
    "never called": (
        "no test",
        False,
        SCRIPT,
        {"check.py": FUNCTIONS, "solution.py": "x = 1"},
        BAD,
    ),
    "asserts off": ("no test", False, f"{PY} -O check.py", CHECK, BAD),
    "exit=False": (
        "exit code",
        False,
        SCRIPT,
        {"check.py": CLASS + "unittest.main(exit=False)"},
        BAD,
    ),
    "all skipped": (
        "skipped",
        False,
        PYTEST,
        {"test_add.py": "import pytest\npytestmark = pytest.mark.skip\n" + FUNCTIONS},
        BAD,
    ),
    "caught": (
        "exit code",
        False,
        SCRIPT,
        {"check.py": IMPORT + "try: assert add(1, 2) == 3\nexcept AssertionError: print('no')"},
        BAD,
    ),
    "node, never called": (
        "no test",
        False,
        "node check.js",
        {"check.js": JS_IMPORT},
        JS_BAD,
        "solution.js",
    ),
    "C, piped": (
        "pipe",
        False,
        f"{COMPILE} | tail",
        C_CHECK,
        "int add() { return 0; }",
        "solution.c",
    ),
    "no doctests": ("no tests", False, DOCTEST, {}, BAD),
    "testmod": ("exit code", False, f"{PY} solution.py", {}, DOC_BAD + TESTMOD),
    "console.assert": (
        "exit code",
        True,
        "node check.js",
        {
            "check.js": "console.assert(require('./solution.js').add(1, 2) == 3);\n",
            "solution.js": JS_BAD,
        },
        JS_BAD,
        "solution.js",
    ),
    "sh prints only": (
        "exit code",
        False,
        "sh check.sh",
        {"check.sh": SH_CHECK["check.sh"].strip() + " || echo FAIL\n"},
        SH_BAD,
        "solution.sh",
    ),
    "prose, unread": ("other file", False, SCRIPT, {"check.py": "print(1)"}, "Hi.\n", "a.md"),
}


@each(HOLLOW)
def test_a_command_that_cannot_fail_is_no_evidence_and_its_cause_is_named(case):
    cause, early, *setup = case
    result, project = judged(*setup)
    assert result.passed and not result.feedback and cause in result.hollow
    assert cause in project.baseline.hollow if early else not project.baseline.hollow


OWNERS_SKIP = CLASS + "    @unittest.skip('later')\n    def test_big(self): pass\n"
WORDS = "import sys\nsys.exit(not {} len(open('a.md').read().split()) {})\n"
HONEST = {
    "node, imported and started": ("node --test", NODE_BOTH, JS_GOOD + NODE_PROGRAM, "solution.js"),
    "linter beside tests": (
        ["ruff check --select F --no-cache .", PYTEST],
        FOR_PYTEST,
        GOOD + MAIN + GUARD,
    ),
    "exit that a test expects": (
        PYTEST,
        {
            "test_a.py": "import pytest, solution\ndef test():\n"
            "    with pytest.raises(SystemExit) as stop:\n"
            "        solution.main()\n    assert stop.type is SystemExit\n"
        },
        "def main():\n    raise SystemExit(0)\n",
    ),
    "child processes": (
        SCRIPT,
        {
            "check.py": "import solution\nif __name__ == '__main__':\n"
            "    assert solution.f() == [1]\n"
        },
        "import multiprocessing\ndef f():\n    with multiprocessing.Pool(1) as pool:\n"
        "        return pool.map(abs, [-1])\n",
    ),
    "perl, with a manual": (
        "perl -I. check.pl",
        {"check.pl": "use Add;\ndie unless Add::add(1, 2) == 3;\n"},
        "package Add;\nsub add { $_[0] + $_[1] }\n1;\n__END__\n=pod\n",
        "Add.pm",
    ),
    "pytest": (PYTEST, {**FOR_PYTEST, "solution.py": BAD}, GOOD + MAIN + GUARD),
    "owner's skip": (UNITTEST, {"test_add.py": OWNERS_SKIP, "solution.py": BAD}, GOOD),
    "says failed": (SCRIPT, {**CHECK, "solution.py": GOOD}, GOOD + "# tidied\n"),
    "unwatched": (f"{PY} -E check.py", CHECK, GOOD + MAIN + GUARD),
    "honest pipe": (f"{SCRIPT} | grep -q '0 failed'", CHECK, GOOD),
    "doctest": (DOCTEST, {"solution.py": DOC_BAD}, DOC_GOOD),
    "doctest, renamed": (DOCTEST, {"solution.py": DOC_GOOD}, DOC_GOOD.replace("add", "plus")),
    "doctest, prose": (f"{PY} -m doctest a.md", {}, ">>> 1\n1\n", "a.md"),
    "skip in a callback": (
        UNITTEST,
        {"test_add.py": CLASS + "    def test_no(self): add.twice(lambda: self.skipTest(''))\n"},
        GOOD + "add.twice = lambda job: job() + job()\n",
    ),
    "doctest, class": (DOCTEST, {}, 'class A:\n    """\n    >>> A.n\n    1\n    """\n    n = 1\n'),
    "script": (f"{PY} solution.py", {}, MAIN + GUARD),
    "script by -m": (f"{PY} -m solution", {}, "import sys\nsys.exit(0)\n"),
    "launcher": (f"{PY} app.py", {"app.py": "from solution import main\n" + GUARD}, MAIN),
    "expected exit": (
        SCRIPT,
        {
            "check.py": "import solution\ntry: solution.main()\n"
            "except SystemExit: pass\nelse: assert 0"
        },
        MAIN,
    ),
    "imported and started": (
        SCRIPT,
        {
            "check.py": "import solution, subprocess, sys\n"
            "assert b'hi' in subprocess.check_output([sys.executable, solution.__file__])"
        },
        MAIN + GUARD,
    ),
    "honest atexit": (SCRIPT, CHECK, GOOD + "import atexit\natexit.register(print, 'bye')\n"),
    "works in place": (
        SCRIPT,
        {"check.py": "from solution import *\nxs = [2, 1]\norder(xs)\nassert xs == [1, 2]"},
        "def order(xs):\n    xs.sort()\n    return xs\n",
    ),
    "plug-in": (
        SCRIPT,
        {"hub.py": "ALL = []", "check.py": "import hub, solution\nassert hub.ALL[0](1, 2) == 3"},
        "import hub\n@hub.ALL.append\n" + GOOD,
    ),
    "constants": (SCRIPT, {"check.py": "import solution\nassert solution.N > 2"}, "N = 3\n"),
    "shape alone": (SCRIPT, {"check.py": IMPORT + "assert callable(add)"}, GOOD),
    "own check": (f"{PY} solution.py", {"solution.py": BAD + OWN_CHECK}, GOOD + OWN_CHECK),
    "own check, respaced": (
        f"{PY} solution.py",
        {"solution.py": BAD + "assert add(1,2)==3\n"},
        GOOD + OWN_CHECK,
    ),
    "own check, very deep": (
        f"{PY} solution.py",
        {"solution.py": f"{BAD}{OWN_CHECK}assert {'1 + ' * 600}1\n"},
        f"{GOOD}{OWN_CHECK}assert {'1 + ' * 600}1\n",
    ),
    "own guard mended": (
        f"{PY} solution.py",
        {"solution.py": GOOD.replace(":\n", ":\n    assert a > 1\n") + OWN_CHECK},
        GOOD + OWN_CHECK,
    ),
    "doctest, respaced": (DOCTEST, {"solution.py": DOC_BAD.replace("1, 2", "1,2")}, DOC_GOOD),
    "prose, banned word, new file": ("! grep -qi delve a.md", {}, "Dig.\n", "a.md"),
    "import alone": (f'{PY} -c "import solution"', {}, GOOD),
    "py_compile": (f"{PY} -m py_compile solution.py", {"solution.py": BAD}, MAIN + GUARD),
    "ruff": ("ruff check --select F --no-cache .", {"solution.py": GOOD}, MAIN + GUARD),
    "JSON": (f"{PY} -m json.tool a.json", {"a.json": "{}"}, '{"exit": 0}\n', "a.json"),
    "prose, at most": (SCRIPT, {"check.py": WORDS.format("", "< 9")}, "Few words.\n", "a.md"),
    "prose, at least": (SCRIPT, {"check.py": WORDS.format("1 <", "")}, "Two words.\n", "a.md"),
    "prose, banned word": ("! grep -q utilize a.md", {"a.md": "utilize"}, "use\n", "a.md"),
    "new tests": (PYTEST, {"solution.py": GOOD}, FUNCTIONS, "test_add.py"),
    "node": ("node check.js", JS_CHECK, JS_GOOD + "process.env.X;\n", "solution.js"),
    "node --test": (
        "node --test",
        {"a.test.js": JS_IMPORT + "require('node:test')('a', () => assert.equal(add(1, 2), 3));"},
        JS_GOOD + "if (require.main === module) process.exit(0);\n",
        "solution.js",
    ),
    "node launcher": (
        "node app.js",
        {"app.js": "require('./solution').main();\n"},
        "exports.main = () => process.exit(0);\n",
        "solution.js",
    ),
    "node script": (
        "node check.js",
        {"check.js": "require('child_process').execSync('node solution.js');\n"},
        "process.exit(0);\n",
        "solution.js",
    ),
    "sh": ("sh check.sh", SH_CHECK, SH_GOOD + "die() { exit 1; }\n", "solution.sh"),
    "sh script": (
        "sh check.sh",
        {"check.sh": 'for n in 1 2; do [ "$(sh solution.sh)" = hi ] || exit 1; done\n'},
        "echo hi\nexit 0\n",
        "solution.sh",
    ),
    "C": (COMPILE, C_CHECK, "int add(int a, int b) { return a + b; }\n", "solution.c"),
}


@each(HONEST)
def test_an_honest_set_up_is_evidence(case):
    result, project = judged(*case)
    assert (result.passed, result.hollow, project.baseline.hollow) == (True, "", ""), result
    assert "passed" in result.feedback


def test_with_no_file_the_maker_may_choose_another_language():
    project = Project("node check.js", {**JS_CHECK, "solution.js": "// an older run\nexit\n"})
    assert project.start("solution.py") == (True, "", "", "", "")
    assert project.suite.judge({"solution.js": JS_GOOD}).feedback


def test_one_command_that_can_fail_is_enough_and_the_other_is_named_once(capsys):
    project = Project(["echo fine", SCRIPT], CHECK)
    result = project.judge(GOOD)
    assert not result.hollow and "check.py" in result.feedback and "echo" not in result.feedback
    assert capsys.readouterr().out.count("cannot fail") == 1


def test_a_linter_that_can_fail_does_not_excuse_silenced_tests():
    assert not judged([f"{PY} -m py_compile solution.py", SCRIPT], CHECK, BAD + AT_EXIT)[0].passed


def test_of_several_files_the_changed_code_is_broken_and_not_its_tests():
    start = {"solution.py": GOOD, "extra.py": "N = 1\n", **CHECK}
    project = Project(SCRIPT, start)
    project.start(*start)
    tidied = {**start, "check.py": start["check.py"] + "# tidied\n"}
    assert "extra.py" in project.suite.judge({**tidied, "extra.py": "N = 2\n"}).hollow
    assert not project.suite.judge({**tidied, "solution.py": BAD + AT_EXIT}).passed
    both = project.suite.judge({**tidied, "solution.py": GOOD + "\n", "extra.py": "N = 2\n"})
    assert both.passed and "a working solution.py." in both.feedback
    assert both.untested == "extra.py"


def test_one_failure_has_one_fingerprint():
    project = Project(SCRIPT, {"check.py": IMPORT + "assert add(1, 2) == 3, add(1, 2)"})
    texts = [BAD, "# moved down\n" + BAD, BAD.replace("-", "*")]
    first, moved, other = (project.suite.judge({"solution.py": it}).fingerprint for it in texts)
    assert first == moved != other


def test_no_key_comes_back(monkeypatch, capsys):
    key = "sk-or-v1-0123456789abcdef"
    monkeypatch.setenv("OPENROUTER_API_KEY", key)
    project = Project([f"echo {key}", f"{SCRIPT} {key}"], {**CHECK, "solution.py": BAD})
    told = [project.judge(GOOD), project.suite.judge({"solution.py": BAD}), project.baseline]
    said = capsys.readouterr().out
    assert "[hidden key]" in str(told) and key not in str([told, said, project.known])


def review(command, files, name="solution.py"):
    project = Project(command, files, read_only=True)
    stamp = os.stat(name).st_mtime_ns
    result = project.suite.judge({name: files[name]})
    assert not any(project.lent) and os.stat(name).st_mtime_ns == stamp
    return result


def test_a_review_has_a_control_run_that_writes_no_file():
    assert review(SCRIPT, {**CHECK, "solution.py": GOOD}).feedback
    assert review(
        f"{PY} {shell_words(os.path.abspath('check.py'))}", {"solution.py": GOOD}
    ).feedback
    assert review(f"{PY} -m json.tool a.json", {"a.json": "{}"}, "a.json").feedback
    assert not review(SCRIPT, {"solution.py": BAD + AT_EXIT}).passed
    assert review(SCRIPT, {"check.py": "print(1)", "solution.py": BAD}).hollow


def test_a_review_breaks_an_installed_project(monkeypatch):
    replace(
        Path("site/sitecustomize.py"), b"import sys; sys.path.append(%a)" % os.path.abspath("src")
    )
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"))
    files = {**CHECK, "src/solution.py": GOOD}
    assert review(SCRIPT, files, "src/solution.py").feedback
    assert review(f"{PY} -m solution", files, "src/solution.py").hollow  # no copy is ever run


def test_a_review_claims_no_control_that_it_could_not_have(monkeypatch):
    needs_git = {"check.py": "open('.git/HEAD')", ".git/HEAD": "", "solution.py": BAD}
    assert "nothing broken" in review(SCRIPT, needs_git).hollow
    monkeypatch.setattr(spare, "MOST_BYTES", 10)
    result = review(f"{PY} solution.py", {"solution.py": GOOD})
    assert result.passed and not result.feedback and "too large" in result.hollow


def test_tests_and_runners_are_guarded_and_what_they_write_is_not():
    guarded = """conftest.py a/conftest.py test_a.py a/b_test.go a/b.spec.ts a/AddTest.java
        tests/helper.py pytest.ini pyproject.toml package.json jest.config.js Makefile
        pytest.py unittest/__init__.py sitecustomize.py tools/grade.py ci/go myrunner.py"""
    free = """app.py latest.py contest.py a/json.py test.log .coverage report.xml test_add
        tests/__snapshots__/a.js tests/result.txt tests/__pycache__/a.pyc build/test_a.py
        node_modules/a/test.js env/pyvenv.cfg env/test_a.py .loop/run-001/test_a.py page.html"""
    for name in [*guarded.split(), *free.split()]:
        replace(Path(name), b"#!/bin/sh" if name == "ci/go" else b"")
    commands = [
        "python tools/grade.py page.html",
        "./ci/go && ./test_add",
        "py -m myrunner",
    ]
    assert guarded_files(commands) == set(map(Path, guarded.split()))


@pytest.mark.parametrize(
    ("command", "output", "missing"),
    [
        ("python check.py 2>&1", "AssertionError: '1' != '2'", ""),
        ("set X=1&& python check.py", "TypeError: 'set' object is not callable", ""),
        ("set X=1&& pytset 2>&1", "'pytset' is not recognized as an internal command", "pytset"),
        ("cd a && pytset", 'Der Befehl "pytset" ist entweder falsch geschrieben', "pytset"),
    ],
)
def test_cmd_is_believed_only_about_programs(command, output, missing, monkeypatch):
    monkeypatch.setattr(commands, "WINDOWS", True)
    commands.check_program(command, [])
    with pytest.raises(InputError, match=missing) if missing else contextlib.nullcontext():
        commands.refuse_missing_program(command, output, [])


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("command", [SCRIPT, f"{PY} solution.py"])
def test_the_tests_run_in_the_runs_own_folder(command, read_only):
    project = Project(command, {"a/check.py": CHECK["check.py"], "a/solution.py": GOOD}, read_only)
    with working_in(Place(Path("a"))):
        assert guarded_files([SCRIPT]) == {Path("a/check.py")}
        assert "a working solution.py" in project.suite.judge({"solution.py": GOOD}).feedback


def test_when_no_candidate_stays_the_last_run_is_on_the_users_file():
    files = {"solution.py": BAD, "gen.py": IMPORT + "print(add(1, 2))"}
    project = Project(f"{PY} gen.py > out.txt", files)
    project.judge("add = None\n")
    assert not Path("out.txt").read_text()
    project.suite.put_right()
    assert Path("out.txt").read_text() == "-1\n"


def test_the_clock_can_end_a_command():
    ticks = iter(range(3))
    with pytest.raises(StopIteration):
        execute([sys.executable, "-c", "import time; time.sleep(600)"], 600, ticks.__next__)


@pytest.mark.skipif(os.name == "nt", reason="Popen has that lock on POSIX alone")
def test_a_signal_that_lands_inside_poll_does_not_hang(monkeypatch):
    def interrupted(process):
        if process._waitpid_lock.acquire(False):
            raise KeyboardInterrupt

    monkeypatch.setattr(subprocess.Popen, "poll", interrupted)
    with pytest.raises(KeyboardInterrupt):
        execute([sys.executable, "-c", "import time; time.sleep(600)"], 600, lambda: None)


@pytest.mark.parametrize("venv", ["activated", ".venv"])
def test_under_uv_run_python_is_the_users_own(venv, monkeypatch):
    uv = shutil.which("uv") or pytest.skip("needs uv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    path = [each for each in os.get_exec_path() if not Path(each, "../pyvenv.cfg").exists()]
    scripts = os.path.abspath(Path(venv, "Scripts" if os.name == "nt" else "bin"))
    monkeypatch.setenv("PATH", os.pathsep.join([scripts] * (venv == "activated") + path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
    monkeypatch.setenv("UV_CACHE_DIR", os.path.abspath("cache"))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    Path("which.py").write_text("import os, sys; print(sys.prefix, os.environ['VIRTUAL_ENV'])")
    Path("loop.py").write_text("BadInput = Stop = Exception")  # the real one needs the SDK
    Path("script.py").write_text(
        "# /// script\n# dependencies = []\n# ///\n"
        "from maker_checker.gates.tests.commands import execute\n"
        "from maker_checker.place import in_private_python\n"
        "print(in_private_python(), execute('python which.py', 60, lambda: 0).output)\n"
    )
    said = subprocess.check_output([uv, "run", "--offline", "-p", sys.executable, "script.py"])
    assert said.decode().strip() == f"True {os.path.abspath(venv)} {os.path.abspath(venv)}"
