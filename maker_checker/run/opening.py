"""Which run is meant, new or resumed, and what has the user changed since it stopped?"""

from typing import Any

from ..errors import InputError
from ..files.encoding import MAX_INPUT
from ..files.inputs import MAX_FILE, Own, blank, read_own
from ..files.workspace import fingerprint
from ..keys import HIDDEN, real_keys
from ..options import FIELDS, Options, settle
from ..report.last_message import command, copy_command
from ..state import Candidate, State, candidate_of, files_of, last_state, names_in, new_state
from ..text import paragraphs, tidy
from ..turns import GAVE_UP, hints, is_approved

SOLUTION = "solution.py"  # what the Maker writes when there is no --file
REVIEW_TASK = """\
No specification was given. Look for defects: what would make this file fail, or give a \
wrong result, in the use that it is plainly meant for."""


def chosen_run(task: str, given: dict[str, Any]) -> tuple[State, Options, str]:
    """The state, the options that now hold, and the hint if there is one."""
    resume = given.pop("resume", False)
    if not resume:
        options = settle(given)
        state = new_state(checked_task(task or REVIEW_TASK if options.review else task))
        state.update(name=", ".join(options.file) or SOLUTION, options=options.stored())
        return state, options, ""

    state = last_state()
    if not set(state["options"]) <= set(FIELDS):
        raise InputError(f"{state['folder']}/state.json is damaged. Start a new run.")
    stored = settle(state["options"])
    if len(keys := real_keys()) == 1:  # a key in a --test command is not stored
        state["options"]["test"] = [each.replace(HIDDEN, min(keys)) for each in stored.test]
    options = settle({**state["options"], **given})
    if set(options.file) != set(stored.file) or options.review != stored.review:
        raise InputError("--resume cannot change --file or --review. Start a new run for that.")
    texts = [tidy(text).strip() for text in (task, resume) if isinstance(text, str)]
    hint = paragraphs(*(checked_task(text) for text in texts if text not in ("", state["task"])))
    if [hint] == hints(state)[-1:] and state["status"] not in ("approved", *GAVE_UP):
        hint = ""  # the same command again, after an interruption
    return state, options, hint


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
        if options.file or ours or was_edited(state, name, own[name]):
            # A stored run goes on even if its file is over today's limit.
            own[name] = read_own(name, options.encoding, MAX_INPUT if state["folder"] else MAX_FILE)
        if options.review and not own[name].text.strip():
            raise InputError(f"--review has nothing to judge: {name} is missing or blank.")
    return own


def was_edited(state: State, name: str, file: Own) -> bool:
    return bool(state["left"].get(name, fingerprint(file.data)) != fingerprint(file.data))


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
