"""state.json: what is in it, and how it is written and read. docs/files.md describes it."""

import copy
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import InputError
from .files.disk import write_file
from .keys import hide_keys
from .run.formats import BLANK_ROUND, BLANK_STATE, FORMAT, upgraded
from .text import Files, load_json

State = dict[str, Any]
Round = dict[str, Any]
Candidate = str | Files  # one file is its text, and several are their texts by name
HOME = Path(".loop")


def new_state(task: str) -> State:
    return {**copy.deepcopy(BLANK_STATE), "task": task, "session": os.urandom(16).hex()}


def blank_round() -> Round:
    return copy.deepcopy(BLANK_ROUND)


def note(state: State, text: str) -> None:
    """Something that the user must not miss. It is said at the end of the run."""
    if text not in state["notes"]:
        state["notes"].append(text)


def names_in(state: State) -> list[str]:
    """The files that the Maker may change."""
    files = state["options"].get("file")
    return files if isinstance(files, list) else [state["name"]]


def files_of(state: State, candidate: Candidate) -> Files:
    return candidate if isinstance(candidate, dict) else dict.fromkeys(names_in(state), candidate)


def candidate_of(files: Files) -> Candidate:
    return files if len(files) > 1 and any(files.values()) else "".join(files.values())


def copies_of(state: State, this: Round) -> Iterator[tuple[str, Path]]:
    """Where each file of a round's candidate is saved."""
    stem, names = Path(state["folder"], f"round-{this['number']}"), names_in(state)
    for number, name in enumerate(names, 1):
        if len(names) == 1:
            yield name, stem.with_suffix(Path(name).suffix)
        else:
            yield name, stem / f"{number}-{Path(name).name}"


def run_folders(home: Path = HOME) -> dict[int, Path]:
    return {int(p.name[4:]): p for p in home.glob("run-*") if p.name[4:].isdecimal()}


def new_folder() -> Path:
    folder = HOME / f"run-{max(run_folders(), default=0) + 1:03}"
    folder.mkdir()
    return folder


def store(state: State, encoded: list[str] | None = None) -> None:
    """Write state.json. A finished round never changes, so `encoded` remembers its JSON."""
    encoded = [] if encoded is None else encoded
    encoded += [hide_keys(as_json(this)) for this in state["rounds"][len(encoded) :]]
    rest = {key: value for key, value in state.items() if key != "rounds"}
    rest["pending"] = state["pending"] and {**BLANK_ROUND, **state["pending"]}
    text = f'{hide_keys(as_json(rest))[:-1]}, "rounds": [{", ".join(encoded)}]}}'
    write_file(Path(state["folder"], "state.json"), text.encode())


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, default=str)  # an edit to loop.py may store anything


def last_state(home: Path = HOME) -> State:
    """The state of the latest run in a folder. One that is not sound is left alone."""
    paths = [folder / "state.json" for _, folder in sorted(run_folders(home).items())]
    path = next((path for path in paths[::-1] if path.exists()), None)
    if not path:
        raise InputError("There is no run to resume in this folder. Start one with a task.")
    stored = load_json(path.read_text("utf-8-sig", errors="replace"))
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path} is from a newer loop.py (format {version}). Upgrade to resume.")
    if not (state := upgraded(stored, path.parent)):
        advice = "It was left untouched. Start a new run; its candidates are still in that folder."
        raise InputError(f"{path} is damaged. {advice}")
    return {**state, "folder": path.parent.as_posix()}
