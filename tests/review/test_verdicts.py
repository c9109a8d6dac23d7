"""A Checker's reply is a yes, a no, or a reason to ask again. The cases are model-labelled."""

import json

import pytest
from harness import ROOT, finishing, read

import loop

CASES = json.loads(read(ROOT / "tests/cases/checker_replies.json"))
CHECKS = """
```python
def test_a_wrong_card_fails():
    assert pay("expired") == "REJECTED"

score = 5
median([])
```"""
SCRIPT = "\n```sh\npython wc.py a.txt | grep -x 2\n```"

PLAIN_YES = [
    "APPROVED",
    "**APPROVED**",
    "[[FINISHED]]",
    f"[[FINISHED]]{CHECKS}",
    "# APPROVED.\n",
    "```\nAPPROVED\n```",
    "**Verdict:** APPROVED",
    "## Verdict\n\nAPPROVED",
    "APPROVED\nScore: 95/100",
    "APPROVED (Score: 95/100)",
    f"APPROVED{CHECKS}",
    f"APPROVED{SCRIPT}{CHECKS}",
    f"**APPROVED**\n\n**Score:** 9/10\n\n### Checks:{CHECKS}\n",
    '{"decision": "PASS", "score": 92, "issues": []}',
]
PLAIN_NO = [
    "REJECTED",
    "REJECTED or APPROVED",
    "**Verdict: REJECTED.**",
    "REJECTED\nOn a second look it is fine.\nAPPROVED",
    f"REJECTED\nThe second branch{loop.CUT_OFF}",
    f"REJECTED{CHECKS}",
    '{"decision": "FAIL", "decision": "PASS"}',
]
UNCLEAR = [
    "Looks fine to me.",
    "APPROVED\nThe last row is left out of the total.",
    "APPROVED\nIt is clear and correct.",
    "APPROVED\n但是当 n 为 0 时会崩溃。",
    "APPROVED once line 3 is mended",
    "APPROVED\nScore: 90/100, as it drops the last row",
    "APPROVED\nIt returns score 0",
    "APPROVED\nVerdict: REJECTED",
    "APPROVED\nChecks: two fail",
    "APPROVED\n```python\ndef add(a, b):\n    return a + b  # as it should have been\n```",
    "APPROVED\n```\nThe last row is lost\n```",
    f"APPROVED{CHECKS}\nIt crashes on zero.",
    f"APPROVED{loop.CUT_OFF}",
    f"APPROVED\n```python\nassert add(1, 1) == 2\n{loop.CUT_OFF}",
    "Style: APPROVED",
    "~~APPROVED~~",
    "- [ ] APPROVED",
    '{"decision": "PASS", "issues": ["The last row is lost"]}',
]


@pytest.fixture
def reviewed(server):
    """The round in which a Checker gives this reply, and then "no" if it is asked again."""

    def play(reply):
        text = reply.removesuffix(loop.CUT_OFF)
        server.requests.clear()
        server.says(checker=[finishing(text, "stop" if text == reply else "length"), "REJECTED"])
        [this] = loop.run_loop("t", 1, no_run=True, quiet=True)["rounds"]
        return this

    return play


@pytest.fixture
def verdict_in(server, reviewed):
    def verdict(reply):
        passed = reviewed(reply)["result"] == "APPROVED"
        return passed if server.roles.count("checker") == 1 else None

    return verdict


@pytest.mark.parametrize(
    ("replies", "verdict"), [(PLAIN_YES, True), (PLAIN_NO, False), (UNCLEAR, None)]
)
def test_a_plain_verdict_decides_at_once_and_any_other_is_asked_for(verdict_in, replies, verdict):
    assert [reply for reply in replies if verdict_in(reply) is not verdict] == []


def test_no_case_is_read_as_its_opposite(verdict_in, waits):
    for case in CASES:
        reply = case["reply"] + (loop.CUT_OFF if case.get("finish_reason") == "length" else "")
        assert verdict_in(reply) in (None, case["approved"]), case["name"]


def test_the_lesson_gets_the_reply_as_it_came_and_then_without_its_checks_and_score(
    verdict_in, monkeypatch
):
    seen, reply, real = [], f"LGTM\nScore: 90/100{CHECKS}", loop.read_verdict
    monkeypatch.setattr(loop, "read_verdict", lambda text: seen.append(text) or real(text))
    assert verdict_in(reply) is None
    assert seen[:2] == [reply, "LGTM"]


def test_a_lenient_lesson_is_obeyed_unless_the_reply_was_cut_off(verdict_in, monkeypatch):
    monkeypatch.setattr(loop, "read_verdict", lambda reply: reply.startswith("LGTM"))
    assert verdict_in("LGTM\nIt is slow.") is True
    assert verdict_in("APPROVED") is False
    assert verdict_in(f"LGTM\nIt is{loop.CUT_OFF}") is None


@pytest.mark.parametrize("unit", ['{"a":', "```\n", "*", " ", "\n", "9", "score "])
def test_a_reply_that_repeats_itself_is_still_read(reviewed, unit):
    this = reviewed(f"APPROVED\n{unit * 20_000} x")
    assert (this["result"], this["score"]) == ("REJECTED", None)


@pytest.mark.parametrize(
    ("reply", "bare"),
    [
        ("REJECTED", True),
        ("**Verdict: REJECTED.**\nScore: 3 out of 10", True),
        ("REJECTED: it leaks", False),
        ("REJECTED\n除零错误", False),
        ('{"decision": "FAIL", "issues": ["It leaks"]}', False),
    ],
)
def test_a_bare_verdict_gives_no_reason(server, cli, reply, bare):
    server.says(checker=[reply, "REJECTED"])
    [this] = cli("t", "--max-rounds", 1, "--no-run").state["rounds"]
    assert ("gave no reason" in this["checker_feedback"]) is bare


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("APPROVED\nScore: 95/100\nFor an empty list it returns score 0", 95),
        ("APPROVED\nScore: 95/100 ... it returns score 0", 95),
        ("APPROVED\nScore: 95/100\n- score 0 is given for a blank answer", 95),
        ("APPROVED\nScore: 95/100\n- 3/4", 95),
        ("APPROVED\n**Score:** 85/100", 85),
        ("APPROVED (score 9/10)", 90),
        ("APPROVED 92/100", 92),
        ("APPROVED\nScore: 79", 79),
        ("APPROVED\nScore: 95\nFinal score: 60/100", 60),
        ('{"decision": "PASS", "score": "8/10"}', 80),
        (f"APPROVED{CHECKS}\nScore: 90", 90),
        ("APPROVED\nScore: 900", None),
        ("APPROVED\nScore: -95", None),
        ("APPROVED\nScore: 5/0", None),
        ('{"decision": "PASS", "score": NaN}', None),
        ("APPROVED\nIt prints `score: 99`.", None),
    ],
)
def test_scores_are_out_of_100(reviewed, reply, score):
    assert reviewed(reply)["score"] == score
