"""The files that a run works on.

A new run starts from each --file as it is, and otherwise from nothing. It notes a fingerprint of
what lay there, by which --resume sees that the user has edited a file, and then goes on from that
edit. --again goes back to the text that the last run began with, but only if the file is as that
run left it. An edited --file is its new start, and any other edited file is left alone.
"""

from ..basics.errors import InputError
from ..basics.place import at
from ..parts import Run
from ..project.changes import Change
from ..project.disk import fingerprint, read_bytes
from ..project.encoding import MAX_INPUT, Form
from ..project.inputs import MAX_FILE, Own, check_place, read_own, unwritten
from ..project.secrets import hide
from ..report.offers import command
from ..state import Candidate, State, candidate_of, files_of, names_in, place_of_draft
from ..store.turns import is_approved, last_round, last_turn

WHOLE_CHANGE = "the-diff"  # stands for the file when a change has no text file to show
NOT_THE_APPROVED = """\
{} is not the file that was approved: it has changed since.
To go on from it as it is: {}
To have the approved one back: {}"""


def read(run: Run) -> None:
    """Fills in run.own. It stays empty if git has no change to review."""
    options = run.options
    if options.of_a_change:
        read_from_git(run)
    else:
        run.own = {name: starting_point(run, name) for name in names_in(run.state)}
    run.start = {name: file.text for name, file in run.own.items()}
    if options.file and not options.review:
        run.original = run.start
    elif (
        run.earlier
        and not options.file
        and not is_as_left_by(run.earlier, name := run.earlier["name"])
    ):
        run.state["spared"] = [name] if at(name).exists() else []


def starting_point(run: Run, name: str) -> Own:
    state, options = run.state, run.options
    check_place(name, ["STATE.md", "REPORT.md", options.image], to_write=not options.review)
    file = unwritten(name)
    # To clear away an old solution.py is no edit.
    is_edited = was_edited(state, name) and (options.file or file.data)
    has_moved_on = is_edited or approved_text(state, name) or last_turn(state, "edited")["edited"]
    if options.file or has_moved_on:
        # A stored run goes on even if its file is over today's limit.
        file = read_own(name, options.encoding, MAX_INPUT if state["folder"] else MAX_FILE)
    if options.review and not file.text.strip():
        raise InputError(f"--review has nothing to judge: {name} is missing or blank.")
    if has_moved_on:
        return file
    state["left"].pop(name, None)
    if run.earlier and not options.review and is_as_left_by(run.earlier, name):
        file = file._replace(text=run.earlier["start"].get(name, file.text))
    return file._replace(text=state["start"].setdefault(name, file.text) if options.file else "")


def approved_text(state: State, name: str) -> str:
    """The file as the run last approved it, or ""."""
    approved = [this["candidate"] for this in state["rounds"] if this["result"] == "APPROVED"]
    return hide(files_of(state, approved[-1]).get(name, "")) if approved else ""


def was_edited(state: State, name: str) -> bool:
    return state["left"].get(name) not in (None, fingerprint(read_bytes(at(name))))


def is_as_left_by(earlier: State, name: str) -> bool:
    """It holds that run's result, or else what the run had found there."""
    if (
        name in earlier["spared"]
        or last_turn(earlier, "edited")["edited"]
        or was_edited(earlier, name)
    ):
        text = read_own(name, earlier["options"]["encoding"], MAX_INPUT).text
        return text == approved_text(earlier, name)
    return True


def read_from_git(run: Run) -> None:
    """The files of --staged or --since, as git holds them. They become the run's --file."""
    state, options = run.state, run.options
    change = run.change = Change(options.staged, options.since, options.encoding)
    files = {name: file.text for name, file in change.own.items()}
    if state["folder"] and (change.diff, files) != (state["change"], state["start"]):
        raise InputError("The change is not the one that this run reviewed. Start a new review.")
    if change.diff:
        run.own = change.own or {WHOLE_CHANGE: Own("It is all below.\n", Form(WHOLE_CHANGE), None)}
        run.original, options.file = change.before, list(run.own)
        state["start"], state["change"], state["name"] = files, change.diff, ", ".join(run.own)


def users_edit(run: Run) -> Candidate | None:
    """The files as they stand, if the user has changed any. An approval is not for those."""
    state = run.state
    if is_approved(state) and all(approved_text(state, x) == run.start[x] for x in run.start):
        return None
    was_delivered = is_approved(state) and state["status"] == "approved"
    if was_delivered and not (run.hint or run.options.review):
        take = command("--take", place_of_draft(state, last_round(state)))
        go_on = command("--resume", "what to change next")
        raise InputError(NOT_THE_APPROVED.format(state["name"], go_on, take))
    if was_delivered or any(was_edited(state, name) for name in run.own):
        state["spared"] = []  # the edit is now what work goes on from
        return candidate_of(run.start)
    return None
