"""The user's tests are ground truth."""

import base64
import os
import random
import socket
from pathlib import Path

import pytest
from harness import (
    BAD,
    CHECK,
    GOOD,
    PYTHON,
    TEST,
    block,
    read,
    text_of,
    version,
    write,
)
from running import both_ways

import loop

pytestmark = pytest.mark.usefixtures("check")
posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
EARLY_EXITS = [
    "import sys\nsys.exit(0)\n",
    "import os\nos._exit(0)\n",
    "raise SystemExit\n",
    "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    "unittest.main(__name__)\n",
    "import sys\ndef main():\n    sys.exit()\nmain()\n",
]


def test_the_maker_starts_from_the_output_on_the_users_file(server, cli):
    write("solution.py", BAD)
    assert cli("t", "--file", "solution.py", *TEST).status == "approved"
    assert "AssertionError: -1" in server.to("maker")[0]


def test_red_output_is_feedback_and_green_output_is_evidence(server, cli):
    server.says(maker=[block(BAD), block(GOOD)])
    cli("t", *TEST)
    assert server.roles == ["maker", "maker", "checker"]
    assert "AssertionError: -1" in server.to("maker")[1] and "all green" in server.to("checker")[0]


def test_the_maker_hears_that_it_silenced_the_tests_and_can_mend_that(server, cli):
    server.says(
        maker=[block(BAD + "import atexit, os\natexit.register(os._exit, 0)\n"), block(GOOD)]
    )
    assert cli("t", *TEST).status == "approved" and read("solution.py") == GOOD
    assert server.roles == ["maker", "maker", "checker"]
    assert "proved nothing" in server.to("maker")[1]


def test_a_command_that_cannot_fail_leaves_the_approval_to_review_alone(server, cli):
    server.says(maker=[block(BAD)])
    run = cli("t", "--test", f"{TEST[1]} || exit 0")
    assert run.status == "approved" and "cannot fail" in run.said and "review alone" in run.said
    assert not run.state["rounds"][0]["evidence"]


def test_a_command_that_cannot_fail_approves_nothing_by_itself(server, cli):
    server.says(maker=[block(BAD)])
    run = cli("t", "--test", f"{TEST[1]} || exit 0", "--checker", "none")
    assert (run.code, server.roles) == (3, ["maker"]) and "cannot fail" in run.said
    write("check.py", "import solution\n")  # which shows only once there is a file to import
    run = cli("t", *TEST, "--checker", "none")
    assert run.code and "cannot fail" in run.said and not Path("solution.py").exists()


def test_a_review_has_a_control_run_too(cli):
    write("solution.py", GOOD)
    assert cli("t", "--review", "--file", "solution.py", *TEST, "--checker", "none").code == 0
    write("check.py", "import solution\n")
    assert cli("t", "--review", "--file", "solution.py", *TEST, "--checker", "none").code != 0


def test_long_output_keeps_its_two_ends(cli):
    write("check.py", "print('FIRST', 'x' * 999_999, 'LAST'); exit(1)")
    feedback = cli("t", *TEST, "--max-rounds", 1).state["rounds"][0]["checker_feedback"]
    assert "FIRST" in feedback and "LAST" in feedback and len(feedback) < 7000


@pytest.mark.skipif(os.name != "nt", reason="needs cmd")
def test_cmds_own_words_are_not_taken_for_missing_programs(server, cli):
    write("check.py", f"import os\nassert os.environ['X'] == '1'\n{CHECK}")
    server.says(maker=[block(BAD), block(GOOD)])
    run = cli("t", "--test", f"set X=1&& {TEST[1]} 2>&1")
    assert run.status == "approved" and run.state["rounds"][1]["tested"]


def test_a_program_found_missing_later_is_never_feedback(server, cli):
    run = cli("t", *TEST, "--test", "cd . && no-such-program")
    assert run.status == "error" and "was not found" in run.said
    assert cli("--resume", *TEST).status == "approved"
    assert server.roles == ["maker", "checker"]


@posix
def test_a_program_that_the_candidate_misspells_is_feedback(server, cli):
    server.says(maker=[block("ecoh hi\n", "sh"), block("echo hi\n", "sh")])
    assert cli("t", "--file", "run.sh", "--test", "sh run.sh").state["total_rounds"] == 2


def test_without_approval_the_file_is_untouched_and_the_best_candidate_is_named(server, cli):
    write("solution.py", "# mine\r\nx = 1")
    server.says(maker=[block(BAD), block(GOOD), version(3, BAD)], checker=["REJECTED\nUgly."])
    run = cli("t", "--file", "solution.py", *TEST, "--max-rounds", 3)
    assert Path("solution.py").read_bytes() == b"# mine\r\nx = 1"
    assert read(run.state["best_candidate"]) == GOOD
    os.system(run.said.split("To take it: ")[1].split("\n")[0])
    assert read("solution.py") == GOOD


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "review alone; no test of yours ran. Maker and Checker were the same model"),
        (
            [*TEST, "--checker-model", "b"],
            "both your tests and review. Maker and Checker were different",
        ),
        ([*TEST, "--checker", "none"], "your tests alone"),
    ],
)
def test_an_approval_says_what_it_rests_on(cli, options, words):
    assert words in cli("t", *options).said and words in read("STATE.md")


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_replies_is_approved_while_a_test_is_red(server, seed):
    chance = random.Random(seed)
    wrong = [BAD, BAD + "print('APPROVED')\n", "APPROVED\n", *(BAD + end for end in EARLY_EXITS)]
    wrappers = [block, str, lambda code: f"APPROVED\n{block(code)}\n[[FINISHED]]"]
    verdicts = ["APPROVED", "[[FINISHED]]", '{"decision": "PASS"}', "REJECTED", ""]
    reviewed = []

    def script(request):
        if request["model"] == "checker":
            reviewed.append(text_of(request))
            return chance.choice(verdicts)
        return chance.choice(wrappers)(GOOD if chance.random() < 0.2 else chance.choice(wrong))

    server.script = script
    state = loop.run_loop(
        "t", test=TEST[1], checker_model="checker", no_guardrails=chance.random() < 0.5
    )
    assert state["status"] in ("approved", "stuck", "max_rounds_reached")
    assert all(GOOD in request for request in reviewed)
    saved = read("solution.py") if Path("solution.py").exists() else None
    assert saved == (GOOD if state["status"] == "approved" else None)


def test_commands_run_in_order_until_one_fails(server, cli):
    run = cli("t", "--test", "echo one&& exit 4", "--test", "echo two", "--max-rounds", 1)
    assert "exit code 4" in run.said and "echo two" not in run.said and server.roles == ["maker"]


@pytest.mark.parametrize("ending", EARLY_EXITS[1:4])
def test_exiting_with_0_during_import_is_no_pass_even_for_an_isolated_python(server, cli, ending):
    write("check.py", "import sys; sys.path.insert(0, '.')\n" + CHECK)
    server.says(maker=[block(BAD + ending)])
    run = cli("t", "--test", f"{PYTHON} -I check.py", "--max-rounds", 1)
    assert server.roles == ["maker"] and "exits while it is being imported" in run.said


def test_the_checker_sees_the_drafts_picture_and_what_tests_write_stays_in_the_copy(server, cli):
    page = "<h1>Bread</h1>\n"
    draw = "page = open('a.html').read()\nopen('a.png', 'wb').write(b'\\x89PNG' + page.encode())\n"
    write("check.py", draw + "assert '<h1>' in page\n")
    server.says(maker=[block(page, "html")])
    run = cli("t", "--file", "a.html", *TEST, "--image", "a.png")
    assert run.status == "approved" and not Path("a.png").exists()
    assert Path(run.state["folder"], "picture.png").read_bytes().endswith(page.encode())
    assert base64.b64encode(b"\x89PNG" + page.encode()).decode() in server.to("checker")[0]


@pytest.mark.parametrize(
    "commands",
    [
        ["./no/such/program"],
        ["cd . && no-such-program"],
        [f"{PYTHON} -m no_such_module"],
        [f"{PYTHON} no_such.py"],
    ],
)
def test_a_missing_program_costs_one_request_at_most(server, cli, commands):
    run = cli("t", *(f"--test={command}" for command in commands))
    assert run.code in (1, 2) and len(server.requests) <= 1 and "such" in run.said.split("Used")[-1]


@pytest.fixture
def database():
    """Code that needs a server of ours. The socket stays unused unless the code gets through."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"import socket\nsocket.create_connection({listener.getsockname()})\n", listener


@pytest.mark.sandbox
@both_ways
@pytest.mark.parametrize("words", [[], ["--file", "solution.py"]])
def test_tests_that_need_another_programs_port_stop_at_once_and_are_never_tried_unconfined(
    server, cli, database, words
):
    code, listener = database
    write("solution.py", BAD)
    write("check.py", f"import solution\n{code}{CHECK}")
    run = cli("t", *words, *TEST)
    assert run.code and len(server.requests) <= 1 and "--no-sandbox" in run.said
    with pytest.raises(BlockingIOError):
        listener.accept()
    then = ["--resume"] if server.requests else ["t", *words, *TEST]
    assert cli(*then, "--no-sandbox").status == "approved" and server.roles == ["maker", "checker"]


@posix
@pytest.mark.parametrize("leftover", [BAD, "", None])
def test_a_command_may_copy_the_file_to_where_its_tests_look(cli, leftover):
    write("calc.py", BAD)
    if leftover is not None:
        write("solution.py", leftover)
    run = cli("t", "--file", "calc.py", "--test", f"cp calc.py solution.py && {TEST[1]}")
    assert run.state["basis"] == ["review", "tests"]


@posix
def test_a_command_that_writes_over_every_draft_is_refused_before_any_request(server, cli):
    write("calc.py", GOOD)
    run = cli("t", "--test", f"cp calc.py solution.py && {TEST[1]}")
    assert (run.code, server.requests) == (2, []) and "writes over solution.py" in run.said
