"""The summary, for the terminal: the outcome, what it rests on, the file and one next step."""

from ..console import say
from ..place import at
from ..project.diffs import unified
from ..project.disk import read_bytes
from ..project.workspace import Workspace
from ..state import State, files_of, names_in, place_of_draft
from ..store.replies import Log
from ..text import paragraphs
from .basis import best_round, old_failure, was_rejected
from .offers import CUT_SHORT, command, is_plain, take_command
from .pages import place_of
from .summary import failing_example, summary_of

STEERING = {  # by status: the label of the next command, and what stands for the user's words
    "approved": ("To go further", "what to change next"),
    "blocked": ("To answer the Maker", "your answer"),
    "stuck": ("To steer it", "a hint"),
}


def say_ending(state: State, log: Log, workspace: Workspace, fresh: bool, flags: list[str]) -> None:
    """`fresh` is false when a resumed run had nothing left to do. `flags` go in each command."""
    summary, approved = summary_of(state, log), state["status"] == "approved"
    is_stored = at(state["folder"], "state.json").exists()

    # The long parts come first, so that the last message itself stays on the screen.
    if approved and fresh and not state["options"]["review"]:
        say_changes(state, workspace)
    if summary.comparison:
        say("\nCompared with the run before:", "bold")
        say(summary.comparison)
    history = f" History: {place_of('STATE.md', state)} and {at(state['folder'])}" * is_stored
    say(f"\nUsed: {summary.used}.{history}", "dim")

    if approved:
        say(f"\nLOOP COMPLETE: Code approved after {state['total_rounds']} round(s)!")
        say(f"The approval rests on {summary.basis}")
    else:
        outcome = "rejected" if was_rejected(state) else state["status"]
        say(f"\nLOOP ENDED: {outcome}. {state['reason']}")
    if summary.failing:
        say(f"An example still fails: {summary.failing}. {correction(state, flags)}")
    dropped = summary.dropped and f"Removed from the original: {summary.dropped}"
    for warning in filter(None, [summary.not_run, dropped, *state["notes"]]):
        say(warning, "yellow")
    if files := where_files_are(state, workspace):
        say(files)
    if state["reported"]:
        say(f"Report: {at('REPORT.md')}")
    if approved and state["kept_checks"]:
        again = command("--run-checks", state["folder"], *flags)
        say(f"Tests to keep: {at(state['kept_checks'])}\nTo run these checks again: {again}")
    if is_stored and not (approved and state["options"]["review"] and not summary.questions):
        say(summary.questions or next_step(state, flags))


def say_changes(state: State, workspace: Workspace) -> None:
    """What the approval did to the user's files."""
    last = state["rounds"][-1]
    if changes := paragraphs(
        *(unified(name, *texts) for name, texts in workspace.delivered.items())
    ):
        say(f"\n{changes}\n", end="")
    elif not last["hearing"] and files_of(state, last["candidate"]) == state["start"]:
        say(f"\nNothing changed: the Maker returned {state['name']} as it was.", "yellow")


def correction(state: State, flags: list[str]) -> str:
    """The fault may be the example's."""
    trial = failing_example(state)[-1]
    words = f"{trial['call']} should {trial['got'].replace('gave', 'give', 1)}"
    if not (trial["got"].startswith("gave") and is_plain(words)):
        words = "THE CALL should give THE RIGHT RESULT"
    return f"If the example is what is wrong, correct it: {command('--resume', words, *flags)}"


def where_files_are(state: State, workspace: Workspace) -> str:
    if state["change"]:  # its files were read from git, and not from the folder
        return ""
    if state["status"] == "approved":
        return f"Code: {', '.join(str(at(name)) for name in names_in(state))}"
    words = []
    for name in names_in(state):
        now = read_bytes(path := at(name))
        if name in workspace.own and now != workspace.own[name].data:
            words.append(f"{path} was changed during the run, and is left as it was last saved.")
        else:
            words.append(f"{path} was not written." if now is None else f"{path} is as it was.")
    if (best := best_round(state)) and at(place_of_draft(state, best)).exists():
        take = f"To take it: {take_command(state, best)}"
        words.append(f"Best candidate: {at(state['best_candidate'])}\n{take}")
    return " ".join(words)


def next_step(state: State, flags: list[str]) -> str:
    if was_rejected(state):
        how = "--again" if state["change"] else "--resume"
        step = f"Mend it{' and stage or commit it' * bool(state['change'])}, then review again"
        hand_over = f"\nOr hand the findings to the Maker: {command('--resume', 'fix it', *flags)}"
        return f"{step}: {command(how, *flags)}{hand_over * bool(state['start'])}"
    if cause := old_failure(state):
        had = "The tests failed in this way before any change, too.\n" * bool(state["baseline"])
        return f"{had}{cause}\nWhen you have seen to that: {command('--resume', *flags)}"
    label, hint = STEERING.get(state["status"], STEERING["stuck"])  # or a stop rule of the user's
    if state["status"] in CUT_SHORT:
        return f"To carry on: {command('--resume', *flags)}"
    return f"{label}: {command('--resume', hint, *flags)}"
