"""STATE.md: the lesson's page with our sections in it, and never over a page that is not ours."""

from pathlib import Path

from ..basics.keys import hide_keys
from ..basics.place import PLACE, at, working_in
from ..basics.text import paragraphs
from ..parts import Run
from ..project.disk import keep, read_bytes, write_file
from ..state import State, note
from ..store.storing import run_folders, store
from . import story
from .markdown import boxed, one_line, section, shortened, table
from .summary import facts_in, open_questions


def place_of(name: str, state: State) -> Path:
    """A review of a change leaves the repository as it is, or a commit hook would fail."""
    return at(state["folder"], name) if state["change"] else at(name)


def save(run: Run) -> None:
    store(run.state, run.log)
    write_state(run)


def write_state(run: Run) -> None:
    """The lesson's save_state lays the page out."""
    state, task, path = run.state, run.state["task"], place_of("STATE.md", run.state)
    page = read_bytes(path)  # Each run has a copy of its own page.
    if page and all(read_bytes(at(folder, path.name)) != page for folder in run_folders()):
        note(state, f"The earlier STATE.md is kept as {keep(path, state['folder'])}")

    # A finished round never changes, so it is put into words once.
    run.told += [story.of_round(run, this) for this in state["rounds"][len(run.told) :]]
    facts = [*facts_in(run).items(), *(("Note", text) for text in state["notes"])]
    overview = paragraphs(
        *(f"{name}: {one_line(fact, 1000)}" for name, fact in facts if fact),
        (questions := open_questions(run)) and boxed(questions, "text"),  # a command stays whole
        table("", "Round|Result|Stopped by|Passed|Notes", [this["row"] for this in run.told]),
        section("## The Whole Task", task if shortened(task) != task else ""),
        section("## Before Round 1", state["baseline"]),
        story.replies_section("## The Tester's Tests", run.log.of_round(state, 0)),
    )
    number = len(run.told) + 1
    end = paragraphs(
        story.before_round(run, number),
        story.replies_section("## Unfinished Round", run.log.of_round(state, number)),
        table("## Error Log", "Round|From|Finding", [x["error"] for x in run.told if x["error"]]),
        section("## Compared with the Run Before", state["again"].get("changes", "")),
    )
    first, *after = [this["before"] for this in run.told] + [end]
    rounds = [this | {"sections": text} for this, text in zip(run.told, after, strict=True)]
    view = {**state, "task": shortened(task), "rounds": rounds, "pending": {}}
    view |= {"reason": hide_keys(state["reason"]), "sections": paragraphs(overview, first)}
    with working_in(PLACE.get()._replace(folder=path.parent)):
        run.lesson.save_state(view)
    if page := read_bytes(path):
        write_file(at(state["folder"], path.name), page)
