"""The ladder: loop.py's checks, with the package's free rungs between them."""

from collections.abc import Callable, Sequence

import loop

from ..state import Round, State
from ..text import paragraphs
from ..turns import since_turn

Check = Callable[[State, Round, loop.Ask], loop.Verdict]
BEFORE_REVIEW = ("file", "syntax", "examples", "tests")


def ladder(
    wrapped: dict[Check, tuple[str, Check]],
    free: Sequence[tuple[str, Check]],
    tick: Callable[[], None],
) -> list[Check]:
    """loop.CHECKS in its own order. The free rungs follow the two that read the file."""
    own = [wrapped.get(each) or (getattr(each, "__name__", "check"), each) for each in loop.CHECKS]
    place = max((n + 1 for n, (name, _) in enumerate(own) if name in ("file", "syntax")), default=0)
    return [rung(name, check, tick) for name, check in [*own[:place], *free, *own[place:]]]


def rung(name: str, check: Check, tick: Callable[[], None]) -> Check:
    def climbing(state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        if name != "file":  # a reply that is paid for is always read
            tick()
        verdict = check(state, this, ask)
        if verdict.passed:
            this["height"] += 1
        else:
            this["stopped_by"] = name
        return verdict._replace(feedback=str(verdict.feedback or ""))

    return climbing


def appealed_against(state: State, this: Round) -> Round | None:
    """The round whose objection the Maker disputes, if it may: once a file, and never tests."""
    if not this["dispute"]:
        return None
    if any(r["dispute"] and r["candidate"] == this["candidate"] for r in since_turn(state)):
        return None
    same = [r for r in state["rounds"] if r["candidate"] == this["candidate"]]
    last = next((r for r in same[::-1] if r["stopped_by"] != "repeat"), None)
    return last if last and last["stopped_by"] in ("examples", "review") else None


def is_new(resumed_after: int) -> Check:
    """Asking again until some Checker says yes is not review."""

    def check(state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        if appealed_against(state, this):
            return loop.Verdict(True)
        for earlier in since_turn(state):
            # Red tests from before a --resume are forgiven: the user may have mended them.
            stands = earlier["stopped_by"] not in BEFORE_REVIEW or earlier["number"] > resumed_after
            if stands and earlier["candidate"] == this["candidate"]:
                refusal = "Only a Checker or an example can be disputed, once for each file."
                again = (
                    f"This file is unchanged since round {earlier['number']}, which rejected it:"
                )
                words = paragraphs(this["dispute"] and refusal, again, earlier["checker_feedback"])
                return loop.Verdict(False, words)
        this["dispute"] = ""  # no objection stood, so this is a hearing like any other
        return loop.Verdict(True)

    return check
