"""The formats of a stored run, and the way from an old one to today's."""

import os
from pathlib import Path
from typing import Any

from ..project.disk import mode_of, read_bytes
from ..state import Round, State, blank
from ..text import digest
from .replies import Log, Reply, log_in, turn_of

FORMAT = 5
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
SEVERAL_TYPES: dict[str, Any] = {"candidate": str | dict, "score": int | float | None}
IN_EVERY_FORMAT = {"format_version", "task", "options", "status", "usage"}
RUNGS_1 = ["file", "syntax", "tests", "repeat", "review", ""]  # by the height of a round


def upgraded(state: Any, folder: Path) -> tuple[State, Log]:
    """The run in today's format. Raises one of DAMAGE if it is not sound."""
    rounds = [*state["rounds"], *filter(None, [state["pending"]])]
    if not state.keys() >= IN_EVERY_FORMAT:
        raise KeyError
    complete(state, State)
    for this in rounds:
        complete(this, Round)
        if this["result"] == "APPROVED" and not this["candidate"]:
            raise ValueError
    version, state["format_version"] = state["format_version"], FORMAT
    if version == 1:
        from_format_1(state, rounds, folder)
    if version <= 2:
        for this in rounds:
            this["height"] += this["height"] >= 3  # the ladder gained a rung
    if version <= 4:
        approved = [this for this in rounds if this["result"] == "APPROVED"]
        state["kept"] = [x for this in approved[-1:] for x in this["checks"] if x["passed"]]
    return state, from_format_3(state, rounds) if version <= 3 else log_in(folder)


def complete(record: Any, kind: Any) -> None:
    """What a record lacks is blank. What it has must be of the type that state.py gives it."""
    for key, empty in blank(kind).items():
        if not isinstance(record.setdefault(key, empty), SEVERAL_TYPES.get(key, type(empty))):
            raise TypeError(key)


def from_format_1(state: Any, rounds: list[Round], folder: Path) -> None:
    def backup(name: str) -> dict[str, Any]:
        path = folder / "kept" / name
        data = read_bytes(path)
        was = "" if data is None else digest(data)
        return {"was": was, "copy": name and f"kept/{name}", "mode": mode_of(path)}

    for this in rounds:
        height = min(this["height"], 5)
        this["height"] = height + (height >= 2)  # the examples are a rung before the tests
        this["stopped_by"] = RUNGS_1[height] if this["result"] else ""
        this["tested"] = bool(this["evidence"] and state["options"]["test"])

    name = state["options"]["file"] or "solution.py"
    state.update(name=name, session=os.urandom(16).hex())
    state["left"] = {name: backup(state["original"])["was"]}
    if undo := state["undo"]:  # as recovery.py reads it
        copies = {**undo["context"], undo["file"]: state["original"]}
        files = {path: backup(copy) for path, copy in copies.items()}
        state["undo"] = {"files": files, "lent": {undo["file"]: undo["candidate"]}}


def from_format_3(state: Any, rounds: list[Any]) -> Log:
    """The replies lay in four fields of each round, and of the state itself for the Tester's."""
    log = Log([], is_saved=False)

    def move(record: Any, field: str, number: int, turn: int) -> None:
        models, asked, reused = (record.pop(key, {}) for key in ("models", "asked", "reused"))
        for key, reply in record.pop(field, {}).items():
            role, _, aside = key.partition(" (")  # as in "Checker (unclear)"
            known = {"round": number, "turn": turn, "role": role, "aside": aside.rstrip(")*")}
            known |= {"reply": reply, "model": models.get(key, ""), "request": asked.get(key, "")}
            log.replies.append(blank(Reply) | known | {"reused": key in reused})

    state["options"] = {"review": False, "local": False} | state["options"]
    move(state, "replies", 0, 0)
    for this in rounds:
        move(this, "replies", this["number"], turn_of(state, this["number"]))
    for turn in state["turns"]:
        move(turn, "unfinished", turn["after"] + 1, turn_of(state, turn["after"] + 1) - 1)
    # Our own rewording of a prompt, or of a fingerprint, must not pass for another judge.
    state["judge"] = {
        key: was for key, was in state["judge"].items() if key in ("checks", "context")
    }
    if state["again"]:
        state["again"] |= {"name": state["name"], "differences": ""}
    return log
