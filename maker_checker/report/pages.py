"""STATE.md and REPORT.md: the summary for Markdown, and never over a page that is not ours."""

from pathlib import Path
from typing import Any

from ..keys import hide_keys
from ..lesson import Lesson
from ..place import PLACE, at, working_in
from ..project.disk import keep, read_bytes, write_file
from ..state import Round, State, blank, note
from ..store.replies import Log
from ..store.storing import run_folders
from ..text import paragraphs
from . import story
from .markdown import LONGEST_LINE, boxed, one_line, section, shortened, table
from .summary import Summary, summary_of


def place_of(name: str, state: State) -> Path:
    """A review of a change leaves the repository as it is, or a commit hook would fail."""
    return at(state["folder"], name) if state["change"] else at(name)


def fact_lines(state: State, summary: Summary) -> str:
    facts = {
        "Approval rests on": summary.basis,
        "An example still fails": summary.failing,
        "Not run": summary.not_run,
        "Removed from the original": summary.dropped,
        "Replies from": summary.cast,
        "Used": summary.used,
    }
    lines = [*facts.items(), *(("Note", text) for text in state["notes"])]
    return paragraphs(*(f"{name}: {one_line(fact, 1000)}" for name, fact in lines if fact))


class Pages:
    def __init__(self, lesson: Lesson, state: State, log: Log) -> None:
        self.lesson, self.state, self.log = lesson, state, log
        self.folder = at(state["folder"])
        self.rounds: list[Any] = []  # a finished round never changes, so it is rendered once

    def write_state(self) -> None:
        """The lesson's save_state lays the page out. It gets the state with our sections in it."""
        state, log, path = self.state, self.log, place_of("STATE.md", self.state)
        self.keep_if_not_ours(path)
        for this in state["rounds"][len(self.rounds) :]:
            this = blank(Round) | this
            self.rounds.append(this | story.sections_of(state, log, this))
        summary, task = summary_of(state, log), state["task"]
        heading = "Round", "Result", "Stopped by", "Passed", "Notes"
        overview = paragraphs(
            fact_lines(state, summary),
            summary.questions and boxed(summary.questions, "text"),
            table(heading, [this["row"] for this in self.rounds]),
            section("## The Whole Task", task if "\n" in task or len(task) > LONGEST_LINE else ""),
            section("## Before Round 1", state["baseline"]),
            story.replies_section("## The Tester's Tests", log.of_round(state, 0)),
        )
        errors = [row for this in self.rounds for row in this["error_rows"]]
        comparison = summary.comparison and boxed(summary.comparison, "diff")
        end = paragraphs(
            story.since_last_round(state, log),
            paragraphs("## Error Log", table(("Round", "From", "Finding"), errors))
            if errors
            else "",
            comparison and f"## Compared with the Run Before\n\n{comparison}",
        )
        # What follows the top of the page, and what follows each round.
        after = [this["before"] for this in self.rounds] + [end]
        rounds = [this | {"sections": x} for this, x in zip(self.rounds, after[1:], strict=True)]
        view = {**state, "task": shortened(task), "rounds": rounds, "pending": {}}
        view |= {"reason": hide_keys(state["reason"]), "sections": paragraphs(overview, after[0])}
        with working_in(PLACE.get()._replace(folder=path.parent)):
            self.lesson.save_state(view)
        if page := read_bytes(path):
            write_file(self.folder / path.name, page)

    def write_report(self, text: str) -> None:
        """A report was paid for, so even one of our own is kept."""
        path = place_of("REPORT.md", self.state)
        if path.is_file():
            note(self.state, f"The earlier REPORT.md is kept as {keep(path, self.folder)}")
        for each in (self.folder / path.name, path):
            write_file(each, text.encode())

    def keep_if_not_ours(self, path: Path) -> None:
        """Each run has a copy of its own page."""
        page = read_bytes(path)
        if page is not None and all(read_bytes(run / path.name) != page for run in run_folders()):
            note(self.state, f"The earlier {path.name} is kept as {keep(path, self.folder)}")
