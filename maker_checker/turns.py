"""Where the present line of work began: at a hint, an edit, other Checkers or a fresh start."""

from .state import NO_ROUND, Candidate, Round, State, Turn, blank

GAVE_UP = ("stuck", "blocked", "max_rounds_reached")


def take_turn(state: State, hint: str, edited: Candidate | None, new_judge: bool) -> Turn | None:
    """Record what has changed since the run stopped, if anything has."""
    approved, pending = is_approved(state), state["pending"]
    if not (hint or edited is not None or (new_judge and not approved)):
        return None
    turn: Turn = blank(Turn) | {"after": len(state["rounds"]), "hint": hint}
    if edited is not None:
        turn["edited"], turn["start"] = True, edited
    elif hint and approved:  # the reviews of that file are no feedback on the follow-up
        turn["start"] = state["rounds"][-1]["candidate"]
    elif hint and pending and not pending["hearing"]:
        turn["start"] = pending["candidate"]
    if hint or turn["edited"]:  # what was said of another task, or another file, is void
        state["pending"] = NO_ROUND()
    else:
        turn["hearing"] = state["status"] in GAVE_UP and bool(latest(state, ""))
    state["turns"].append(turn)
    return turn


def is_approved(state: State) -> bool:
    return any(this["result"] == "APPROVED" for this in since_turn(state)[-1:])


def hints(state: State) -> list[str]:
    return [turn["hint"] for turn in state["turns"] if turn["hint"]]


def last_turn(state: State, having: str = "") -> Turn:
    turns = (turn for turn in state["turns"][::-1] if not having or turn.get(having))
    return next(turns, blank(Turn))


def since_turn(state: State, having: str = "") -> list[Round]:
    return state["rounds"][last_turn(state, having)["after"] :]


def origin(state: State, first: Candidate) -> tuple[Candidate, list[Round]]:
    """The file that work went on from, and the rounds since then that the Maker is told of."""
    start, rounds = first, state["rounds"]
    for turn in state["turns"]:
        if turn["start"] or turn["edited"]:
            start, rounds = turn["start"], state["rounds"][turn["after"] :]
    fresh = [n for n, this in enumerate([*rounds, state["pending"]]) if this.get("fresh")]
    return start, rounds[max(fresh, default=0) :]


def latest(state: State, first: Candidate) -> Candidate:
    start, rounds = origin(state, first)
    return next((this["candidate"] for this in rounds[::-1] if this["candidate"]), start)


def review_is_due(state: State) -> bool:
    """Also after an interruption, and after yet another change of judge."""
    for turn in state["turns"][::-1]:
        if turn["after"] < len(state["rounds"]) or turn["hint"] or turn["edited"]:
            break
        if turn["hearing"]:
            return True
    return False


def appealed_against(state: State, this: Round) -> Round | None:
    """The round whose objection the Maker disputes, if it may: once a file, and never tests."""
    if not this["dispute"]:
        return None
    if any(r["dispute"] and r["candidate"] == this["candidate"] for r in since_turn(state)):
        return None
    same = [r for r in state["rounds"] if r["candidate"] == this["candidate"]]
    last = next((r for r in same[::-1] if r["stopped_by"] != "repeat"), None)
    return last if last and can_be_disputed(last) else None


def can_be_disputed(this: Round) -> bool:
    return this["stopped_by"] in ("examples", "review")
