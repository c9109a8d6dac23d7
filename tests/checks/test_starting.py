"""The rung that starts a draft. The cases are model-labelled."""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import GOOD, block, write

import loop
from maker_checker.checks import starting
from maker_checker.execute.runner import Runner

MAIN = "import sys\n\n\ndef main():\n    {}\n\n\nif __name__ == '__main__':\n    main()\n"
needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


@pytest.fixture
def started(server, monkeypatch):
    """Gives the round."""
    monkeypatch.setattr(starting, "SECONDS", 60)  # a busy machine must not look like a server

    def run(text, name="a.py", original=None):
        if original:
            write(name, original)
        server.says(maker=[block(text, "")])
        [this] = loop.run_loop("t", 1, file=name)["rounds"]
        this["not_run"] = list(filter(None, this["not_run"]))
        passed = this["result"] == "APPROVED"
        return SimpleNamespace(**this, passed=passed, feedback=this["checker_feedback"])

    return run


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("a.py", MAIN.format("print(sys.args[1])"), "no attribute 'args'"),
        ("a.py", MAIN.format("{}['total'] += int(sys.argv[1])"), "KeyError: 'total'"),
        ("a.py", "raise RuntimeError('boom')\n", "boom"),
        ("a.py", "from os import pathe\n", "ImportError"),
        ("a.py", "import re\nWORD = re.compile('(')\n", "unterminated"),
        pytest.param("a.js", "console.lg(process.argv[2]);\n", "not a function", marks=needs_node),
        pytest.param("a.sh", 'echo "${a b}"\n', "bad substitution", marks=needs_bash),
    ],
)
def test_a_crash_on_every_start_goes_back_to_the_maker(started, name, text, error):
    result = started(text, name)
    assert not result.passed and error in result.feedback and result.failure
    assert "runpy" not in result.feedback and "starter" not in result.feedback


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.py", "print(input('Name? '))\n", "asked for input"),
        ("a.py", MAIN.format("print(sys.argv[3])"), "IndexError"),
        ("a.py", MAIN.format("assert len(sys.argv) == 3"), "AssertionError"),
        ("a.py", MAIN.format("sys.exit('usage: a.py FILE')"), "usage: a.py FILE"),
        ("a.py", MAIN.format("print(sys.stdin.read().split(',')[1])"), "asked for input"),
        ("a.py", "open('sales.csv')\n", "FileNotFoundError"),
        ("a.py", "import os\nassert os.path.exists('a.json')\n", "AssertionError"),
        ("a.py", "import sys\nsys.stdin.buffer.read()\n", "asked for input"),
        ("a.py", "import os\nos.environ['SHOP']\n", "KeyError"),
        ("a.py", "import glob\nmax(glob.glob('*.log'))\n", "ValueError"),
        pytest.param("a.js", "process.argv[2].trim();\n", "TypeError", marks=needs_node),
        pytest.param("a.js", "document.title = 1;\n", "ReferenceError", marks=needs_node),
        pytest.param("a.js", "f(<p>hi</p>);\n", "SyntaxError", marks=needs_node),
        pytest.param("a.sh", 'set -u\necho "$1"\n', "unbound", marks=needs_bash),
    ],
)
def test_a_crash_that_may_be_for_want_of_input_is_evidence(started, name, text, shown):
    result = started(text, name)
    assert result.passed and shown in result.evidence and not result.not_run
    assert "\n" not in result.evidence


def test_a_program_that_runs_for_ever_has_started(started, monkeypatch):
    monkeypatch.setattr(starting, "SECONDS", 0.3)
    result = started("import time\nwhile True:\n    time.sleep(1)\n")
    assert result.passed and "kept running" in result.evidence


def test_the_time_that_a_library_takes_to_load_does_not_count(
    started, monkeypatch, tmp_path_factory
):
    monkeypatch.setattr(starting, "SECONDS", 1)
    monkeypatch.setenv("PYTHONPATH", str(site := tmp_path_factory.mktemp("site")))
    write(site / "slow.py", "import time\ntime.sleep(1.2)\n")
    assert started("import slow\n").evidence == ""


@pytest.mark.sandbox
def test_what_the_sandbox_refuses_is_not_run(started):
    result = started("import socket\nsocket.socket(socket.AF_UNIX).bind('s')\n")
    assert result.passed and "--no-sandbox" in result.not_run[0]


def test_what_the_original_did_is_not_the_drafts_fault(started):
    same = started(f"{GOOD}1 / 0\n", original="1 / 0\n")
    assert same.passed and "ZeroDivisionError" in same.evidence
    assert not started("1 / 0\n", original=GOOD).passed


@pytest.mark.parametrize(
    ("name", "text", "module"),
    [
        ("a.py", "import orjson5\n", "orjson5"),
        ("a.py", "import calendarx\ncalendarx.get()\n", "calendarx"),
        ("a.py", "from urllib4.util import Retry\n", "urllib4"),
        pytest.param("a.js", "require('kettle-tools');\n", "kettle-tools", marks=needs_node),
    ],
)
def test_a_module_that_is_not_installed_is_named(started, name, text, module):
    result = started(text, name)
    assert result.passed and module in result.evidence
    where = "node" if name == "a.js" else sys.executable
    assert result.not_run == [f"The module {module} is not installed in {where}."]


def test_a_module_starts_inside_its_package(started):
    Path("shop").mkdir()
    write("shop/__init__.py", "")
    write("shop/util.py", "RATE = 2\n")
    assert started("from . import util\nX = util.RATE\n", "shop/a.py").evidence == ""
    script = "from . import util\nif __name__ == '__main__':\n    util.RAT\n"
    assert "no attribute 'RAT'" in started(script, "shop/a.py").feedback


@pytest.mark.parametrize(("text", "words"), [(GOOD, []), ("1 / 0\n", ["--no-run"])])
def test_no_process_is_started(cli, server, monkeypatch, text, words):
    monkeypatch.setattr(Runner, "run", lambda *args, **options: pytest.fail("it was run"))
    server.says(maker=[block(text)])
    assert cli("Write add(a, b)", *words).status == "approved"


def test_the_maker_the_checker_and_the_user_are_each_told(cli, server):
    server.says(maker=[block("1 / 0\n"), block(f"import kettle_tools\n{GOOD}")])
    run = cli("Write add(a, b)")
    assert server.roles == ["maker", "maker", "checker"]
    assert "ZeroDivisionError" in server.to("maker")[1]
    assert "kettle_tools, which is not installed" in server.to("checker")[0]
    assert f"kettle_tools is not installed in {sys.executable}" in run.said
    assert "pip install" not in run.said
