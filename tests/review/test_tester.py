"""The Tester's tests run in the sandbox, and on the machine only where they cannot."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import loop
from maker_checker.review import tester

ADD = "def add(a, b):\n    return a + b\n"
TESTS = """\
import unittest
from solution import add

class Add(unittest.TestCase):
    def test_small(self):
        open("ran", "w").close()
        self.assertEqual(add(1, 1), 2)

    def test_wrong(self):
        self.assertEqual(add(1, 1), 3)

unittest.main()
"""


def asked(reply, **options):
    options = {"write_tests": True, "review": False, "no_run": False, "test_timeout": 60, **options}
    state = {"task": "t", "name": "solution.py", "folder": ".", "notes": [], "options": options}
    tester.ask_the_tester(state, lambda *args, **settings: reply, "model")
    return state


def lend(files, job):
    for name, text in files.items():
        Path(name).write_text(text)
    return job(), []


@pytest.mark.parametrize(
    ("code", "no_run", "result"),
    [
        (ADD, False, "passed 1 of 2 in the sandbox"),
        (ADD, True, "on this machine"),
        (f"import httpx\n{ADD}", False, "on this machine"),
        ("import os\ndef add(a, b): os._exit(0)", False, "passed 0 of 2 in the sandbox"),
    ],
)
def test_the_screen_and_the_round_say_where_the_tests_ran(code, no_run, result, capsys):
    state = asked(f"```python\n{TESTS}```\nRun:\n```\npython -m unittest\n```", no_run=no_run)
    assert Path("written_tests.py").read_text() == TESTS
    this, workspace = {"candidate": code}, SimpleNamespace(folder=Path(), lend=lend)
    evidence = tester.written_tests(workspace, lambda: None, {})(state, this)
    assert this["tester"].endswith(result) and this["tester"] in capsys.readouterr().out
    assert ("ended Python" if "_exit" in code else "AssertionError: 2 != 3") in evidence
    assert Path("ran").exists() == ("machine" in result)


@pytest.mark.parametrize("reply", ["No.", f"```\n{ADD}```", f"```\n{TESTS}{loop.CUT_OFF}"])
def test_a_reply_with_no_whole_tests_leaves_a_note(reply):
    assert "without the Tester's tests" in asked(reply)["notes"][0]
    assert not Path("written_tests.py").exists()
