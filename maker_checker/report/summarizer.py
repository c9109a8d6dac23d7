"""REPORT.md: loop.py's Summarizer, under facts that no model can forge."""

import re
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

import loop

from ..model.asking import Answer
from ..model.thinking import without_reasoning
from ..state import State
from ..text import paragraphs, two_ends
from .details import fact_lines
from .markdown import one_line
from .pages import REPORT_FACTS, place_of

MAX_LOG = 60_000  # characters of STATE.md that the Summarizer is shown


def facts_of_run(state: State) -> str:
    lines = [f"Task: {one_line(state['task'])}", f"Status: {one_line(state['status'])}"]
    lines += [
        f"Total Rounds: {state['total_rounds']}",
        f"Reason: {one_line(state['reason'], 1000)}",
    ]
    results = [this["result"] for this in state["rounds"]]
    return paragraphs(*lines, *fact_lines(state), round_list(results))


def facts_in_log(log: str) -> str:
    """For a STATE.md that no stored run stands behind."""
    head = log.partition("\n## ")[0].partition("\n")[2]
    return paragraphs(head, round_list(re.findall(r"^Result: (\w+)$", log, re.M)))


def round_list(results: list[str]) -> str:
    return "\n".join(f"- Round {number}: {result}" for number, result in enumerate(results, 1))


def write_report(
    state: State, answer: Answer, facts: Callable[[], str], insist: bool
) -> loop.Stop | None:
    """Gives why there is no summary, if there is none. To `insist` is to raise that instead."""
    failure = None

    def ask(role: str, prompt: str, messages: Any, **settings: Any) -> str:
        nonlocal failure
        talk = [{**each, "content": two_ends(each["content"], MAX_LOG)} for each in messages]
        try:
            summary, model = answer(role, prompt, talk, **settings)
            credit = f"The summary is by {one_line(model)}. The facts above are the loop's own."
        except loop.Stop as stop:
            if insist:
                raise
            failure, summary, credit = stop, "", ""
        # Only now, as this request counts among the facts.
        REPORT_FACTS.set(paragraphs("# Maker-Checker Loop Report", facts(), credit))
        return without_reasoning(summary)

    # In a copy of the context, what `ask` sets is gone afterwards.
    copy_context().run(
        loop.write_report, ask, place_of("STATE.md", state).read_text("utf-8", "replace")
    )
    return failure
