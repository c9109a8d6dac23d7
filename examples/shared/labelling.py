"""Cases for the grader. pytest says which solutions are right, unless its word is worthless."""

import functools
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from . import judging, measuring
from .judging import Report

NOT_SOLUTIONS = ("tests.py", "conftest.py", "__init__.py")


class Case(NamedTuple):
    name: str
    task: str
    code: bytes
    right: bool


def load_cases(folder: Path, limit: int | None = None, no_sandbox: bool = False) -> list[Case]:
    """Right and wrong solutions in turn, so that a --limit gets as many of each."""
    tasks = [path.parent for path in sorted(folder.glob("*/task.txt"))]
    cases: list[Case] = []
    measuring.say("Labelling the cases with pytest. This costs no request.")
    label = functools.partial(label_task, no_sandbox=no_sandbox)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # Under a limit the tasks go one at a time, so that none is run in vain.
        labelled = map(label, tasks) if limit else pool.map(label, tasks)
        for task, more in zip(tasks, labelled, strict=True):
            cases += more
            right = sum(case.right for case in cases)
            wrong = len(cases) - right
            measuring.say(f"Labelled {task.name}: {right} right and {wrong} wrong so far.")
            if limit and right >= (limit + 1) // 2 and wrong >= limit // 2:
                break
    if not cases:
        layout = "Each task needs a folder with task.txt, tests.py and a solution."
        raise ValueError(f"There are no cases in {folder}. {layout}")
    pairs = itertools.zip_longest([c for c in cases if c.right], [c for c in cases if not c.right])
    return [case for pair in pairs for case in pair if case][:limit]


def label_task(folder: Path, no_sandbox: bool) -> list[Case]:
    task, tests = judging.read_task(folder), judging.read_tests(folder)

    def run_tests(code: bytes) -> Report:
        return judging.run_tests({**tests, "solution.py": code}, no_sandbox)

    paths = [path for path in sorted(folder.glob("*.py")) if path.name not in NOT_SOLUTIONS]
    solutions = {f"{folder.name}/{path.name}": judging.read(path) for path in paths}
    reports = {name: run_tests(code) for name, code in solutions.items()}

    # One solution that passes shows that the tests work, and one that fails that they bite.
    labels = {report.right for report in reports.values()}
    for name, report in reports.items():
        if report.refusal:
            raise ValueError(f"{name} cannot be labelled: {report.refusal}")
        if report.doubt and True not in labels:
            cure = "Mend tests.py, or add a solution that passes it."
            raise ValueError(f"{name} cannot be labelled: {report.doubt}\n{cure}")
    if labels == {True} and run_tests(b"").right:
        cure = "They must import `solution` and assert something of it."
        raise ValueError(f"{folder / 'tests.py'}: an empty solution passes these tests. {cure}")
    if labels == {False}:
        measuring.say(f"No solution passes {folder / 'tests.py'}. Make sure that one could.")
    return [Case(name, task, solutions[name], report.right) for name, report in reports.items()]
