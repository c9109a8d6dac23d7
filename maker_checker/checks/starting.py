"""The check that starts each draft. A certain crash stops it, and the rest is evidence."""

import os

from ..basics.fences import last_line
from ..basics.text import Files, digest, show, two_ends
from ..execute.runner import Outcome, Runner
from ..parts import Run
from ..project.languages import runs_as
from ..report.tally import clipped
from ..state import Verdict
from .names import place_of
from .running import Result, excused, start_ours
from .starter import ASKS, CERTAIN, RUNS_ON

SECONDS = 3  # a program that is still running by then has started
SECONDS_TO_IMPORT = 30
MOST_STARTED = 10  # of the files in a large change
STARTED_BY = {"javascript": "node", "bash": "bash", "python": "python"}
# Node and bash cannot be watched as starter.py watches Python. No input causes these two errors.
CERTAIN_ERRORS = " is not a function", ": bad substitution"
ENDINGS = {ASKS: "asked for input", RUNS_ON: "kept running", None: "kept running"}
NO_FAULT = "That is no fault if it only lacks arguments, input or a file, or is meant to run on."


def starts(run: Run) -> Verdict:
    this, runner = run.this, run.runner
    names = [name for name, text in run.files.items() if may_fail(name, text)]
    for name in () if run.options.no_run else names[:MOST_STARTED]:
        outcome = start(runner, name, run.files)
        if is_certain(outcome) and not (
            run.original.get(name) and is_certain(start(runner, name, run.original))
        ):
            this["failure"] = digest(error_in(outcome))
            title = f"{name} crashes when it is started, whatever its input. Its output"
            return Verdict(False, show(title, two_ends(outcome.output, 1500)))
        if outcome.passed is None:
            this["not_run"].append(outcome.problem)
        elif not outcome.passed:
            result = excused(runner, Result(name, False, error_in(outcome)))
            this["not_run"].append(result.advice)
            how = ENDINGS.get(outcome.code, f"{outcome.problem}: {result.did}")
            run.add_evidence(
                f"{name} was started with no arguments and no input, and {how}. {NO_FAULT}"
            )
    return Verdict(True)


def may_fail(name: str, text: str) -> bool:
    """No process is spent on a file that only defines plain functions."""
    lines = (line for line in text.split("\n") if line[:1] not in " \t#)")
    return runs_as(name, text) in STARTED_BY and not all(x.startswith("def ") for x in lines)


def start(runner: Runner, name: str, files: Files) -> Outcome:
    program, path = STARTED_BY[runs_as(name, files[name])], runner.inside(name)
    if program != "python":
        return runner.run([program, os.path.join(".", path)], files, SECONDS)
    command, scratch = start_ours(runner, "starter")
    command += [path, *place_of(name, files), str(SECONDS)]
    return runner.run(command, files, SECONDS_TO_IMPORT, scratch=scratch)


def is_certain(outcome: Outcome) -> bool:
    return (
        outcome.code == CERTAIN
        or outcome.passed is False
        and error_in(outcome).endswith(CERTAIN_ERRORS)
    )


def error_in(outcome: Outcome) -> str:
    """Python ends with its error, and Node goes on after it."""
    return clipped(
        last_line(outcome.output.partition("\n    at ")[0].partition("\nRequire")[0]), 400
    )
