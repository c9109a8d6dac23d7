"""The end of a run: the approved files go into place, and everything is written down."""

from contextlib import suppress

from ..basics.console import say
from ..basics.errors import NoFile, Stop
from ..basics.place import at
from ..basics.text import printable
from ..gates.refusals import what_is_withheld
from ..parts import Run
from ..project.disk import write_file
from ..report.basis import basis_of, best_round, old_failure, was_rejected
from ..report.keeping import save_draft
from ..report.offers import resume
from ..report.pages import save, write_state
from ..report.summarizer import summary_by_a_model, write_report
from ..state import Round, State, blank, note, place_of_draft
from ..store.storing import store
from ..store.turns import last_round
from .again import comparison
from .delivering import deliver
from .endings import ending_for


def end(run: Run) -> None:
    """state.json says approved only if the approved files are in place."""
    state = run.state
    with suppress(Stop):
        run.meter.check_clock()
    state["pending"] = state["pending"] and blank(Round) | state["pending"]
    try:
        if best := best_round(state):
            with suppress(NoFile, OSError):
                save_draft(run, best)  # again, if `git clean` has taken it
                state["best_candidate"] = place_of_draft(state, best)
        if run.earlier:
            state["again"]["changes"] = comparison(run.earlier, state)
        if (
            state["status"] == "stuck"
            and last_round(state)["stopped_by"] == "tests"
            and run.runner.confinement
            and not old_failure(state)
        ):
            state["reason"] += f"\n{what_is_withheld(run.runner, 'pass on that draft')}"
        if was_rejected(state):
            state["reason"] = "The review did not approve it."
            write_findings(state)
        state["basis"] = basis_of(state)
        deliver(run) if state["status"] == "approved" else store(state, run.log)
    except Exception as problem:
        state["status"], state["reason"], state["basis"] = *ending_for(problem), []
        with suppress(OSError):
            store(state, run.log)
    try:
        write_state(run)
    except Exception as problem:
        if state["status"] != "error":  # or it has been told already
            note(state, f"STATE.md is not up to date. {ending_for(problem)[1]}")


def write_findings(review: State) -> str:
    """What a review objected to, as a file for the Maker to read. Gives its name."""
    name = f"{review['folder']}/findings.md"
    write_file(at(name), printable(last_round(review)["checker_feedback"]).encode())
    return name


def report_on(run: Run) -> None:
    """Write REPORT.md after a run. If the Summarizer fails, the run's status stands."""
    state = run.state
    ending = f"{state['status']} after {state['total_rounds']}"
    is_due = run.options.report and state["status"] not in ("error", "interrupted")
    if not is_due or ending == state["reported"]:
        return
    try:
        write_state(run)  # it may have been replaced since the run ended
        try:
            summary = summary_by_a_model(run)
        finally:
            save(run)  # that request counts too, even if it has failed
        write_report(run, summary)
        state["reported"] = ending
        save(run)
    except (Exception, KeyboardInterrupt) as problem:
        again = resume(run, "--report")
        say(f"REPORT.md was not written. {ending_for(problem)[1]}\nTo try again: {again}", "yellow")
