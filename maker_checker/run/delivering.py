"""The user's files are written once, on approval, and never over an edit of the user's own."""

from contextlib import ExitStack

from ..basics.console import say
from ..basics.errors import Stop
from ..basics.place import at
from ..basics.text import paragraphs
from ..parts import Run
from ..project.diffs import unified
from ..project.disk import keep, read_bytes, replace, restore
from ..project.secrets import hide
from ..report.tally import broken_examples
from ..state import files_of, place_of_draft
from ..store.storing import store
from ..store.turns import is_approved, last_round

EDITED = """\
{} holds changes of your own, which no check has seen, so no file was written.
The approved draft is {}"""


def deliver(run: Run) -> None:
    """Write the approved files and store the run as approved: all of that, or none."""
    state = run.state
    last = last_round(state)
    if not is_approved(state):
        raise Stop("A stop rule said approved, but the last round was not.")
    if not last["ruling"] and broken_examples(last["examples"]):
        raise Stop("An example fails, and no Checker in CHECKS has ruled on it.")
    files, news, diffs = files_of(state, last["candidate"]), [], []
    with ExitStack() as undo:
        for name, data in () if run.change else run.encode(files).items():
            now, began = read_bytes(at(name)), run.own[name]
            if now == data:
                continue
            # To clear away an old solution.py is no edit.
            if (now != began.data or name in state["spared"]) and (now or run.options.file):
                raise Stop(EDITED.format(name, place_of_draft(state, last)))
            if now is not None:
                news.append(f"The earlier {name} is kept as {keep(at(name), state['folder'])}")
            replace(at(name), data)
            undo.callback(restore, at(name), now)
            diffs.append(began.form.text and unified(name, hide(began.form.text), files[name]))
        store(state, run.log)
        undo.pop_all()
    state["notes"] += news
    if any(diffs):
        say(f"\n{paragraphs(*diffs)}\n", end="")
    elif files == run.original and not run.change:
        say(f"\nNothing changed: the Maker returned {state['name']} as it was.", "yellow")
