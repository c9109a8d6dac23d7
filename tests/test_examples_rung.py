"""The task's own examples, as a rung of the ladder."""

import ast
import gc
import importlib.util
import sys
from pathlib import Path

import pytest
from harness import BAD, GOOD, TEST, block, read, write

from maker_checker.parsing import parse_python

pytestmark = pytest.mark.usefixtures("check")
sandbox = pytest.mark.skipif(
    not importlib.util.find_spec("pydantic_monty"), reason="needs the sandbox"
)
TASK = "Write add(a, b). For example, add(1, 2) == 3 and add(0, 0) == 0."
WRONG = "Write add(a, b). For example, add(1, 2) == 4."


@sandbox
def test_a_failing_example_costs_no_checker_and_passing_ones_are_evidence(server, cli):
    server.says(maker=[block(BAD), block(GOOD)])
    run = cli(TASK)
    assert server.roles == ["maker", "maker", "checker"]
    assert (
        "add(1, 2) gave -1" in server.to("maker")[1]
        and "add(0, 0) should give 0" in server.to("checker")[0]
    )
    assert "review and 2 example(s) from the task" in run.said and "worth more" not in run.said


@sandbox
@pytest.mark.parametrize(
    ("verdict", "code"), [("APPROVED", 0), ("REJECTED\nThe example stands.", 1)]
)
def test_the_checker_decides_on_a_disputed_example(server, cli, verdict, code):
    server.says(maker=[block(GOOD), "DISPUTE: one and two make three."], checker=[verdict])
    run = cli(WRONG)
    [asked] = server.to("checker")
    assert run.code == code and "gave 3, and should give 4" in asked and "make three" in asked
    assert ("1 example(s) failed" in run.said) == (code == 0)


@sandbox
def test_beside_tests_examples_are_evidence_only(server, cli):
    assert cli(WRONG, *TEST).code == 0 and "gave 3, and should give 4" in server.to("checker")[0]


@sandbox
def test_a_hint_overrules_an_example(cli):
    assert cli(WRONG).status == "stuck"
    assert cli("--resume", "Sorry: add(1, 2) == 3").status == "approved"


@sandbox
def test_what_the_sandbox_cannot_run_is_neither_a_pass_nor_a_rejection_nor_run_outside(server, cli):
    server.says(maker=[block("open('ran', 'w').close()\n" + BAD)])
    run = cli(TASK)
    assert "review alone" in run.said and "2 example(s) were not run" in read("STATE.md")
    assert not Path("ran").exists()


@sandbox
def test_what_a_bug_report_says_the_code_does_is_no_requirement(server, cli):
    write("solution.py", BAD)
    assert cli("add(1, 2) returns -1. Make it a sum.", "--file", "solution.py").code == 0


def test_without_the_sandbox_everything_else_works(server, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    server.says(maker=[block(BAD)])
    run = cli(TASK)
    assert run.code == 0 and "2 not run" in run.said and "review alone" in run.said


def test_no_examples_switches_it_off(server, cli):
    server.says(maker=[block(BAD)])
    run = cli(TASK, "--no-examples")
    assert run.code == 0 and "EXAMPLES" not in run.said and "worth more" not in run.said


def test_a_task_with_none_is_told_once(cli):
    assert cli("Write add").said.count("worth more") == 1
    assert "worth more" not in cli("--resume", "Again").said + cli("t", "--file", "a.md").said


def test_no_finaliser_runs_in_the_middle_of_a_parse():
    """On Python 3.11.7, one that parses too made the outer parse raise SystemError."""

    class Garbage:
        def __del__(self):
            ast.parse("x")

    gc.collect()
    garbage = Garbage()
    garbage.itself = garbage
    del garbage
    assert len(parse_python("x = [[1]]\n" * 5000).body) == 5000 and gc.isenabled()
