"""One run of one test command: on which files, and what was seen while it ran."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from ...keys import hide_keys
from ...place import at
from ...text import fenced, source_of, two_ends
from .environment import environment
from .outputs import SKIPPED, TOTAL
from .watcher import real

MAX_OUTPUT = 6_000  # characters of a command's output that a model is shown


class Trial(NamedTuple):
    command: str
    output: str
    problem: str  # why it was not a pass, or ""
    seen: set[tuple[str, str]]  # the watcher's notes, such as ("loaded", "solution.py")

    @property
    def tally(self) -> list[int]:
        """How many tests ran, and how many were skipped."""
        total, skipped = (sum(map(int, each.findall(self.output))) for each in (TOTAL, SKIPPED))
        return [total - skipped, skipped]

    def report(self) -> str:
        heading = f"The test command `{self.command}` {self.problem or 'passed'}"
        output = two_ends(self.output, MAX_OUTPUT)
        return hide_keys(f"{heading}:\n{fenced(output)}" if output else f"{heading}.")


def watching(
    scratch: Path, names: list[str], tests: list[str], spoil: dict[str, str]
) -> dict[str, str]:
    """The environment in which each Python loads watcher.py, with this plan beside it."""
    plan = {
        "files": [real(at(name)) for name in names],
        "tests": [real(at(name)) for name in tests],
        "spoil": {real(at(name)): how for name, how in spoil.items()},
    }
    (scratch / "plan.json").write_text(json.dumps(plan))
    (scratch / "sitecustomize.py").write_text(source_of(f"{__package__}.watcher"), "utf-8")
    env = environment()
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(scratch), env.get("PYTHONPATH")]))
    return env


def notes_in(scratch: Path, names: list[str]) -> set[tuple[str, str]]:
    notes = (note.name.split("-") for note in scratch.glob("*-*"))
    return {(kind, names[int(place)]) for kind, place in notes}
