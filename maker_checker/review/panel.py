"""The Checkers. No one of them sees another's answer, and any one of them can veto."""

from functools import partial

from ..basics.errors import Stop
from ..basics.text import paragraphs
from ..parts import Run
from ..state import Question, Verdict, role_of
from .evidence import earlier_checks
from .review import review
from .ruling import ruling_on_examples
from .tester import written_tests

MAX_QUESTIONS = 3
REVIEW_AGAIN = "The file is kept: resume to have it reviewed again, or add a --checker-model."


def checkers_approve(run: Run) -> Verdict:
    this = run.this
    if not run.checkers:  # --checker none
        return Verdict(True)
    this["verdicts"] = ruling_on_examples(run)
    if this["verdicts"]:
        return decided(run)

    dropped = this["dropped"] and f"The Maker removed this on purpose: {this['dropped']}."
    run.add_evidence(earlier_checks(run), written_tests(run), dropped)
    reviews = run.meter.side_by_side([partial(review, run, name) for name in run.checkers])
    questions: dict[str, Question] = {}
    for name, (finding, tried) in zip(run.checkers, reviews, strict=True):
        this["verdicts"][name] = finding
        this["checks"] += tried.checks
        questions |= {question["call"]: question for question in tried.questions}
    this["questions"] = list(questions.values())[:MAX_QUESTIONS]
    return decided(run)


def decided(run: Run) -> Verdict:
    """A Checker that was unclear ends the run, unless another has a plain no."""
    findings = run.this["verdicts"]
    clear = {name: each for name, each in findings.items() if each["passed"] is not None}
    passed = all(each["passed"] for each in clear.values())
    if passed and (unclear := sorted(findings.keys() - clear)):
        for name in unclear:
            run.log.set_aside(run.state, role_of(name), "unclear")
        raise Stop(f"{findings[name]['feedback']} ({', '.join(unclear)})\n{REVIEW_AGAIN}")
    scores = (each["score"] for each in clear.values() if each["score"] is not None)
    run.this["score"] = min(scores, default=None)
    sign = "Checker {}: " if len(findings) > 1 else ""
    feedback = paragraphs(*(sign.format(name) + each["feedback"] for name, each in clear.items()))
    return Verdict(passed, feedback, on_screen=True)
