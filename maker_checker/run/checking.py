"""The checks of a round, in their order: loop.py's, with the package's free ones between them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..basics.errors import Stop
from ..basics.text import paragraphs
from ..checks.example_gate import examples_hold
from ..checks.starting import starts
from ..gates.tests.gate import tests_pass
from ..gates.well_formed import parses
from ..maker.draft import has_a_file
from ..maker.naming import file_named_in
from ..parts import Run
from ..project.values import hide_values
from ..review.panel import checkers_approve
from ..state import Check, Verdict
from ..store.turns import appealed_against, since_turn

Step = tuple[str, Callable[[Run], Verdict]]  # a check, and the name by which a round records it
BEFORE_REVIEW = ("file", "syntax", "starts", "examples", "tests")
ONLY_ONCE = "Only a Checker or an example can be disputed, once for each file."


def checks_for(run: Run) -> list[Check]:
    """The free ones follow those that read the file, and a program's come before the Checker."""
    lesson = run.lesson
    guarded: dict[Check, Step] = {  # loop.py's three, each with its safeguards
        lesson.has_a_file: ("file", has_a_file),
        lesson.parses: ("syntax", parses),
        lesson.checker_approves: ("review", checkers_approve),
    }
    checks = list(lesson.CHECKS)
    review = [*checks, lesson.checker_approves].index(lesson.checker_approves)
    checks[review:review] = run.options.checks
    steps = [guarded.get(check) or (name_of(check), partial(users_own, check)) for check in checks]
    read = max((n for n, (name, _) in enumerate(steps, 1) if name in BEFORE_REVIEW), default=0)
    steps[read:read] = [
        ("starts", starts),
        ("examples", examples_hold(run, file_named_in(run.state["task"]))),
        ("tests", tests_pass),
        ("repeat", partial(is_new, len(run.state["rounds"]))),
    ]
    return [partial(recorded, run, *step) for step in steps]


def recorded(run: Run, name: str, check: Callable[[Run], Verdict], *_: Any) -> Verdict:
    if name != "file":  # a reply that is paid for is always read
        run.meter.check_clock()
    verdict = check(run)
    if verdict.passed:
        run.this["height"] += 1
    else:
        run.this["stopped_by"] = name
    return verdict


def users_own(check: Check, run: Run) -> Verdict:
    """A round has room for one feedback, so each such check's words are also kept by its name."""
    name, this, secrets = name_of(check), run.this, run.runner.supplies.secrets
    verdict = check(run.state, this, run.ask)
    if not hasattr(verdict, "passed"):
        raise Stop(f"{name} must return a loop.Verdict, and not {verdict!r}.")
    words = this["said"][name] = hide_values(str(verdict.feedback or ""), secrets)
    this["evidence"] = hide_values(this["evidence"], secrets)
    return Verdict(verdict.passed, words, verdict.on_screen)


def name_of(check: object) -> str:
    return getattr(check, "__name__", "check")


def is_new(resumed_after: int, run: Run) -> Verdict:
    """Asking again until some Checker says yes is not review."""
    this = run.this
    if appealed_against(run.state, this):
        return Verdict(True)
    for earlier in since_turn(run.state):
        # Red tests from before a --resume are forgiven: the user may have mended them.
        stands = earlier["stopped_by"] not in BEFORE_REVIEW or earlier["number"] > resumed_after
        # A module is sent back once, and the same file again says that it is needed.
        if stands and not earlier["made_up"] and earlier["candidate"] == this["candidate"]:
            again = f"This file is unchanged since round {earlier['number']}, which rejected it:"
            words = this["dispute"] and ONLY_ONCE, again, earlier["checker_feedback"]
            return Verdict(False, paragraphs(*words))
    this["dispute"] = ""  # no objection stood, so this is a review like any other
    return Verdict(True)
