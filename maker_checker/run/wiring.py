"""From the options to the four parts that run_loop needs: ask, a Maker, checks, stop rules."""

import math
from functools import partial

import loop

from ..console import say
from ..gates import well_formed
from ..gates.examples.gate import examples_hold
from ..gates.tests import gate as tests
from ..gates.tests.suite import Suite
from ..maker import draft, fresh
from ..maker.briefing import Maker
from ..model.asking import Answer
from ..model.budget import Meter
from ..place import at
from ..project.workspace import Workspace
from ..review import claims, objections, tester
from ..review.panel import Panel
from ..review.review import Reviewer
from ..sandbox import python
from ..state import Check, Turn, candidate_of
from ..text import Files
from ..turns import hints
from . import ladder
from .models import asker
from .options import Options
from .stop_rules import stop_rules
from .texts import Texts

FREE_RUNG_SECONDS = 10  # for a syntax checker, for all the examples, or for a Checker's checks


def put_together(
    options: Options,
    texts: Texts,
    workspace: Workspace,
    meter: Meter,
    answer: Answer,
    turn: Turn | None,
) -> tuple[loop.Run, Suite]:
    """Also does what comes before the first round: the first test run, and the Tester."""
    state, context = workspace.state, texts.context.files
    start = {name: file.text for name, file in workspace.own.items()}
    checker_model = options.checker_model or options.model
    reviewed = bool(texts.checkers or options.checks)  # is there any judge but the tests?
    ask_for = partial(asker, state, options, context, meter, answer)

    def tick() -> None:
        """Whatever takes long calls this now and then."""
        meter.check_clock()
        if state["undo"]:
            workspace.beat()

    def seconds_left() -> float:
        left = (options.max_seconds or math.inf) - meter.usage["seconds"]
        return min(max(0.1, left), FREE_RUNG_SECONDS)

    def in_the_sandbox(source: str, files: Files) -> claims.Tried:
        return claims.try_claims(source, files, context, seconds_left(), tick)

    def test_lines() -> set[str]:
        texts = (path.read_text("utf-8", "replace") for path in workspace.guarded())
        return fresh.lines_of("\n".join(texts))

    # Before the first round.
    state["reason"] = state["reported"] = state["best_candidate"] = state["kept_checks"] = ""
    state["basis"] = []
    for name in start:
        workspace.keep_original(name)
    workspace.save()
    is_new = not meter.usage["requests"]
    if not options.no_run and any(name.endswith(".py") for name in start):
        python.prepare()
    if texts.context.summary:
        say(texts.context.summary, "dim")
    if is_new and at(options.image).is_file():
        workspace.keep_copy(options.image)
    suite = Suite(
        options.test,
        options.test_timeout,
        workspace.lend,
        tick,
        state["tests"],
        {} if options.review else start,
        options.review,
    )
    if options.test and not options.review and (turn or is_new):
        tests.first_run(suite, turn or state, reviewed)
    if options.write_tests:
        tester.ask_the_tester(state, ask_for(lambda: state), checker_model)

    # The Maker.
    first, guardrails = candidate_of(start), not options.no_guardrails
    maker = Maker(
        first, texts.maker_prompt, guardrails, options.max_tokens, options.review, test_lines
    )

    # The Checkers.
    picture = tests.Picture(options.image)
    try_claims = None if options.no_run else in_the_sandbox
    original = start if options.file and not options.review else {}
    shared = checker_model, meter, picture, try_claims, original, maker.conversation
    reviewers = [Reviewer(name, prompt, *shared) for name, prompt in texts.checkers.items()]
    panel = Panel(reviewers, start, tester.written_tests(workspace, tick, context))

    # The ladder: loop.py's three checks with their safeguards, and then the free rungs.
    wrapped: dict[Check, ladder.Rung] = {
        loop.has_a_file: ("file", draft.has_a_file(workspace, first, options.review)),
        loop.parses: ("syntax", well_formed.parses(workspace, seconds_left)),
        loop.checker_approves: ("review", panel),
    }
    told = [] if options.no_examples or options.no_run else [state["task"], *hints(state)]
    examples = examples_hold(told, original, context, bool(options.test), seconds_left, tick)
    free = [
        ("examples", examples),
        ("objections", objections.objections_are_met(try_claims)),
        ("tests", tests.tests_pass(suite, picture, reviewed)),
        ("repeat", ladder.is_new(len(state["rounds"]))),
    ]
    checks = ladder.ladder(wrapped, free, options.checks, tick)
    return loop.Run(ask_for(lambda: state["pending"]), maker, checks, stop_rules(guardrails)), suite
