"""An objection that a failing check has proved. That check guards the later drafts, for free."""

from collections.abc import Callable

from ..console import say
from ..gates.tally import counted, listed
from ..state import Ask, Check, Round, State, Trial, Verdict, files_of
from ..text import Files, digest, paragraphs
from ..turns import appealed_against, since_turn
from .claims import Tried

TryClaims = Callable[[str, Files], Tried]  # runs the source of some checks on these files


def proofs(state: State) -> list[Trial]:
    """After a dispute only those count that the Checker, having heard it, still stood by."""
    found: dict[str, Trial] = {}
    for this in since_turn(state):
        if this["dispute"] and this["verdicts"]:
            found = {}
        found |= {check["source"]: check for check in this["checks"] if check.get("proof")}
    return list(found.values())


def objections_are_met(try_claims: TryClaims | None) -> Check:
    def check(state: State, this: Round, ask: Ask) -> Verdict:
        if not (try_claims and proofs(state)):
            return Verdict(True)
        files = files_of(state, this["candidate"])
        trials = [t for x in proofs(state) for t in try_claims(x["source"], files).checks[-1:]]
        this["objections"] = trials
        say(f"\n[EARLIER OBJECTIONS]: {counted(trials)}", "cyan")
        failed = listed("These checks from an earlier review fail", trials, False)
        if failed and not appealed_against(state, this):
            this["failure"] = digest(failed)
            return Verdict(False, failed)
        this["evidence"] = paragraphs(this["evidence"], failed)
        return Verdict(True)

    return check
