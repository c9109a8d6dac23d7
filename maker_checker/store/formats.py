"""The formats of a stored run, and the way from an old one to today's."""

from typing import Any

from ..basics.place import at
from ..basics.text import digest
from ..options import FIELDS, Options
from ..project.disk import fingerprint, read_bytes
from ..state import Round, State, blank
from .replies import Log, Reply, log_in, turn_of

FORMAT = 5
SEVERAL_TYPES: dict[str, Any] = {"candidate": str | dict, "score": int | float | None}
IN_EVERY_FORMAT = {"format_version", "task", "options", "status", "usage"}
CHECKS_1 = ["file", "syntax", "tests", "repeat", "review", ""]  # by the height of a round


def upgraded(state: Any) -> tuple[State, Log]:
    """The run in today's format. One that is not sound raises an error."""
    rounds = [*state["rounds"], *filter(None, [state["pending"]])]
    if IN_EVERY_FORMAT - state.keys() or state["options"].keys() - FIELDS:
        raise KeyError
    complete(state, State)
    version, state["format_version"] = state["format_version"], FORMAT
    state["options"] = Options().stored() | state["options"]
    if version == 1:
        from_format_1(state, rounds)
    for this in rounds:
        complete(this, Round)
        this["height"] += version <= 2 and this["height"] >= 3  # there is one more check now
        if this["result"] == "APPROVED":
            if not this["candidate"]:
                raise ValueError
            if version <= 4:
                state["kept"] = [check for check in this["checks"] if check["passed"]]
    for name, text in state.pop("base", {}).items():  # what --again was allowed to replace
        if digest(text) != state["left"].get(name):
            state["spared"].append(name)
    return state, from_format_3(state, rounds) if version <= 3 else log_in(at(state["folder"]))


def complete(record: Any, kind: Any) -> None:
    """What a record lacks is blank. What it has must be of the type that state.py gives it."""
    for key, empty in blank(kind).items():
        if not isinstance(record.setdefault(key, empty), SEVERAL_TYPES.get(key, type(empty))):
            raise TypeError(key)


def from_format_1(state: Any, rounds: list[Round]) -> None:
    for this in rounds:
        height = min(this["height"], 5)
        this["height"] = height + (height >= 2)  # the examples now come before the tests
        this["stopped_by"] = CHECKS_1[height] if this["result"] else ""
        this["tested"] = bool(this["evidence"] and state["options"]["test"])
    name, copy = state["options"]["file"] or "solution.py", f"kept/{state['original']}"
    state.update(name=name, left={name: fingerprint(read_bytes(at(state["folder"], copy)))})
    if undo := state["undo"]:  # as recovery.py reads it
        files = {name: {"copy": state["original"] and copy}}
        state["undo"] = {"files": files, "lent": {name: undo["candidate"]}}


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

    move(state, "replies", 0, 0)
    for this in rounds:
        move(this, "replies", this["number"], turn_of(state, this["number"]))
    for turn in state["turns"]:
        move(turn, "unfinished", turn["after"] + 1, turn_of(state, turn["after"] + 1) - 1)
    return log
