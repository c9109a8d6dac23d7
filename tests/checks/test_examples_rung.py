"""The task's own examples, as a rung of the ladder."""

import ast
import gc
import json

import pytest
from harness import BAD, GOOD, ROOT, TEST, block, read, write

import loop
from maker_checker.basics.parsing import parse_python
from maker_checker.execute.launching import NoSandbox
from maker_checker.execute.runner import Runner

pytestmark = pytest.mark.usefixtures("check")
CASES = json.loads((ROOT / "tests/cases/tasks.json").read_text("utf-8"))
TASK = "Write add(a, b). For example, add(1, 2) == 3 and add(0, 0) == 0."
WRONG = "Write add(a, b). For example, add(1, 2) == 4."
FILE = ("--file", "solution.py")


def examples(run, number=-1):
    return [(e["example"], e["passed"], e["gate"]) for e in run.state["rounds"][number]["examples"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_wrong_draft_costs_no_checker_and_the_right_one_reaches_it(server, cli, case):
    flags = []
    if "original" in case:
        write("solution.py", case["original"])
        flags += FILE
    for name, text in case.get("context", {}).items():
        write(name, text)
        flags += ["--context", name]
    if "test" in case:
        write("check.py", case["test"])
        flags += TEST
    drafts = [draft for draft in (case["wrong"], case["right"]) if draft]
    server.says(maker=list(map(block, drafts)))
    assert cli(case["task"], *flags).status == "approved"
    rulings = "complaint" in case["name"]
    assert server.roles == ["maker"] * len(drafts) + ["checker"] * (1 + rulings)


def test_a_failing_example_costs_no_checker_and_passing_ones_are_evidence(server, cli):
    server.says(maker=[block(BAD), block(GOOD)])
    run = cli(TASK)
    assert server.roles == ["maker", "maker", "checker"]
    assert "add(1, 2) gave -1" in server.to("maker")[1]
    assert "add(0, 0) should give 0" in server.to("checker")[0]
    assert "examples" in run.state["basis"]
    assert run.state["rounds"][0]["examples"][0]["said"] == "add(1, 2) gave -1, and should give 3"


def test_a_failure_is_told_by_which_examples_failed_and_not_by_what_they_gave(server, cli):
    drafts = [BAD, GOOD.replace("+", "*"), GOOD.replace("+", "+ 1 +"), GOOD]
    server.says(maker=list(map(block, drafts)))
    first, second, third = (this["failure"] for this in cli(TASK).state["rounds"][:3])
    assert first == second != third


@pytest.mark.parametrize(("ruling", "code"), [("APPROVED", 0), ("REJECTED\nIt stands.", 1)])
def test_the_checker_rules_on_a_disputed_example(server, cli, ruling, code):
    server.says(maker=[block(GOOD), "DISPUTE: one and two make three."], checker=[ruling])
    run = cli(WRONG, "--max-rounds", 2)
    asked = server.to("checker")[0]
    assert run.code == code and "gave 3, and should give 4" in asked and "make three" in asked
    assert examples(run) == [("add(1, 2) should give 4", False, True)]


def test_neither_tests_nor_a_dispute_that_no_checker_hears_excuse_an_example(server, cli):
    server.says(maker=[block(GOOD), "DISPUTE: one and two make three."])
    run = cli(WRONG, *TEST, "--checker", "none", "--max-rounds", 2)
    assert (
        run.code == 1 and [this["stopped_by"] for this in run.state["rounds"]] == ["examples"] * 2
    )


def test_a_hint_that_corrects_an_example_replaces_it(cli):
    assert cli(WRONG).status == "stuck"
    run = cli("--resume", "Sorry: add(1,2) should be 3")
    assert run.status == "approved" and examples(run) == [("add(1, 2) should give 3", True, True)]


def test_any_other_hint_lets_no_wrong_draft_through(server, cli):
    server.says(maker=[block(BAD)])
    assert cli("add(2, 3) should return 5").status == "stuck"
    assert cli("--resume", "Try harder.", "--max-rounds", 1).code == 1
    assert "checker" not in server.roles


@pytest.mark.parametrize(
    ("answer", "line"), [("return None", "return None"), ("raise ValueError", "raise ValueError")]
)
def test_the_answer_to_an_open_question_is_a_gate(server, cli, answer, line):
    right = GOOD.replace("    return", f"    if a is None:\n        {line}\n    return")
    server.says(maker=[block(GOOD), block(GOOD + "# Done.\n"), block(right)])
    cli(TASK)
    run = cli("--resume", f"add(None, 1) should {answer}")
    assert [this["stopped_by"] for this in run.state["rounds"]] == ["", "examples", ""]


@pytest.mark.parametrize(
    ("hint", "code"),
    [
        ("add(1, 2) returns -1. That is wrong.", 0),
        ("add(1, 2) should return -1", 1),
        ("add(1, 2) == 4", 1),
    ],
)
def test_a_hint_may_complain_of_what_the_approved_file_does(server, cli, hint, code):
    server.says(maker=[block(BAD), block(GOOD)])
    cli("Write add")
    assert cli("--resume", hint, "--max-rounds", 1).code == code


@pytest.mark.parametrize("pasted", ["", f"```python\n{BAD}```", f"Look: {BAD}"])
def test_what_the_original_does_already_may_be_the_complaint(server, cli, pasted):
    write("solution.py", BAD)
    task = f"{pasted}\nadd(1, 2) returns -1, and add(2, 2) returns 4."
    run = cli(task, *([] if pasted else FILE))
    assert run.code == 0 and "one question alone" in server.to("checker")[0]
    assert server.roles == ["maker", "checker", "checker"]


@pytest.mark.parametrize("ruling", ["REJECTED", "Who can say?"])
def test_unless_a_checker_rules_plainly_that_it_is_the_example_stands(server, cli, ruling):
    write("solution.py", GOOD)
    server.says(maker=[block(BAD)], checker=[ruling, ruling, "APPROVED"])
    run = cli("Refactor add, and keep its behaviour. add(2, 3) == 5", *FILE, "--max-rounds", 1)
    assert (run.status, read("solution.py")) == ("max_rounds_reached", GOOD)


def test_a_skeleton_is_no_original(cli):
    run = cli('def add(a, b):\n    """Add.\n    >>> add(None, 1) == None\n    """\n')
    assert examples(run, 0) == [("add(None, 1) should give None", False, True)]


@pytest.mark.parametrize(
    ("original", "task"),
    [
        ("import made_up\n" + BAD, "add(1, 2) returns -1"),
        (BAD, "Tidy it. add(1, 2) should return -1"),
    ],
    ids=["the original cannot be run", "it is a wish"],
)
def test_nothing_else_is_taken_for_a_complaint(cli, original, task):
    write("solution.py", original)
    assert cli(task, *FILE, "--max-rounds", 1).state["rounds"][0]["stopped_by"] == "examples"


def test_a_module_that_nobody_named_goes_back_once_and_is_then_only_not_run(server, cli):
    server.says(maker=[block("import made_up\n" + BAD)])
    run = cli(TASK)
    assert server.roles == ["maker", "maker", "checker"] and "made_up" in server.to("maker")[1]
    assert "0 passed, 0 failed, 2 not run" in run.said and run.state["basis"] == ["review"]
    assert run.said.count("The module made_up is not installed in") == 1


@pytest.mark.parametrize("words", ["Use Made_up.", "用made_up。", "See notes.txt."])
def test_a_module_that_the_task_or_the_context_names_is_only_not_run(server, cli, words):
    write("notes.txt", "pandas\nmade_up==2\n" if "notes" in words else "Be quick.")
    server.says(maker=[block("import made_up\n" + GOOD)])
    assert cli(f"{words} {TASK}", "--context", "notes.txt").code == 0
    assert server.roles == ["maker", "checker"]


def test_a_word_that_only_holds_a_modules_name_does_not_name_it(server, cli):
    server.says(maker=[block("import util\n" + BAD)])
    assert cli(f"Write a utility. {TASK}", "--max-rounds", 1).code == 1
    assert server.roles == ["maker"]


def test_without_a_sandbox_they_are_not_run_and_the_user_is_told(server, cli, monkeypatch):
    def refuse(runner):
        raise NoSandbox("it has none")

    monkeypatch.setattr(Runner, "look_for_packages", refuse)
    monkeypatch.setattr(Runner, "has_consent", lambda runner: False)
    server.says(maker=[block(BAD)])
    run = cli(TASK)
    assert run.code == 0 and "2 not run" in run.said and "--no-sandbox runs it" in run.said


def test_evidence_that_was_there_stays(server, cli, monkeypatch):
    def noting(state, this, ask):
        this["evidence"] = "A learner's own note."
        return loop.Verdict(True)

    monkeypatch.setattr(loop, "CHECKS", [loop.CHECKS[0], noting, *loop.CHECKS[1:]])
    cli(TASK)
    assert "own note" in server.to("checker")[0] and "should give 3" in server.to("checker")[0]


def test_too_many_examples_are_refused_before_any_request(server, cli):
    run = cli("".join(f"f({n}) -> {n}\n" for n in range(501)))
    assert run.code == 2 and "more than 500 examples" in run.said and server.roles == []


def test_no_examples_switches_it_off(server, cli):
    server.says(maker=[block(BAD)])
    run = cli(TASK, "--no-examples")
    assert run.code == 0 and "EXAMPLES" not in run.said and "worth more" not in run.said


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


def test_a_hint_that_may_be_a_complaint_leaves_the_example_to_a_ruling(server, cli):
    server.says(maker=[block(BAD)], checker=["REJECTED\nThe user complains of -1."])
    assert cli("add(2, 3) should return 5").status == "stuck"
    run = cli("--resume", "add(2, 3) gives -1, which is wrong.", "--max-rounds", 1)
    assert run.code == 1 and "rule on one question" in server.to("checker")[0]
    assert ("add(2, 3) should give 5", False, True) in examples(run)


def test_a_call_on_other_variables_replaces_no_example(server, cli):
    stack = "class Stack(list):\n    push = list.append\n"
    steps = ">>> s = Stack()\n>>> s.push(1)\n>>> s.push({0})\n>>> s.pop()\n{0}"
    server.says(maker=[block(stack)])
    cli(steps.format(2))
    run = cli("--resume", ">>> s = Stack()\n>>> s.push('a')\n>>> s.pop()\n'a'")
    assert [said for said, *_ in examples(run)] == [f"s.pop() should give {x}" for x in (2, "'a'")]


def test_a_missing_part_of_a_module_that_is_there_goes_back(server, cli):
    server.says(maker=[block(f"import json.made_up\n{BAD}")])
    run = cli("Use json. add(1, 2) == 3", "--max-rounds", 1)
    assert (run.code, server.roles) == (1, ["maker"]) and "json.made_up" in run.said
