"""A failing example that the Maker disputes. Only a Checker's ruling can set it aside."""

from functools import partial

from ..state import Ask, Finding, Round, Trial, role_of
from ..text import paragraphs, show, two_ends
from .reviewer import MAX_REVIEW, Reviewer
from .verdicts import verdict_in

ONE_QUESTION = """\
For now, rule on one question alone: do the task's own words allow what the file really gave?
If they do, reply with the one word APPROVED. If the example must hold, reply REJECTED."""


def objection_to(reviewer: Reviewer, ask: Ask, this: Round, broken: list[Trial]) -> Finding | None:
    """Nothing, if the Checker rules that the task allows each of these results."""
    results = "\n- ".join(["These examples from the task fail:", *(x["said"] for x in broken)])
    evidence = paragraphs(results, show("The Maker disputes them", this["dispute"]))
    role, read = f"{role_of(reviewer.name)} reconsiders", partial(verdict_in, reviewer.lesson)
    verdict = reviewer.consult(ask, role, evidence, ONE_QUESTION, read)
    if verdict.passed:
        this["ruling"] = (
            "The Maker disputed an example, and the Checker ruled that the task allows its result: "
            f"{broken[0]['shown']}."
        )
        return None
    this["ruling"] = "The Maker disputed an example, and the Checker ruled that it must hold."
    feedback = paragraphs(two_ends(verdict.feedback, MAX_REVIEW), this["ruling"], results)
    return {"passed": False, "feedback": feedback, "score": None}
