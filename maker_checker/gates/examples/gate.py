"""The rung that runs the task's own examples, and stops a draft that fails one."""

from functools import cache
from typing import NamedTuple

from ...console import say
from ...execute.driver import Result
from ...execute.runner import Runner
from ...execute.trials import Job, advice_in, run_jobs
from ...state import Ask, Check, Round, State, Trial, Verdict, files_of
from ...text import Files, digest, paragraphs
from ...turns import appealed_against, hints, last_turn
from ..bench import Bench
from ..tally import clipped, counted, listed
from . import commands, comparing, trying, unprompted
from .finding import examples_in, pasted_code
from .sentences import Example

TITLES = {
    None: "These examples from the task could not be run. Trace them yourself",
    True: "These examples from the task were run, and pass",
    False: "These examples from the task fail. Judge if the file or the example is wrong",
}
COMPLAINT = " (the original did that, so it may be the complaint)"


class Tried(NamedTuple):
    trials: list[Trial]
    advice: list[str]  # for the last message, on those that were not run


def examples_hold(bench: Bench, named: str = "") -> Check:
    """Those of the task and of each hint are run. Only the latest text's can stop a draft.

    `named` is the task's name for its file. If that was taken, the draft has another.
    """
    state, options = bench.state, bench.state["options"]
    if options["no_examples"] or options["no_run"]:
        return lambda *_: Verdict(True)
    told = [state["task"], *hints(state)]
    if named and not options["file"]:
        told = [text.replace(named, state["name"]) for text in told]
    examples_in(told[-1], bench.start)  # too many are refused before any request

    @cache
    def complaints() -> list[str]:
        """What the old code is seen to do may be the very thing that the text complains of."""
        olds = [(told[-1], old) for old in old_code(bench) if any(old.values())]
        tried = [trial for old in olds for trial in trials_of(bench.runner, [old])[0].trials]
        return [trial["example"] for trial in tried if trial["passed"] and not trial["gate"]]

    def check(state: State, this: Round, ask: Ask) -> Verdict:
        files = files_of(state, this["candidate"])
        *earlier, (trials, advice) = trials_of(bench.runner, [(text, files) for text in told])
        for trial in trials:
            trial["gate"] = trial["passed"] is not False or trial["example"] not in complaints()
            trial["said"] += "" if trial["gate"] else COMPLAINT
        for older, _ in reversed(earlier):  # a hint may have changed what is wanted
            calls = [trial["call"] for trial in trials]
            trials[:0] = [old | {"gate": False} for old in older if old["call"] not in calls]
        this["examples"] = trials
        this["not_run"] += advice
        return verdict_on(state, this) if trials else Verdict(True)

    return check


def verdict_on(state: State, this: Round) -> Verdict:
    trials = this["examples"]
    say(f"\n[EXAMPLES]: {counted(trials)}", "cyan")
    if not_run := [trial["said"] for trial in trials if trial["passed"] is None]:
        say(not_run[0], "dim")
    broken = [trial for trial in trials if trial["gate"] and trial["passed"] is False]
    # On a dispute they are put to a Checker, who rules on them before any review.
    is_disputed = appealed_against(state, this) and "none" not in state["options"]["checker"]
    if broken and not is_disputed:
        this["failure"] = digest(str([trial["example"] for trial in broken]))
        return Verdict(False, listed("These examples from the task fail", broken, False))
    others = [trial for trial in trials if trial not in broken]
    this["evidence"] = paragraphs(this["evidence"], *(listed(TITLES[x], others, x) for x in TITLES))
    return Verdict(True)


def old_code(bench: Bench) -> list[Files]:
    """What the latest text may speak of. A hint speaks of the file that the user saw last."""
    state = bench.state
    if hints(state):
        seen = state["rounds"][: last_turn(state, "hint")["after"]]
        return [files_of(state, this["candidate"]) for this in seen[-1:]]
    python = [name for name in bench.start if name.endswith(".py")]
    return [bench.original, dict.fromkeys(python[:1], pasted_code(state["task"]))]


def trials_of(runner: Runner, texts: list[tuple[str, Files]]) -> list[Tried]:
    """Run the examples of each text on its files, all in one process."""
    jobs = [job_for(runner, text, files) for text, files in texts]
    draft = {name: code for _, files in texts for name, code in files.items()}
    all_results = run_jobs(runner, draft, jobs, trying, commands, comparing, unprompted)
    return [
        Tried(list(filter(None, map(trial_of, job.steps, results))), advice_in(results))
        for job, results in zip(jobs, all_results, strict=True)
    ]


def job_for(runner: Runner, text: str, files: Files) -> Job:
    inside = {runner.inside(name): code for name, code in files.items()}
    rounds = any(word.startswith(("round", "decimal")) for word in text.lower().split())
    common = {"files": list(inside), "precision": "exact" if rounds else ""}
    examples = [common | example for example in examples_in(text, inside)]
    has_calls = any("command" not in example for example in examples)
    return Job(list(files) if has_calls else [], examples)  # a program need not be imported


def trial_of(example: Example, result: Result) -> Trial:
    """Empty, if running it has shown that it is no example."""
    if not result["did"]:
        return {}
    call, got = clipped(example["call"]), clipped(result["did"], 700)
    if "prints" in example:
        demand = f"should print {clipped(repr(example['prints']), 400)}"
    elif example.get("raises"):
        demand = f"should raise {example['raises']}"
    else:
        demand = f"should give {clipped(example.get('want') or example['written'])}"
    line = f"{call} {demand}"
    said = {
        True: line,
        False: f"{call} {got}, and {demand}",
        None: f"{line}, but was not run: {got}",
    }
    trial = Trial(example=line, call=call, got=got, shown=f"{call} {got}")
    trial["passed"], trial["said"] = result["passed"], said[result["passed"]]
    trial["gate"] = bool(example.get("is_wish"))  # by its wording alone; the rung has the last word
    return trial
