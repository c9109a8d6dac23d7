"""The formats of state.json, and the way from an old one to today's."""

import os
from pathlib import Path
from typing import Any

from ..project.disk import mode_of, read_bytes
from ..project.workspace import ABSENT, Backup
from ..report.facts import basis_of
from ..run.options import Options
from ..state import Round, State, blank
from ..text import digest

FORMAT = 3
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
SEVERAL_TYPES: dict[str, Any] = {"candidate": str | dict, "score": int | float | None}
IN_EVERY_FORMAT = {"format_version", "task", "options", "status", "usage", "replies"}
RUNGS_1 = ["file", "syntax", "tests", "repeat", "review", ""]  # by the height of a round


def upgraded(state: Any, folder: Path) -> Any:
    """The state in today's format. Raises one of DAMAGE if it is not sound."""
    rounds = [*state["rounds"], *filter(None, [state["pending"]])]
    if not state.keys() >= IN_EVERY_FORMAT:
        raise KeyError
    complete(state, State)
    Options(**state["options"])  # raises for an option that is not one of ours
    state["options"] = Options().stored() | state["options"]
    for this in rounds:
        complete(this, Round)
        if this["result"] == "APPROVED" and not this["candidate"]:
            raise ValueError
    if state["format_version"] == 1:
        from_format_1(state, rounds, folder)
    if state["format_version"] < 3:
        for this in rounds:
            this["height"] += this["height"] >= 3  # objections are a rung after the examples
    if state["undo"]:
        dict(state["undo"]["files"]), dict(state["undo"]["lent"])
    return state | {"format_version": FORMAT, "basis": basis_of(state)}


def from_format_1(state: Any, rounds: list[Round], folder: Path) -> None:
    def copy_of(name: str) -> Backup:
        path = folder / "kept" / name
        data = read_bytes(path)
        if data is None:
            return ABSENT
        return {"was": digest(data), "copy": f"kept/{name}", "mode": mode_of(path)}

    for this in rounds:
        height = min(this["height"], 5)
        this["height"] = height + (height >= 2)  # the examples are a rung before the tests
        this["stopped_by"] = RUNGS_1[height] if this["result"] else ""
        this["tested"] = bool(this["evidence"] and state["options"]["test"])

    name, undo = state["options"]["file"] or "solution.py", state["undo"]
    left = {name: copy_of(state["original"])["was"]}
    state.update(name=name, session=os.urandom(16).hex(), undo={}, left=left)
    if undo:
        copies = {**undo["context"], undo["file"]: state["original"]}
        files = {path: copy_of(kept) for path, kept in copies.items()}
        # If the copies have been cleared away, there is nothing to put back.
        if all(files[path]["copy"] for path, kept in copies.items() if kept):
            state["undo"] = {"files": files, "lent": {undo["file"]: undo["candidate"]}}


def complete(record: Any, kind: Any) -> None:
    """What a record lacks is blank. What it has must be of the type that state.py gives it."""
    for key, empty in blank(kind).items():
        if not isinstance(record.setdefault(key, empty), SEVERAL_TYPES.get(key, type(empty))):
            raise TypeError(key)
