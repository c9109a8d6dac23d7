"""Which run is meant: a new one, the last one carried on, or the last one repeated?"""

import os
from typing import Any

import loop

from ..errors import InputError
from ..keys import HIDDEN, real_keys
from ..project.encoding import MAX_INPUT
from ..state import State
from ..store.storing import last_state, new_state
from ..text import paragraphs, tidy
from ..turns import GAVE_UP, hints
from .options import Options, checked, settle

REVIEW_TASK = """\
No specification was given. Look for defects: what would make this file fail, or give a \
wrong result, in the use that it is plainly meant for."""
CHANGE_TASK = """\
No specification was given. Look for defects that this change brings in: what would fail, or \
give a wrong result, because of what it adds or takes away."""


class Typed(int):
    """A round cap from the command line, which is meant even if it equals the default."""


def chosen_run(
    task: str, max_rounds: int | None, resume: Any = False, again: Any = False, **given: Any
) -> tuple[State, Options, str, State | None]:
    """The state and the options. Then the hint of --resume, and the run that --again repeats."""
    hint = resume if isinstance(resume, str) else ""
    resume = hint or checked("resume", resume or False, bool)
    again = checked("again", again or False, bool)
    if resume and again:
        raise InputError("--resume carries a run on, and --again starts a new one. Choose one.")
    # run_loop hands on its default cap whether or not its caller named one.
    unnamed = again and max_rounds == loop.MAX_ROUNDS and not isinstance(max_rounds, Typed)
    if max_rounds is not None and not unnamed:
        given["max_rounds"] = max_rounds
    last = last_state() if resume or again else new_state("")
    stored = stored_options(last, given)
    if again:  # an edit to MODEL counts, and a summary is a request that was not asked for
        stored |= {"model": stored["model"] if last["chose_model"] else "", "report": False}
    options = settle(stored | given)
    last["chose_model"] |= bool(given.get("model") or os.environ.get("LOOP_MODEL"))
    if resume:
        was = settle(stored)
        if set(options.file) != set(was.file) or options.review != was.review:
            raise InputError("--resume cannot change --file or --review. Start a new run for that.")
        return last, options, new_hint(last, task, hint), None
    if options.of_a_change and options.file:
        raise InputError("With --staged or --since, git says which files to judge. Drop --file.")
    unsaid = CHANGE_TASK if options.of_a_change else REVIEW_TASK if options.review else ""
    state = new_state(cleaned(task or last["task"] or unsaid))
    if not state["task"]:
        raise InputError('The task is blank. Say what to write: python loop.py "Write is_prime(n)"')
    state["name"], state["options"] = ", ".join(options.file) or loop.OUTPUT_FILE, options.stored()
    state["chose_model"] = last["chose_model"]
    return state, options, "", last if again else None


def stored_options(state: State, given: dict[str, Any]) -> dict[str, Any]:
    """The options of a stored run. Checks from Python cannot be stored, and must not just go."""
    if state["judge"].get("checks") and "checks" not in given:
        raise InputError(
            f"That run had checks from a Python program: {state['judge']['checks']}.\n"
            "Go on from Python, and give checks=[...] again, or checks=[] to do without them."
        )
    stored = state["options"]
    if stored and len(keys := real_keys()) == 1:  # a key in a --test command is not stored
        stored["test"] = [each.replace(HIDDEN, min(keys)) for each in stored["test"]]
    return stored | {"file": ""} if state["change"] else stored.copy()


def new_hint(state: State, *texts: str) -> str:
    hint = paragraphs(*(text for text in map(cleaned, texts) if text != state["task"]))
    same_command_again = [hint] == hints(state)[-1:]
    return "" if same_command_again and state["status"] not in ("approved", *GAVE_UP) else hint


def cleaned(text: Any) -> str:
    if len(text := checked("The task", text or "", str)) > MAX_INPUT:
        raise InputError("The task is over the size limit of 10 MB. Give a smaller part of it.")
    return tidy(text).strip()
