"""The commands that start no run: --report alone, --take and --run-checks."""

import contextlib
import os
from typing import Any

from ..checks.reading import tests_in
from ..checks.running import run_tests
from ..console import has_a_person, say
from ..errors import InputError
from ..execute.runner import Runner
from ..execute.supplies import Supplies
from ..lesson import Lesson
from ..place import at
from ..project.disk import keep, read_bytes, replace
from ..project.encoding import read_text
from ..project.inputs import mentioned_in
from ..project.values import text_in
from ..report.pages import Pages
from ..report.summarizer import facts_of, write_report
from ..report.tally import counted
from ..run import models
from ..run.endings import interruptible
from ..run.job import Job
from ..run.options import FIELDS, settle
from ..run.session import only_run_here
from ..state import Trial, copies_of, names_in, place_of_draft
from ..store.replies import Log
from ..store.storing import last_run, new_folder, new_state, run_in


def report_alone(lesson: Lesson, given: dict[str, Any]) -> None:
    """Write REPORT.md from the STATE.md that is there."""
    options = settle(lesson, {name: value for name, value in given.items() if name in FIELDS})
    page = read_text("STATE.md", "--report:")[0] if at("STATE.md").exists() else ""
    # A page from the lone copy has no stored run behind it, so its top stands for the facts.
    facts = page.partition("\n## ")[0].partition("\n")[2] if "\nStatus: " in page else ""
    with contextlib.suppress(InputError):
        last, log = last_run()
        if page and read_bytes(at("STATE.md")) == read_bytes(at(last["folder"], "STATE.md")):
            facts = facts_of(Pages(lesson, last, log))
    if not facts:
        raise InputError("--report found no run in STATE.md here. Give a task to run first.")
    job = Job(lesson, new_state(""), Log([], is_saved=True), options)
    with interruptible(), contextlib.ExitStack() as cleanup:
        server = models.client_for(job, cleanup)
        cleanup.enter_context(only_run_here(lesson))
        job.state["folder"] = new_folder()
        job.state["chose_model"] = bool(given.get("model") or os.environ.get("LOOP_MODEL"))
        write_report(Pages(lesson, job.state, job.log), models.metered(job, *server)[1], facts)
    for line in [*job.state["notes"], "Report: REPORT.md"]:
        say(line)


def take(draft: str) -> int:
    """Put a draft in the place of the user's file, and keep what was there."""
    folder = at(draft).parent
    state = run_in(folder)[0] if (folder / "state.json").is_file() else new_state("")
    for this in filter(None, [*state["rounds"], state["pending"]]):
        if at(place_of_draft(state, this)) == at(draft) and at(draft).exists():
            for name, copy in copies_of(state, this):
                if (data := read_bytes(copy)) not in (None, read_bytes(at(name))):
                    if at(name).exists():
                        say(f"The earlier {name} is kept as {keep(at(name), folder)}")
                    replace(at(name), data)
                say(f"Code: {at(name)}")
            return 0
    raise InputError(f"{draft} is not a run's draft. Give one such as .loop/run-001/round-1.py")


def run_checks(folder: str, no_sandbox: bool) -> int:
    """Run the checks that a run has kept, on the files as they are now. Gives the exit code."""
    state = run_in(at(folder))[0] if at(folder, "state.json").is_file() else None
    if not (state and state["kept"]):
        raise InputError(f"{folder} has no kept checks. Give a run's folder, such as .loop/run-001")
    named, tests = [*names_in(state), *state["options"]["context"]], state["options"]["test"]
    supplies = Supplies(named, mentioned_in(state["task"]), bool(tests))
    runner = Runner(supplies, lambda draft: {}, no_sandbox, has_a_person())  # there is no draft
    with interruptible(), runner:
        files = {name: text_in(str(at(name))) for name in names_in(state)}
        tried = run_tests(runner, tests_in(state["kept"], files, last_only=True), files)
    for each in tried:
        how = "passed" if each.passed else f"{each.subject or 'it'} {each.did}. {each.advice}"
        say(f"{each.name}: {how}")
    trials = [Trial(passed=each.passed) for each in tried]
    say(counted(trials))
    results = {trial["passed"] for trial in trials}
    return 0 if results == {True} else 1 if False in results else 3
