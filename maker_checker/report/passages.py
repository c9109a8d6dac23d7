"""What both the last message and STATE.md tell: open questions, and how --again compares."""

from pathlib import Path

from ..state import State, records_in
from .offers import command, is_plain

ANECDOTE = """\
One pair of runs is an anecdote: a model may answer differently next time.
To measure a Checker's prompt on many files, use examples/grade_checker.py."""


def open_questions(state: State) -> str:
    questions = state["rounds"][-1]["questions"] if state["status"] == "approved" else []
    if not questions:
        return ""
    lines = ["The task leaves these open. The approved file does this:"]
    for each in questions:
        original = f" (the original {each['original']})" if "original" in each else ""
        lines.append(f"  {each['call']} {each['result']}{original}")
    call = next(filter(is_plain, (each["call"] for each in questions)), "THE CALL")
    return "\n".join(
        [*lines, f"To settle one: {command('--resume', f'{call} should return None')}"]
    )


def side_by_side(state: State) -> str:
    was, results = state["again"], [this["result"] for this in state["rounds"]]
    reused = sum(len(record["reused"]) for record in records_in(state))
    rows = [
        ("", Path(was["folder"]).name, f"{Path(state['folder']).name} (this one)"),
        ("Outcome", was["status"], state["status"]),
        ("Verdicts", ", ".join(was["results"]), ", ".join(results)),
        ("Rounds", len(was["results"]), len(results)),
        ("Requests", was["requests"], f"{state['usage']['requests']}, and {reused} reused"),
    ]
    width = max(len(str(row[1])) for row in rows)
    lines = [f"{title:10}{then:<{width}}   {now}" for title, then, now in rows]
    lines = lines if was["changes"] else ["No prompt or option has changed.", *lines]
    return "\n".join([*lines, ANECDOTE])
