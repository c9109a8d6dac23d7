"""The last message: how the run ended, what it cost, where things are, and what next."""

from pathlib import Path

from ..console import say
from ..files.diffs import unified
from ..files.disk import read_bytes
from ..files.inputs import Own
from ..files.languages import language_of
from ..place import at
from ..state import Round, State, blank, files_of, names_in
from .commands import CUT_SHORT, command, copy_command
from .facts import best_round, facts

STEERING = {  # by status: the label of the next command, and what stands for the user's words
    "approved": ("To go further", "what to change next"),
    "blocked": ("To answer the Maker", "your answer"),
    "stuck": ("To steer it", "a hint"),
}
ADD_EXAMPLES = (
    "The task has no examples that can be run. One or two, such as f(2) == 4, "
    "would make an approval worth more."
)


def say_ending(state: State, own: dict[str, Own], fresh: bool, next_words: list[str]) -> None:
    """`fresh` is false when a resumed run had nothing left to do."""
    known, approved = facts(state), state["status"] == "approved"
    last = state["rounds"][-1] if state["rounds"] else blank(Round)
    if approved and fresh:
        for name, text in files_of(state, last["candidate"]).items():
            if changes := unified(name, own[name].text, text):
                say(f"\n{changes}\n", end="")
    if approved:
        say(f"\nLOOP COMPLETE: Code approved after {state['total_rounds']} round(s)!")
    else:
        say(f"\nLOOP ENDED: {state['status']}. {state['reason']}")
    if approved:
        say(f"The approval rests on {known['Approval rests on']}")
        if last["dropped"]:
            say(f"Removed from the original: {last['dropped']}", "yellow")
        if fresh and lacks_examples(state):
            say(ADD_EXAMPLES)
    if last.get("hollow"):
        say(last["hollow"], "yellow")
    say(f"Used: {known['Used']}")
    if approved:
        say(f"Code: {state['name']}")
    else:
        say_where_files_are(state, own)
    stored = at(state["folder"], "state.json").exists()
    if stored:
        say(f"History: STATE.md and {Path(state['folder'])}")
    if state["reported"]:
        say("Report: REPORT.md")
    for note in state["notes"]:
        say(note, "yellow")
    if stored:
        say(next_step(state, next_words))


def lacks_examples(state: State) -> bool:
    options, (*earlier, last) = state["options"], state["rounds"]
    said_before = any(this["result"] == "APPROVED" for this in earlier)
    python = any(language_of(name) == "python" for name in names_in(state))
    other_grounds = last["examples"] or last["tested"]
    switched_off = options.get("no_examples") or options.get("review")
    return python and not (other_grounds or said_before or switched_off)


def say_where_files_are(state: State, own: dict[str, Own]) -> None:
    for name in names_in(state):
        was, now = own[name].data if name in own else None, read_bytes(at(name))
        if state["undo"] and now != was:
            say(f"{name} could not be put back yet. The next run here will do it.", "yellow")
        elif now != was and name in own:
            say(f"{name} was changed during the run, and is left as it was last saved.")
        else:
            say(f"{name} was not written." if now is None else f"{name} is as it was.")
    if best := best_round(state):
        say(f"Best candidate: {Path(state['best_candidate'])}")
        say(f"To take it: {copy_command(state, best)}")


def next_step(state: State, words: list[str]) -> str:
    if state["options"].get("review") and state["status"] == "max_rounds_reached":
        return f"Mend the file, then: {command('--resume', *words)}"
    label, text = STEERING.get(state["status"], STEERING["stuck"])  # or a stop rule of the user's
    if state["status"] in CUT_SHORT:
        label, text = "To carry on", ""
    return f"{label}: {command('--resume', *filter(None, [text]), *words)}"
