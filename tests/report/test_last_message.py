"""The last message says what a run's ending is worth, and each command that it offers works."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BAD, CHECK, GOOD, PYTHON, TEST, after, block, kept, read, write

CHECKS = block("assert add(1, 2) == 3\nassert add(0, 0) == 0\n")
EXAMPLE = "Write add. add(1, 2) == 4"


@pytest.fixture(params=[".", "-my work"])
def folder(request):
    """Where the run works. The user stands in the current folder."""
    Path(request.param).mkdir(exist_ok=True)
    return Path(request.param)


def offered(said, label):
    """Paste the command after this label into a shell."""
    command = said.split(f"{label}: ")[1].split("\n")[0]
    return subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")


@pytest.mark.sandbox
def test_checks_are_counted_and_can_be_run_again(server, cli, folder):
    server.says(checker=[f"APPROVED\n{CHECKS}"])
    said = cli("t", f"--folder={folder}").said
    assert "rests on review and 2 check(s) that a Checker wrote; no test of yours ran" in said
    assert f"Code: {folder / 'solution.py'}\n" in said
    assert f"History: {folder / 'STATE.md'} and {folder / '.loop/run-001'}\n" in said
    again = offered(said, "checks again")
    assert again.returncode == 0 and "2 passed, 0 failed, 0 not run" in again.stdout
    write(folder / "solution.py", BAD)
    assert offered(said, "checks again").returncode == 1 and len(server.requests) == 2


def test_the_testers_tests_are_not_called_the_users(server, cli):
    server.says(tester=[CHECKS])
    said = cli("t", "--write-tests").said
    assert "The Tester's tests, which a model wrote, ended with 2 passed, 0 failed" in said
    assert "your tests" not in said


def test_the_makers_tests_are_not_called_the_users(server, cli):
    test = block("from maths import add\nassert add(1, 2) == 3\n")
    server.says(maker=[f"maths.py\n{block(GOOD)}\n\ntest_maths.py\n{test}"])
    files = ["--file", "maths.py", "--file", "test_maths.py"]
    said = cli("t", *files, "--test", f"{PYTHON} test_maths.py").said
    assert "both tests that the Maker had a hand in (test_maths.py) and review" in said
    assert "your tests" not in said


@pytest.mark.sandbox
def test_open_questions_are_shown_and_an_answer_becomes_a_gate(server, cli):
    write("a.py", "def add(a, b):\n    return (a or 0) - b\n")
    review = "APPROVED\n" + block("assert add(1, 2) == 3\nadd(None, 1)\nadd(0, 0)\n")
    server.says(checker=[review])
    said = cli("t", "--file", "a.py", "--max-rounds", 1).said
    for text in (said, read("STATE.md").split("\n## ")[0]):
        title, first, second, settle = text[text.index("The task leaves") :].split("\n")[:4]
        assert title == "The task leaves these open. The approved file does this:"
        assert first == "  add(None, 1) raises TypeError (the original returns -1)"
        assert second == "  add(0, 0) returns 0"
        assert settle.endswith('--resume "add(None, 1) should return None"')
    then = offered(said, "To settle one")
    assert then.returncode == 1 and "and should give None" in then.stdout


def test_a_call_that_a_shell_would_act_on_is_not_put_in_a_command(server, cli):
    server.says(checker=["APPROVED\n" + block("add('$HOME', '%PATH%')\n")])
    shown, command = cli("t").said.split("leaves these open")[1].split("To settle one")
    assert "$HOME" in shown and "HOME" not in command.split("--resume")[1]


def test_a_failing_example_is_named_and_can_be_corrected(server, cli, folder):
    server.says(maker=[block(BAD), block(GOOD)])
    said = cli(EXAMPLE, "--max-rounds", 2, f"--folder={folder}").said
    assert "add(1, 2) gave 3, and should give 4" in said
    said = said.replace("THE CALL should give THE RIGHT RESULT", "add(1, 2) should give 3")
    assert offered(said, "correct it").returncode == 0 and read(folder / "solution.py") == GOOD


def test_an_example_that_a_later_draft_passed_is_not_blamed(server, cli):
    server.says(maker=[block(BAD), block(GOOD)], checker=["REJECTED\nNo."])
    assert "correct it" not in cli("add(1, 2) == 3", "--max-rounds", 2).said


def test_the_best_candidate_can_be_taken_from_where_the_user_stands(server, cli, folder):
    server.says(checker=["REJECTED\nNo."])
    offered(cli("t", "--max-rounds", 1, f"--folder={folder}").said, "To take it")
    assert read(folder / "solution.py") == GOOD


@pytest.mark.parametrize(("original", "words"), [(GOOD, []), (BAD, []), (GOOD, ["--review"])])
def test_it_says_when_the_maker_changed_nothing(cli, original, words):
    write("a.py", original)
    said = cli("t", "--file", "a.py", *words).said
    assert ("Nothing changed" in said) == (original == GOOD and not words)


@pytest.mark.parametrize("what", [["--file", "a.py"], ["--staged"]])
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_rejected_review_hands_its_findings_to_the_maker(server, cli, folder, what):
    write(folder / "a.py", BAD)
    for words in (["init", "-q"], ["add", "a.py"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    server.says(checker=["REJECTED\nIt subtracts.\x1b[2J", "APPROVED"])
    run = cli("Add up", "--review", *what, f"--folder={folder}", "--model", "m", "--no-run")
    assert "changed during the run" not in run.said and "max_rounds_reached" not in run.said
    assert "LOOP ENDED: rejected" in run.said
    assert "\x1b" not in read(folder / ".loop/run-001/findings.md")
    assert "to the Maker: " in run.said.strip().split("\n")[-1]
    assert offered(run.said, "to the Maker").returncode == 0 and read(folder / "a.py") == GOOD
    assert all(text in server.to("maker")[0] for text in ("It subtracts.", "Add up", "fix it", BAD))
    options = json.loads(read(folder / ".loop/run-002/state.json"))["options"]
    assert (options["model"], options["no_run"], options["max_rounds"]) == ("m", True, 4)


def test_again_ends_with_what_changed_and_both_runs(server, cli, check):
    server.says(checker=["APPROVED", "REJECTED\nNo."])
    cli("t", *TEST, "--max-rounds", 1)
    said = cli("--again", "--checker", "logic").said
    for text in (said, read("STATE.md")):
        ending = " ".join(text[text.index("Compared with") :].split())
        assert "--checker was ['review'], and is ['logic']" in ending
        assert "run-001: approved, after 1 round(s) and 2 request(s)" in ending
        assert "run-002: max_rounds_reached, after 1 round(s) and 1 request(s)" in ending
        assert "anecdote" in ending and "examples/grade_checker.py" in ending
    assert "Maker's reply reused" in read("STATE.md")
    assert "No prompt or option has changed." in cli("--again").said


@pytest.mark.parametrize(
    ("review", "starts"),
    [
        ("APPROVED", ["LOOP COMPLETE", "The approval rests", "Code: ", "To go further"]),
        ("REJECTED", ["LOOP ENDED", "solution.py was not", "To take it", "To carry on"]),
    ],
)
def test_it_is_four_lines_and_the_rest_is_in_state_md(server, cli, review, starts):
    server.says(checker=[review])
    cli("t", "--no-run", "--file", "earlier.py")
    lines = cli("t", "--max-rounds", 1).said.split("\n\n")[-1].splitlines()
    assert all(line.startswith(start) for line, start in zip(lines, starts, strict=True))
    assert "Replies from: Maker" in read("STATE.md")


def test_a_command_works_for_a_file_whose_name_begins_with_a_dash(server, cli):
    server.says(checker=["REJECTED\nNo."])
    offered(cli("t", "--file=-a.py", "--max-rounds", 1).said, "To take it")
    assert read("-a.py") == GOOD


def test_run_checks_needs_a_run_that_kept_some(cli):
    cli("t")
    assert cli("--run-checks", ".loop/run-001").code == cli("--run-checks", "nowhere").code == 2


def test_taking_a_draft_loses_no_edit_whenever_it_was_made(server, cli):
    write("a.py", BAD)
    edits = [BAD.replace("-", sign) for sign in "*/"]
    server.says(checker=[after(lambda: write("a.py", edits[0]), "APPROVED")])
    said = cli("t", "--file", "a.py").said
    for edit in edits:
        write("a.py", edit)
        assert "is kept as" in offered(said, "To take it").stdout and read("a.py") == GOOD
    assert {edit.encode() for edit in edits} < set(kept())
    assert cli("--take", ".loop/run-001/round-9.py").code == cli("--take", "a.py").code == 2


@pytest.mark.parametrize(("review", "is_replaced"), [("APPROVED", True), ("REJECTED", False)])
def test_only_a_file_that_was_replaced_is_said_to_be_kept(server, cli, review, is_replaced):
    write("calc.py", BAD)
    server.says(checker=[review])
    said = cli("t", "--file", "calc.py", "--max-rounds", 1).said
    assert ("The earlier calc.py is kept as" in said) == is_replaced


@pytest.mark.parametrize("name", ["spell_check.py", "speed_test.py"])
def test_a_file_is_no_test_by_its_name_alone(cli, name):
    write(name, BAD)
    write("check.py", CHECK.replace("solution", name[:-3]))
    assert "both your tests and review" in cli("t", "--file", name, *TEST).said


def test_kept_checks_outlast_a_follow_up_that_fails(server, cli):
    server.says(maker=[block(GOOD), block(BAD)], checker=[f"APPROVED\n{CHECKS}", "REJECTED"])
    cli("t")
    assert cli("--resume", "More", "--max-rounds", 1).code == 1
    assert cli("--run-checks", ".loop/run-001").code == 0


def test_what_an_earlier_ending_noted_is_not_said_again(server, cli):
    write("a.py", BAD)
    assert "The earlier a.py is kept" in cli("t", "--file", "a.py").said
    server.says(maker=[block(BAD)], checker=["REJECTED\nIt subtracts."])
    assert "is kept" not in cli("--resume", "more", "--max-rounds", 1).said
