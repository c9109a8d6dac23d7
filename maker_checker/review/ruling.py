"""A failing example that is disputed or in doubt. Only a Checker's ruling can set it aside."""

import contextlib
from functools import partial

from ..basics.errors import Unclear
from ..basics.text import paragraphs, show, two_ends
from ..parts import Run
from ..report.tally import broken_examples, listed
from ..state import Finding, Verdict, role_of
from .reviewer import MAX_REVIEW, consult
from .verdicts import word_in

ONE_QUESTION = """\
For now, rule on one question alone: do the task's own words allow what the file really gave?
If they do, reply with the one word APPROVED. If the example must hold, reply REJECTED."""


IN_DOUBT = """\
The user's old code does what these examples say. So each is either behaviour that must be kept, \
or else the very fault that the task complains of. \
Where the user has added another result for the same call, that too may be a wish or a complaint."""


def ruling_on_examples(run: Run) -> dict[str, Finding]:
    """The first Checker's objection, unless it rules that the task allows each of the results."""
    this, name = run.this, next(iter(run.checkers))
    if not (broken := broken_examples(this["examples"])):
        return {}
    results = listed("These examples from the task fail", broken, False)
    evidence = paragraphs(results, show("The Maker disputes them", this["dispute"]) or IN_DOUBT)
    role = f"{role_of(name)} reconsiders an example"
    verdict = Verdict(False, "The Checker gave no clear ruling.")
    with contextlib.suppress(Unclear):  # the example then stands
        verdict = consult(run, name, role, evidence, ONE_QUESTION, partial(word_in, run.lesson))
    opening = "The Maker disputed an example" if this["dispute"] else "An example was in doubt"
    for example in broken:
        example["allowed"] = verdict.passed
    ruled = (
        f"the Checker ruled that the task allows its result: {broken[0]['call']} {broken[0]['got']}"
    )
    this["ruling"] = f"{opening}, and {ruled if verdict.passed else 'it must hold'}."
    feedback = paragraphs(two_ends(verdict.feedback, MAX_REVIEW), this["ruling"], results)
    return (
        {}
        if verdict.passed
        else {name: Finding(passed=False, feedback=feedback, score=None, role=role)}
    )
