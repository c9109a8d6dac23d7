"""What is new since a run stopped: a hint, an edit, or other Checkers or tests to judge it."""

from typing import Any

from ..console import say
from ..errors import InputError
from ..gates.tests.guarded import guarded_files
from ..place import at
from ..project.context import gather
from ..project.encoding import read_prompt
from ..review.specialists import prompt_for
from ..state import Round, blank, role_of
from ..text import digest
from ..turns import is_approved, take_turn
from .again import prompts_in_use
from .job import Job
from .ladder import name_of
from .own_files import users_edit

JUDGING = "checker checker_model min_score no_examples no_run test test_timeout write_tests image"
STANDS = "The approval stands as it was given. For another judge's view, use --review."


def catch_up(job: Job) -> None:
    """Bring the state up to date with today's options and files."""
    state, edit = job.state, users_edit(job)
    was, state["options"] = state["options"], job.options.stored()
    if is_approved(state) and not job.hint and edit is None:
        if settings_of(was) != settings_of(state["options"]):
            say(STANDS, "yellow")
            state["options"] |= {name: was[name] for name in JUDGING.split()}
        return

    read_texts(job)
    before, state["judge"] = settings_of(was) | state["judge"], judges_of(job)
    now = settings_of(state["options"]) | state["judge"]
    changed = {name for name in before if before[name] != now.get(name)}
    state["prompts"] = prompts_in_use(job)
    if changed & {"test", "tests"}:
        state["tests"] = {}
    # A Checker whose prompt or context has changed answered another question.
    outdated = [role for role in map(role_of, job.checkers) if changed & {role, "context"}]
    job.log.set_aside(state, outdated, "outdated")
    # What red tests rest on may have been mended, and it is free to find out.
    last = state["rounds"][-1] if state["rounds"] and not state["pending"] else blank(Round)
    is_mended = last["dead_end"] or (last["old_failure"] and job.options.no_sandbox)
    try_again = last["stopped_by"] == "tests" and bool(is_mended or job.options.review)
    job.turn = take_turn(state, job.hint, edit, bool(changed) or try_again)


def read_texts(job: Job) -> None:
    """What the options name, besides --file. It is read once, before any request."""
    options, names, encoding = job.options, list(job.own), job.options.encoding
    if options.write_tests and not any(name.endswith(".py") for name in names):
        raise InputError("--write-tests writes Python tests, so it needs a .py --file.")
    job.context = gather(options.context, names, encoding)
    if options.maker_prompt:
        job.maker_prompt = read_prompt(options.maker_prompt, "--maker-prompt", encoding)
    for name in options.checker:
        if name != "none":
            job.checkers[name] = prompt_for(job.lesson, name, encoding)


def judges_of(job: Job) -> dict[str, str]:
    """A fingerprint of each thing that decides on a file."""
    usual, options = job.lesson.CHECKER_SYSTEM_PROMPT, job.options
    own = {at(name).resolve() for name in job.own}
    tests = (
        [p for p in guarded_files(options.test) if p.resolve() not in own] if options.test else []
    )
    return {role_of(name): digest(prompt or usual) for name, prompt in job.checkers.items()} | {
        "context": digest(str(job.context.files)),
        "tests": digest(str([digest(path.read_bytes()) for path in sorted(tests)])),
        "checks": ", ".join(map(name_of, options.checks)),
    }


def settings_of(stored: dict[str, Any]) -> dict[str, Any]:
    settings = {name: stored[name] for name in JUDGING.split()}
    return settings | {"checker_model": stored["checker_model"] or stored["model"]}
