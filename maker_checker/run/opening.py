"""Which run is meant, new, resumed or repeated, and what has the user changed since?"""

import dataclasses
from typing import Any, NamedTuple

import loop

from ..errors import InputError
from ..files.changes import read_change
from ..files.encoding import MAX_INPUT, Form
from ..files.inputs import MAX_FILE, Own, blank, read_own
from ..files.workspace import fingerprint
from ..keys import HIDDEN, real_keys
from ..options import FIELDS, Options, settle
from ..report.offers import command, copy_command
from ..state import Candidate, State, candidate_of, files_of, names_in
from ..text import paragraphs, tidy
from ..turns import GAVE_UP, hints, is_approved
from .storing import last_state, new_state

REVIEW_TASK = """\
No specification was given. Look for defects: what would make this file fail, or give a \
wrong result, in the use that it is plainly meant for."""
CHANGE_TASK = """\
No specification was given. Look for defects that this change brings in: what would fail, or \
give a wrong result, because of what it adds or takes away."""
WHOLE_CHANGE = "the-change.diff"  # stands for the file when a change only deletes


class Chosen(NamedTuple):
    state: State
    options: Options
    hint: str = ""  # with --resume
    earlier: State | None = None  # with --again


def chosen_run(task: str, given: dict[str, Any]) -> Chosen:
    resume, again = given.pop("resume", False), given.pop("again", False)
    if not isinstance(resume, (int, str, type(None))) or again not in (True, False, None):
        raise InputError("resume and again must be True or False.")
    if resume and again:
        raise InputError("--resume carries a run on, and --again starts a new one. Choose one.")
    if resume:
        return resumed(task, resume, given)
    earlier = last_state() if again else None
    if earlier:
        stored = stored_options(earlier, given)
        if not earlier["chose_model"]:  # so that an edit to MODEL counts
            del stored["model"]
        task, given = task or earlier["task"], {**stored, **given}
    options = settle(given)
    if options.of_a_change and options.file:
        raise InputError("With --staged or --since, git says which files to judge. Drop --file.")
    if options.review and not task:
        task = CHANGE_TASK if options.of_a_change else REVIEW_TASK
    state = new_state(checked_task(task))
    state["name"], state["options"] = ", ".join(options.file) or loop.OUTPUT_FILE, options.stored()
    if earlier:
        state["chose_model"] = earlier["chose_model"]
        state["start"] = files_before(earlier, options)
    return Chosen(state, options, earlier=earlier)


def stored_options(state: State, given: dict[str, Any]) -> dict[str, Any]:
    """The options of a stored run. Checks from Python cannot be stored, and must not just go."""
    if not set(state["options"]) <= set(FIELDS):
        raise InputError(f"{state['folder']}/state.json is damaged. Start a new run.")
    if state["own_checks"] and "checks" not in given:
        raise InputError(
            f"That run had checks from a Python program: {', '.join(state['own_checks'])}.\n"
            "Go on from Python, and give checks=[...] again, or checks=[] to do without them."
        )
    if len(keys := real_keys()) == 1:  # a key in a --test command is not stored
        commands = state["options"].get("test", [])
        state["options"]["test"] = [each.replace(HIDDEN, min(keys)) for each in commands]
    return {**state["options"], **({"file": ""} if state["change"] else {})}


def resumed(task: str, resume: Any, given: dict[str, Any]) -> Chosen:
    state = last_state()
    was = stored_options(state, given)
    stored, options = settle(was), settle({**was, **given})
    if set(options.file) != set(stored.file) or options.review != stored.review:
        raise InputError("--resume cannot change --file or --review. Start a new run for that.")
    texts = [tidy(text).strip() for text in (task, resume) if isinstance(text, str)]
    hint = paragraphs(*(checked_task(text) for text in texts if text not in ("", state["task"])))
    if [hint] == hints(state)[-1:] and state["status"] not in ("approved", *GAVE_UP):
        hint = ""  # the same command again, after an interruption
    return Chosen(state, options, hint)


def files_before(earlier: State, options: Options) -> dict[str, str]:
    """What the last run began from, for each file that still holds that run's approved work."""
    approved = [this["candidate"] for this in earlier["rounds"] if this["result"] == "APPROVED"]
    start = {}
    for name in set(options.file) & set(earlier["start"]) if not options.review else ():
        text = read_own(name, options.encoding, MAX_FILE).text
        untouched = not was_edited(earlier, name, blank(name))
        if any(files_of(earlier, each)[name] == text for each in approved) or untouched:
            start[name] = earlier["start"][name]
    return start


def checked_task(task: str) -> str:
    if not isinstance(task, str) or not task.strip():
        raise InputError('The task is blank. Say what to write: python loop.py "Write is_prime(n)"')
    if len(task) > MAX_INPUT:
        raise InputError("The task is over the size limit of 10 MB. Give a smaller part of it.")
    return tidy(task).strip()


def own_files(state: State, options: Options) -> dict[str, Own]:
    """A solution.py that was there before the run is no starting point. Any other file is."""
    ours = any(this["result"] == "APPROVED" for this in state["rounds"])
    ours = ours or any(turn["edited"] for turn in state["turns"])
    own = {}
    for name in names_in(state):
        own[name] = blank(name)
        if not (options.file or ours or own[name].data):
            state["left"].pop(name, None)  # to clear it away is no edit
        changed = ours or was_edited(state, name, own[name])
        if options.file or changed:
            # A stored run goes on even if its file is over today's limit.
            own[name] = read_own(name, options.encoding, MAX_INPUT if state["folder"] else MAX_FILE)
        if options.file and not changed:  # under --again, that is not what lies there now
            own[name] = own[name]._replace(text=state["start"].setdefault(name, own[name].text))
        if options.review and not own[name].text.strip():
            raise InputError(f"--review has nothing to judge: {name} is missing or blank.")
    return own


def changed_files(state: State, options: Options) -> tuple[dict[str, Own], Options]:
    """The files of --staged or --since, as git holds them. They become the run's --file."""
    change = read_change(options.staged, options.since, options.encoding)
    if state["folder"] and change.diff != state["change"]:
        raise InputError("The change is not the one that this run reviewed. Start a new review.")
    files = {name: text for name, text in change.files.items() if text.strip()}
    for name in files if options.test else ():
        if read_own(name, options.encoding, MAX_FILE).text != files[name]:
            raise InputError(
                f"--test runs on the working folder, where {name} is not as git holds it.\n"
                "Add, commit or stash that edit, or leave out --test."
            )
    files = files or {WHOLE_CHANGE: change.diff}
    options = dataclasses.replace(options, file=list(files))
    state.update({"change": change.diff, "name": ", ".join(files), "options": options.stored()})
    return {name: Own(text, Form(name=name), None) for name, text in files.items()}, options


def was_edited(state: State, name: str, file: Own) -> bool:
    return state["left"].get(name, fingerprint(file.data)) != fingerprint(file.data)


def users_edit(state: State, own: dict[str, Own], may_go_on: bool) -> Candidate | None:
    """The files as they stand, if the user has changed any. An approval is not for those."""
    texts = {name: file.text for name, file in own.items()}
    edited = any(was_edited(state, name, file) for name, file in own.items())
    if is_approved(state):
        if texts == files_of(state, state["rounds"][-1]["candidate"]):
            return None
        if state["status"] == "approved" and not may_go_on:
            raise InputError(
                f"{state['name']} is not the file that was approved: it has changed since.\n"
                f"To go on from it as it is: {command('--resume', 'what to change next')}\n"
                f"To have the approved one back: {copy_command(state, state['rounds'][-1])}"
            )
        edited = edited or state["status"] == "approved"
    return candidate_of(texts) if edited else None
