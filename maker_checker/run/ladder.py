"""The ladder: loop.py's checks, with the package's free rungs between them."""

import os
from collections.abc import Callable, Sequence

from ..errors import Stop
from ..lesson import Lesson
from ..project.values import hide_values, values_of
from ..state import Ask, Check, Round, State, Verdict
from ..text import paragraphs
from ..turns import appealed_against, since_turn

Rung = tuple[str, Check]
BEFORE_REVIEW = ("file", "syntax", "starts", "examples", "tests")


def ladder(
    lesson: Lesson,
    wrapped: dict[Check, Rung],
    free: list[Rung],
    added: Sequence[Check],
    tick: Callable[[], None],
) -> list[Check]:
    """loop.CHECKS in its own order. The `free` rungs follow the two that read the file, and
    the checks that a program has `added` come just before the Checker.
    """
    rungs = [wrapped.get(check) or users_own(check) for check in lesson.CHECKS]
    review = [*lesson.CHECKS, lesson.checker_approves].index(lesson.checker_approves)
    rungs[review:review] = map(users_own, added)
    read = max((n for n, (name, _) in enumerate(rungs, 1) if name in BEFORE_REVIEW), default=0)
    rungs[read:read] = free
    return [climbed(name, check, tick) for name, check in rungs]


def users_own(check: Check) -> Rung:
    """A round has room for one feedback, so each such check's words are also kept by its name."""
    name = name_of(check)

    def remembered(state: State, this: Round, ask: Ask) -> Verdict:
        verdict = check(state, this, ask)
        if not hasattr(verdict, "passed"):
            raise Stop(f"{name} must return a loop.Verdict, and not {verdict!r}.")
        secrets = values_of(dict(os.environ))
        this["said"][name] = hide_values(str(verdict.feedback or ""), secrets)
        this["evidence"] = hide_values(this["evidence"], secrets)
        return Verdict(verdict.passed, this["said"][name], verdict.on_screen)

    return name, remembered


def name_of(check: object) -> str:
    return getattr(check, "__name__", "check")


def climbed(name: str, check: Check, tick: Callable[[], None]) -> Check:
    def climbing(state: State, this: Round, ask: Ask) -> Verdict:
        if name != "file":  # a reply that is paid for is always read
            tick()
        verdict = check(state, this, ask)
        if verdict.passed:
            this["height"] += 1
        else:
            this["stopped_by"] = name
        return verdict

    return climbing


def is_new(resumed_after: int) -> Check:
    """Asking again until some Checker says yes is not review."""

    def check(state: State, this: Round, ask: Ask) -> Verdict:
        if appealed_against(state, this):
            return Verdict(True)
        for earlier in since_turn(state):
            # Red tests from before a --resume are forgiven: the user may have mended them.
            stands = earlier["stopped_by"] not in BEFORE_REVIEW or earlier["number"] > resumed_after
            # A module is sent back once, and the same file again says that it is needed.
            if stands and not earlier["made_up"] and earlier["candidate"] == this["candidate"]:
                refusal = "Only a Checker or an example can be disputed, once for each file."
                again = (
                    f"This file is unchanged since round {earlier['number']}, which rejected it:"
                )
                words = paragraphs(this["dispute"] and refusal, again, earlier["checker_feedback"])
                return Verdict(False, words)
        this["dispute"] = ""  # no objection stood, so this is a review like any other
        return Verdict(True)

    return check
