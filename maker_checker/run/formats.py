"""The formats of state.json, and the way from an old one to today's."""

import os
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, is_typeddict

from ..files.disk import mode_of, read_bytes
from ..files.workspace import ABSENT, Backup
from ..options import Options
from ..report.facts import basis_of
from ..state import Round, State, blank, keys_of
from ..text import digest

FORMAT = 3
IN_EVERY_FORMAT = {"task", "options", "status", "usage", "replies"}
RUNGS_1 = ["file", "syntax", "tests", "repeat", "review", ""]  # by the height of a round


def upgraded(stored: Any, folder: Path) -> State | None:
    """The state in today's format, or None if it is damaged."""
    try:
        version = stored["format_version"]
        rounds = [*stored["rounds"], *filter(None, [stored["pending"]])]
        if version < FORMAT and stored.keys() >= IN_EVERY_FORMAT:  # what it lacks is blank
            stored = blank(State) | stored
            for this in rounds:
                this |= blank(Round) | this
        stored["options"] = Options().stored() | stored["options"]
        Options(**stored["options"])  # raises for an option that is not one of ours
        if not fits(stored | {"pending": stored["pending"] or blank(Round)}, State):
            return None
        if version == 1:
            from_format_1(stored, rounds, folder)
        if stored["undo"]:
            dict(stored["undo"]["files"]), dict(stored["undo"]["lent"])
    except (LookupError, TypeError, ValueError, AttributeError):
        return None
    if any(this["result"] == "APPROVED" and not this["candidate"] for this in rounds):
        return None
    if version < 3:
        for this in rounds:
            this["height"] += this["height"] >= 3  # objections are a rung after the examples
    state: State = stored | {"format_version": FORMAT, "basis": basis_of(stored)}
    return state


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


def fits(value: Any, kind: Any) -> bool:
    """Whether a value has the keys and the types that state.py gives it."""
    outer, inner = get_origin(kind) or kind, get_args(kind)
    if is_typeddict(kind):
        return isinstance(value, dict) and all(
            fits(value[key], each) if key in value else not kind.__total__
            for key, each in keys_of(kind).items()
        )
    if isinstance(kind, UnionType):
        return any(fits(value, each) for each in inner)
    if inner and isinstance(value, outer):
        return all(fits(each, inner[-1]) for each in (value.values() if outer is dict else value))
    return kind is Any or isinstance(value, (int, float) if kind in (int, float) else outer)
