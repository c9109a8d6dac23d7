"""The end of a run: the approved files go into place, and everything is written down."""

import contextlib
from collections.abc import Callable
from functools import partial

import loop

from ..console import say
from ..model.asking import Answer
from ..model.budget import Meter
from ..place import as_named, at
from ..project.disk import read_bytes, write_file
from ..project.workspace import Workspace
from ..report import summarizer as summary
from ..report.facts import basis_of, best_round, passed_checks
from ..report.offers import command
from ..review.claims import as_test_file
from ..state import Round, State, blank, copies_of, files_of, names_in, note
from ..store.storing import Store
from ..turns import is_approved
from .endings import ending_for

LOST = "\nA reply could not be stored, so --resume will pay for it again."


def end(state: State, workspace: Workspace, meter: Meter, store: Store) -> None:
    """state.json says approved only if the approved files are in place."""
    with contextlib.suppress(loop.Stop):
        meter.check_clock()
    state["pending"] = state["pending"] and blank(Round) | state["pending"]
    try:
        if best := best_round(state):
            copy = next(copies_of(state, best))[1]
            state["best_candidate"] = as_named(copy.parent if len(names_in(state)) > 1 else copy)
        if state["status"] == "approved":
            deliver(state, workspace)
        else:
            store()
    except Exception as problem:
        state["status"], state["reason"] = ending_for(problem)
        state["basis"] = []
    with contextlib.suppress(OSError):
        workspace.finish_taking_back()
    with contextlib.suppress(OSError):
        store()
        workspace.clear_copies()  # only now, as an older state.json may need them
    if store.has_lost_a_reply():
        state["reason"] += LOST
    try:
        loop.save_state(state)
    except Exception as problem:
        if state["status"] != "error":  # or it has been told already
            note(state, f"STATE.md is not up to date. {ending_for(problem)[1]}")


def deliver(state: State, workspace: Workspace) -> None:
    if not is_approved(state):
        raise loop.Stop("A stop rule said approved, but the last round was not.")
    state["basis"], last = basis_of(state), state["rounds"][-1]
    if checks := passed_checks(last):
        state["kept_checks"] = f"{state['folder']}/test_checks.py"
        text = as_test_file([check["source"] for check in checks], names_in(state))
        write_file(at(state["kept_checks"]), text.encode())
    if not state["options"]["review"]:
        return workspace.deliver(files_of(state, last["candidate"]))
    moved = any(read_bytes(at(name)) != file.data for name, file in workspace.own.items())
    if moved and not state["change"]:
        raise loop.Stop(f"{state['name']} changed while it was being reviewed.")
    workspace.save()


def report_on(state: State, answer: Answer, store: Store, helps: Callable[[], list[str]]) -> None:
    """Write REPORT.md after a run. If the Summarizer fails, the run's status stands."""
    how_it_ended = f"{state['status']} after {state['total_rounds']}"
    if state["reported"] == how_it_ended:
        return
    try:
        loop.save_state(state)  # it may have been replaced since the run ended
        facts = partial(summary.facts_of_run, state)
        if stop := summary.write_report(state, answer, facts, insist=False):
            again = command("--resume", *helps())
            say(f"REPORT.md has no summary: {stop}\nTo add one: {again}", "yellow")
        state["reported"] = "" if stop else how_it_ended
        store()
        loop.save_state(state)
    except (Exception, KeyboardInterrupt) as problem:
        say(f"REPORT.md was not written. {ending_for(problem)[1]}", "yellow")
