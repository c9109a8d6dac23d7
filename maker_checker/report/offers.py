"""The commands that a message offers, spelled for the user's own shell and Python."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from ..basics.place import PLACE, at
from ..basics.text import shell_words
from ..parts import Run
from ..store.turns import since_turn


def resume(run: Run, *hint: str) -> str:
    """The command to go on with. In it, each limit that is spent is doubled."""
    words, rounds = ["--resume", *hint], since_turn(run.state, "hint")
    spent: Any = {**run.state["usage"], "rounds": 0 if hint else len(rounds)}  # A hint renews them.
    for what in ("rounds", "requests", "seconds", "cost"):
        if 0 < (run.state["options"][f"max_{what}"] or 0) <= spent[what]:
            words += [f"--max-{what}", f"{2 * spent[what]:g}"]
    return command(*words, *sandbox_flag(run))


def sandbox_flag(run: Run) -> list[str]:
    """It is never stored, so each command must carry it."""
    return ["--no-sandbox"] if run.options.no_sandbox else []


def is_plain(text: str) -> bool:
    """Whether every shell takes it as it is between double quotes. What was clipped is not."""
    has_a_sign = set(text) & set('"$`\\!%“”„') or "..." in text or text.startswith("-")
    return text.isprintable() and not has_a_sign


def command(*words: str) -> str:
    """A command line that starts this program as the user did."""
    python = Path(sys.executable)
    is_on_path = shutil.which(python.stem) == str(python) and "UV" not in os.environ  # uv lends one
    start = [python.stem if is_on_path else short(python), short(Path(PLACE.get().script))]
    if Path(sys.argv[0]).stem == "maker-checker":
        start = ["maker-checker" if shutil.which("maker-checker") else sys.argv[0]]
    if at() != Path():
        start += ["--folder", short(at())]
    typed = (f'"{x}"' if " " in x and is_plain(x) else shell_words(x) for x in words)
    return " ".join([shell_words(*start), *typed])


def short(path: Path) -> str:
    """From where the user stands, and so that no program takes it for an option."""
    name = str(path).removeprefix(os.getcwd() + os.sep)
    return os.path.join(".", name) if name.startswith("-") else name
