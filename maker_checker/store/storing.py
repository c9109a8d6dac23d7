"""state.json: where it lies, and how it is written and read."""

import json
import os
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..keys import hide_keys
from ..place import as_named, at
from ..project.disk import write_file
from ..state import HOME, State, blank, records_in
from .formats import DAMAGE, FORMAT, upgraded


def new_state(task: str) -> State:
    state: State = blank(State) | {
        "format_version": FORMAT,
        "task": task,
        "status": "running",
        "pending": {},
        "session": os.urandom(16).hex(),
    }
    return state


def run_folders(home: Path) -> dict[int, Path]:
    return {int(p.name[4:]): p for p in home.glob("run-*") if p.name[4:].isdecimal()}


def new_folder() -> str:
    folder = HOME / f"run-{max(run_folders(at(HOME)), default=0) + 1:03}"
    at(folder).mkdir()
    return folder.as_posix()


class Store:
    """Writes a run's state.json, and knows whether every reply has reached it."""

    def __init__(self, state: State) -> None:
        self.state, self.replies = state, count_replies(state)
        self.rounds: list[str] = []  # a finished round never changes, so its JSON is kept

    def __call__(self) -> None:
        state = self.state
        self.rounds += map(as_json, state["rounds"][len(self.rounds) :])
        rest = {key: value for key, value in state.items() if key != "rounds"}
        text = f'{as_json(rest)[:-1]}, "rounds": [{", ".join(self.rounds)}]}}'
        write_file(at(state["folder"], "state.json"), text.encode())
        self.replies = count_replies(state)

    def has_lost_a_reply(self) -> bool:
        return count_replies(self.state) > self.replies


def count_replies(state: State) -> int:
    return sum(len(record.get("replies", ())) for record in records_in(state))


def store(state: State) -> None:
    Store(state)()


def as_json(value: Any, indent: int | None = None) -> str:
    # An edit to loop.py may store anything, so what JSON cannot hold becomes text.
    return hide_keys(json.dumps(value, indent=indent, default=str))


def last_state(home: Path | None = None) -> State:
    """The state of the latest run in a folder."""
    for _, folder in sorted(run_folders(home or at(HOME)).items(), reverse=True):
        if (folder / "state.json").exists():
            return state_in(folder)
    raise InputError("There is no run to resume or repeat in this folder. Start one with a task.")


def state_in(folder: Path) -> State:
    """A state that is not sound is refused, and left alone."""
    path = folder / "state.json"
    try:
        stored = json.loads(path.read_text("utf-8-sig", errors="replace"))
        if (version := stored["format_version"]) <= FORMAT:
            state: State = upgraded(stored, folder) | {"folder": as_named(folder)}
            return state
    except DAMAGE:
        advice = "It was left untouched. Start a new run; its candidates are still in that folder."
        raise InputError(f"{path} is damaged. {advice}") from None
    raise InputError(f"{path} is from a newer loop.py (format {version}). Upgrade to resume.")
