"""STATE.md and REPORT.md: what the package adds to loop.py's pages, and how it writes them."""

import contextlib
import os
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path

import loop

from ..files.disk import keep, read_bytes, write_file
from ..keys import hide_keys
from ..place import at
from ..state import Round, State, Turn
from .facts import facts, findings

WritePage = Callable[[str, list[str], State], None]
LONGEST_LINE = 300  # characters of a task or a finding, where it stands on one line
FACTS: ContextVar[Callable[[], str]] = ContextVar("facts")
RUN: ContextVar[tuple[Path, Callable[[str], None]] | None] = ContextVar("run", default=None)


@contextlib.contextmanager
def kept_in(folder: Path, tell: Callable[[str], None]) -> Iterator[None]:
    """Meanwhile each page is copied into this folder, and none that was there is lost."""
    token = RUN.set((folder, tell))
    try:
        yield
    finally:
        RUN.reset(token)


@contextlib.contextmanager
def facts_on_top(facts: Callable[[], str]) -> Iterator[None]:
    """Meanwhile REPORT.md opens with these, in place of the lines that the lesson copies."""
    token = FACTS.set(facts)
    try:
        yield
    finally:
        FACTS.reset(token)


def completed(write_page: WritePage) -> WritePage:
    def writing(name: str, page: list[str], state: State) -> None:
        if name == "REPORT.md" and (get_facts := FACTS.get(None)):
            page = ["# Maker-Checker Loop Report", get_facts(), *page[1:] * (page[-1] != "> ")]
        page = [hide_keys(part) for part in (with_details(page, state) if state else page)]
        if not (run := RUN.get()):
            return write_page(os.path.realpath(at(name)), page, state)
        (folder, tell), theirs = run, at(name)
        # A kill can fall between any two steps, so both copies count as our own.
        ours, upcoming = folder / theirs.name, folder / f".next-{theirs.name}"
        outdated = (
            [read_bytes(ours), read_bytes(upcoming)] if state else []
        )  # a report was paid for
        if read_bytes(theirs) not in (None, *outdated):
            tell(f"The earlier {name} is kept as {keep(theirs, folder)}")
        write_page(str(upcoming), page, state)
        write_file(theirs, upcoming.read_bytes())
        upcoming.replace(ours)

    return writing


def with_details(page: list[str], state: State) -> list[str]:
    """Each detail goes before the line that it belongs to or, if that was reworded, at the end."""
    task = str(state["task"])
    before: dict[tuple[int, str], list[str]] = {}
    for turn in state.get("turns", ()):
        before.setdefault((turn["after"] + 1, "## Round"), []).extend(turn_section(turn))
    for number, this in enumerate(state["rounds"], 1):
        before[number, "### Checker Feedback"] = list(round_details(this))
        if this.get("score") is not None:
            before[number, "Result:"] = [f"Score: {this['score']:g}"]

    head = next((n for n, part in enumerate(page) if n and part.startswith("#")), len(page))
    whole, number = f"Task: {loop.inline(task)}", 0
    done = [f"Task: {one_line(task)}" if part == whole else part for part in page[:head]]
    done += fact_lines(state) if "turns" in state else []  # not in a state built by hand
    if "\n" in task or len(task) > LONGEST_LINE:
        done += ["## The Whole Task", loop.quote(task)]
    if state.get("baseline"):
        done += ["## Before Round 1", loop.quote(state["baseline"])]
    for part in page[head:]:
        number += part.startswith(("## Round", "## Unfinished Round"))
        line = "## Round" if part.startswith("## Unfinished") else part
        for start in ("## Round", "### Checker Feedback", "Result:"):
            done += before.pop((number, start), []) if line.startswith(start) else []
        done.append(part)
    done += [part for parts in before.values() for part in parts]
    return [*done, *unfinished(state.get("pending", {})), *error_log(state["rounds"])]


def fact_lines(state: State) -> list[str]:
    return [f"{name}: {one_line(fact, 1000)}" for name, fact in facts(state).items() if fact]


def one_line(text: str, limit: int = LONGEST_LINE) -> str:
    line = " ".join(hide_keys(text).split())
    return loop.inline(line if len(line) <= limit else line[:limit] + "...")


def turn_section(turn: Turn) -> Iterator[str]:
    yield from replies_section("## Set Aside", turn["unfinished"])
    if turn["hint"]:
        yield from ("## The User Adds", loop.quote(turn["hint"]))
    if turn["edited"]:
        yield from ("## The User's Edit", "Work goes on from the file as the user left it.")
    if turn["hearing"]:
        yield from ("## Another Judge", "The Checkers or the tests changed: a new hearing.")
    if turn["baseline"]:
        yield from ("### Test Output", loop.quote(turn["baseline"]))


def round_details(this: Round) -> Iterator[str]:
    if this.get("evidence") and this.get("verdicts"):
        yield from ("### Test Evidence", loop.quote(this["evidence"]))
    if this.get("hollow"):
        yield from ("### The Tests Gave No Evidence", loop.quote(this["hollow"]))
    for role, reply in this.get("replies", {}).items():
        in_feedback = role.startswith("Checker") and this.get("stopped_by", "") in ("", "review")
        if role != "Maker" and (role.endswith(" again") or not in_feedback):
            yield from (f"### {one_line(role)}", loop.quote(reply))


def unfinished(pending: Round) -> Iterator[str]:
    """The lesson shows the Maker's part of an unfinished round, and this the rest."""
    replies = dict(pending.get("replies", {}))
    if pending.get("maker_output"):
        replies.pop("Maker", None)
    return replies_section("" if pending.get("maker_output") else "## Unfinished Round", replies)


def replies_section(heading: str, replies: dict[str, str]) -> Iterator[str]:
    if heading and replies:
        yield heading
    for role, reply in replies.items():
        yield from (f"{one_line(role)} replied:", loop.quote(reply))


def error_log(rounds: list[Round]) -> list[str]:
    rows = [
        f"| {number} | {one_line(source)} | {one_line(finding)} |"
        for number, this in enumerate(rounds, 1)
        for source, finding in findings(this)
    ]
    table = "\n".join(["| Round | From | Finding |", "|---|---|---|", *rows])
    return ["## Error Log", table] if rows else []
