"""A fresh start. Shown its own failing code, a small model copies it, so we stop showing it."""

from ..gates.tests.guarded import guarded_files
from ..state import Candidate, Round, State, files_of
from ..text import paragraphs
from ..turns import since_turn

BY_RUNNING = ("starts", "examples", "tests")  # the rungs whose no is no model's opinion
EARLIER_FAILURE = "An earlier attempt misread the task. Read it again, with these cases in mind:"


def repair_has_failed(state: State) -> bool:
    """Whether the last round sent a file again, or failed as the draft before it did."""
    rounds = since_turn(state)
    drafts = [this for this in rounds if this["candidate"]]
    if len(drafts) < 2 or not rounds[-1]["candidate"]:
        return False
    before, last = drafts[-2:]
    # A Checker's answer to a dispute is news, unless it only bears out an example that failed.
    if last["dispute"] and last["verdicts"] and before["stopped_by"] != "examples":
        return False
    if any(this["candidate"] == last["candidate"] for this in drafts[:-1]):
        return True
    if before["stopped_by"] == last["stopped_by"] == "tests":
        # Whatever the test runner, a failure quotes the lines of the test that failed.
        tests = guarded_files(state["options"]["test"])
        test_lines = lines_of("\n".join(path.read_text("utf-8", "replace") for path in tests))
        one, other = (lines_of(r["checker_feedback"]) & test_lines for r in (before, last))
        if one and one == other:
            return True
    return before["failure"] == last["failure"] != "" or bool(failed(before) & failed(last))


def failed(this: Round) -> set[str]:
    """The examples and checks that this round's file failed."""
    trials = [*(t for t in this["examples"] if t.get("gate")), *this["objections"], *this["checks"]]
    names = (t.get("call") or t.get("source") for t in trials if t["passed"] is False)
    return set(filter(None, names))


def lines_of(text: str) -> set[str]:
    """Without indentation, or the mark that a runner puts before a line that it quotes."""
    return {line.strip("> \t") for line in text.splitlines()} - {""}


def what_goes_along(state: State, start: Candidate) -> str:
    """What was proved by running, less every line of the Maker's old code."""
    rounds = since_turn(state)
    proved = [check["said"] for check in rounds[-1]["checks"] if check.get("proof")]
    failed_last = [this for this in rounds[-2:] if this["stopped_by"] in BY_RUNNING]
    proved += [this["checker_feedback"] for this in failed_last[-1:]]

    old = lines_of("\n".join(t for r in rounds for t in files_of(state, r["candidate"]).values()))
    old -= lines_of("\n".join(files_of(state, start).values()))
    lines = [line for line in paragraphs(*proved).splitlines() if not lines_of(line) & old]
    return paragraphs(EARLIER_FAILURE, "\n".join(lines)) if proved else ""
