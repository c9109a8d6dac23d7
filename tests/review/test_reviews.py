"""A plain verdict decides. Anything less is asked about once, and never counts against the file."""

import pytest
from harness import GOOD, finishing, read, role_of, text_of, version

from maker_checker.review.review import NO_REASON_GIVEN


@pytest.fixture
def cli(cli):
    """Nothing here needs the draft to be started, and that is most of a run's time."""
    return lambda *words: cli(*words, "--no-run")


@pytest.mark.parametrize(
    ("word", "code"),
    [
        ("APPROVED\n你好!", 0),
        ("**Verdict: APPROVED**", 0),
        ("REJECTED", 1),
        ("Well, APPROVED", 3),
        (finishing("APPROVED\nBut", "length"), 3),
    ],
)
def test_an_approval_with_remarks_is_asked_once_and_the_first_line_decides(server, cli, word, code):
    server.says(checker=["APPROVED\nThe last row is left out. 你好!", word])
    assert (cli("t", "--max-rounds", 1).code, len(server.to("checker"))) == (code, 2)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("REJECTED\nThough some might say APPROVED.", 1),
        (finishing("REJECTED\nThe second branch", "length"), 1),
        ("<think>Hm.</think>\n**Verdict: APPROVED**", 0),
        ('{"decision": "PASS"}', 0),
    ],
)
def test_a_plain_verdict_is_never_asked_again(server, cli, reply, code):
    server.says(checker=[reply, "Never asked."])
    assert (cli("t", "--max-rounds", 1).code, server.roles) == (code, ["maker", "checker"])


@pytest.mark.parametrize("first", ["It leaks, I fear.", finishing("APPROVED\nIt leaks", "length")])
def test_asking_again_is_the_same_conversation_and_the_maker_gets_the_review(server, cli, first):
    server.says(checker=[first, "REJECTED"])
    cli("t", "--max-rounds", 2)
    one, two = (request["messages"] for request in server.requests[1:3])
    assert two[:2] == one and two[2]["role"] == "assistant" and "It leaks" in two[2]["content"]
    assert "It leaks" in server.to("maker")[1]


def test_unclear_twice_is_the_checkers_failure_and_the_file_is_reviewed_again(server, cli):
    server.says(checker=["Hm.", "Who can say?", "APPROVED"])
    run = cli("t")
    assert (run.status, run.state["rounds"]) == ("error", []) and "no clear verdict" in run.said
    assert "Who can say?" in read("STATE.md") and "REJECTED" not in read("STATE.md")
    assert (cli("--resume").status, read("solution.py")) == ("approved", GOOD)
    assert server.roles == ["maker", "checker", "checker", "checker"]


def test_a_second_answer_that_is_stopped_is_resumed_without_buying_the_first_again(server, cli):
    server.says(checker=["Hm.", "APPROVED"])
    assert cli("t", "--max-requests", 2).status == "out_of_budget"
    assert (cli("--resume", "--max-requests", 3).status, len(server.requests)) == ("approved", 3)


@pytest.mark.parametrize(
    ("other", "status"), [("APPROVED", "error"), ("REJECTED\nNo.", "max_rounds_reached")]
)
def test_an_unclear_member_of_a_panel_neither_approves_nor_hides_a_no(server, cli, other, status):
    def model(request):
        if role_of(request) == "maker":
            return version(1)
        return "Mumble." if "logic Checker" in text_of(request) else other

    server.script = model
    run = cli("t", "--checker", "logic", "--checker", "facts", "--max-rounds", 1)
    assert run.status == status
    assert not any("Mumble" in this["checker_feedback"] for this in run.state["rounds"])


@pytest.mark.parametrize("reply", ["REJECTED", "**Verdict: REJECTED.**"])
def test_a_bare_rejection_still_gives_the_maker_something_to_do(server, cli, reply):
    server.says(checker=[reply])
    cli("t", "--max-rounds", 2)
    assert NO_REASON_GIVEN in server.to("maker")[1]
