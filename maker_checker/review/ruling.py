"""A failing example that is disputed or in doubt. Only a Checker's ruling can set it aside."""

import contextlib
from functools import partial

from ..errors import Unclear
from ..report.tally import listed
from ..state import Ask, Finding, Round, Trial, Verdict, role_of
from ..text import paragraphs, show, two_ends
from .reviewer import MAX_REVIEW, Reviewer
from .verdicts import word_in

ONE_QUESTION = """\
For now, rule on one question alone: do the task's own words allow what the file really gave?
If they do, reply with the one word APPROVED. If the example must hold, reply REJECTED."""


IN_DOUBT = """\
The user's old code does what these examples say. So each is either behaviour that must be kept, \
or else the very fault that the task complains of."""


def objection_to(reviewer: Reviewer, ask: Ask, this: Round, broken: list[Trial]) -> Finding | None:
    """Nothing, if the Checker rules that the task allows each of these results."""
    results = listed("These examples from the task fail", broken, False)
    evidence = paragraphs(results, show("The Maker disputes them", this["dispute"]) or IN_DOUBT)
    role, read = f"{role_of(reviewer.name)} reconsiders", partial(word_in, reviewer.lesson)
    verdict = Verdict(False, "The Checker gave no clear ruling.")
    with contextlib.suppress(Unclear):  # the example then stands
        verdict = reviewer.consult(ask, role, evidence, ONE_QUESTION, read)
    opening = "The Maker disputed an example" if this["dispute"] else "An example was in doubt"
    for example in broken:
        example["allowed"] = verdict.passed
    if verdict.passed:
        ruled = f"the Checker ruled that the task allows its result: {broken[0]['shown']}."
        this["ruling"] = f"{opening}, and {ruled}"
        return None
    this["ruling"] = f"{opening}, and it must hold."
    feedback = paragraphs(two_ends(verdict.feedback, MAX_REVIEW), this["ruling"], results)
    return {"passed": False, "feedback": feedback, "score": None}
