"""Who decides on a file? If a resumed run has other Checkers or tests, it is reviewed again."""

from typing import Any

import loop

from ..checker.panel import set_aside
from ..console import say
from ..options import Options, settle
from ..state import State, names_in, role_of
from ..text import digest
from .wiring import Texts, guarded

JUDGING = ["checker", "checker_model", "min_score", "no_examples", "no_run"]
JUDGING += ["test", "test_timeout", "write_tests", "image"]


def settings_of(options: Options) -> dict[str, Any]:
    settings = {name: getattr(options, name) or None for name in JUDGING}
    settings = {k: sorted(v) if isinstance(v, (list, tuple)) else v for k, v in settings.items()}
    return {**settings, "checker_model": options.checker_model or options.model}


def fingerprints(options: Options, texts: Texts, names: list[str]) -> dict[str, str]:
    """One of the context, one of the test files, and one of each Checker's prompt by role."""
    tests = [digest(path.read_bytes()) for path in sorted(guarded(options, texts, names))]
    prompts = {
        role_of(name): digest(prompt or loop.CHECKER_SYSTEM_PROMPT)
        for name, prompt in texts.checkers.items()
    }
    return {"context": digest(str(texts.context.files)), "tests": digest(str(tests)), **prompts}


def new_judge(state: State, options: Options, texts: Texts) -> bool:
    """Whether other Checkers or tests now decide than when the run stopped."""
    was = {**settings_of(settle(state["options"])), **state["judge"]}
    state["judge"] = fingerprints(options, texts, names_in(state))
    now = {**settings_of(options), **state["judge"]}
    changed = {name for name in was if was[name] != now.get(name)}
    if state["folder"] and not state["prompts"]:
        # An older version stored it. Our own rewording of a prompt must not void its replies.
        changed -= set(map(role_of, texts.checkers))
    if changed & {"test", "tests"}:
        state["tests"] = {}
    for role in map(role_of, texts.checkers):
        if state["pending"] and changed & {role, "context"}:  # it answered another question
            set_aside(state["pending"], role, "outdated")
    # What a review's tests rest on may have been mended, and it is free to find out.
    was_red = any(this["stopped_by"] == "tests" for this in state["rounds"][-1:])
    return bool(changed) or (options.review and was_red and not state["pending"])


def options_to_store(state: State, options: Options, settled: bool) -> dict[str, Any]:
    """An approval that stands keeps the Checkers and tests that gave it."""
    earlier, stored = settle(state["options"]), options.stored()
    if settled and settings_of(earlier) != settings_of(options):
        say(
            "The approval stands as it was given. For another judge's view, use --review.", "yellow"
        )
        stored.update({name: earlier.stored()[name] for name in JUDGING})
    return stored
