"""The formats of state.json, and the way from an old one to today's."""

import os
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, is_typeddict

from ..files.disk import mode_of, read_bytes
from ..report.facts import basis_of
from ..state import Round, State, blank, keys_of
from ..text import digest

FORMAT = 3
ADDED = {  # the keys that each format added to the state, and to a round
    2: (
        "name turns left judge tests chose_model session",
        "stopped_by hearing missed dispute dropped examples tested hollow",
    ),
    3: (
        "asked reused basis start change own_checks prompts again kept_checks",
        "asked reused fresh objections tester checks questions said",
    ),
}
RUNGS_1 = ["file", "syntax", "tests", "repeat", "review", ""]


def upgraded(stored: Any, folder: Path) -> State | None:
    """The state in today's format, or None if it is damaged."""
    try:
        version = stored["format_version"]
        rounds = [*stored["rounds"], *filter(None, [stored["pending"]])]
        for later in range(version + 1, FORMAT + 1):
            fill(stored, State, ADDED[later][0])
            for this in rounds:
                fill(this, Round, ADDED[later][1])
        if not fits({**stored, "pending": stored["pending"] or blank(Round)}, State):
            return None
        if version == 1:
            from_format_1(stored, rounds, folder)
        if stored["undo"]:
            dict(stored["undo"]["files"]), dict(stored["undo"]["lent"])
    except (LookupError, TypeError, ValueError, AttributeError):
        return None
    if any(this["result"] == "APPROVED" and not this["candidate"] for this in rounds):
        return None
    state: State = stored
    if version < 3:
        from_format_2(state, rounds)
    state["format_version"] = FORMAT
    return state


def fill(record: Any, kind: Any, keys: str) -> None:
    record.update({key: blank(keys_of(kind)[key]) for key in keys.split()})


def from_format_1(state: Any, rounds: list[Round], folder: Path) -> None:
    def copy_of(name: str) -> dict[str, Any]:
        path = folder / "kept" / name
        data = read_bytes(path) if name else None
        if data is None:
            return {"was": "", "copy": "", "mode": None}
        return {"was": digest(data), "copy": f"kept/{name}", "mode": mode_of(path)}

    for this in rounds:
        height = min(int(this["height"]), 5)
        this["height"] = height + (height >= 2)  # the examples are a rung before the tests
        this["stopped_by"] = RUNGS_1[height] if this["result"] else ""
        this["tested"] = bool(this["evidence"] and state["options"].get("test"))

    name, undo = str(state["options"].get("file") or "solution.py"), state["undo"]
    state.update(name=name, session=os.urandom(16).hex(), undo={})
    state["left"] = {name: copy_of(state["original"])["was"]}
    if undo:
        copies = {**undo["context"], undo["file"]: state["original"]}
        files = {path: copy_of(str(kept)) for path, kept in copies.items()}
        # If the copies have been cleared away, there is nothing to put back.
        if all(files[path]["copy"] for path, kept in copies.items() if kept):
            state["undo"] = {"files": files, "lent": {undo["file"]: undo["candidate"]}}


def from_format_2(state: State, rounds: list[Round]) -> None:
    for this in rounds:
        this["height"] += this["height"] >= 3  # earlier objections are a rung after the examples
    state["basis"] = basis_of(state)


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
