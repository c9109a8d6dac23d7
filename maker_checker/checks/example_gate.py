"""The check that runs the task's own examples, and stops a draft that fails one."""

from collections.abc import Callable
from functools import cache

from ..basics.console import say
from ..basics.text import Files, as_a_word, digest
from ..parts import Run
from ..report.tally import broken_examples, counted, listed, proof_of_change
from ..state import Trials, Verdict, files_of
from ..store.turns import appealed_against, hints
from .examples import try_examples
from .finding import examples_in, pasted_code

TITLES = {
    None: "These examples from the task could not be run. Trace them yourself",
    True: "These examples from the task were run, and pass",
    False: "These examples fail, and a Checker has ruled that the task allows that",
}
MADE_UP = """\
The examples cannot run, because the module {} is not installed, and may not exist. Do without it. \
If the task cannot be done without it, send the same file again."""


def examples_hold(run: Run, named: str) -> Callable[[Run], Verdict]:
    """An example of the task or of a hint holds until a hint gives another result for its call.

    `named` is the task's name for its file. If that was taken, the draft has another.
    """
    state, options = run.state, run.options
    texts = [] if options.no_examples or options.no_run else [state["task"], *hints(state)]
    if named and not options.file:
        texts = [text.replace(named, state["name"]) for text in texts]
    examples_in("".join(texts[-1:]), run.start)  # too many are refused before any request

    @cache
    def on_old_code(number: int) -> dict[str, bool | None]:
        """How the examples of one text did on the code that its author had seen."""
        old = old_code(run, number)
        tried = try_examples(run.runner, texts[number], old, True) if any(old.values()) else []
        return {trial["example"]: trial["passed"] for trial in tried}

    def check(run: Run) -> Verdict:
        trials: Trials = []
        ruled = [x["said"] for r in state["rounds"] for x in r["examples"] if x.get("allowed")]
        for number, text in enumerate(texts):
            tried = try_examples(run.runner, text, run.files)
            for trial in tried:
                was = on_old_code(number).get(trial["example"])
                trial["before"] = was if run.original and not number else None
                trial["gate"] = trial["said"] not in ruled  # a ruling is not bought twice
                # What the old code does may be the very thing that the text complains of.
                trial["in_doubt"] &= bool(was)
                run.this["not_run"].append(trial["advice"])
            # A complaint, or a call on variables of its own, only puts an older example in doubt.
            doubts = {x["call"]: x["in_doubt"] or "global " in str(tried) for x in tried}
            for older in trials:
                older["in_doubt"] |= doubts.get(older["call"], False)
            trials = [older for older in trials if doubts.get(older["call"], True)] + tried
        run.this["examples"] = trials
        return verdict_on(run, trials) if trials else Verdict(True)

    return check


def old_code(run: Run, number: int) -> Files:
    """The task speaks of the user's files or of pasted code, and a hint of the draft before it."""
    state = run.state
    if number:
        after = [turn["after"] for turn in state["turns"] if turn["hint"]][number - 1]
        return files_of(state, state["rounds"][after - 1]["candidate"] if after else "")
    pasted = {name: pasted_code(state["task"]) for name in run.start if name.endswith(".py")}
    return run.original if any(run.original.values()) else pasted


def verdict_on(run: Run, trials: Trials) -> Verdict:
    state, this = run.state, run.this
    say(f"\n[EXAMPLES]: {counted(trials)}", "cyan")
    # A module that nobody has named goes back to the Maker, once.
    insisted = [earlier["made_up"] for earlier in state["rounds"]]
    named = f"{state['task']} {hints(state)} {run.original} {run.context} {insisted}"
    named = named.lower().replace("\\n", " ")
    for trial in trials:
        if not (as_a_word((module := trial["lacks"]).lower()).search(named) or this["hearing"]):
            this["made_up"] = module
            return Verdict(False, MADE_UP.format(module))
    broken = broken_examples(trials)
    # Those that are disputed or in doubt are put to a Checker, who rules on them before any review.
    is_open = appealed_against(state, this) or all(trial["in_doubt"] for trial in broken)
    if broken and not (is_open and run.checkers):
        this["failure"] = digest(str([trial["example"] for trial in broken]))
        return Verdict(False, listed("These examples from the task fail", broken, False))
    lists = (listed(title, trials, passed) for passed, title in TITLES.items())
    run.add_evidence(*lists, proof_of_change(trials, "examples"))
    return Verdict(True)
