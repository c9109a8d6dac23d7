"""Which run is meant: a new one, the last one carried on, or the last one repeated?"""

import os
from typing import Any

from ..basics.errors import InputError
from ..basics.place import PLACE
from ..basics.text import paragraphs, tidy
from ..lesson import Lesson
from ..maker.naming import first_name, unseen_sources
from ..parts import Run
from ..project.encoding import MAX_INPUT, check_size
from ..project.secrets import MARK, hide, hide_in_task
from ..report.basis import was_rejected
from ..report.offers import command
from ..state import State
from ..store.replies import Log
from ..store.storing import last_run, new_state
from ..store.turns import GAVE_UP, hints, last_round
from .closing import write_findings
from .settling import checked, settle

REVIEW_TASK = """\
No specification was given. Look for defects: what would make this file fail, or give a \
wrong result, in the use that it is plainly meant for."""
CHANGE_TASK = """\
No specification was given. Look for defects that this change brings in: what would fail, or \
give a wrong result, because of what it adds or takes away."""
MEND_TASK = "Mend what the review in findings.md found, and change nothing else."
Given = dict[str, Any]  # the keywords of run_loop


def chosen_run(lesson: Lesson, task: str, given: Given) -> Run:
    given = {name: value for name, value in given.items() if value is not None}
    resume, again = (checked(name, given.pop(name, False), bool) for name in ("resume", "again"))
    task = cleaned(checked("The task", task or "", str))
    if resume and again:
        raise InputError("--resume carries a run on, and --again starts a new one. Choose one.")
    if not (resume or again):
        return new_run(lesson, task, given, {})

    last, log = last_run()
    stored = stored_options(last, given)
    if again:  # an edit to MODEL counts, and a summary is a request that was not asked for
        stored |= {"model": stored["model"] if last["chose_model"] else "", "report": False}
        return new_run(lesson, task or last["task"], given, stored, last)
    hint = new_hint(last, task)
    if hint and was_rejected(last):
        return mending_run(lesson, last, hint, given, stored)
    options, was = settle(lesson, stored | given), settle(lesson, stored)
    if set(options.file) != set(was.file) or options.review != was.review:
        raise InputError("--resume cannot change --file or --review. Start a new run for that.")
    last["chose_model"] |= has_chosen_a_model(given)
    return Run(lesson, last, log, options, hint, old_notes=len(last["notes"]))


def new_run(
    lesson: Lesson, task: str, given: Given, stored: Given, earlier: State | None = None
) -> Run:
    options = settle(lesson, stored | given)
    unsaid = CHANGE_TASK if options.of_a_change else REVIEW_TASK if options.review else ""
    state = new_state(task or unsaid)
    if not state["task"]:
        raise InputError('The task is blank. Say what to write: python loop.py "Write is_prime(n)"')
    if not (
        options.file or options.context or options.review or (earlier and earlier["task"] == task)
    ):
        refuse_unseen(task)
    state["options"] = options.stored()
    state["chose_model"] = has_chosen_a_model(stored | given)
    name_before = ""
    if earlier:
        state["again"] = {"folder": earlier["folder"], "changes": ""}
        state["proofs"], name_before = earlier["proofs"], earlier["name"]
    state["name"] = ", ".join(options.file) or first_name(state, lesson.OUTPUT_FILE, name_before)
    return Run(lesson, state, Log([]), options, earlier=earlier)


def refuse_unseen(task: str) -> None:
    if names := unseen_sources(task):
        words = (word for name in names for word in ("--file", name))
        raise InputError(
            f"The task speaks of {', '.join(names)}, but no model would see that file.\n"
            f"To have it changed: {hide(command(*PLACE.get().typed, *words))}\n"
            "To have it only read, give --context in place of --file."
        )


def mending_run(lesson: Lesson, review: State, hint: str, given: Given, stored: Given) -> Run:
    """A hint after a review that rejected is for the Maker.

    The findings go along as context. In the task, a Checker's guess would pass for an example.
    """
    files = list(review["start"]) if review["change"] else stored["file"]
    if not files:
        raise InputError("That change leaves no file for the Maker to mend. Mend it yourself.")
    stored |= {"review": False, "staged": False, "since": "", "max_rounds": None, "file": files}
    stored["context"] = [*stored["context"], write_findings(review)]
    asked = "" if review["task"] in (REVIEW_TASK, CHANGE_TASK) else review["task"]
    run = new_run(lesson, paragraphs(MEND_TASK, asked, *hints(review), hint), given, stored)
    run.state["proofs"] = last_round(review)["checks"]
    return run


def stored_options(state: State, given: Given) -> Given:
    """The options of a stored run, less those that the ones given now do away with."""
    if state["judge"].get("checks") and "checks" not in given:
        raise InputError(
            f"That run had checks from a Python program: {state['judge']['checks']}.\n"
            "Go on from Python, and give checks=[...] again, or checks=[] to do without them."
        )
    stored: Given = state["options"] | {"no_sandbox": False}  # no file can allow that
    stored["timeout"] = stored["timeout"] or None
    if "test" not in given and any(map(MARK.search, stored["test"])):
        raise InputError("That run's --test held a secret, which was not stored. Give it again.")
    if given.get("local", stored["local"] and "base_url" not in given) != stored["local"]:
        # Another kind of server knows other models.
        stored |= {"local": False, "base_url": None, "model": "", "checker_model": ""}
        stored["fallback_model"] = []
    return stored | {"file": ""} if state["change"] else stored


def new_hint(state: State, text: str) -> str:
    hint = "" if text == state["task"] else text
    same_command_again = [hint] == hints(state)[-1:]
    return "" if same_command_again and state["status"] not in ("approved", *GAVE_UP) else hint


def cleaned(text: str) -> str:
    check_size(len(text), "The task", MAX_INPUT)
    return hide_in_task(tidy(text)).strip()


def has_chosen_a_model(given: Given) -> bool:
    return bool(given.get("model") or os.getenv("LOOP_MODEL"))
