"""Where the present line of work began: at a hint, an edit, other Checkers or a fresh start."""

from ..state import Candidate, Round, State, Turn, blank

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
        turn["start"] = last_round(state)["candidate"]
    elif hint and pending and not pending["hearing"]:
        turn["start"] = pending["candidate"]
    if hint or turn["edited"]:  # what was said of another task, or another file, is void
        state["pending"] = {}  # type: ignore[typeddict-item]
    else:
        turn["hearing"] = state["status"] in GAVE_UP and bool(latest(state, ""))
    state["turns"].append(turn)
    return turn


def is_approved(state: State) -> bool:
    return bool(since_turn(state)) and last_round(state)["result"] == "APPROVED"


def hints(state: State) -> list[str]:
    return [turn["hint"] for turn in state["turns"] if turn["hint"]]


def last_turn(state: State, having: str = "") -> Turn:
    turns = (turn for turn in state["turns"][::-1] if not having or turn.get(having))
    return next(turns, blank(Turn))


def since_turn(state: State, having: str = "") -> list[Round]:
    return state["rounds"][last_turn(state, having)["after"] :]


def origin(state: State, first: Candidate) -> tuple[Candidate, list[Round]]:
    """The file that work went on from, and the rounds since then that the Maker is told of."""
    turn = last_turn(state, "start")
    fresh = [x["number"] - 1 for x in [*state["rounds"], state["pending"]] if x.get("fresh")]
    return turn["start"] or first, state["rounds"][max([turn["after"], *fresh]) :]


def latest(state: State, first: Candidate) -> Candidate:
    start, rounds = origin(state, first)
    return next((this["candidate"] for this in rounds[::-1] if this["candidate"]), start)


def appealed_against(state: State, this: Round) -> Round | None:
    """The round whose objection the Maker disputes, if it may: once a file, and never tests."""
    same = [each for each in state["rounds"] if each["candidate"] == this["candidate"]]
    is_first = this["dispute"] and not any(x["dispute"] for x in since_turn(state) if x in same)
    return next(filter(can_be_disputed, same[::-1]), None) if is_first else None


def can_be_disputed(this: Round) -> bool:
    return this["stopped_by"] in ("examples", "review")


def last_round(state: State) -> Round:
    """A blank one, if there is none yet."""
    last: Round = state["rounds"][-1] if state["rounds"] else blank(Round)
    return last
