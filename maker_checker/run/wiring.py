"""From the options to the four parts that run_loop needs: ask, a Maker, checks, stop rules."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import loop

from ..checker import claims, objections, tester
from ..checker.panel import Panel
from ..checker.review import Reviewer
from ..checker.specialists import prompt_for
from ..checks import ladder, tests, well_formed
from ..checks.examples.rung import examples_hold
from ..checks.testing.commands import check_program
from ..checks.testing.guarded import guarded_files
from ..checks.testing.suite import Suite
from ..console import say
from ..errors import InputError
from ..files.context import Context, gather
from ..files.encoding import MAX_INPUT, read_prompt
from ..files.workspace import Workspace
from ..maker import draft, fresh
from ..maker.briefing import Maker
from ..model import asking
from ..model.budget import Meter
from ..model.connection import is_openrouter
from ..model.dialects import spelled_for
from ..model.tries import Line
from ..options import Options
from ..place import at
from ..report.prompts import log_request
from ..sandbox import python
from ..state import Ask, Check, Record, State, Turn, Usage, candidate_of, names_in
from ..text import Files, paragraphs
from ..turns import hints
from . import again

FREE_RUNG_SECONDS = 10  # for a syntax checker, for all the examples, or for a Checker's checks


class Texts(NamedTuple):
    """What the options name, besides --file: read once, before any request."""

    context: Context = Context({}, "")
    maker_prompt: str = ""
    checkers: dict[str, str] = {}  # system prompts, by name


def read_texts(options: Options, names: list[str]) -> Texts:
    if options.write_tests and not any(name.endswith(".py") for name in names):
        raise InputError("--write-tests writes Python tests, so it needs a .py --file.")
    for command in options.test:
        check_program(command, names)
    prompt, encoding = options.maker_prompt, options.encoding
    return Texts(
        gather(options.context, names, encoding),
        prompt and read_prompt(prompt, "--maker-prompt", encoding),
        {name: prompt_for(name, encoding) for name in options.checker if name != "none"},
    )


def guarded(options: Options, texts: Texts, names: list[str]) -> set[Path]:
    """What a test run must leave alone."""
    if not (options.test or options.write_tests):
        return set()
    exempt = {at(name).resolve() for name in [*names, *filter(None, [options.image])]}
    paths = guarded_files(options.test) | set(map(at, texts.context.files))
    files = (path for path in paths if path.is_file() and path.resolve() not in exempt)
    return {path for path in files if path.stat().st_size <= MAX_INPUT}


def client_for(options: Options) -> Any:
    """The address is spelled out, or a LOOP_BASE_URL set since would redirect a resumed run."""
    return loop.connect(options.base_url or "https://openrouter.ai/api/v1")


def meter_for(options: Options, usage: Usage, save: Callable[[], None]) -> Meter:
    kinds = ("rounds", "requests", "seconds", "cost")
    return Meter(usage, {kind: getattr(options, f"max_{kind}") for kind in kinds}, save)


def answer_for(options: Options, state: State, client: Any, meter: Meter) -> asking.Answer:
    fields = spelled_for(options.base_url, options.max_tokens, options.effort, state["session"])
    if options.timeout != loop.TIMEOUT:
        fields["timeout_ms"] = math.ceil(options.timeout * 1000)
    log = partial(log_request, at(state["folder"]), options.show_prompts)

    def fallbacks(model: str) -> list[str]:
        ours = not state["chose_model"] and model == loop.MODEL != options.checker_model
        unasked = ours and model.endswith(":free") and is_openrouter(options.base_url)
        return [*options.fallback_model, *([asking.FREE_ROUTER] if unasked else [])]

    return asking.answering(client, Line(meter, fields, {}, log, []), options.model, fallbacks)


@dataclass
class Parts:
    state: State
    options: Options
    texts: Texts
    workspace: Workspace
    meter: Meter
    answer: asking.Answer

    def put_together(self, turn: Turn | None, stop_rules: Any) -> loop.Run:
        """Also does what comes before the first round: the first test run, and the Tester."""
        state, options, texts = self.state, self.options, self.texts
        start = {name: self.workspace.original(name).text for name in names_in(state)}
        is_new = not state["usage"]["requests"]
        if not options.no_run and any(name.endswith(".py") for name in start):
            python.prepare()
        if texts.context.summary:
            say(texts.context.summary, "dim")
        if options.image and os.path.isfile(at(options.image)) and is_new:
            self.workspace.keep_copy(options.image)
        if options.test and not options.review and (turn or is_new):
            tests.first_run(self.suite, start, turn or state, self.has_another_judge)
        if options.write_tests:
            tester.ask_the_tester(state, self.asker(lambda: state), self.checker_model)
        maker = Maker(
            candidate_of(start),
            texts.maker_prompt,
            not options.no_guardrails,
            options.max_tokens,
            options.review,
            self.test_lines,
        )
        ask = self.asker(lambda: state["pending"])
        return loop.Run(ask, maker, self.checks(start, maker), stop_rules)

    def checks(self, start: Files, maker: Maker) -> list[Check]:
        state, options, workspace = self.state, self.options, self.workspace
        context, picture = self.texts.context.files, tests.Picture(options.image)
        try_claims = None if options.no_run else self.try_claims
        original = start if options.file and not options.review else {}
        shared = self.checker_model, self.meter, picture, try_claims, original, maker.conversation
        reviewers = [Reviewer(name, text, *shared) for name, text in self.texts.checkers.items()]
        panel = Panel(reviewers, start, tester.written_tests(workspace, self.tick, context))
        told = [] if options.no_examples or options.no_run else [state["task"], *hints(state)]
        examples = examples_hold(
            told, original, context, bool(options.test), self.seconds_left, self.tick
        )
        return ladder.ladder(
            {
                loop.has_a_file: ("file", draft.has_a_file(workspace, maker.first, options.review)),
                loop.parses: ("syntax", well_formed.parses(workspace, self.seconds_left)),
                loop.checker_approves: ("review", panel),
            },
            [
                ("examples", examples),
                ("objections", objections.objections_are_met(try_claims)),
                ("tests", tests.tests_pass(self.suite, picture, self.has_another_judge)),
                ("repeat", ladder.is_new(len(state["rounds"]))),
            ],
            options.checks,
            self.tick,
        )

    def asker(self, record: Callable[[], Record]) -> Ask:
        added = [f"The user adds, and this comes first: {hint}" for hint in hints(self.state)]
        context = self.texts.context.files
        shown = [loop.show(f"{name} (read-only)", text) for name, text in context.items()]
        brief = paragraphs(*added, *shown)

        def fingerprint(request: str, messages: str) -> str:
            exact = request, self.options.model, self.state["task"], brief
            return f"{exact} {again.what_matters(self.options, messages)}"

        shelf = again.stored_replies(self.state)
        ask = asking.remembering(self.answer, self.meter, self.state, record, shelf, fingerprint)
        return asking.briefed(ask, self.state["task"], brief)

    @cached_property
    def suite(self) -> Suite:
        options, lend, known = self.options, self.workspace.lend, self.state["tests"]
        return Suite(
            options.test, options.test_timeout, lend, self.tick, say, known, options.review
        )

    @property
    def checker_model(self) -> str:
        return self.options.checker_model or self.options.model

    @property
    def has_another_judge(self) -> bool:
        """Whether an approval could rest on anything but the user's tests."""
        return bool(self.texts.checkers or self.options.checks)

    def try_claims(self, source: str, files: Files) -> claims.Tried:
        context = self.texts.context.files
        return claims.try_claims(source, files, context, self.seconds_left(), self.tick)

    def test_lines(self) -> set[str]:
        texts = (path.read_text("utf-8", "replace") for path in self.workspace.guarded())
        return fresh.lines_of("\n".join(texts))

    def tick(self) -> None:
        """Whatever takes long calls this now and then."""
        self.meter.check_clock()
        if self.state["undo"]:
            self.workspace.beat()

    def seconds_left(self) -> float:
        left = (self.options.max_seconds or math.inf) - self.state["usage"]["seconds"]
        return min(max(0.1, left), FREE_RUNG_SECONDS)
