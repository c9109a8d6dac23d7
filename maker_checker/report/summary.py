"""What a run came to. It is worked out here, and rendered for the terminal and for Markdown."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..state import Round, State, Trial, blank
from ..store.replies import Log
from ..text import paragraphs
from ..turns import since_turn
from .basis import basis_in_words
from .offers import command, is_plain

ANECDOTE = """\
One pair of runs is an anecdote: a model may answer differently next time. To measure a prompt
on many tasks, use examples/compare.py for the Maker, or examples/grade_checker.py for a Checker."""


class Summary(NamedTuple):
    """Each part is "" where there is nothing to say."""

    basis: str  # what the approval rests on
    failing: str  # or else an example that the last draft fails
    not_run: str  # what could not be run, or gave no evidence, and why
    dropped: str  # what the approved file lost of the original
    questions: str  # the cases that the task leaves open
    cast: str  # the models that answered
    used: str
    comparison: str  # with the run that --again repeats


def summary_of(state: State, log: Log) -> Summary:
    approved, usage = state["status"] == "approved", state["usage"]
    last: Round = state["rounds"][-1] if state["rounds"] else blank(Round)
    not_run = [*last["not_run"], *state["pending"].get("not_run", []), last["hollow"]]
    cost = f"cost ${usage['cost']:.4f}" if usage["priced"] else "cost not reported"
    return Summary(
        basis=basis_in_words(state, log) if approved else "",
        failing=failure_in_words(state),
        not_run=" ".join(filter(None, dict.fromkeys(not_run))),
        dropped=last["dropped"] if approved else "",
        questions=open_questions(last) if approved else "",
        cast=cast_of(state, log),
        used=f"{usage['requests']} request(s), {usage['tokens']} tokens, {cost}",
        comparison=side_by_side(state, log) if state["again"] else "",
    )


def failing_example(state: State) -> list[Trial]:
    """The first example that the last draft fails, as each draft did on it."""
    tried = [this["examples"] for this in since_turn(state) if this["examples"]]
    failed = [t for last in tried[-1:] for t in last if t["passed"] is False and t.get("gate")]
    if not failed or state["status"] in ("approved", "error", "interrupted"):
        return []
    return [t for each in tried for t in each if t["example"] == failed[0]["example"]]


def failure_in_words(state: State) -> str:
    trials = failing_example(state)
    gave = ", then ".join(dict.fromkeys(trial["got"] for trial in trials))
    return f"{trials[0]['example']}, but the drafts {gave}" if trials else ""


def open_questions(this: Round) -> str:
    lines = ["The task leaves these open. The approved file does this:"]
    for each in this["questions"]:
        original = f" (the original {each['original']})" if "original" in each else ""
        lines.append(f"  {each['call']} {each['result']}{original}")
    call = next(filter(is_plain, (each["call"] for each in this["questions"])), "THE CALL")
    hint = f"{call} WHAT SHOULD HAPPEN" if call.endswith(":") else f"{call} should return None"
    lines.append(f"To settle one: {command('--resume', hint)}")
    return "\n".join(lines) if this["questions"] else ""


def cast_of(state: State, log: Log) -> str:
    first_asked = (r for r in log.replies if r["model"] and not r["role"].endswith(" again"))
    cast = ", ".join(dict.fromkeys(f"{reply['role']}: {reply['model']}" for reply in first_asked))
    options = state["options"]
    server = "this computer" if options["local"] else urlsplit(options["base_url"]).netloc
    return cast and f"{cast} (at {server or 'OpenRouter'})"


def side_by_side(state: State, log: Log) -> str:
    was, results = state["again"], [this["result"] for this in state["rounds"]]
    reused = sum(reply["reused"] for reply in log.replies)
    rows = [
        ("", Path(was["folder"]).name, f"{Path(state['folder']).name} (this one)"),
        ("Outcome", was["status"], state["status"]),
        ("Verdicts", ", ".join(was["results"]), ", ".join(results)),
        ("Rounds", len(was["results"]), len(results)),
        ("Requests", was["requests"], f"{state['usage']['requests']}, and {reused} reused"),
    ]
    width = max(len(str(row[1])) for row in rows)
    table = "\n".join(f"{title:10}{then:<{width}}   {now}" for title, then, now in rows)
    changes = was["changes"] or "No prompt or option has changed."
    return paragraphs(changes, was["differences"], table, ANECDOTE)
