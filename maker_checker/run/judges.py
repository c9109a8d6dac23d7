"""What is new since a run stopped: a hint, an edit, or other Checkers or tests to judge it."""

from typing import Any

import loop

from ..console import say
from ..project.inputs import Own
from ..review.panel import set_aside
from ..state import State, Turn, role_of
from ..text import digest
from ..turns import is_approved, take_turn
from .again import prompts_in_use
from .ladder import name_of
from .options import Options
from .own_files import users_edit
from .texts import Texts, read_texts

JUDGING = "checker checker_model min_score no_examples no_run test test_timeout write_tests image"
STANDS = "The approval stands as it was given. For another judge's view, use --review."


def catch_up(
    state: State, options: Options, own: dict[str, Own], hint: str
) -> tuple[Texts, Turn | None]:
    """Bring the state up to date with today's options and files."""
    edit = users_edit(state, own, bool(hint) or options.review)
    was, state["options"] = state["options"], options.stored()
    if is_approved(state) and not hint and edit is None:
        if settings_of(was) != settings_of(state["options"]):
            say(STANDS, "yellow")
            state["options"] |= {name: was[name] for name in JUDGING.split()}
        return Texts(), None

    texts = read_texts(options, list(own))
    before = settings_of(was) | state["judge"]
    roles = {
        role_of(name): digest(prompt or loop.CHECKER_SYSTEM_PROMPT)
        for name, prompt in texts.checkers.items()
    }
    tests = [digest(path.read_bytes()) for path in sorted(texts.guarded(options, own))]
    state["judge"] = roles | {
        "context": digest(str(texts.context.files)),
        "tests": digest(str(tests)),
        "checks": ", ".join(map(name_of, options.checks)),
    }
    now = settings_of(state["options"]) | state["judge"]
    changed = {name for name in before if before[name] != now.get(name)}
    if not state["prompts"]:  # an older version's: our own rewording must not void its replies
        changed -= set(roles)
    state["prompts"] = prompts_in_use(texts)
    if changed & {"test", "tests"}:
        state["tests"] = {}
    for role in roles:
        if state["pending"] and changed & {role, "context"}:  # it answered another question
            set_aside(state["pending"], role, "outdated")
    # What a review's tests rest on may have been mended, and it is free to find out.
    was_red = any(this["stopped_by"] == "tests" for this in state["rounds"][-1:])
    try_again = options.review and was_red and not state["pending"]
    return texts, take_turn(state, hint, edit, bool(changed) or try_again)


def settings_of(stored: dict[str, Any]) -> dict[str, Any]:
    settings = {name: stored[name] for name in JUDGING.split()}
    return settings | {"checker_model": stored["checker_model"] or stored["model"]}
