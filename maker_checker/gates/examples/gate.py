"""The rung that runs the task's own examples, in the sandbox, and says which of them must hold."""

import re
from collections.abc import Callable
from os.path import isfile
from typing import Any

from ...console import say
from ...place import at
from ...project.languages import language_of
from ...sandbox import python
from ...state import Ask, Check, Round, State, Trial, Verdict, files_of
from ...text import Files, digest, paragraphs, source_of
from ...turns import appealed_against, last_turn
from ..tally import clipped, counted, listed
from .finding import examples_in, pasted_code

SECONDS = 5  # for all the examples of one text
TITLES = {
    None: "These examples from the task could not be run. Trace them yourself",
    True: "These examples from the task were run, and pass",
    False: "These examples from the task fail. Judge if the file or the example is wrong",
}
# What a task says, anywhere, about how closely a result must match.
LEEWAY = re.compile(
    r"""(?P<any_order>(?:any|no[ ]particular)[ ]order|order\b.{0,40}(?:not|n.t)[ ]matter)
    | (?P<any_answer>\brandom|any[ ]of[ ]them|also[ ](?:be[ ])?(?:an?[ ])?(?:valid|accepted))
    | (?P<in_place>\bin.place\b|->[ ]None:)
    | (?P<formula>\w\([a-z]\)[ ]=[ ])
    | (?P<explained>Explanation\W{1,9}\w)
    | (?P<about>approximate|tolerance|(?:not|n.t|without|no)[ ]round|within[ ]10)
    | (?P<rounds>\bround(?:ed|s|ing)?\b|\bdecimal(?:s|[ ]places?)\b)""",
    re.VERBOSE | re.IGNORECASE,
)


def examples_hold(
    told: list[str],
    original: Files,
    context: Files,
    has_tests: bool,
    seconds_left: Callable[[], float],
    tick: Callable[[], None],
) -> Check:
    """`told` is the task and then each hint. Only the last of them can stop a draft."""

    def tried(text: str, files: Files) -> list[Trial]:
        return trials_of(text, files, context, min(SECONDS, seconds_left()), tick)

    def set_gates(state: State, trials: list[Trial], text: str) -> None:
        """What the old code does already may be the very thing that the text complains of."""
        is_hint = len(told) > 1
        olds = [original, {"pasted.py": pasted_code(text)}]
        if is_hint:  # it speaks of the file that the user saw last
            seen = state["rounds"][: last_turn(state, "hint")["after"]]
            olds = [files_of(state, this["candidate"]) for this in seen[-1:]]
        olds = [old for old in olds if any(old.values())]
        complaints = [
            trial["example"]
            for old in olds
            for trial in tried(text, old)
            if trial["passed"] is not False and not (is_hint and trial["gate"])
        ]
        wanted = [trial for trial in trials if trial["example"] not in complaints]
        for trial in trials:
            # Two results for one call contradict each other, except in a transcript.
            results = {other["example"] for other in wanted if other["call"] == trial["call"]}
            trial["gate"] = trial in wanted and (len(results) == 1 or ">>>" in text)
            if has_tests and not (olds or is_hint):
                trial["gate"] = False
            if trial not in wanted and trial["passed"] is False:
                trial["said"] += " (the original did that, so it may be the complaint)"

    def check(state: State, this: Round, ask: Ask) -> Verdict:
        trials: list[Trial] = []
        for text in told:
            newest = tried(text, files_of(state, this["candidate"]))
            calls = [trial["call"] for trial in newest]
            trials = [old | {"gate": False} for old in trials if old["call"] not in calls] + newest
        if not trials:
            return Verdict(True)
        set_gates(state, newest, text)
        this["examples"] = trials
        say(f"\n[EXAMPLES]: {counted(trials)}", "cyan")
        if not_run := [trial["said"] for trial in trials if trial["passed"] is None]:
            say(not_run[0], "dim")
        broken = [trial for trial in trials if trial["gate"] and trial["passed"] is False]
        if broken and not appealed_against(state, this):
            this["failure"] = digest(str([trial["example"] for trial in broken]))
            return Verdict(False, listed("These examples from the task fail", broken, False))
        this["evidence"] = paragraphs(*(listed(TITLES[key], trials, key) for key in TITLES))
        return Verdict(True)

    return check


def trials_of(text: str, files: Files, context: Files, seconds: float, tick: Any) -> list[Trial]:
    """Run the examples of one text on the Python among `files`."""
    names = [python.inside(name) for name in files if language_of(name) == "python"]
    examples = examples_in(text, "\n".join(files.values()))
    if not (names and examples):
        return []
    leeway = [words.lastgroup for words in LEEWAY.finditer(text)]
    given = {"files": names, "examples": examples, "leeway": leeway}
    outcome = python.run(source_of(f"{__package__}.trying"), context | files, given, seconds, tick)
    # A run that was cut short is the fault of the example under way, if it had its full time.
    blame = None if outcome.lacking or seconds < SECONDS else False
    results = [*outcome.reports, (blame, outcome.problem)]
    results += [(None, f"the run ended: {outcome.problem}")] * len(examples)
    pairs = zip(examples, results, strict=False)
    return [trial_of(example, context, *result) for example, result in pairs if result]


def trial_of(example: Any, context: Files, passed: bool | None, got: str) -> Trial:
    for name in example["call"].split("'")[1::2]:
        if name not in context and isfile(at(name)):
            passed, got = None, f"it needs {name}. Give that as --context"
    call, got, raises = clipped(example["call"]), clipped(got), example.get("raises")
    want = clipped(example.get("want") or example.get("written", ""))
    demand = f"should raise {raises}" if raises else f"should give {want}"
    line = f"{call} {demand}"
    said = {
        True: line,
        False: f"{call} {got}, and {demand}",
        None: f"{line}, but was not run: {got}",
    }
    gate = not example.get("reports")  # by its wording alone; set_gates has the last word
    return Trial(example=line, call=call, passed=passed, got=got, said=said[passed], gate=gate)
