"""The check that starts each draft. A certain crash stops it, and the rest is evidence."""

import ast
import os

from ..execute.runner import Outcome
from ..fences import last_line
from ..gates.bench import Bench
from ..project.languages import runs_as
from ..report.tally import clipped
from ..state import Ask, Check, Round, State, Verdict, files_of
from ..text import Files, digest, paragraphs, show, two_ends
from .names import place_of
from .reading import mended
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


def starts(bench: Bench) -> Check:
    def check(state: State, this: Round, ask: Ask) -> Verdict:
        files = files_of(state, this["candidate"])
        names = [x for x in files if not state["options"]["no_run"] and may_fail(x, files[x])]
        for name in names[:MOST_STARTED]:
            outcome, was_there = start(bench, name, files), bench.original.get(name)
            if is_certain(outcome) and not (
                was_there and is_certain(start(bench, name, bench.original))
            ):
                this["failure"] = digest(error_in(outcome))
                title = f"{name} crashes when it is started, whatever its input. Its output"
                return Verdict(False, show(title, two_ends(outcome.output, 1500)))
            if outcome.passed is None or bench.runner.python_problem:
                this["not_run"].append(bench.runner.python_problem or outcome.problem)
            elif not outcome.passed:
                result = excused(bench.runner, Result(name, False, error_in(outcome)))
                this["not_run"].append(result.advice)
                how = ENDINGS.get(outcome.code, f"{outcome.problem}: {result.did}")
                line = f"{name} was started with no arguments and no input, and {how}. {NO_FAULT}"
                this["evidence"] = paragraphs(this["evidence"], line)
        return Verdict(True)

    return check


def may_fail(name: str, text: str) -> bool:
    """No process is spent on a file that only defines plain functions."""
    if runs_as(name, text) != "python":
        return runs_as(name, text) in STARTED_BY
    return "@" in text or not all(isinstance(node, ast.FunctionDef) for node in mended(text)[1])


def start(bench: Bench, name: str, files: Files) -> Outcome:
    program, path = STARTED_BY[runs_as(name, files[name])], bench.runner.inside(name)
    if program != "python":
        return bench.runner.run([program, os.path.join(".", path)], files, SECONDS)
    command, scratch = start_ours(bench.runner, "starter")
    command += [path, *place_of(name, files[name]), str(SECONDS)]
    return bench.runner.run(command, files, SECONDS_TO_IMPORT, scratch=scratch)


def is_certain(outcome: Outcome) -> bool:
    return (
        outcome.code == CERTAIN
        or outcome.passed is False
        and error_in(outcome).endswith(CERTAIN_ERRORS)
    )


def error_in(outcome: Outcome) -> str:
    """Python ends with its error, and Node goes on after it."""
    errors = [line for line in outcome.output.split("\n") if "Error" in line.partition(" ")[0]]
    return clipped(errors[-1] if errors else last_line(outcome.output), 400)
