"""The commands that a message offers, spelled for the user's own shell and Python."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from ..errors import Unclear
from ..model.asking import FREE_ROUTER
from ..model.connection import is_openrouter
from ..model.failures import Failure
from ..place import PLACE, at
from ..project.disk import write_file
from ..state import Round, State, place_of_draft
from ..store.replies import Log
from ..text import printable, shell_words
from ..turns import since_turn

CUT_SHORT = ("max_rounds_reached", "out_of_budget", "error", "interrupted")


def spelled(path: Path) -> str:
    """So that no program takes it for an option."""
    return os.path.join(".", path) if str(path).startswith("-") else str(path)


def take_command(state: State, this: Round) -> str:
    """Not `cp`: by the time that it is run, the file may hold work of the user's."""
    return command("--take", place_of_draft(state, this))


def what_helps(
    state: State, log: Log, cause: BaseException | None, cost_is_unknown: bool
) -> list[str]:
    """Options for the next command: each spent limit doubled, and a way round a dead model."""
    options, words = state["options"], []
    spent: dict[str, Any] = dict(state["usage"])
    if state["status"] in CUT_SHORT and not options["review"]:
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
    unclear = [r["role"] for r in log.of_round(state, state["total_rounds"] + 1) if r["aside"]]
    if isinstance(cause, Unclear) and len(set(unclear)) < len(unclear):  # not for the first time
        words += ["--checker-model", "ANOTHER-MODEL"]
    return words


def is_plain(text: str) -> bool:
    """Whether every shell takes it as it is between double quotes. What was clipped is not."""
    return (
        text.isprintable()
        and not set(text) & set('"$`\\!%“”„')
        and "..." not in text
        and text[:1] != "-"
    )


def command(*words: str) -> str:
    """A command line that starts this program as the user did."""
    script = Path(PLACE.get().script).resolve()
    name = spelled(Path(script.name)) if script.parent == Path.cwd().resolve() else str(script)
    if Path(sys.argv[0]).stem == "maker-checker":
        start = ["maker-checker" if shutil.which("maker-checker") else sys.argv[0]]
    else:
        start = [this_python(), name]
    folder = ["--folder", spelled(at())] if at() != Path() else []
    typed = (f'"{x}"' if " " in x and is_plain(x) else shell_words(x) for x in words)
    return " ".join([shell_words(*start, *folder), *typed])


def this_python() -> str:
    """Its shortest name, from where the user stands."""
    python, here = Path(sys.executable), Path.cwd()
    if shutil.which(python.stem) == str(python) and "UV" not in os.environ:  # uv lends its PATH
        return python.stem
    return spelled(python.relative_to(here) if here in python.parent.parents else python)


def write_findings(review: State) -> str:
    """What a review objected to, as a file for the Maker to read. Gives its name."""
    name, found = f"{review['folder']}/findings.md", review["rounds"][-1]["checker_feedback"]
    write_file(at(name), f"{printable(found)}\n".encode())
    return name
