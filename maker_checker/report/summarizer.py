"""REPORT.md: loop.py's Summarizer, under the top of STATE.md, which no model can forge."""

from typing import Any

from ..basics.place import at
from ..basics.text import paragraphs, printable, two_ends
from ..model.thinking import without_reasoning
from ..parts import Run
from ..project.disk import keep, write_file
from ..project.encoding import read_text
from ..state import note
from .markdown import one_line, quotation
from .pages import place_of

MAX_LOG = 60_000  # characters of STATE.md that the Summarizer is shown


def page_of(run: Run) -> str:
    return read_text(str(place_of("STATE.md", run.state).absolute()), "--report:")[0]


def summary_by_a_model(run: Run) -> str:
    models = []

    def ask(*request: Any, **settings: Any) -> str:
        reply, model = run.answer(*request, **settings)
        models.append(one_line(model))
        return without_reasoning(reply)

    summary = quotation(run.lesson.summary_of(two_ends(page_of(run), MAX_LOG), ask))
    credit = f"The summary is by {', '.join(models)}. The facts above are the loop's own."
    return paragraphs(credit, "## Summary", summary)


def write_report(run: Run, summary: str) -> None:
    """A report was paid for, so even an earlier one of our own is kept."""
    path, folder = place_of("REPORT.md", run.state), run.state["folder"]
    facts = page_of(run).partition("\n## ")[0].partition("\n")[2]
    text = printable(paragraphs("# Maker-Checker Loop Report", facts, summary))
    if path.is_file():
        note(run.state, f"The earlier REPORT.md is kept as {keep(path, folder)}")
    for each in (at(folder, path.name), path):
        write_file(each, f"{text}\n".encode())
