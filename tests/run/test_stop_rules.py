"""When to stop trying."""

import pytest
from harness import BAD, CHECK, PYTHON, TEST, block, read, version, write

from maker_checker.gates.tests.outputs import without_noise
from maker_checker.maker.fresh import EARLIER_FAILURE

pytestmark = pytest.mark.usefixtures("check")


def test_the_same_failure_gets_a_fresh_start_and_then_is_stuck(server, cli):
    write(
        "test_add.py",
        "from solution import add\ndef test(tmp_path):\n    assert add(object(), 1)\n",
    )
    server.says(maker=[block("#\n" * n + BAD) for n in range(9)])
    run = cli("t", "--test", f"{PYTHON} -m pytest -q", "--max-rounds", 9)
    assert (run.code, run.status) == (1, "stuck")
    assert [EARLIER_FAILURE in asked for asked in server.to("maker")] == [False, False, True]
    assert "came a third time" in read("STATE.md")


def test_a_failure_whose_values_change_is_progress(server, cli):
    server.says(maker=[block(f"def add(a, b):\n    return {n}\n") for n in (7, 6, 5, 4, 3)])
    assert cli("t", *TEST, "--max-rounds", 5).status == "approved"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("== 1 failed in 0.03s ==", "= 1 failed in 12.50s =", True),
        ("✕ adds (3 ms)", "✕ adds (41 ms)", True),
        ("2026-01-02 10:00:01,5 ERROR", "2026-01-02 10:00:09,7 ERROR", True),
        ("<Foo at 0x7f01aa>", "<Foo at 0x7f9b10>", True),
        ("/tmp/pytest-1/a: gone", "/tmp/pytest-22/a: gone", True),
        (r"C:\Users\a\Temp\tmpab1\x", r"C:\Users\a\Temp\tmpzz9\x", True),
        ('a.py", line 3', 'a.py", line 9', True),
        ('check.py", line 3', 'check.py", line 9', False),
        ("assert 0.5 == 1", "assert 0.7 == 1", False),
        ("assert '1.5s' == '2s'", "assert '1.9s' == '2s'", False),
        ("assert '0xff' == '0x10'", "assert '0xfe' == '0x10'", False),
        ("assert '1:00:05' == '1:00:00'", "assert '1:00:01' == '1:00:00'", False),
    ],
)
def test_sameness_ignores_timings_addresses_and_temporary_paths(one, other, same):
    assert (without_noise(one, ["a.py"]) == without_noise(other, ["a.py"])) == same


@pytest.mark.parametrize(
    ("options", "status", "makers"),
    [([], "stuck", 3), (["--no-guardrails"], "max_rounds_reached", 4)],
)
def test_a_rejected_file_is_never_reviewed_again(server, cli, options, status, makers):
    server.says(checker=["REJECTED\nToo plain.", "APPROVED"])
    assert cli("t", *options).status == status
    assert (len(server.to("maker")), len(server.to("checker"))) == (makers, 1)
    assert server.to("maker")[1].count("Too plain.") == 1
    assert server.to("maker")[-1].count("Too plain.") == bool(options)  # or it starts afresh


def test_going_back_and_forth_is_stuck(server, cli):
    server.says(maker=[version(n % 2) for n in range(9)], checker=["REJECTED"])
    run = cli("t", "--max-rounds", 9)
    assert (run.status, run.state["total_rounds"], len(server.to("checker"))) == ("stuck", 5, 2)


def test_a_flaky_test_does_not_pass_a_file_that_it_failed(server, cli):
    once = "import os\nif not os.path.exists('seen'):\n    open('seen', 'w'); exit(1)"
    write("check.py", CHECK + once)
    assert cli("t", *TEST).status == "stuck" and not server.to("checker")


@pytest.mark.parametrize(
    "reply",
    [
        "BLOCKED: the tests disagree.",
        "Answer: BLOCKED, the tests disagree.",
        "**BLOCKED**\n\nthe tests disagree.",
        "<think>Hm.</think>BLOCKED - the tests disagree.",
        "I see two rules.\nBLOCKED: the tests disagree.",
        "```\nBLOCKED: the tests disagree.\n```",
        f"BLOCKED: the tests disagree.\n{block(BAD)}",
    ],
)
def test_the_maker_may_say_that_the_task_cannot_be_done(server, cli, reply):
    server.says(maker=[block(BAD), reply])
    run = cli("t", *TEST)
    assert (run.code, run.status, server.roles) == (1, "blocked", ["maker", "maker"])
    assert "the tests disagree." in run.state["reason"]
    assert ["BLOCKED" in asked for asked in server.to("maker")] == [False, True]


@pytest.mark.parametrize(
    ("options", "status", "rounds"),
    [
        ([], "max_rounds_reached", 4),
        (["--min-gain", 5], "stuck", 3),
        (["--min-change", 5], "stuck", 2),
        (["--min-change", 1], "max_rounds_reached", 4),
        (["--min-gain", 5, "--min-change", 5, "--no-guardrails"], "max_rounds_reached", 4),
    ],
)
def test_min_gain_and_min_change_are_off_unless_asked_for(server, cli, options, status, rounds):
    scores = [f"REJECTED\nScore: {score}" for score in (50, 60, 62, 63)]
    server.says(maker=map(version, range(4)), checker=scores)  # each differs by 2.3%
    run = cli("t", *options)
    assert (run.status, run.state["total_rounds"]) == (status, rounds)
