"""From a job to the parts that run_loop needs: a Maker, the checks and the stop rules."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..checks.example_gate import examples_hold
from ..checks.starting import starts
from ..console import has_a_person, say
from ..execute.runner import Runner
from ..execute.supplies import Supplies
from ..gates.bench import Bench
from ..gates.tests.gate import Tests
from ..gates.well_formed import parses
from ..maker.briefing import Maker
from ..maker.draft import has_a_file
from ..maker.naming import file_named_in
from ..model.budget import Meter
from ..project.inputs import mentioned_in
from ..project.workspace import Workspace
from ..review.panel import panel_for
from ..review.tester import ask_the_tester
from ..state import Ask, Round, State, blank
from ..turns import hints
from .job import Job
from .ladder import Rung, is_new, ladder
from .stop_rules import stop_rules


def bench_for(job: Job, workspace: Workspace, meter: Meter) -> Bench:
    options, change = job.options, job.change
    start = {name: file.text for name, file in job.own.items()}
    mentioned = mentioned_in(" ".join([job.state["task"], *hints(job.state), *options.test]))
    runner = Runner(
        Supplies([*start, *job.context.files], mentioned, bool(options.test)),
        workspace.encode,
        options.no_sandbox,
        has_a_person(),
        meter.check_clock,
        change.check_out if change else None,
    )
    original = change.before if change else start if options.file and not options.review else {}
    return Bench(job.state, workspace, runner, start, original, job.context.files, change)


def put_together(
    job: Job, bench: Bench, meter: Meter, ask: Ask, save: Callable[[State], None]
) -> Any:
    """Gives the lesson's Run. The first test run and the Tester come before any round."""
    lesson, state, options = job.lesson, job.state, job.options
    if job.context.summary:
        say(job.context.summary, "dim")
    tests = Tests(bench, reviewed=bool(job.checkers or options.checks))
    if options.test and not options.review and (job.turn or not state["usage"]["requests"]):
        tests.before(job.turn or state)
    state["pending"] = {}  # type: ignore[typeddict-item]  # it is played again, from the log
    if options.write_tests:
        ask_the_tester(lesson, bench, ask)

    maker = Maker(lesson, bench, job.maker_prompt)

    def make(state: State, ask: Ask) -> str:
        state["pending"].update(blank(Round) | state["pending"])  # the lesson has only its own keys
        return maker(state, ask)

    panel = panel_for(lesson, bench, job.checkers, meter, lambda: tests.picture, maker.conversation)
    # loop.py's three checks get their safeguards, and the free rungs go in between.
    wrapped = {
        lesson.has_a_file: ("file", has_a_file(lesson, bench)),
        lesson.parses: ("syntax", parses(lesson.parses, bench)),
        lesson.checker_approves: ("review", panel),
    }
    free: list[Rung] = [
        ("starts", starts(bench)),
        ("examples", examples_hold(bench, file_named_in(state["task"]))),
        ("tests", tests),
        ("repeat", is_new(len(state["rounds"]))),
    ]
    checks = ladder(lesson, wrapped, free, options.checks, meter.check_clock)
    rules = stop_rules(lesson, options)
    return SimpleNamespace(
        ask=ask, make=make, CHECKS=checks, STOP_RULES=rules, say=say, save_state=save
    )
