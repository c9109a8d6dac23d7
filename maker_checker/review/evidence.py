"""What the Checkers are shown besides the task and the file."""

from ..checks.trying import try_checks
from ..console import say
from ..gates.bench import Bench
from ..project.diffs import unified
from ..report.tally import MOST_LISTED, counted, proof_of_change
from ..state import Round, State, Trial, files_of
from ..text import paragraphs, show, two_ends
from ..turns import appealed_against, since_turn

MAX_DIFF = 30_000  # characters; the whole file is shown besides
JUDGE_THE_CHANGE = "The change to judge. A fault that was there before it does not count"
EARLIER_CASES = "An earlier draft was rejected over these cases. This is what the file does now"


def failed(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial["passed"] is False]


def real_results(title: str, trials: list[Trial]) -> str:
    """Each input and what came of it, without what a model had guessed."""
    results = list(dict.fromkeys(trial["shown"] for trial in trials))
    return paragraphs(f"{title}:", *results[: 3 * MOST_LISTED]) if results else ""


def earlier_checks(bench: Bench, this: Round) -> str:
    """The checks that bore out a rejection may be wrong, so they stop no later draft."""
    state = bench.state
    earlier = state["proofs"] + [x for each in since_turn(state) for x in each["checks"]]
    proofs = {check["source"]: check for check in earlier if check.get("proof")}
    if state["options"]["no_run"] or not proofs:
        return ""
    files = files_of(state, this["candidate"])
    this["objections"] = try_checks(bench, list(proofs.values()), files, are_stored=True).checks
    say(f"\n[EARLIER CHECKS]: {counted(this['objections'])}", "cyan")
    proof = proof_of_change(this["objections"], "earlier checks")
    return paragraphs(real_results(EARLIER_CASES, failed(this["objections"])), proof)


def changes(bench: Bench, this: Round) -> str:
    if bench.change:
        return show(JUDGE_THE_CHANGE, bench.change.diff)
    files = files_of(bench.state, this["candidate"])
    diffs = [unified(name, bench.start.get(name, ""), text) for name, text in files.items()]
    diff = two_ends("\n".join(filter(None, diffs)), MAX_DIFF)
    return show("How it differs from the original", diff)


def dispute(state: State, this: Round, checker: str) -> str:
    """A disputed review. An example is ruled on apart, before any review."""
    earlier = appealed_against(state, this)
    if not earlier or earlier["stopped_by"] != "review":
        return ""
    own = earlier["verdicts"].get(checker)
    objection = own["feedback"] if own else earlier["checker_feedback"]
    return paragraphs(
        show("This same file met this objection", objection),
        show("The Maker disputes it", this["dispute"]),
        "Work out for yourself who is right.",
    )
