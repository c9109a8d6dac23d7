"""When to stop trying. Budgets are apart: the meter checks them at each request."""

from collections.abc import Callable

from ..lesson import Lesson
from ..project.diffs import percent_changed
from ..state import Round, State, files_of
from ..text import two_ends
from ..turns import since_turn
from .options import Options

Ending = tuple[str, str] | None
Rule = Callable[[State], Ending]


def stop_rules(lesson: Lesson, options: Options) -> list[Rule]:
    """loop.STOP_RULES, with ours before the round cap. Each sees only the recent rounds."""
    guardrails = [dead_end, going_in_circles, score_has_stalled, file_has_settled]
    ours = [blocked, *([] if options.no_guardrails else guardrails)]
    rules: list[Rule] = list(lesson.STOP_RULES)
    place = rules.index(lesson.approved) + 1 if lesson.approved in rules else 0
    rules[place:place] = ours
    return [recent(rule, rule is lesson.out_of_rounds) for rule in rules]


def recent(rule: Rule, is_the_cap: bool) -> Rule:
    """A hint renews the rounds. Any turn earns one round, and wipes what was stuck."""

    def asking(state: State) -> Ending:
        if not since_turn(state) or (is_the_cap and not state["options"]["max_rounds"]):
            return None
        return rule({**state, "rounds": since_turn(state, "hint" if is_the_cap else "")})

    return asking


def blocked(state: State) -> Ending:
    reason = state["rounds"][-1]["blocked"]
    return ("blocked", f"The Maker cannot do the task: {reason}") if reason else None


def dead_end(state: State) -> Ending:
    last = state["rounds"][-1]
    if not last["dead_end"]:
        return None
    return "stuck", (
        f"{two_ends(last['checker_feedback'], 900)}\n"
        "That failure does not depend on the file, so no draft can mend it. "
        "If your tests only say too little to tell, add --no-guardrails."
    )


def times_seen(rounds: list[Round]) -> int:
    """How often the last round's failure, or its rejected file, has come."""
    if not rounds:
        return 0
    last = rounds[-1]
    # An example that fails with another result may be progress, so its result counts too.
    failures = [(r["failure"], r["examples"]) for r in rounds if r["failure"]]
    same_failure = failures.count((last["failure"], last["examples"]))
    attempts = [r["candidate"] or r["maker_output"] for r in rounds]
    return max(same_failure, attempts.count(attempts[-1]))


def going_in_circles(state: State) -> Ending:
    last = state["rounds"][-1]
    if times_seen(state["rounds"]) < 3:
        return None
    if not last["candidate"]:
        why = last["checker_feedback"].partition("\n")[0]
        return "stuck", f"The Maker's reply was of no use a third time. {why}"
    kinds = {"examples": "failing example", "starts": "crash"}
    failure = kinds.get(last["stopped_by"], "test failure")
    return "stuck", f"The same {failure if last['failure'] else 'rejected file'} came a third time."


def score_has_stalled(state: State) -> Ending:
    least = state["options"]["min_gain"]
    scores = [r["score"] for r in state["rounds"] if r["score"] is not None]
    if least and len(scores) > 1 and scores[-1] - scores[-2] < least:
        return (
            "stuck",
            f"The score went from {scores[-2]:g} to {scores[-1]:g}: less than --min-gain.",
        )
    return None


def file_has_settled(state: State) -> Ending:
    """Off by default, because a one-character fix is often the right one."""
    least = state["options"]["min_change"]
    drafts = [r["candidate"] for r in state["rounds"] if r["candidate"]]
    if least and len(drafts) > 1:
        before, after = ("".join(files_of(state, draft).values()) for draft in drafts[-2:])
        if (change := percent_changed(before, after, least)) < least:
            return "stuck", f"The file changed by {change:.1f}%: less than --min-change."
    return None
