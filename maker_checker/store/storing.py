"""A run's folder and its state.json: where they lie, and how they are written and read."""

import json
import os
from typing import Any

from ..basics.errors import InputError
from ..basics.keys import hide_keys
from ..basics.place import at
from ..project.disk import write_file
from ..project.secrets import hide
from ..state import HOME, State, blank
from .formats import FORMAT, upgraded
from .replies import Log

DAMAGED = "{} is damaged, and was left untouched. Start a new run; the drafts are in that folder."


def new_state(task: str) -> State:
    state: State = blank(State) | {"format_version": FORMAT, "status": "running", "pending": {}}
    state["task"], state["session"] = task, os.urandom(16).hex()
    return state


def run_folders() -> list[str]:
    """Those of this folder's runs, the latest first."""
    names = [f"{HOME}/{path.name}" for path in at(HOME).glob("run-*") if path.name[4:].isdecimal()]
    return sorted(names, key=number_of, reverse=True)


def number_of(folder: str) -> int:
    return int(folder.rpartition("-")[2])


def new_folder() -> str:
    folder = f"{HOME}/run-{max(map(number_of, run_folders()), default=0) + 1:03}"
    at(folder).mkdir()
    return folder


def store(state: State, log: Log) -> None:
    """Write state.json. The replies reach their log as they come."""
    hide_from_git()
    log.save(at(state["folder"]))
    write_file(at(state["folder"], "state.json"), as_json(state).encode())


def hide_from_git() -> None:
    if not at(HOME, ".gitignore").exists():
        write_file(at(HOME, ".gitignore"), b"*\n")


def as_json(record: Any, indent: int | None = None) -> str:
    """An edit to loop.py may store anything, so what JSON cannot hold becomes text."""
    if options := record.get("options"):  # a test command is run as it is, and stored hidden
        record = record | {"options": options | {"test": list(map(hide, options["test"]))}}
    return hide_keys(json.dumps(record, indent=indent, default=str))


def last_run() -> tuple[State, Log]:
    for folder in run_folders():
        if at(folder, "state.json").exists():
            return run_in(folder)
    raise InputError("There is no run to resume or repeat in this folder. Start one with a task.")


def run_in(folder: str) -> tuple[State, Log]:
    """A state that is not sound is refused, and left alone."""
    path = at(folder, "state.json")
    if not path.is_file():
        raise InputError(f"{folder} holds no run. Runs are in folders such as .loop/run-001")
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format_version"]) <= FORMAT:
            return upgraded(stored | {"folder": folder})
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise InputError(DAMAGED.format(path)) from None
    raise InputError(f"{path} is from a newer loop.py (format {version}). Upgrade to resume.")
