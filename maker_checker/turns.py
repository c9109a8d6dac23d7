"""Turns: the places in a run where the user gave a hint, edited a file or changed the judge."""

import copy
from typing import Any

from .run.formats import BLANK_TURN
from .state import Candidate, Round, State

Turn = dict[str, Any]
GAVE_UP = ("stuck", "blocked", "max_rounds_reached")


def take_turn(state: State, hint: str, edited: Candidate | None, new_judge: bool) -> Turn | None:
    """Record what has changed since the run stopped, if anything has."""
    approved, pending = is_approved(state), state["pending"]
    if not (hint or edited is not None or (new_judge and not approved)):
        return None
    turn = {**copy.deepcopy(BLANK_TURN), "after": len(state["rounds"]), "hint": hint}
    if edited is not None:
        turn.update(edited=True, start=edited)
    elif hint and approved:  # the reviews of that file are no feedback on the follow-up
        turn["start"] = state["rounds"][-1]["candidate"]
    elif hint and pending and not pending["hearing"]:
        turn["start"] = pending["candidate"]
    if hint or turn["edited"]:  # what was said of another task, or another file, is void
        turn["unfinished"], state["pending"] = pending.get("replies", {}), {}
    else:
        turn["hearing"] = state["status"] in GAVE_UP and bool(latest(state, ""))
    state["turns"].append(turn)
    return turn


def is_approved(state: State) -> bool:
    return any(this["result"] == "APPROVED" for this in since_turn(state)[-1:])


def hints(state: State) -> list[str]:
    return [turn["hint"] for turn in state["turns"] if turn["hint"]]


def last_turn(state: State, having: str = "") -> Turn:
    turns = (turn for turn in state["turns"][::-1] if not having or turn[having])
    return next(turns, BLANK_TURN)


def since_turn(state: State, having: str = "") -> list[Round]:
    return list(state["rounds"][last_turn(state, having)["after"] :])


def origin(state: State, first: Candidate) -> tuple[Candidate, list[Round]]:
    """Where the present line of work began, and its rounds so far."""
    for turn in state["turns"][::-1]:
        if turn["start"] or turn["edited"]:
            return turn["start"], state["rounds"][turn["after"] :]
    return first, list(state["rounds"])


def latest(state: State, first: Candidate) -> Candidate:
    start, rounds = origin(state, first)
    return next((this["candidate"] for this in rounds[::-1] if this["candidate"]), start)


def hearing_is_due(state: State) -> bool:
    """Also after an interruption, and after yet another change of judge."""
    for turn in state["turns"][::-1]:
        if turn["after"] < len(state["rounds"]) or turn["hint"] or turn["edited"]:
            break
        if turn["hearing"]:
            return True
    return False
