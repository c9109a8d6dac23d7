"""The last message: the outcome, what it rests on, the file and one next step."""

from ..basics.console import complain, say
from ..basics.place import PLACE, at
from ..parts import Run
from ..project.disk import read_bytes
from ..state import names_in
from ..store.turns import is_approved
from .basis import old_failure, was_rejected
from .offers import command, resume, sandbox_flag
from .pages import place_of
from .summary import facts_in, failing_example, open_questions

WARNINGS = ("An example still fails", "Not run", "Removed from the original")  # among the facts
NEXT_STEPS = {  # by status: the label of the next command, and what stands for the user's words
    "approved": ("To go further", "what to change next"),
    "blocked": ("To answer the Maker", "your answer"),
    "stuck": ("To steer it", "a hint"),
    "rejected": ("Mend it yourself, or hand the findings to the Maker", "fix it"),
} | dict.fromkeys(["max_rounds_reached", "out_of_budget", "error", "interrupted"], ("To carry on",))


def say_ending(run: Run) -> None:
    state, facts = run.state, facts_in(run)
    status = "rejected" if was_rejected(state) else state["status"]
    is_stored = at(state["folder"], "state.json").exists()
    if changes := state["again"].get("changes"):
        say(f"\nCompared with the run before:\n{changes}")
    history = f" History: {place_of('STATE.md', state)} and {at(state['folder'])}"
    say(f"\nUsed: {facts['Used']}.{history if is_stored else ''}", "dim")

    if status == "approved":
        say(f"\nLOOP COMPLETE: Code approved after {state['total_rounds']} round(s)!", "green")
        say(f"The approval rests on {facts['Approval rests on']}")
    else:
        say(f"\nLOOP ENDED: {status}. {state['reason']}", "red")
    warnings = [f"{name}: {facts[name]}" for name in WARNINGS if facts[name]]
    for warning in warnings + state["notes"][run.old_notes :]:
        say(warning, "yellow")
    if not run.change:  # its files were read from git, and not from the folder
        say(where_files_are(run))
    if state["reported"]:
        say(f"Report: {at('REPORT.md')}")
    if status == "approved" and state["kept_checks"]:
        again = command("--run-checks", state["folder"], *sandbox_flag(run))
        say(f"Tests to keep: {at(state['kept_checks'])}\nTo run these checks again: {again}")
    if questions := open_questions(run):
        say(questions)
    # After a review's approval, or with an approved draft that waits for --take, nothing is left.
    elif is_stored and not (is_approved(state) and (run.options.review or state["spared"])):
        say(next_step(run, status))
    if PLACE.get().quiet and status == "error":
        complain(state["reason"])


def where_files_are(run: Run) -> str:
    state, best = run.state, run.state["best_candidate"]
    paths = ", ".join(str(at(name)) for name in names_in(state))
    if state["status"] == "approved":
        return f"Code: {paths}"
    is_unchanged = any(own.data and own.data == read_bytes(at(x)) for x, own in run.own.items())
    take = f" Best candidate: {at(best)}\nTo take it: {command('--take', best)}"
    return f"{paths} {'is as it was' if is_unchanged else 'was not written'}.{best and take}"


def next_step(run: Run, status: str) -> str:
    if cause := old_failure(run.state):
        had = (
            "The tests failed in this way before any change, too.\n"
            if run.state["baseline"]
            else ""
        )
        return f"{had}{cause}\nWhen you have seen to that: {resume(run)}"
    label, *hint = NEXT_STEPS.get(status, NEXT_STEPS["stuck"])  # or a stop rule of the user's
    step = f"{label}: {resume(run, *hint)}"
    if failing_example(run.state):
        words = "THE CALL should give THE RIGHT RESULT"
        return f"If the example is what is wrong, correct it: {resume(run, words)}\n{step}"
    return step
