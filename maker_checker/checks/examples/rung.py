"""The rung that runs the task's own examples, in the sandbox, and says which of them must hold."""

import re
from collections.abc import Callable
from os.path import isfile
from typing import Any

from loop import Verdict

from ... import place
from ...console import say
from ...files.languages import language_of
from ...sandbox import python
from ...state import Ask, Check, Round, State, files_of
from ...text import Files, digest, paragraphs, source_of
from ..ladder import appealed_against
from .finding import examples_in, pasted_code

MOST_SHOWN = 8  # examples of each kind that a model is told of
LONGEST_SHOWN = 200  # characters of a call or a result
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
Trials = list[dict[str, Any]]  # a round's "examples", which docs/files.md describes


def examples_hold(
    told: list[str],
    original: Files,
    context: Files,
    has_tests: bool,
    seconds_left: Callable[[], float],
    tick: Callable[[], None],
) -> Check:
    """`told` is the task and then each hint. Only the last of them can stop a draft."""

    def tried(text: str, files: Files) -> Trials:
        return trials_of(text, files, context, min(SECONDS, seconds_left()), tick)

    def requirements(trials: Trials) -> Trials:
        """What the old code does already may be the very thing that the task complains of."""
        olds = [old for old in (original, {"pasted.py": pasted_code(told[0])}) if any(old.values())]
        held = [
            t["example"] for old in olds for t in tried(told[0], old) if t["passed"] is not False
        ]
        for trial in trials:
            if trial["example"] in held and trial["passed"] is False:
                trial["said"] += " (the original did that, so it may be the complaint)"
        return [t for t in trials if t["example"] not in held and (olds or not has_tests)]

    def check(state: State, this: Round, ask: Ask) -> Verdict:
        trials: Trials = []
        for text in told:
            newest = tried(text, files_of(state, this["candidate"]))
            trials = [t for t in trials if t["call"] not in each("call", newest)] + newest
        if not trials:
            return Verdict(True)
        required = newest if told[1:] else requirements(newest)
        for trial in required:
            # Two results for one call contradict each other, except in a transcript.
            claims = {t["example"] for t in required if t["call"] == trial["call"]}
            trial["gate"] = len(claims) == 1 or ">>>" in text
        this["examples"] = trials
        by_result = {result: [t for t in trials if t["passed"] is result] for result in TITLES}
        not_run, passed, failed = by_result.values()
        say(
            f"\n[EXAMPLES]: {len(passed)} passed, {len(failed)} failed, {len(not_run)} not run",
            "cyan",
        )
        if not_run:
            say(not_run[0]["said"], "dim")
        broken = [trial for trial in failed if trial["gate"]]
        if broken and not appealed_against(state, this):
            this["failure"] = digest(str(each("example", broken)))
            return Verdict(False, listed("These examples from the task fail", broken))
        this["evidence"] = paragraphs(*map(listed, TITLES.values(), by_result.values()))
        return Verdict(True)

    return check


def trials_of(text: str, files: Files, context: Files, seconds: float, tick: Any) -> Trials:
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
    trials = []
    for example, result in zip(examples, results, strict=False):
        if result:
            passed, got = result
            call, raises = example["call"], example.get("raises")
            for name in call.split("'")[1::2]:
                if name not in context and isfile(place.at(name)):
                    passed, got = None, f"it needs {name}. Give that as --context"
            want = example.get("want") or example.get("written", "")
            call, got = clipped(call), clipped(got)
            demand = f"should raise {raises}" if raises else f"should give {clipped(want)}"
            line = f"{call} {demand}"
            said = {
                True: line,
                False: f"{call} {got}, and {demand}",
                None: f"{line}, but was not run: {got}",
            }
            trials.append(
                {
                    "example": line,
                    "call": call,
                    "passed": passed,
                    "got": got,
                    "said": said[passed],
                    "gate": False,
                }
            )
    return trials


def each(key: str, trials: Trials) -> list[str]:
    return [trial[key] for trial in trials]


def clipped(text: str) -> str:
    """One line of bounded length, with nothing in it that a terminal would obey."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:LONGEST_SHOWN])
    return line + "..." * (len(text) > LONGEST_SHOWN)


def listed(title: str, trials: Trials) -> str:
    lines = each("said", trials)
    if lines[MOST_SHOWN:]:
        lines[MOST_SHOWN:] = [f"and {len(lines) - MOST_SHOWN} more"]
    return "\n- ".join([f"{title}:", *lines]) if lines else ""
