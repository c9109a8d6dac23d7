"""What is new since a run stopped: a hint, an edit, or other Checkers or tests to judge it."""

from typing import Any

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.keys import text_in
from ..basics.text import digest
from ..checks.names import modules_of
from ..gates.tests.guarded import scripts_in
from ..parts import Run
from ..project.context import gather
from ..project.encoding import read_prompt
from ..report.basis import old_failure
from ..review.specialists import prompt_for
from ..state import Turn, role_of
from ..store.turns import is_approved, last_round, take_turn
from .again import prompts_in_use
from .checking import name_of
from .own_files import users_edit

JUDGING = "checker checker_model min_score no_examples no_run test test_timeout write_tests image"
STANDS = "The approval stands as it was given. For another judge's view, use --review."


def catch_up(run: Run) -> Turn | None:
    """Bring the state up to date with today's options and files."""
    state, options, edit = run.state, run.options, users_edit(run)
    if is_approved(state) and not run.hint and edit is None:
        say(STANDS, "yellow")
        return None
    read_texts(run)
    was, state["options"] = state["options"], options.stored()
    texts = fingerprint_of_judges(run)
    has_other_texts = state["judge"].get("texts", texts) != texts
    state["judge"] = {"texts": texts, "checks": ", ".join(map(name_of, options.checks))}
    state["prompts"] = prompts_in_use(run)
    for name in run.checkers if has_other_texts else ():  # they answered another question
        run.log.set_aside(state, role_of(name), "outdated")
    # What red tests rest on may have been mended, and it is free to find out.
    is_red = old_failure(state) or (options.review and last_round(state)["stopped_by"] == "tests")
    is_new = has_other_texts or settings_of(was) != settings_of(state["options"])
    return take_turn(state, run.hint, edit, bool(is_new or is_red))


def read_texts(run: Run) -> None:
    """What the options name, besides --file. It is read once, before any request."""
    options, encoding = run.options, run.options.encoding
    if options.write_tests and not modules_of(run.start):
        raise InputError("--write-tests writes Python tests, so it needs a .py --file.")
    run.context = gather(options.context, list(run.own), encoding)
    if options.maker_prompt:
        run.maker_prompt = read_prompt(options.maker_prompt, "--maker-prompt", encoding)
    run.checkers = {x: prompt_for(run.lesson, x, encoding) for x in options.checker if x != "none"}


def fingerprint_of_judges(run: Run) -> str:
    """Of the Checkers' prompts, the context, the scripts of --test, and the added checks' names."""
    scripts = [text_in(name) for name in scripts_in(run.options.test) if name not in run.own]
    tests = scripts, *map(name_of, run.options.checks)
    return digest(f"{run.lesson.CHECKER_SYSTEM_PROMPT} {run.checkers} {run.context} {tests}")


def settings_of(stored: dict[str, Any]) -> list[Any]:
    return [*map(stored.get, JUDGING.split()), stored["checker_model"] or stored["model"]]
