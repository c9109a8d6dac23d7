"""Starts driver.py on a draft, and reads what came of each step."""

import json
import re
from types import ModuleType
from typing import NamedTuple

from ..text import Files, load_json, source_of
from . import driver
from .driver import Result, Step
from .runner import Runner

SECONDS = 5.0  # for each step
SECONDS_IN_ALL = 28.0  # for all of them
# The driver's modules keep their places in our package, under a name that no project has.
PACKAGE = "loop_trials"
NO_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([\w@/-]+)'")
# An address or a temporary name would make each request differ from that of the run before.
BY_CHANCE = re.compile(r"(?<= at 0x)[0-9a-fA-F]+|(?<=[/\\]tmp)\.?\w{8,10}\b|(?<=pytest-)\d+")
NO_PYTHON = "Examples and checks were not run: they need Python 3.10 or later, which {} is not."
UNREADABLE = {"passed": False, "did": "gave a result that could not be read"}


class Job(NamedTuple):
    """Steps that share their variables. Each job imports its files afresh."""

    files: list[str]
    steps: list[Step]


def launching(runner: Runner, *program: ModuleType) -> tuple[list[str], Files]:
    """The command that calls the first module's main(), and the scratch files that it needs."""
    names = [each.__name__ for each in (*program, driver)]
    places = [f"{PACKAGE}.{name.partition('.')[2]}" for name in names]
    paths = [f"{place.replace('.', '/')}.py" for place in places]
    # Until the draft is imported, a random.py in the user's folder must not stand in for Python's.
    start = f"import sys; del sys.path[0]; from {places[0]} import main; main()"
    return [runner.python, "-c", start], dict(zip(paths, map(source_of, names), strict=True))


def run_jobs(
    runner: Runner, draft: Files, jobs: list[Job], *program: ModuleType
) -> list[list[Result]]:
    """The results of each job's steps, all from one process.

    `program` is the module whose main() drives the steps, and then those that it imports.
    """
    if not any(job.steps for job in jobs):
        return [[] for _ in jobs]
    command, scratch = launching(runner, *program)
    sent = [{"files": list(map(runner.inside, job.files)), "steps": job.steps} for job in jobs]
    given = json.dumps({"jobs": sent, "seconds": SECONDS})
    outcome = runner.run(command, draft, SECONDS_IN_ALL, stdin=given, scratch=scratch)
    lines = runner.as_known(outcome.report).split("\n")[1:]  # the last may be cut short
    results = [excused(runner, load_json(line) or UNREADABLE) for line in lines]
    for result in results:
        result["did"] = steady(result["did"])
    if outcome.passed is None:
        rest = not_run("it could not be run here", outcome.problem)
    elif not outcome.report:
        rest = not_run(
            "it could not be run here", runner.python_problem or NO_PYTHON.format(runner.python)
        )
    else:  # whatever ended the process did so in the first step that has no result
        results.append({"passed": False, "did": f"ended Python: {outcome.problem or 'it exited'}"})
        rest = not_run("an earlier one ended Python")
    in_order = iter(results)
    return [[next(in_order, rest) for _ in job.steps] for job in jobs]


def steady(text: str) -> str:
    return BY_CHANCE.sub("...", text)


def not_run(why: str, advice: str = "") -> Result:
    """Models are told `why`. The `advice` is for the last message, and may hold a path."""
    return {"passed": None, "did": why, "advice": advice}


def excused(runner: Runner, result: Result) -> Result:
    """A failure for want of a module, or of what the sandbox withholds, is not the draft's."""
    output = result.get("output", "") if result["passed"] is False else ""
    if module := NO_MODULE.search(output):
        where = runner.python if "named" in module[0] else "node"
        advice = f"The module {module[1]} is not installed in {where}."
        return not_run(f"it needs the module {module[1]}, which is not installed", advice)
    if refusal := "":
        return not_run("it needs something that the sandbox withholds", refusal)
    return result


def advice_in(results: list[Result]) -> list[str]:
    """What the last message must say of those that were not run."""
    return list(dict.fromkeys(result["advice"] for result in results if result.get("advice")))
