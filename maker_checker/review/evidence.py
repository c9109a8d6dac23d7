"""What the Checkers are shown besides the task and the file."""

from ..basics.console import say
from ..basics.text import first_few, paragraphs, show
from ..checks.trying import try_checks
from ..parts import Run
from ..project.diffs import AROUND, unified
from ..report.tally import counted, proof_of_change
from ..state import Candidate, Trials
from ..store.turns import appealed_against, since_turn

LONG = 20_000  # characters, past which a file is shown by its changed parts alone
ALL_WHOLE = 100_000  # characters in all the changed files that are shown whole
JUDGE_THE_CHANGE = "The change to judge. A fault that was there before it does not count"
EARLIER_CASES = "Checks from earlier reviews now fail. This is what the file does"


def failed(trials: Trials) -> Trials:
    return [trial for trial in trials if trial["passed"] is False]


def real_results(title: str, trials: Trials) -> str:
    """Each input and what came of it, without what a model had guessed."""
    results = list(dict.fromkeys(trial["shown"] for trial in trials))
    return paragraphs(f"{title}:", *first_few(results, 24)) if results else ""


def earlier_checks(run: Run) -> str:
    """Those that bore out a rejection, or were kept. They may be wrong, so they stop no draft."""
    state = run.state
    earlier = state["proofs"] + [x for each in since_turn(state) for x in each["checks"]]
    proofs = {check["source"]: check for check in earlier if check.get("proof")}
    proofs |= {x["source"]: x for x in state["kept"] if "def test_example_" not in x["source"]}
    if run.options.no_run or not proofs:
        return ""
    checks = run.this["objections"] = try_checks(run, list(proofs.values()), are_stored=True).checks
    say(f"\n[EARLIER CHECKS]: {counted(checks)}", "cyan")
    proof = proof_of_change(checks, "earlier checks")
    return paragraphs(real_results(EARLIER_CASES, failed(checks)), proof)


def shown_whole(run: Run) -> Candidate:
    """The draft, less each long file that `changes` shows by its changed parts."""
    shown, room = {}, ALL_WHOLE
    for name, text in run.files.items():
        if len(text) <= min(LONG, room) or run.original.get(name, "") in ("", text):
            shown[name], room = text, room - len(text)
    return run.this["candidate"] if shown == run.files and not run.change else shown


def changes(run: Run) -> str:
    if run.change:
        return show(JUDGE_THE_CHANGE, run.change.diff)
    diffs = (unified(x, old, run.files[x], AROUND) for x, old in run.original.items() if old)
    return show(
        "How it differs from the original (of a long file, you see only this)", paragraphs(*diffs)
    )


def dispute(run: Run, checker: str) -> str:
    """For a Checker whose review is disputed. An example is ruled on apart, before any review."""
    earlier = appealed_against(run.state, run.this)
    own = earlier and earlier["stopped_by"] == "review" and earlier["verdicts"].get(checker)
    if not own or own["passed"]:
        return ""
    return paragraphs(
        show("This same file met this objection", own["feedback"]),
        show("The Maker disputes it", run.this["dispute"]),
        "Work out for yourself who is right.",
    )
