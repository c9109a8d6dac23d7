"""From the options to the four parts that run_loop needs: ask, a Maker, checks, stop rules."""

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import loop

from ..checker.panel import Panel
from ..checker.specialists import prompt_for, role_of
from ..checks import ladder, tests
from ..checks.examples.rung import examples_hold
from ..checks.testing.commands import check_program
from ..checks.testing.guarded import guarded_files
from ..checks.testing.suite import Suite
from ..console import say
from ..errors import InputError
from ..files.context import Context, gather
from ..files.encoding import MAX_INPUT, read_prompt
from ..files.workspace import Workspace
from ..maker import draft
from ..maker.briefing import Maker
from ..model import asking
from ..model.budget import Meter
from ..model.connection import is_openrouter
from ..model.dialects import spelled_for
from ..model.tries import Line
from ..options import Options
from ..report.prompts import log_request
from ..state import State, candidate_of, names_in
from ..text import digest, paragraphs
from ..turns import Turn, hints

JUDGING = ["checker", "checker_model", "min_score", "no_examples"]
JUDGING += ["test", "test_timeout", "write_tests", "image"]
FREE_RUNG_SECONDS = 10  # for a syntax checker, or for all the examples together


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
    exempt = {Path(name).resolve() for name in [*names, *filter(None, [options.image])]}
    paths = guarded_files(options.test) | set(map(Path, texts.context.files))
    files = (path for path in paths if path.is_file() and path.resolve() not in exempt)
    return {path for path in files if path.stat().st_size <= MAX_INPUT}


def judge(options: Options) -> dict[str, Any]:
    """The settings that decide on a file. With others, it deserves a new hearing."""
    settings = {name: getattr(options, name) or None for name in JUDGING}
    settings = {k: sorted(v) if isinstance(v, (list, tuple)) else v for k, v in settings.items()}
    return {**settings, "checker_model": options.checker_model or options.model}


def judges_texts(options: Options, texts: Texts, names: list[str]) -> dict[str, str]:
    """A fingerprint of the context, of the test files, and of each Checker's prompt by role."""
    tests = [digest(path.read_bytes()) for path in sorted(guarded(options, texts, names))]
    prompts = {
        role_of(name): digest(prompt or loop.CHECKER_SYSTEM_PROMPT)
        for name, prompt in texts.checkers.items()
    }
    return {"context": digest(str(texts.context.files)), "tests": digest(str(tests)), **prompts}


def client_for(options: Options) -> Any:
    """The address is spelled out, or a LOOP_BASE_URL set since would redirect a resumed run."""
    return loop.connect(options.base_url or "https://openrouter.ai/api/v1")


def meter_for(options: Options, usage: dict[str, Any], save: Callable[[], None]) -> Meter:
    kinds = ("rounds", "requests", "seconds", "cost")
    return Meter(usage, {kind: getattr(options, f"max_{kind}") for kind in kinds}, save)


def answer_for(options: Options, state: State, client: Any, meter: Meter) -> asking.Answer:
    fields = spelled_for(options.base_url, options.max_tokens, options.effort, state["session"])
    if options.timeout != loop.TIMEOUT:
        fields["timeout_ms"] = math.ceil(options.timeout * 1000)
    log = partial(log_request, Path(state["folder"]), options.show_prompts)

    def fallbacks(model: str) -> list[str]:
        ours = not state["chose_model"] and model == loop.MODEL != options.checker_model
        unasked = ours and model.endswith(":free") and is_openrouter(options.base_url)
        return [*options.fallback_model, *([asking.FREE_ROUTER] if unasked else [])]

    return asking.answering(client, Line(meter, fields, {}, log, []), options.model, fallbacks)


def parts(
    state: State,
    options: Options,
    texts: Texts,
    turn: Turn | None,
    workspace: Workspace,
    meter: Meter,
    answer: asking.Answer,
) -> tuple[loop.Ask, Maker, list[ladder.Check]]:
    """Also does what comes before the first round: the first test run, and the Tester."""

    def tick() -> None:
        meter.check_clock()
        if state["undo"]:
            workspace.beat()

    def seconds_left() -> float:
        left = (options.max_seconds or math.inf) - float(state["usage"]["seconds"])
        return min(max(0.1, left), FREE_RUNG_SECONDS)

    def asker(record: Callable[[], dict[str, Any]]) -> loop.Ask:
        added = [f"The user adds, and this comes first: {hint}" for hint in hints(state)]
        context = [loop.show(f"{n} (read-only)", text) for n, text in texts.context.files.items()]
        ask = asking.remembering(answer, meter, record)
        return asking.briefed(ask, state["task"], paragraphs(*added, *context))

    start = {name: workspace.original(name).text for name in names_in(state)}
    first, reviewed = candidate_of(start), bool(texts.checkers)
    checker_model = options.checker_model or options.model
    suite = Suite(
        options.test,
        options.test_timeout,
        workspace.lend,
        tick,
        say,
        state["tests"],
        options.review,
    )
    if texts.context.summary:
        say(texts.context.summary, "dim")
    if options.image and os.path.isfile(options.image) and not state["usage"]["requests"]:
        workspace.keep_copy(options.image)
    if options.test and not options.review and (turn or not state["usage"]["requests"]):
        tests.first_run(suite, start, turn or state, reviewed)
    if options.write_tests:
        tests.ask_the_tester(state, asker(lambda: state), checker_model)

    guardrails, picture = not options.no_guardrails, tests.Picture(options.image)
    maker = Maker(first, texts.maker_prompt, guardrails, options.max_tokens, options.review)
    written = tests.written_tests(workspace, tick)
    panel = Panel(texts.checkers, checker_model, workspace, meter, maker, picture, written)
    told = [] if options.no_examples else [state["task"], *hints(state)]
    yours, context = start if options.file else {}, texts.context.files
    examples = examples_hold(told, yours, context, bool(options.test), seconds_left, tick)
    checks = ladder.ladder(
        {
            loop.has_a_file: ("file", draft.has_a_file(workspace, first, options.review)),
            loop.parses: ("syntax", draft.parses(workspace, seconds_left)),
            loop.checker_approves: ("review", panel),
        },
        [
            ("examples", examples),
            ("tests", tests.tests_pass(suite, picture, reviewed)),
            ("repeat", ladder.is_new(len(state["rounds"]))),
        ],
        tick,
    )
    return asker(lambda: state["pending"]), maker, checks
