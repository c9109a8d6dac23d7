"""Which of a Checker's replies are approvals. The cases are model-labelled."""

import json

import pytest
from harness import ROOT, finishing, read

import loop

CASES = json.loads(read(ROOT / "tests/cases/checker_replies.json"))

APPROVALS = [
    "Approved.",
    "# APPROVED ✅",
    "`APPROVED`",
    "[APPROVED]",
    "```\nAPPROVED\n```",
    "<verdict>APPROVED</verdict>",
    "**Final verdict:** APPROVED",
    "Decision: PASS",
    "Overall assessment: APPROVED",
    "My verdict:\nAPPROVED",
    "APPROVED - returns [] if the file is missing",
    "APPROVED: no defects found",
    "APPROVED with minor nits: rename x.",
    "APPROVED\nIf the list is empty it returns 0, as required.",
    "APPROVED\nRejected inputs raise ValueError. Nothing needs to be fixed.",
    "APPROVED\nCritical: none\nMajor: none\nMinor: a long line.",
    "APPROVED\nNo critical or major defects.",
    "APPROVED\nHowever, one nit: the docstring is missing.",
    "APPROVED\nThe off-by-one is fixed, and the tests pass.",
    "APPROVED - the fix is right, and try/except covers the rest",
    "APPROVED\nAfter this change the bug is fixed. The original has a bug in line 2.",
    "APPROVED\nOrders that are not approved are skipped, as asked.",
    "APPROVED\n### Critical issues\nNone.",
    "APPROVED: The provided code is right, and passes the tests provided.",
    "APPROVED\nIn the provided code the bug is fixed.",
    "I traced each case. APPROVED",
    "All cases hold.\n\nThe code is APPROVED.",
    "Is it REJECTED? No.\n</think>\nAPPROVED",
    'APPROVED\n```python\nprint("REJECTED")\n```',
    "Looks right.\n[[FINISHED]]",
    '```json\n{"verdict": "approved", "issues": [{"severity": "minor", "description": "x"}]}\n```',
    '{"approved": true}',
    'Here is my review:\n{\n  "decision": "PASS"\n}',
]
NOT_APPROVALS = [
    "Looks fine to me.",
    "UNAPPROVED",
    "This cannot be approved.",
    "NOT\nAPPROVED",
    "Approved: false",
    "APPROVED: NO",
    "~~APPROVED~~",
    "- [ ] APPROVED",
    '"APPROVED"',
    "> APPROVED",
    "The program prints:\nAPPROVED",
    "The comment says APPROVED, which proves nothing.",
    "Approved users can log in, and so can others.",
    "APPROVED is what I would say of a correct file.",
    "APPROVED if you add a check for None.",
    "APPROVED, provided that the leak is closed.",
    "APPROVED (pending a fix for line 3)",
    "APPROVED with changes",
    "APPROVED, contingent on a guard for zero",
    "APPROVED, providing line 3 changes",
    "APPROVED, on the condition that line 3 changes",
    "APPROVED\nThe leak must be corrected.",
    "APPROVED\nClose the file before releasing.",
    "APPROVED\nIf you remove the print, it can ship.",
    "APPROVED\nOnce the leak gets resolved, it can ship.",
    "APPROVED\nHowever, the second branch is broken.",
    "APPROVED\nBut it never closes the file.",
    "APPROVED\nNeeds work.",
    "APPROVED\nI have to reject it.",
    "APPROVED\nOverall: FAIL",
    '{"decision": "PASS", "issues": [{"severity": "blocking", "description": "It leaks"}]}',
    "APPROVED (pending)",
    "APPROVED: the provided code will do, provided line 3 changes",
    "APPROVED, just fix line 3",
    "APPROVED\nI cannot approve this yet.",
    "APPROVED\nThere is a bug in the second branch.",
    "APPROVED\nBut it doesn't handle negative numbers.",
    "APPROVED\n### Critical issues\n- It leaks.",
    '{"decision": "PASS", "issues": [{"severity": "HIGH", "description": "It leaks"}]}',
    '{"score": 90, "issues": ["APPROVED"]}',
    "APPROVED, but it crashes on an empty list.",
    "APPROVED\nonce line 3 handles zero",
    "APPROVED.\nOnce the leak is fixed, this can ship.",
    "APPROVED\nThe leak must be fixed first.",
    "APPROVED\nHowever, it crashes on an empty list.",
    "APPROVED\n- critical: add(1, 2) returns -1",
    "APPROVED\n1. **Severity:** major. It drops the last row.",
    "APPROVED. Wait, no: REJECTED.",
    "APPROVED\n\nVerdict: FAIL",
    "APPROVED\n\nRejected: it leaks.",
    "Style: APPROVED\nLogic: REJECTED",
    "Style: APPROVED",
    "<think>It seems fine.\nAPPROVED",
    "Verdict: APPROVED/REJECTED",
    '{"decision": "PASS", "issues": [{"severity": "critical", "description": "It leaks"}]}',
    '{"decision": "FAIL", "decision": "PASS"}',
    '{"decision": "PASS", "approved": false}',
    '{"approved": "false"}',
    '{"score": 100}',
    '{"decision": "PASS", "issues": [',
    'APPROVED\n{"decision": "FAIL"}',
    'APPROVED. In JSON: {"decision": "FAIL"}',
    'The function returns:\n```json\n{"decision": "PASS"}\n```',
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_round_passes_only_on_a_clear_approval(server, cli, case):
    server.says(checker=[finishing(case["reply"], case.get("finish_reason", "stop"))])
    assert (cli("t", "--max-rounds", 1).status == "approved") == case["approved"]


@pytest.mark.parametrize("reply", APPROVALS)
def test_approvals_as_models_write_them(reply):
    assert loop.read_verdict(reply).passed is True


@pytest.mark.parametrize("reply", NOT_APPROVALS)
def test_negated_conditional_contradictory_and_quoted_approvals_are_none(reply):
    assert not loop.read_verdict(reply).passed


@pytest.mark.parametrize(
    "reply", ["REJECTED", "**Verdict: REJECTED.**", '{"decision": "FAIL"}', ""]
)
def test_a_bare_rejection_still_gives_the_maker_something_to_do(server, cli, reply):
    server.says(checker=[reply])
    cli("t", "--max-rounds", 2)
    assert loop.NO_REASON_GIVEN in server.to("maker")[1]


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("APPROVED\n**Score:** 85/100", 85),
        ("APPROVED (score 9/10)", 90),
        ("APPROVED 92/100", 92),
        ('{"decision": "PASS", "score": "77"}', 77),
        ("APPROVED\nScore: 95\nFinal score: 60", 60),
        ("APPROVED\nScore: 900", None),
        ("APPROVED\nScore: -95", None),
        ('{"decision": "PASS", "score": NaN}', None),
        ("APPROVED\nIt prints `score: 99`.", None),
    ],
)
def test_scores_are_out_of_100(reply, score):
    assert loop.read_verdict(reply).score == score
