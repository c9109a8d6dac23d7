"""The Checkers. No one of them sees another's answer, and any one of them can veto."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..console import say
from ..errors import Unclear
from ..project.diffs import unified
from ..state import Ask, Finding, Question, Round, State, Verdict, files_of, role_of
from ..text import Files, paragraphs, show, two_ends
from ..turns import appealed_against, since_turn
from .review import Reviewer

MAX_QUESTIONS = 3
MAX_DIFF = 30_000  # characters; the whole file is shown besides
JUDGE_THE_CHANGE = "The change to judge. A fault that was there before it does not count"


@dataclass(frozen=True)
class Panel:
    reviewers: list[Reviewer]
    original: Files  # the user's own files
    more_evidence: Callable[[State, Round], str]

    def __call__(self, state: State, this: Round, ask: Ask) -> Verdict:
        if not self.reviewers:  # --checker none
            return Verdict(True)
        dropped = this["dropped"] and f"The Maker removed this on purpose: {this['dropped']}."
        this["evidence"] = paragraphs(this["evidence"], self.more_evidence(state, this), dropped)
        findings = self.standing_approvals(state, this)
        due = [reviewer for reviewer in self.reviewers if reviewer.name not in findings]
        if len(due) > 1:
            say(f"\nAsking {len(due)} Checkers at once...", "dim")
        changes = self.changes(state, this)
        jobs = [partial(each.review, state, this, ask, changes, len(due) > 1) for each in due]
        questions: dict[str, Question] = {}
        for reviewer, review in zip(due, due[0].meter.side_by_side(jobs), strict=True):
            findings[reviewer.name], tried = review
            this["checks"] += tried.checks
            questions |= {question["call"]: question for question in tried.questions}
        this["questions"] = list(questions.values())[:MAX_QUESTIONS]
        this["verdicts"] = {each.name: findings[each.name] for each in self.reviewers}
        return decided(this, this["verdicts"])

    def standing_approvals(self, state: State, this: Round) -> dict[str, Finding]:
        """A dispute goes only to those that objected."""
        earlier, names = appealed_against(state, this), [each.name for each in self.reviewers]
        verdicts = earlier["verdicts"] if earlier and earlier in since_turn(state) else {}
        standing = {n: v for n, v in verdicts.items() if v["passed"] and n in names}
        return standing if len(standing) < len(names) else {}

    def changes(self, state: State, this: Round) -> str:
        if state["change"] and state["change"] != this["candidate"]:
            return show(JUDGE_THE_CHANGE, state["change"])
        files = files_of(state, this["candidate"])
        diffs = [unified(n, self.original.get(n, ""), text) for n, text in files.items()]
        diff = two_ends("\n".join(filter(None, diffs)), MAX_DIFF)
        return show("How it differs from the original", diff)


def decided(this: Round, findings: dict[str, Finding]) -> Verdict:
    clear = {name: each for name, each in findings.items() if each["passed"] is not None}
    passed = all(each["passed"] for each in clear.values())
    if passed and (unclear := [name for name in findings if name not in clear]):
        for name in unclear:
            set_aside(this, role_of(name), "unclear")
        who = f" ({', '.join(unclear)})" if len(findings) > 1 else ""
        advice = "The file is kept: resume to have it reviewed again, or add a --checker-model."
        raise Unclear(f"{findings[unclear[0]]['feedback']}{who}\n{advice}")
    scores = [each["score"] for each in clear.values() if each["score"] is not None]
    this["score"] = min(scores, default=None)
    sign = "Checker {}: " if len(findings) > 1 else ""
    feedback = paragraphs(*(sign.format(n) + each["feedback"] for n, each in clear.items()))
    return Verdict(passed, feedback, on_screen=True)


def set_aside(this: Round, role: str, why: str) -> None:
    """A Checker's replies stay on record, but under names that a resumed round does not ask for."""
    for key in list(this["replies"]):
        if key.removesuffix(" again").removesuffix(" reconsiders") == role:
            aside = f"{key} ({why})"
            while aside in this["replies"]:
                aside += "*"
            this["replies"][aside] = this["replies"].pop(key)
