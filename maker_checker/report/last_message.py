"""The last message: how the run ended, what it cost, where things are, and what next."""

import contextlib
from collections.abc import Iterator

from ..console import say
from ..place import at
from ..project.diffs import unified
from ..project.disk import read_bytes
from ..project.inputs import Own
from ..project.languages import language_of
from ..state import State, files_of, names_in
from ..text import paragraphs
from ..turns import since_turn
from .facts import basis, best_round, facts
from .offers import CUT_SHORT, command, copy_command, hand_over, is_plain, pytest_command
from .pages import place_of
from .passages import open_questions, side_by_side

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
    approved = state["status"] == "approved"
    if approved:
        say_approval(state, own, fresh)
    else:
        say(f"\nLOOP ENDED: {state['status']}. {state['reason']}")
    if state["rounds"] and state["rounds"][-1]["hollow"]:
        say(state["rounds"][-1]["hollow"], "yellow")
    say(f"Used: {facts(state)['Used']}")
    if approved:
        say(f"Code: {', '.join(str(at(name)) for name in names_in(state))}")
    else:
        say_where_files_are(state, own)
    if approved and state["kept_checks"]:
        say(f"To run the Checker's checks again: {pytest_command(state['kept_checks'])}")
    stored = at(state["folder"], "state.json").exists()
    if stored:
        say(f"History: {place_of('STATE.md', state)} and {at(state['folder'])}")
    if state["reported"]:
        say(f"Report: {at('REPORT.md')}")
    for note in state["notes"]:
        say(note, "yellow")
    if questions := open_questions(state):
        say(questions)
    elif stored and not (approved and state["options"].get("review")):
        say(next_step(state, next_words))
    if state["again"]:
        say("\nCompared with the run before:", "bold")
        say(paragraphs(state["again"]["changes"], side_by_side(state)))


def say_approval(state: State, own: dict[str, Own], fresh: bool) -> None:
    last = state["rounds"][-1]
    files = files_of(state, last["candidate"])
    changes = paragraphs(*(unified(name, own[name].text, text) for name, text in files.items()))
    if fresh and changes:
        say(f"\n{changes}\n", end="")
    say(f"\nLOOP COMPLETE: Code approved after {state['total_rounds']} round(s)!")
    if fresh and not last["no_maker"] and all(own[name].text == files[name] for name in files):
        say(f"Nothing changed: the Maker returned {state['name']} as it was.", "yellow")
    say(f"The approval rests on {basis(state)}")
    if last["dropped"]:
        say(f"Removed from the original: {last['dropped']}", "yellow")
    if fresh and lacks_examples(state):
        say(ADD_EXAMPLES)


def lacks_examples(state: State) -> bool:
    options, (*earlier, last) = state["options"], state["rounds"]
    said_before = any(this["result"] == "APPROVED" for this in earlier)
    python = any(language_of(name) == "python" for name in names_in(state))
    other_grounds = last["examples"] or last["tested"]
    switched_off = any(map(options.get, ["no_examples", "no_run", "review"]))
    return python and not (other_grounds or said_before or switched_off)


def say_where_files_are(state: State, own: dict[str, Own]) -> None:
    # The files of a change were read from git, and not from the folder.
    for name in [] if state["change"] else names_in(state):
        path = at(name)
        was, now = own[name].data if name in own else None, read_bytes(path)
        if state["undo"] and now != was:
            say(f"{path} could not be put back yet. The next run here will do it.", "yellow")
        elif now != was and name in own:
            say(f"{path} was changed during the run, and is left as it was last saved.")
        else:
            say(f"{path} was not written." if now is None else f"{path} is as it was.")
    if best := best_round(state):
        say(f"Best candidate: {at(state['best_candidate'])}")
        say(f"To take it: {copy_command(state, best)}")


def next_step(state: State, words: list[str]) -> str:
    if state["options"].get("review") and state["status"] == "max_rounds_reached":
        mend, flag = (
            ("and stage or commit it", "--again") if state["change"] else ("yourself", "--resume")
        )
        step = f"Mend it {mend}, then review again: {command(flag, *words)}"
        with contextlib.suppress(OSError):
            if state["change"] != state["rounds"][-1]["candidate"]:  # or no file is left to mend
                step += f"\nOr hand the findings to the Maker: {hand_over(state)}"
        return step
    label, text = STEERING.get(state["status"], STEERING["stuck"])  # or a stop rule of the user's
    if state["status"] in CUT_SHORT:
        label, text = "To carry on", ""
    step = f"{label}: {command('--resume', *filter(None, [text]), *words)}"
    return "\n".join([*failing_example(state, words), step])


def failing_example(state: State, words: list[str]) -> Iterator[str]:
    """The first one that the last draft fails. The fault may be the example's."""
    tried = [this["examples"] for this in since_turn(state) if this["examples"]]
    failed = [t for last in tried[-1:] for t in last if t["passed"] is False and t.get("gate")]
    if not failed or state["status"] in ("approved", "error", "interrupted"):
        return
    example, got = failed[0]["example"], failed[0]["got"]
    gave = dict.fromkeys(t["got"] for each in tried for t in each if t["example"] == example)
    yield f"An example still fails: {example}, but the drafts {', then '.join(gave)}"
    correction = f"{failed[0]['call']} should {got.replace('gave', 'give', 1)}"
    if not (got.startswith("gave") and is_plain(correction)):
        correction = "THE CALL should give THE RIGHT RESULT"
    yield f"If the example is what is wrong, correct it: {command('--resume', correction, *words)}"
