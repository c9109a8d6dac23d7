"""The files that a run works on: what do they hold, and has the user changed them since?"""

import contextlib

from ..errors import InputError, NoFile
from ..project.changes import read_change
from ..project.encoding import MAX_INPUT, Form
from ..project.inputs import MAX_FILE, Own, blank, check_place, read_own
from ..project.secrets import hide
from ..project.workspace import fingerprint
from ..report.offers import command, take_command
from ..state import HOME, Candidate, State, candidate_of, files_of, names_in
from ..store.recovery import recover_file
from ..turns import is_approved
from .job import Job

WHOLE_CHANGE = "the-diff"  # stands for the file when a change has no other to show


def read(job: Job) -> None:
    """Fills in job.own. It stays empty if git has no change to review."""
    options = job.options
    if options.of_a_change:
        return read_from_git(job)
    for name in names_in(job.state):
        taken = ["STATE.md", "REPORT.md", options.image]
        check_place(name, taken, HOME, to_write=not options.review)
        recover_file(name)
        file = job.own[name] = starting_point(job, name)
        if options.review and not file.text.strip():
            raise InputError(f"--review has nothing to judge: {name} is missing or blank.")


def starting_point(job: Job, name: str) -> Own:
    """A solution.py that was there before the run is no starting point. Any other file is."""
    state, options, file = job.state, job.options, blank(name)
    ours = approved_texts(state, name) or any(turn["edited"] for turn in state["turns"])
    if not (options.file or ours or file.data):
        state["left"].pop(name, None)  # to clear it away is no edit
    changed = ours or was_edited(state, name, file)
    if options.file or changed or job.earlier or name in state["base"]:
        # A stored run goes on even if its file is over today's limit.
        file = read_own(name, options.encoding, MAX_INPUT if state["folder"] else MAX_FILE)
    if changed:
        return file
    if job.earlier and not options.review:
        go_back(state, job.earlier, name, file)
    text = state["start"].setdefault(name, file.text) if options.file else ""
    return file._replace(text=text, base=state["base"].get(name))


def go_back(state: State, earlier: State, name: str, file: Own) -> None:
    """--again starts from what the run before began with, and may replace only its result.

    So whatever a hint or an edit has added since is merged with the new result, or left alone.
    """
    approved = approved_texts(earlier, name)
    if state["options"]["file"]:
        if was_edited(earlier, name, file) and file.text not in approved:
            return  # the user's edit is the new starting point
        with contextlib.suppress(NoFile):  # it held a secret that the file has lost since
            file.form.encode(began := earlier["start"].get(name, file.text))
            state["start"][name] = began
    steps = [turn["after"] for turn in earlier["turns"] if turn["hint"] or turn["edited"]]
    unaided = approved_texts(
        {**earlier, "rounds": earlier["rounds"][: min(steps, default=None)]}, name
    )
    if unaided and (steps or earlier["status"] == "approved"):
        state["base"][name] = unaided[0]
    elif approved or name in earlier["base"]:
        state["base"][name] = earlier["base"].get(name, earlier["start"].get(name, ""))


def approved_texts(state: State, name: str) -> list[str]:
    approved = (this["candidate"] for this in state["rounds"] if this["result"] == "APPROVED")
    return [hide(files[name]) for each in approved if name in (files := files_of(state, each))]


def was_edited(state: State, name: str, file: Own) -> bool:
    return name in state["left"] and state["left"][name] != fingerprint(file.data)


def read_from_git(job: Job) -> None:
    """The files of --staged or --since, as git holds them. They become the run's --file."""
    state, options = job.state, job.options
    change = job.change = read_change(options.staged, options.since, options.encoding)
    files = {name: file.text for name, file in change.own.items()}
    if state["folder"] and (change.diff, files) != (state["change"], state["start"]):
        raise InputError("The change is not the one that this run reviewed. Start a new review.")
    if change.diff:
        job.own = change.own or {WHOLE_CHANGE: Own(change.diff, Form(name=WHOLE_CHANGE), None)}
        options.file = list(job.own)
        state["start"], state["change"] = files, change.diff
        state["name"], state["options"] = ", ".join(job.own), options.stored()


def users_edit(job: Job) -> Candidate | None:
    """The files as they stand, if the user has changed any. An approval is not for those."""
    state, texts = job.state, {name: file.text for name, file in job.own.items()}
    if is_approved(state) and all(
        text in approved_texts(state, name)[-1:] for name, text in texts.items()
    ):
        return None
    delivered = is_approved(state) and state["status"] == "approved"
    if delivered and not (job.hint or job.options.review):
        raise InputError(
            f"{state['name']} is not the file that was approved: it has changed since.\n"
            f"To go on from it as it is: {command('--resume', 'what to change next')}\n"
            f"To have the approved one back: {take_command(state, state['rounds'][-1])}"
        )
    edited = delivered or any(was_edited(state, name, file) for name, file in job.own.items())
    return candidate_of(texts) if edited else None
