"""When to stop trying. Budgets are apart: the meter checks them at each request."""

from collections.abc import Callable
from functools import partial

from ..basics.text import two_ends
from ..parts import Run
from ..project.diffs import percent_changed
from ..state import Round, State
from ..store.turns import last_round, since_turn

Ending = tuple[str, str] | None
Rule = Callable[[State], Ending]
DEAD_END = """\
That failure does not depend on the file, so no draft can mend it. \
If your tests only say too little to tell, add --no-guardrails."""


def stop_rules(run: Run) -> list[Rule]:
    """loop.STOP_RULES, with ours before the round cap. Each sees only the recent rounds."""
    lesson = run.lesson
    rules: list[Rule] = list(lesson.STOP_RULES)
    place = rules.index(lesson.approved) + 1 if lesson.approved in rules else 0
    rules[place:place] = [blocked] if run.options.no_guardrails else [blocked, stuck]
    return [partial(on_recent_rounds, rule, rule is lesson.out_of_rounds) for rule in rules]


def on_recent_rounds(rule: Rule, is_the_cap: bool, state: State) -> Ending:
    """A hint renews the rounds. Any turn earns one round, and wipes what was stuck."""
    if not since_turn(state) or (is_the_cap and not state["options"]["max_rounds"]):
        return None
    return rule({**state, "rounds": since_turn(state, "hint" if is_the_cap else "")})


def blocked(state: State) -> Ending:
    reason = last_round(state)["blocked"]
    return ("blocked", f"The Maker cannot do the task: {reason}") if reason else None


def stuck(state: State) -> Ending:
    last = last_round(state)
    dead_end = last["dead_end"] and f"{two_ends(last['checker_feedback'], 900)}\n{DEAD_END}"
    reason = dead_end or circles(state["rounds"]) or too_little_gain(state) or settled(state)
    return ("stuck", reason) if reason else None


def circles(rounds: list[Round]) -> str:
    """An example that fails with another result may be progress, so its result counts too."""
    last = rounds[-1]
    failures = [(each["failure"], each["examples"]) for each in rounds if each["failure"]]
    attempts = [each["candidate"] or each["maker_output"] for each in rounds]
    if max(failures.count((last["failure"], last["examples"])), attempts.count(attempts[-1])) < 3:
        return ""
    why = "" if last["candidate"] else last["checker_feedback"].partition("\n")[0]
    return f"The same failure, or the same rejected file, came a third time. {why}"


def too_little_gain(state: State) -> str:
    least = state["options"]["min_gain"]
    scores = [each["score"] for each in state["rounds"] if each["score"] is not None]
    if least and scores[1:] and scores[-1] - scores[-2] < least:
        return f"The score went from {scores[-2]:g} to {scores[-1]:g}: less than --min-gain."
    return ""


def settled(state: State) -> str:
    """Off by default, because a one-character fix is often the right one."""
    least = state["options"]["min_change"]
    drafts = [str(each["candidate"]) for each in state["rounds"] if each["candidate"]]
    if least and drafts[1:] and (change := percent_changed(drafts[-2], drafts[-1], least)) < least:
        return f"The file changed by {change:.1f}%: less than --min-change."
    return ""
