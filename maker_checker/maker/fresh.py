"""A fresh start. Shown its own failing code, a small model copies it, so we stop showing it."""

from ..basics.console import say
from ..parts import Run
from ..store.turns import last_round, since_turn

AFRESH = "The repair did not help. Starting afresh: the Maker is not shown its earlier file."
EARLIER_FAILURE = "An earlier attempt misread the task. Read it again, with these cases in mind:"


def start_afresh(run: Run) -> str:
    """It does so after the same failure or the same file. Gives what the Maker is told of that."""
    drafts = [each for each in since_turn(run.state) if each["candidate"]]
    if run.options.no_guardrails or len(drafts) < 2 or drafts[-1] is not last_round(run.state):
        return ""
    before, last = drafts[-2:]
    is_same = before["candidate"] == last["candidate"] or before["failure"] == last["failure"] != ""
    # A Checker's answer to a disputed review is news.
    if not is_same or (last["dispute"] and before["stopped_by"] == last["stopped_by"] == "review"):
        return ""
    run.this["fresh"] = True
    say(f"\n{AFRESH}", "yellow")
    # What was proved by running goes along.
    proved = (last if last["failure"] else before)["checker_feedback"]
    return before["failure"] and f"{EARLIER_FAILURE}\n{proved}"
