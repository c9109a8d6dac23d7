"""The end of a run: the approved files go into place, and everything is written down."""

import contextlib

from ..console import say
from ..errors import NoFile, Stop
from ..model.asking import Answer
from ..model.budget import Meter
from ..place import at
from ..project.disk import read_bytes
from ..project.workspace import Workspace
from ..report.basis import basis_of, best_round, was_rejected
from ..report.offers import command, write_findings
from ..report.pages import Pages
from ..report.summarizer import write_report
from ..state import Round, State, blank, files_of, note, place_of_draft
from ..store.storing import Store
from ..turns import is_approved
from .endings import ending_for

LOST = "\nA reply could not be stored, so --resume will pay for it again."


def end(workspace: Workspace, meter: Meter, store: Store, pages: Pages) -> None:
    """state.json says approved only if the approved files are in place."""
    state = store.state
    with contextlib.suppress(Stop):
        meter.check_clock()
    state["pending"] = state["pending"] and blank(Round) | state["pending"]
    try:
        if best := best_round(state):
            with contextlib.suppress(NoFile, OSError):
                workspace.save_draft(best)  # again, if `git clean` has taken it
            state["best_candidate"] = place_of_draft(state, best)
        if was_rejected(state):
            state["reason"] = "The review did not approve it."
            write_findings(state)
        if state["status"] == "approved":
            deliver(state, workspace)
        else:
            store()
    except Exception as problem:
        state["status"], state["reason"] = ending_for(problem)
        state["basis"] = []
        with contextlib.suppress(OSError):
            store()
    if store.log.has_lost_one:
        state["reason"] += LOST
    try:
        pages.write_state()
    except Exception as problem:
        if state["status"] != "error":  # or it has been told already
            note(state, f"STATE.md is not up to date. {ending_for(problem)[1]}")


def deliver(state: State, workspace: Workspace) -> None:
    """Also stores the state."""
    if not is_approved(state):
        raise Stop("A stop rule said approved, but the last round was not.")
    last = state["rounds"][-1]
    if not last["ruling"] and any(x["passed"] is False and x.get("gate") for x in last["examples"]):
        raise Stop("An example fails, and no Checker in CHECKS has ruled on it.")
    state["basis"] = basis_of(state)
    if not state["options"]["review"]:
        return workspace.deliver(files_of(state, last["candidate"]), place_of_draft(state, last))
    moved = any(read_bytes(at(name)) != file.data for name, file in workspace.own.items())
    if moved and not state["change"]:
        raise Stop(f"{state['name']} changed while it was being reviewed.")
    workspace.save()


def report_on(answer: Answer, store: Store, pages: Pages, flags: list[str]) -> None:
    """Write REPORT.md after a run. If the Summarizer fails, the run's status stands."""
    state = store.state
    how_it_ended = f"{state['status']} after {state['total_rounds']}"
    if state["reported"] == how_it_ended:
        return
    try:
        pages.write_state()  # it may have been replaced since the run ended
        try:
            write_report(pages, answer)
            state["reported"] = how_it_ended
        except Stop as stop:
            write_report(pages, None)
            again = command("--resume", *flags)
            say(f"REPORT.md has no summary: {stop}\nTo add one: {again}", "yellow")
        store()
        pages.write_state()
    except (Exception, KeyboardInterrupt) as problem:
        say(f"REPORT.md was not written. {ending_for(problem)[1]}", "yellow")
