"""The Tester's tests are written blind, once, and are run like a Checker's checks."""

from pathlib import Path

import pytest
from harness import BAD, GOOD, block, finishing, read, version, write

TESTS = """\
import unittest
from shop.sums import add

class Add(unittest.TestCase):
    def test_small(self):
        open("ran", "w").close()
        self.assertEqual(add(1, 1), 2)

def test_wrong():
    assert add(20, 20) == 41
"""


def test_they_are_blind_written_once_kept_and_only_evidence(server, cli):
    Path("shop").mkdir()
    write("shop/__init__.py", "")
    write("shop/sums.py", BAD)
    reply = f"{block(TESTS)}\nRun them so:\n{block('python -m pytest' + chr(10), 'sh')}"
    server.says(tester=[reply], maker=map(version, range(2)), checker=["REJECTED", "APPROVED"])
    run = cli("Write add", "--write-tests", "--file", "shop/sums.py")
    [asked] = server.to("tester")
    assert "Import the module as shop.sums." in asked and "def add" not in asked
    assert run.status == "approved" and "add(20, 20) gave 40" in server.to("checker")[1]
    assert "1 passed, 1 failed, 0 not run" in run.state["rounds"][1]["tester"]
    assert read(Path(run.state["folder"], "written_tests.py")) == TESTS
    assert "tests" not in run.state["basis"] and not list(Path().rglob("ran"))


def test_under_no_run_they_are_not_run(server, cli):
    server.says(tester=[block("assert add(1, 1) == 3\n")])
    run = cli("t", "--write-tests", "--no-run")
    assert "TESTER'S TESTS" not in run.said


@pytest.mark.parametrize("reply", [block(GOOD), finishing(f"```python\n{TESTS}", "length")])
def test_a_reply_with_no_whole_tests_does_not_stop_the_run(server, cli, reply):
    server.says(tester=[reply])
    run = cli("t", "--write-tests")
    assert run.status == "approved" and "without the Tester's tests" in run.said
