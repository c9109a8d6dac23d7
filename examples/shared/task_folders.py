"""Tasks with hidden tests, for compare.py, and how to read a folder of them."""

from pathlib import Path
from typing import NamedTuple

from . import judging
from .judging import Report
from .measuring import say


class Task(NamedTuple):
    name: str
    text: str
    tests: judging.Files  # no agent sees them
    inputs: judging.Files = {}  # the agents get them as --context
    solution: str = "solution.py"  # the name under which the tests look for a draft
    right: bytes = b""  # a solution that should pass, if there is one

    def judge(self, draft: str | bytes, no_sandbox: bool) -> Report:
        return judging.run_tests({**self.inputs, **self.tests, self.solution: draft}, no_sandbox)


def read_tasks(folder: Path) -> list[Task]:
    """The shortest tasks come first."""
    tasks = [read_task(path.parent) for path in folder.glob("*/task.txt")]
    if not tasks:
        layout = "Each needs a folder of its own, with task.txt and tests.py."
        raise ValueError(f"There are no tasks in {folder}. {layout}")
    return sorted(tasks, key=lambda task: (len(task.text), task.name))


def read_task(folder: Path) -> Task:
    given = folder / "inputs"
    paths = [path for path in sorted(given.rglob("*")) if path.is_file()]
    inputs = {path.relative_to(given).as_posix(): path.read_bytes() for path in paths}
    task = Task(folder.name, judging.read_task(folder), judging.read_tests(folder), inputs)
    for right in sorted(folder.glob("right.*")):
        return task._replace(solution=f"solution{right.suffix}", right=judging.read(right))
    return task


def why_unusable(task: Task, no_sandbox: bool) -> str:
    """Tests can judge a draft here if they pass a right solution and fail an empty one."""
    if task.right:
        proof = task.judge(task.right, no_sandbox)
        if not proof.right:
            return proof.refusal or proof.doubt or "its right solution fails its tests."
    empty = task.judge("", no_sandbox)
    return "an empty solution passes its tests." if empty.right else empty.refusal


def usable(tasks: list[Task], limit: int | None, no_sandbox: bool) -> list[Task]:
    """A task that needs what this machine lacks, such as pandas or node, is left out."""
    say("Trying each task's tests first. This costs no request.")
    chosen = []
    for task in tasks:
        if problem := why_unusable(task, no_sandbox):
            say(f"{task.name} is left out: {problem}")
        else:
            chosen.append(task)
        if len(chosen) == limit:
            break
    if not chosen:
        raise ValueError("No task is left. Mend what is named above, and try again.")
    return chosen
