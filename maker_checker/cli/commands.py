"""The commands that start no run: --report alone, --take and --run-checks."""

import os
from contextlib import ExitStack
from typing import Any

from ..basics.console import has_a_person, say
from ..basics.errors import InputError
from ..basics.keys import text_in
from ..basics.place import at
from ..checks.reading import tests_in
from ..checks.running import run_tests
from ..execute.runner import Runner
from ..execute.supplies import Supplies
from ..lesson import Lesson
from ..options import FIELDS
from ..parts import Run
from ..project.disk import keep, read_bytes, replace
from ..project.inputs import mentioned_in
from ..report.summarizer import summary_by_a_model, write_report
from ..report.tally import counted
from ..run.endings import interruptible
from ..run.models import connect
from ..run.opening import has_chosen_a_model
from ..run.session import only_run_here
from ..run.settling import settle
from ..state import Trial, copies_of, names_in, place_of_draft
from ..store.replies import Log
from ..store.storing import new_folder, new_state, run_in


def report_alone(lesson: Lesson, given: dict[str, Any]) -> None:
    """Write REPORT.md from the STATE.md that is there."""
    options = settle(lesson, {name: value for name, value in given.items() if name in FIELDS})
    if "Round" not in text_in("STATE.md"):
        raise InputError("--report found no run in STATE.md here. Give a task to run first.")
    run = Run(lesson, new_state(""), Log([]), options)
    run.state["chose_model"] = has_chosen_a_model(given)
    with interruptible(), ExitStack() as cleanup:
        connect(run, cleanup)
        cleanup.enter_context(only_run_here(lesson))
        run.state["folder"] = new_folder()
        write_report(run, summary_by_a_model(run))
    say("\n".join([*run.state["notes"], "Report: REPORT.md"]))


def take(draft: str) -> int:
    """Put a draft in the place of the user's file, and keep what was there."""
    folder = os.path.dirname(draft)
    state = run_in(folder)[0]
    for this in filter(None, [*state["rounds"], state["pending"]]):
        if at(place_of_draft(state, this)) == at(draft) and at(draft).exists():
            for name, copy in copies_of(state, this).items():
                if (data := read_bytes(at(copy))) not in (None, read_bytes(at(name))):
                    if at(name).exists():
                        say(f"The earlier {name} is kept as {keep(at(name), folder)}")
                    replace(at(name), data)
                say(f"Code: {at(name)}")
            return 0
    raise InputError(f"{draft} is not a run's draft. Give one such as .loop/run-001/round-1.py")


def run_checks(folder: str, no_sandbox: bool) -> int:
    """Run the checks that a run has kept, on the files as they are now. Gives the exit code."""
    state = run_in(folder)[0]
    if not state["kept"]:
        raise InputError(f"{folder} has no kept checks, as no approved file passed any.")
    files, options = {x: text_in(x) for x in names_in(state)}, state["options"]
    supplies = Supplies([*files, *options["context"]], mentioned_in(state["task"]), options["test"])
    with interruptible(), Runner(supplies, lambda draft: {}, no_sandbox, has_a_person()) as runner:
        tried = run_tests(runner, tests_in(state["kept"], files, last_only=True), files)
    for each in tried:
        how = "passed" if each.passed else f"{each.subject or 'it'} {each.did}. {each.advice}"
        say(f"{each.name}: {how}")
    say(counted([Trial(passed=each.passed) for each in tried]))
    results = {each.passed for each in tried}
    return 0 if results == {True} else 1 if False in results else 3
