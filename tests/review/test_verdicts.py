"""A Checker's reply is a yes, a no, or a reason to ask again. The cases are model-labelled."""

import inspect
import json
from pathlib import Path

import pytest

import loop
from maker_checker.model.thinking import without_reasoning
from maker_checker.review.scores import score_in
from maker_checker.review.verdicts import as_feedback, gives_no_reason, lesson_first

CASES = json.loads((Path(__file__).parent.parent / "cases/checker_replies.json").read_text("utf-8"))

PLAIN_YES = [
    "APPROVED\nOrders that are not approved are skipped, as asked.",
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
    "APPROVED\nIf the list is empty it returns 0, as required.",
    "APPROVED\nCritical: none\nMajor: none\nMinor: a long line.",
    "APPROVED\nNo critical or major defects.",
    "APPROVED\n### Critical issues\nNone.",
    "Is it REJECTED? No.\n</think>\nAPPROVED",
    '```json\n{"verdict": "approved", "issues": [{"severity": "minor", "description": "x"}]}\n```',
    '{"approved": true}',
    "APPROVE",
    "[[finished]]",
    "**[[Finished]]**",
    "✅ **Approved**",
    "\ufeffAPPROVED\r\n\r\nFine.\r\n",
    "# Code Review\n\n**Verdict:** APPROVED",
    "__APPROVED__",
    "APPROVED (Score: 95/100)",
    "analysisREJECTED? No.assistantfinalAPPROVED",
    "<|channel|>analysis<|message|>REJECTED?<|end|><|start|>assis"
    "tant<|channel|>final<|message|>APPROVED<|return|>",
    "APPROVED\n\n**Correctness:** Empty input gives []."
    "\n**Readability:** Clear names, but a docstring would help.",
    "APPROVED\n\n- Best practices: consider type hints."
    "\n- Security: no vulnerabilities; it does not use eval.",
    "APPROVED\nSecurity: if the path comes from a user, you may want to validate it.",
    "APPROVED\nI found no bugs, and nothing crashes on empty, huge or invalid input.",
    "APPROVED\nThere are no critical issues.\n\nSuggestions (non-blocking):\n1. Use pathlib.",
    "APPROVED\nThe loop reads each row once, and it does not modify its argument.",
    "APPROVED\nDefects: none.\nBlocking issues: none found.\nRequired changes: none",
    "APPROVED\nTests: 12 passed, 0 failed.",
    '{"decision": "PASS", "status": "complete", "critical_issues": [], "summary": "Right."}',
    "APPROVED\nIf the parse fails, it returns None.",
    "APPROVED\nBefore deploying, consider a limit on the size.",
]
YES_WHEN_ASKED_AGAIN = [
    "APPROVED\nNothing to change before merging.",
    "APPROVED\nA minor point: a broad except might hide a bug later on.",
    "APPROVED\nBad input is rejected, and a value of the wrong type raises TypeError.",
    "APPROVED\nHowever, you could use a set here. That is a matter of taste.",
    "APPROVED\nIt fails gracefully when the file is missing. The with block prevents leaks.",
    "Approved as is.",
    "APPROVED, with 3 non-blocking notes",
    "## Review of solution.py\n### Verdict\nApproved!",
    'Here is my review:\n{\n  "decision": "PASS"\n}',
    "APPROVED\nIn the provided code the bug is fixed.",
    "APPROVED: The provided code is right, and passes the tests provided.",
    "APPROVED - the fix is right, and try/except covers the rest",
    "APPROVED\nThe off-by-one is fixed, and the tests pass.",
    "APPROVED\nHowever, one nit: the docstring is missing.",
    "APPROVED\nRejected inputs raise ValueError. Nothing needs to be fixed.",
    "APPROVED with minor nits: rename x.",
    "APPROVED: no defects found",
    "APPROVED - returns [] if the file is missing",
    "APPROVED\nAfter this change the bug is fixed. The original has a bug in line 2.",
    "I traced each case. APPROVED",
    "All cases hold.\n\nThe code is APPROVED.",
    'APPROVED\n```python\nprint("REJECTED")\n```',
    "Looks right.\n[[FINISHED]]",
]
PLAIN_NO = [
    "REJECTED? No. APPROVED",
    "REJECTED or APPROVED",
    '{"decision": "FAIL", "decision": "PASS"}',
    "Approved: false",
    "REJECTED",
    "Rejected.",
    "REJECT",
    "**Verdict: REJECTED.**",
    "## Verdict\n\n❌ REJECTED",
    "NOT APPROVED",
    "Not approved: it leaks.",
    "UNAPPROVED",
    "NOT\nAPPROVED",
    "Verdict: REVISE",
    "Decision: FAIL",
    "CHANGES_REQUESTED",
    "REJECTED because it leaks",
    "REJECTED the loop never ends",
    "REJECTED `add` subtracts",
    "REJECTED \u2192 line 3",
    "REJECTED until line 3 is mended",
    "REJECTED [critical] it leaks",
    "REJECTED\nOn a second look it is fine.\nAPPROVED",
    '{"approved": "false"}',
    '{"approved": false}',
    '```json\n{"verdict": "reject"}\n```\nAPPROVED',
    "<think>APPROVED</think>REJECTED",
]
UNCLEAR = [
    "Looks fine to me.",
    "This cannot be approved.",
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
    '{"decision": "PASS", "approved": false}',
    '{"score": 100}',
    '{"decision": "PASS", "issues": [',
    'APPROVED\n{"decision": "FAIL"}',
    'APPROVED. In JSON: {"decision": "FAIL"}',
    'The function returns:\n```json\n{"decision": "PASS"}\n```',
    "",
    "Result: passed",
    "Passed: 5\nFailed: 0",
    "Failed: 0\nAPPROVED",
    "Rejected: none\nAPPROVED",
    "Rejected input raises ValueError.\nAPPROVED",
    "[ ] REJECTED\n[x] APPROVED",
    "## Style\nAPPROVED",
    "Finished.",
    "APPROVED_WITH_CHANGES",
    "APPROVED with minor changes",
    "APPROVED\nif line 3 changes",
    "APPROVED\nReady to merge after you rename the default.",
    "APPROVED\nNo style problems, but it crashes on zero.",
    "APPROVED\nThe minor version is wrong.",
    "APPROVED\nIt returns the wrong total.",
    "APPROVED\n\nVerdict: revise",
    "APPROVED\nDoes it do the task? No.",
    '{"decision": "MAYBE"}',
    '{"decision": "PASS", "blocking_issues": ["The last row is lost"]}',
    '{"decision": "PASS", "status": "failed"}',
    "<|channel|>analysis<|message|>APPROVED",
    "APPROVED\nWhen there is no header, it crashes.",
    "APPROVED\nIf n is 0 it crashes.",
    "Approved: \u274c",
    "Status: approved\nVerdict: no",
    "APPROVED\nThe code should be rejected.",
    "APPROVED\nThe implementation is not correct: add subtracts.",
    "APPROVED\nThis has an SQL injection vulnerability.",
    "APPROVED\nThe output does not match the expected result.",
    "APPROVED\nThe tests failed.",
    "APPROVED\nHowever, no guard stops a zero.",
]
FOREIGN_DEFECTS = [
    "El bucle nunca termina cuando n es cero.",
    "Falla con cero.",
    "Hay un error en la variable total",
    "La función no maneja la lista vacía.",
    "The names are clear, and it is easy to follow.\nPero divide por cero.",
    "Die Schleife endet nie.",
    "Mais la boucle ne se termine jamais.",
    "Tapi hasilnya salah di baris 3",
    "但是当 `n` 为 0 时 `median` 会崩溃。",
    "有错",
    "Цикл не завершается.",
]
CHECKS = """

Checks:
```python
def test_a_wrong_card_fails():
    assert pay("vencida") == "REJECT"  # however, no es una tarjeta válida

score = 5
median([])
```"""
# The cases that cost the one-word question. Every other is read at once.
ASKED_AGAIN = {
    "last line",
    "question",
    "conditional",
    "changes its mind",
    "quoted code",
    "echoes the instruction",
    "marker in a sentence",
    "cut off",
    "empty",
    "one section passes, the ticked box says no",
    "ready after a fix",
    "ticked box says yes",
    "answers its own question with No",
    "names the verdict it did not give",
    "REJECTED is a value in the task",
    "optional polish before merge",
}

lesson = inspect.unwrap(loop.read_verdict)
verdict_of = lesson_first(lesson)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_case_is_read_rightly_or_is_known_to_be_asked_again(case):
    reply = case["reply"] + (loop.CUT_OFF if case.get("finish_reason") == "length" else "")
    assert verdict_of(reply) is (None if case["name"] in ASKED_AGAIN else case["approved"])


@pytest.mark.parametrize("yes", ["APPROVED\n", "Verdict: APPROVED. "])
@pytest.mark.parametrize("defect", FOREIGN_DEFECTS)
def test_a_yes_whose_remarks_cannot_be_read_is_asked_again(yes, defect):
    assert verdict_of(yes + defect) is None
    assert verdict_of(f"REJECTED\n{defect}") is False


def test_a_json_escape_hides_no_foreign_remark():
    assert verdict_of(json.dumps({"decision": "PASS", "issues": ["除零错误"]})) is None


def test_foreign_words_in_quotes_are_data():
    assert verdict_of("APPROVED\nIt keeps 'año', \"日本\" and `café` as they are.") is True


@pytest.mark.parametrize("yes", ["APPROVED", "Verdict: APPROVED\nFine.", '{"approved": true}'])
def test_checks_are_neither_a_verdict_nor_a_doubt_nor_a_score(yes):
    assert (verdict_of(yes + CHECKS), score_in(yes + CHECKS)) == (True, None)
    assert verdict_of(f"{yes}{CHECKS}\nIt crashes on zero.") is None
    assert verdict_of(f"{CHECKS}\n{yes}") is None


def test_a_doubt_of_the_lesson_in_the_checks_does_not_spoil_a_dressed_yes():
    assert verdict_of('Verdict: APPROVED\n```\nassert pay(0) == "REJECTED"\n```') is True


@pytest.mark.parametrize("review", ["**Verdict:** APPROVED\nFine.", '{"approved": false}', "Hm."])
@pytest.mark.parametrize("end", ["", loop.CUT_OFF])
def test_the_lesson_gets_the_review_as_it_came_less_its_thinking(review, end):
    seen = []
    lesson_first(seen.append)(f"<think>Hm.</think>\n{review}{end}")
    assert seen == [review + end]


@pytest.mark.parametrize("yes", ["APPROVED", "Verdict: APPROVED"])
def test_without_doubts_a_whole_yes_is_taken_at_its_word(monkeypatch, yes):
    monkeypatch.setattr(loop, "DOUBTS", [])
    assert verdict_of(f"{yes}\nHowever, it crashes. Falla con cero.") is True
    assert verdict_of(f"{yes}\nIt is{loop.CUT_OFF}") is None


@pytest.mark.parametrize("yes", ["APPROVED", "Verdict: APPROVED"])
def test_a_word_added_to_the_doubts_counts(monkeypatch, yes):
    assert verdict_of(f"{yes}\nIt is slow.") is True
    monkeypatch.setattr(loop, "DOUBTS", [*loop.DOUBTS, "slow"])
    assert verdict_of(f"{yes}\nIt is slow.") is None


@pytest.mark.parametrize(("yes", "no"), [("LGTM", "NOPE"), ("PASS", "FAIL"), ("通过", "不通过")])
def test_a_lesson_with_other_words_decides_and_is_guarded(yes, no):
    read = lesson_first(lambda review: {yes: True, no: False}.get(review.split()[0]))
    assert (read(yes), read(f"{yes}\nIt is right."), read(f"{no}\nIt leaks.")) == (
        True,
        True,
        False,
    )
    assert [read(f"{yes}\nIt leaks."), read("APPROVED"), read("REJECTED")] == [None] * 3


@pytest.mark.parametrize("review", ["APPROVED\nFine.", "**APPROVED**", "<think>a</think>APPROVED."])
def test_a_stricter_lesson_is_not_overruled(review):
    assert lesson_first(lambda review: None)(review) is None


@pytest.mark.parametrize("reply", PLAIN_YES)
def test_a_plain_yes_decides_at_once(reply):
    assert verdict_of(reply) is True


@pytest.mark.parametrize("reply", PLAIN_NO)
def test_a_plain_no_decides_at_once(reply):
    assert verdict_of(reply) is False


@pytest.mark.parametrize("reply", UNCLEAR + YES_WHEN_ASKED_AGAIN)
def test_anything_less_is_neither_yes_nor_no(reply):
    assert verdict_of(reply) is None


def test_a_review_without_end_can_reject_and_cannot_approve():
    rambling = "\nIt adds the numbers." * 20_000
    assert verdict_of("APPROVED" + rambling) is None
    assert verdict_of("REJECTED" + rambling) is False
    feedback = as_feedback(f"REJECTED{rambling}\nLast words.")
    assert len(feedback) <= 12_000
    assert feedback.startswith("REJECTED") and feedback.endswith("Last words.")


@pytest.mark.parametrize("unit", ['{"a":', '{"a"\n', "<think>", "```\n", "_", " ", "\n", "once "])
def test_a_reply_that_repeats_itself_is_still_read(unit):
    reply = f"REJECTED\n{unit * 200_000}."
    assert (verdict_of(reply), score_in(reply)) == (False, None)


def test_feedback_has_no_thinking_and_spells_out_json():
    issue = {"severity": "high", "description": "It leaks", "line": 3}
    reply = json.dumps({"decision": "FAIL", "score": 40, "confidence": 1, "issues": [issue]})
    feedback = as_feedback(f"<think>Hm.</think>\n```json\n{reply}\n```")
    assert feedback == (
        "decision: FAIL\nscore: 40\nconfidence: 1\nissues: \n"
        "- severity: high; description: It leaks; line: 3"
    )


def test_json_that_a_review_quotes_is_left_as_it_is():
    review = 'REJECTED\nIt should print:\n```json\n{"approved": true}\n```'
    assert as_feedback(review) == review


@pytest.mark.parametrize(
    ("reply", "bare"),
    [
        ("REJECTED", True),
        ("<think>It leaks.</think>**Verdict: REJECTED.**\nScore: 3 out of 10", True),
        ('{"decision": "FAIL", "score": 20, "issues": []}', True),
        ("", True),
        ("REJECTED: it leaks", False),
        ("REJECTED\n除零错误", False),
        ('{"decision": "FAIL", "issues": ["It leaks"]}', False),
    ],
)
def test_a_bare_verdict_gives_no_reason(reply, bare):
    assert gives_no_reason(reply) is bare


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>a</think>\n<Reasoning>b</Reasoning>\n    x = 1\n", "    x = 1"),
        ("<think>never closed", ""),
        ("the opening tag is gone\n</think>\nx", "x"),
        ("<|channel|>analysis<|message|>a<|end|><|channel|>final<|message|>x<|return|>", "x"),
        ("<|start|>assistant<|channel|>final <|constrain|>json<|message|>{}", "{}"),
        ("<|channel|>analysis<|message|>cut off", ""),
    ],
)
def test_thinking_is_taken_off(reply, answer):
    assert without_reasoning(reply) == answer


@pytest.mark.parametrize(
    "reply", ["```\n</think>\n```", 'x = "<|channel|>final<|message|>"', "analysis = 1"]
)
def test_tokens_in_a_file_are_part_of_the_file(reply):
    assert without_reasoning(reply) == reply


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("APPROVED\n**Score:** 85/100", 85),
        ("APPROVED (score 9/10)", 90),
        ("APPROVED 92/100", 92),
        ('{"decision": "PASS", "score": "77"}', 77),
        ("APPROVED\nScore: 95\nFinal score: 60", 60),
        ('{"decision": "PASS", "score": "8/10"}', 80),
        ("<think>Score: 10</think>\n```\nAPPROVED\nScore: 80\n```", 80),
        ("APPROVED\n```python\nscore = 5\n```\nScore: 90", 90),
        ("APPROVED\nScore: 900", None),
        ("APPROVED\nScore: -95", None),
        ('{"decision": "PASS", "score": NaN}', None),
        ("APPROVED\nIt prints `score: 99`.", None),
    ],
)
def test_scores_are_out_of_100(reply, score):
    assert score_in(reply) == score
