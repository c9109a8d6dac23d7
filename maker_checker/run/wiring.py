"""From a run to the parts that run_loop needs: a Maker, the checks and the stop rules."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from ..basics.console import has_a_person, say
from ..execute.runner import Runner
from ..execute.supplies import Supplies
from ..gates.tests.gate import first_run
from ..maker.briefing import make
from ..parts import Run
from ..project.inputs import mentioned_in
from ..project.trees import check_out
from ..report.keeping import keep_original
from ..report.pages import save
from ..review.tester import ask_the_tester
from ..state import Turn
from ..store.storing import store
from ..store.turns import hints
from .checking import checks_for
from .models import asker
from .stop_rules import stop_rules


def runner_for(run: Run) -> Runner:
    options = run.options
    mentioned = mentioned_in(" ".join([run.state["task"], *hints(run.state), *options.test]))
    supplies = Supplies([*run.own, *run.context], mentioned, bool(options.test))
    staged = partial(check_out, run.change.top, run.change.tree) if run.change else None
    return Runner(
        supplies, run.encode, options.no_sandbox, has_a_person(), run.meter.check_clock, staged
    )


def begin(run: Run, turn: Turn | None) -> Any:
    """Do all that comes before the first round, and give the lesson its `run`."""
    state, options = run.state, run.options
    state["reason"] = state["reported"] = state["best_candidate"] = ""
    for name in () if run.change else run.own:  # git has the files of a change
        keep_original(run, name)
    store(state, run.log)
    run.ask = asker(run)
    if options.test and not options.review and (turn or not state["usage"]["requests"]):
        first_run(run, turn or state)
    state["pending"] = {}  # type: ignore[typeddict-item]  # it is played again, from the log
    if options.write_tests:
        ask_the_tester(run)
    checks = checks_for(run)
    save(run)
    return SimpleNamespace(
        ask=run.ask,
        make=lambda *_: make(run),
        CHECKS=checks,
        STOP_RULES=stop_rules(run),
        say=say,
        save_state=lambda _: save(run),
    )
