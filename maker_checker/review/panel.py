"""The Checkers. No one of them sees another's answer, and any one of them can veto."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..checks.trying import Tried
from ..console import say
from ..errors import Unclear
from ..gates.bench import Bench
from ..lesson import Lesson
from ..model.budget import Meter
from ..state import Ask, Check, Finding, Question, Round, State, Verdict, role_of
from ..text import paragraphs
from ..turns import appealed_against, since_turn
from .evidence import changes, dispute, earlier_checks, failed
from .review import review
from .reviewer import Reviewer, Talk
from .ruling import objection_to
from .tester import written_tests

MAX_QUESTIONS = 3
REVIEW_AGAIN = "The file is kept: resume to have it reviewed again, or add a --checker-model."


def panel_for(
    lesson: Lesson,
    bench: Bench,
    prompts: dict[str, str],
    meter: Meter,
    picture: Callable[[], str],
    makers_talk: Callable[[State], tuple[str, Talk]],
) -> Check:
    """`prompts` has the system prompt of each Checker, by its name."""
    if not prompts:  # --checker none
        return lambda *_: Verdict(True)
    shared = lesson, bench, meter, picture, makers_talk, len(prompts) > 1
    return Panel(
        [Reviewer(name, prompt, *shared) for name, prompt in prompts.items()], bench, meter
    )


@dataclass(frozen=True)
class Panel:
    reviewers: list[Reviewer]
    bench: Bench
    meter: Meter

    def __call__(self, state: State, this: Round, ask: Ask) -> Verdict:
        first = self.reviewers[0]
        disputed = [example for example in failed(this["examples"]) if example["gate"]]
        if disputed and (objection := objection_to(first, ask, this, disputed)):
            this["verdicts"] = {first.name: objection}
            return decided(this)

        bench = self.bench
        dropped = this["dropped"] and f"The Maker removed this on purpose: {this['dropped']}."
        this["evidence"] = paragraphs(
            this["evidence"], earlier_checks(bench, this), written_tests(bench, this), dropped
        )
        findings = self.standing_approvals(state, this)
        due = [reviewer for reviewer in self.reviewers if reviewer.name not in findings]
        if len(due) > 1:
            say(f"\nAsking {len(due)} Checkers at once...", "dim")
        evidence = paragraphs(changes(bench, this), this["evidence"])
        jobs = [partial(self.hear, reviewer, ask, evidence) for reviewer in due]
        questions: dict[str, Question] = {}
        for reviewer, (finding, tried) in zip(due, self.meter.side_by_side(jobs), strict=True):
            findings[reviewer.name] = finding
            this["checks"] += tried.checks
            questions |= {question["call"]: question for question in tried.questions}
        this["questions"] = list(questions.values())[:MAX_QUESTIONS]
        this["verdicts"] = {each.name: findings[each.name] for each in self.reviewers}
        return decided(this)

    def hear(self, reviewer: Reviewer, ask: Ask, evidence: str) -> tuple[Finding, Tried]:
        """One that is unclear does not end the round, since another may have a plain no."""
        state = self.bench.state
        evidence = paragraphs(evidence, dispute(state, state["pending"], reviewer.name))
        try:
            return review(reviewer, ask, evidence)
        except Unclear as unclear:
            return {"passed": None, "feedback": str(unclear), "score": None}, Tried([], [])

    def standing_approvals(self, state: State, this: Round) -> dict[str, Finding]:
        """A dispute goes only to those that objected."""
        earlier, names = appealed_against(state, this), [each.name for each in self.reviewers]
        verdicts = earlier["verdicts"] if earlier and earlier in since_turn(state) else {}
        standing = {n: v for n, v in verdicts.items() if v["passed"] and n in names}
        return standing if len(standing) < len(names) else {}


def decided(this: Round) -> Verdict:
    findings = this["verdicts"]
    clear = {name: each for name, each in findings.items() if each["passed"] is not None}
    passed = all(each["passed"] for each in clear.values())
    if passed and (unclear := [name for name in findings if name not in clear]):
        who = f" ({', '.join(unclear)})" if len(findings) > 1 else ""
        message = f"{findings[unclear[0]]['feedback']}{who}\n{REVIEW_AGAIN}"
        raise Unclear(message, list(map(role_of, unclear)))
    scores = [each["score"] for each in clear.values() if each["score"] is not None]
    this["score"] = min(scores, default=None)
    sign = "Checker {}: " if len(findings) > 1 else ""
    feedback = paragraphs(*(sign.format(n) + each["feedback"] for n, each in clear.items()))
    return Verdict(passed, feedback, on_screen=True)
