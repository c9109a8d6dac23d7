"""REPORT.md: loop.py's Summarizer, under facts that no model can forge."""

from typing import Any

from ..keys import hide_keys
from ..model.asking import Answer
from ..model.thinking import without_reasoning
from ..text import paragraphs, printable, two_ends
from .markdown import one_line, quotation
from .pages import Pages, fact_lines, place_of
from .summary import summary_of

MAX_LOG = 60_000  # characters of STATE.md that the Summarizer is shown


def write_report(pages: Pages, answer: Answer | None, facts: str = "") -> None:
    """With no way to `answer`, it holds the facts alone. Those are the run's, unless given."""
    credits = []

    def ask(*request: Any, **settings: Any) -> str:
        assert answer
        reply, model = answer(*request, **settings)
        credits.append(f"The summary is by {one_line(model)}. The facts above are the loop's own.")
        return without_reasoning(reply)

    summary = ""
    if answer:
        log = place_of("STATE.md", pages.state).read_text("utf-8", "replace")
        summary = f"## Summary\n\n{quotation(pages.lesson.summary_of(two_ends(log, MAX_LOG), ask))}"
    # The facts come only now, as that request counts among them.
    text = paragraphs("# Maker-Checker Loop Report", facts or facts_of(pages), *credits, summary)
    pages.write_report(printable(hide_keys(text)) + "\n")


def facts_of(pages: Pages) -> str:
    state = pages.state
    return paragraphs(
        f"Task: {one_line(state['task'])}",
        f"Status: {one_line(state['status'])}",
        f"Total Rounds: {state['total_rounds']}",
        f"Reason: {one_line(state['reason'], 1000)}",
        fact_lines(state, summary_of(state, pages.log)),
        "\n".join(f"- Round {this['number']}: {this['result']}" for this in state["rounds"]),
    )
