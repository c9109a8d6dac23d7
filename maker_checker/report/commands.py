"""The commands that a message offers, spelled for the user's own shell and Python."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import loop

from ..errors import Unclear
from ..files.locks import LOCK
from ..model.asking import FREE_ROUTER
from ..model.connection import is_openrouter
from ..model.failures import Failure
from ..place import in_private_python
from ..state import Round, State, copies_of
from ..text import shell_words
from ..turns import since_turn

CUT_SHORT = ("max_rounds_reached", "out_of_budget", "error", "interrupted")


def copy_command(state: State, this: Round) -> str:
    """On Windows a line for each step, as cmd and PowerShell share no way to join them."""
    windows = os.name == "nt"
    pairs = [(copy, Path(name)) for name, copy in copies_of(state, this) if copy.exists()]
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


def command(*words: str) -> str:
    """A command line that starts this program as the user did."""
    if Path(sys.argv[0]).stem == "maker-checker":
        return shell_words(
            "maker-checker" if shutil.which("maker-checker") else sys.argv[0], *words
        )
    python, script = Path(sys.executable), Path(loop.__file__).resolve()
    name = script.name if script.parent == Path.cwd().resolve() else str(script)
    if in_private_python():
        return shell_words("uv" if shutil.which("uv") else os.environ["UV"], "run", name, *words)
    if shutil.which(python.stem) == str(python):
        return shell_words(python.stem, name, *words)
    near = Path.cwd() in python.parents and python.parent != Path.cwd()
    return shell_words(str(python.relative_to(Path.cwd()) if near else python), name, *words)
