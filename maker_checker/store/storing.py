"""A run's folder and its state.json: where they lie, and how they are written and read."""

import json
import os
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..keys import hide_keys
from ..place import as_named, at
from ..project.disk import write_file
from ..project.secrets import hide
from ..state import HOME, State, blank
from .formats import DAMAGE, FORMAT, upgraded
from .replies import Log


def new_state(task: str) -> State:
    state: State = blank(State) | {
        "format_version": FORMAT,
        "task": task,
        "status": "running",
        "pending": {},
        "session": os.urandom(16).hex(),
    }
    return state


def run_folders() -> list[Path]:
    """Those of this folder's runs, the latest first."""
    folders = [path for path in at(HOME).glob("run-*") if path.name[4:].isdecimal()]
    return sorted(folders, key=number_of, reverse=True)


def number_of(folder: Path) -> int:
    return int(folder.name[4:])


def new_folder() -> str:
    folder = HOME / f"run-{max(map(number_of, run_folders()), default=0) + 1:03}"
    at(folder).mkdir()
    return folder.as_posix()


class Store:
    """Call it to write a run's state.json. The replies reach their log as they come."""

    def __init__(self, state: State, log: Log) -> None:
        self.state, self.log = state, log
        self.rounds: list[str] = []  # a finished round never changes, so its JSON is kept

    def __call__(self) -> None:
        state, folder = self.state, at(self.state["folder"])
        if not at(HOME, ".gitignore").exists():
            write_file(at(HOME, ".gitignore"), b"*\n")
        self.log.save(folder)
        self.rounds += map(as_json, state["rounds"][len(self.rounds) :])
        rest = {key: value for key, value in state.items() if key != "rounds"}
        text = f'{as_json(rest)[:-1]}, "rounds": [{", ".join(self.rounds)}]}}'
        write_file(folder / "state.json", text.encode())


def as_json(record: Any, indent: int | None = None) -> str:
    """An edit to loop.py may store anything, so what JSON cannot hold becomes text."""
    if options := record.get("options"):  # a test command is run as it is, and stored hidden
        record = record | {"options": options | {"test": list(map(hide, options["test"]))}}
    return hide_keys(json.dumps(record, indent=indent, default=str))


def last_run() -> tuple[State, Log]:
    for folder in run_folders():
        if (folder / "state.json").exists():
            return run_in(folder)
    raise InputError("There is no run to resume or repeat in this folder. Start one with a task.")


def run_in(folder: Path) -> tuple[State, Log]:
    """A state that is not sound is refused, and left alone."""
    path = folder / "state.json"
    try:
        stored = json.loads(path.read_text("utf-8-sig", errors="replace"))
        if (version := stored["format_version"]) <= FORMAT:
            return upgraded(stored | {"folder": as_named(folder)}, folder)
    except DAMAGE:
        raise damaged(path) from None
    raise InputError(f"{path} is from a newer loop.py (format {version}). Upgrade to resume.")


def damaged(path: Path) -> InputError:
    advice = "It was left untouched. Start a new run; its candidates are still in that folder."
    return InputError(f"{path} is damaged. {advice}")
