"""The commands that a message offers, spelled for the user's own shell and Python."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import loop

from ..errors import Unclear
from ..model.asking import FREE_ROUTER
from ..model.connection import is_openrouter
from ..model.failures import Failure
from ..place import at, in_private_python
from ..project.disk import write_file
from ..project.locks import LOCK
from ..state import Round, State, copies_of
from ..text import flag_of, paragraphs, shell_words
from ..turns import hints, since_turn

CUT_SHORT = ("max_rounds_reached", "out_of_budget", "error", "interrupted")
FINDINGS = """\
Mend what a review found, and change nothing else.

{found}

The reviewer had been told: {asked}
"""
# The Maker's run gets the options of the review, less these and the ones that go without saying.
FOR_A_REVIEW = ("review", "staged", "since", "max_rounds")
DEFAULTS = {"checker": "review", "model": loop.MODEL, "timeout": loop.TIMEOUT, "test_timeout": 60}


def copy_command(state: State, this: Round) -> str:
    """On Windows a line for each step, as cmd and PowerShell share no way to join them."""
    windows = os.name == "nt"
    pairs = [(copy, at(name)) for name, copy in copies_of(state, this) if copy.exists()]
    folders = dict.fromkeys(path.parent for _, path in pairs if is_missing(path.parent))
    steps = [["mkdir", *([] if windows else ["-p"]), str(folder)] for folder in folders]
    steps += [["copy" if windows else "cp", str(copy), str(path)] for copy, path in pairs]
    return ("\n" if windows else " && ").join(shell_words(*step) for step in steps)


def is_missing(folder: Path) -> bool:
    """One that was made only to hold our lock goes when the run does."""
    return not folder.is_dir() or all(each.name.endswith(LOCK) for each in folder.iterdir())


def what_helps(state: State, cause: BaseException | None, cost_is_unknown: bool) -> list[str]:
    """Options for the next command: each spent limit doubled, and a way round a dead model."""
    options, words = state["options"], []
    spent: dict[str, Any] = dict(state["usage"])
    if state["status"] in CUT_SHORT and not options.get("review"):
        spent["rounds"] = len(since_turn(state, "hint"))
    for what in ("rounds", "requests", "seconds", "cost"):
        if 0 < (options.get(f"max_{what}") or 0) <= spent.get(what, 0):
            words += [f"--max-{what}", f"{2 * spent[what]:g}"]
    if cost_is_unknown and not (options["max_rounds"] or options["max_requests"]):
        words += ["--max-requests", str(spent["requests"] + 10)]
    if isinstance(cause, Failure) and cause.the_models:
        if is_openrouter(options["base_url"]) and cause.model != FREE_ROUTER:
            words += ["--fallback-model", FREE_ROUTER]
        else:
            words += ["--fallback-model", "ANOTHER-MODEL"]
    if isinstance(cause, Unclear) and unclear_before(state["pending"]):
        words += ["--checker-model", "ANOTHER-MODEL"]
    return words


def unclear_before(pending: Round) -> bool:
    return any(role.endswith("(unclear)*") for role in pending["replies"])


def is_plain(text: str) -> bool:
    """Whether every shell takes it as it is between double quotes. What was clipped is not."""
    return text.isprintable() and not set(text) & set('"$`\\!%“”„') and "..." not in text


def command(*words: str) -> str:
    """A command line that starts this program as the user did."""
    script = Path(loop.__file__).resolve()
    name = script.name if script.parent == Path.cwd().resolve() else str(script)
    if Path(sys.argv[0]).stem == "maker-checker":
        start = ["maker-checker" if shutil.which("maker-checker") else sys.argv[0]]
    elif in_private_python():
        start = ["uv" if shutil.which("uv") else os.environ["UV"], "run", name]
    else:
        start = [python_from(Path.cwd()), name]
    folder = ["--folder", str(at())] if at() != Path() else []
    typed = (f'"{x}"' if " " in x and is_plain(x) else shell_words(x) for x in words)
    return " ".join([shell_words(*start, *folder), *typed])


def python_from(folder: Path) -> str:
    """This Python's shortest name, for someone who stands in that folder."""
    python = Path(sys.executable)
    if shutil.which(python.stem) == str(python) and not in_private_python():
        return python.stem
    return str(python.relative_to(folder) if folder in python.parent.parents else python)


def pytest_command(file: str) -> str:
    """The kept checks look for the files from the folder that the run worked in."""
    run = shell_words(python_from(at().absolute()), "-m", "pytest", file)
    if at() == Path():
        return run
    folder = shell_words(str(at()))
    return f"pushd {folder}\n{run}\npopd" if os.name == "nt" else f"(cd {folder} && {run})"


def hand_over(state: State) -> str:
    """Write a review's findings down as a task. Gives the command that has the Maker do it."""
    asked = paragraphs(state["task"], *hints(state))
    found = state["rounds"][-1]["checker_feedback"]
    task = f"{state['folder']}/findings.md"
    write_file(at(task), FINDINGS.format(found=found, asked=asked).encode(errors="replace"))
    words = ["--task-file", task]
    for name, value in state["options"].items():
        for each in value if isinstance(value, list) else [value]:
            if each and name not in FOR_A_REVIEW and each != DEFAULTS.get(name):
                words += [flag_of(name), *([] if each is True else [str(each)])]
    return command(*words)
