"""The user's files are written once, on approval, and an edit of the user's own survives that."""

from contextlib import ExitStack, suppress

from ..basics.console import say
from ..basics.errors import InputError, NoFile, Stop
from ..basics.place import at
from ..basics.text import paragraphs
from ..parts import Run
from ..project.diffs import merged, unified
from ..project.disk import keep, read_bytes, replace, restore
from ..project.encoding import MAX_INPUT, lines_of
from ..project.inputs import Own, read_own
from ..project.secrets import hide
from ..report.tally import broken_examples
from ..state import files_of, place_of_draft
from ..store.storing import store
from ..store.turns import is_approved, last_round

CLASH = """\
Your own changes to {} cannot be merged with the approved draft, so no file was written.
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
        for name in () if run.change else filter(files.get, files):
            now, text, data = plan(run, name, files[name])
            if text != files[name]:
                news.append(f"{name} holds your own edit too, which has not been checked.")
            if text != now.text and data != now.data:
                if now.data is not None:
                    news.append(f"The earlier {name} is kept as {keep(at(name), state['folder'])}")
                replace(at(name), data)
                undo.callback(restore, at(name), now.data)
                diffs.append(now.text and unified(name, now.text, text))
        store(state, run.log)
        undo.pop_all()
    state["notes"] += news
    if any(diffs):
        say(f"\n{paragraphs(*diffs)}\n", end="")
    elif files == run.original and not run.change:
        say(f"\nNothing changed: the Maker returned {state['name']} as it was.", "yellow")


def plan(run: Run, name: str, approved: str) -> tuple[Own, str, bytes]:
    """The file as it is now, and the text and the bytes that it is to hold."""
    now = began = run.own[name]._replace(text=hide(run.own[name].form.text))
    is_spared = name in run.state["spared"]
    # Two edits may touch, or what the user has saved may not be fit for the draft.
    with suppress(InputError, NoFile):
        if is_spared or read_bytes(at(name)) != began.data:
            if run.options.review:
                raise Stop(f"{name} changed while it was being reviewed.")
            now = read_own(name, run.options.encoding, MAX_INPUT)
            # A file that is spared shares no start with the draft, so any difference is a clash.
            texts = "" if is_spared else began.text, approved, now.text
            approved = "".join(merged(*map(lines_of, texts)))
        return now, approved, now.form.encode(approved)
    raise Stop(CLASH.format(name, place_of_draft(run.state, last_round(run.state))))
