"""The files that a run works on: what do they hold, and has the user changed them since?"""

from contextlib import ExitStack

from ..errors import InputError
from ..project.changes import read_change
from ..project.encoding import MAX_INPUT, Form
from ..project.inputs import MAX_FILE, Own, blank, check_place, read_own
from ..project.workspace import fingerprint
from ..report.offers import command, copy_command
from ..state import HOME, Candidate, State, candidate_of, files_of, names_in
from ..store.recovery import only_run_on
from ..turns import is_approved
from .options import Options

WHOLE_CHANGE = "the-diff"  # stands for the file when a change only deletes


def read(state: State, options: Options, earlier: State | None, locks: ExitStack) -> dict[str, Own]:
    """Lock and read each. Gives none if git has no change to review."""
    if options.of_a_change:
        return from_git(state, options)
    own = {}
    for name in names_in(state):
        taken = ["STATE.md", "REPORT.md", options.image]
        check_place(name, taken, HOME, to_write=not options.review)
        try:
            locks.enter_context(only_run_on(name))
        except OSError:
            if not options.review:  # a file that is only read may lie in a read-only folder
                raise
        own[name] = starting_point(state, options, name, earlier)
        if options.review and not own[name].text.strip():
            raise InputError(f"--review has nothing to judge: {name} is missing or blank.")
    return own


def starting_point(state: State, options: Options, name: str, earlier: State | None) -> Own:
    """A solution.py that was there before the run is no starting point. Any other file is."""
    file = blank(name)
    ours = approved_texts(state, name) or any(turn["edited"] for turn in state["turns"])
    if not (options.file or ours or file.data):
        state["left"].pop(name, None)  # to clear it away is no edit
    changed = ours or was_edited(state, name, file)
    if options.file or changed:
        # A stored run goes on even if its file is over today's limit.
        file = read_own(name, options.encoding, MAX_INPUT if state["folder"] else MAX_FILE)
    if changed or not options.file:
        return file
    # --again goes back to what the run before began from, unless the user has edited it since.
    text = file.text
    if (
        earlier
        and not options.review
        and (text in approved_texts(earlier, name) or not was_edited(earlier, name, file))
    ):
        text = earlier["start"].get(name, text)
    return file._replace(text=state["start"].setdefault(name, text))


def approved_texts(state: State, name: str) -> list[str | None]:
    rounds = (this for this in state["rounds"] if this["result"] == "APPROVED")
    return [files_of(state, this["candidate"]).get(name) for this in rounds]


def was_edited(state: State, name: str, file: Own) -> bool:
    return name in state["left"] and state["left"][name] != fingerprint(file.data)


def from_git(state: State, options: Options) -> dict[str, Own]:
    """The files of --staged or --since, as git holds them. They become the run's --file."""
    diff, files = read_change(options.staged, options.since, options.encoding)
    if state["folder"] and (diff, files) != (state["change"], state["start"]):
        raise InputError("The change is not the one that this run reviewed. Start a new review.")
    if not diff:
        return {}
    for name, text in files.items():
        if options.test and read_own(name, options.encoding, MAX_FILE).text != text:
            raise InputError(
                f"--test runs on the working folder, where {name} is not as git holds it.\n"
                "Add, commit or stash that edit, or leave out --test."
            )
    state["start"] = files  # The diff only names a new file, so --resume compares these too.
    files = files or {WHOLE_CHANGE: diff}
    options.file = list(files)
    state.update({"change": diff, "name": ", ".join(files), "options": options.stored()})
    return {name: Own(text, Form(name=name), None) for name, text in files.items()}


def users_edit(state: State, own: dict[str, Own], may_go_on: bool) -> Candidate | None:
    """The files as they stand, if the user has changed any. An approval is not for those."""
    texts = {name: file.text for name, file in own.items()}
    if is_approved(state) and texts == files_of(state, state["rounds"][-1]["candidate"]):
        return None
    delivered = is_approved(state) and state["status"] == "approved"
    if delivered and not may_go_on:
        raise InputError(
            f"{state['name']} is not the file that was approved: it has changed since.\n"
            f"To go on from it as it is: {command('--resume', 'what to change next')}\n"
            f"To have the approved one back: {copy_command(state, state['rounds'][-1])}"
        )
    edited = delivered or any(was_edited(state, name, file) for name, file in own.items())
    return candidate_of(texts) if edited else None
