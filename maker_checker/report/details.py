"""What the package adds to the STATE.md that loop.py's save_state lays out."""

from collections.abc import Iterator

import loop

from ..model.thinking import without_reasoning
from ..place import as_named
from ..project.diffs import unified
from ..state import Candidate, Round, State, blank, copies_of, files_of, role_of
from ..text import paragraphs
from .facts import checks_in, facts, findings
from .markdown import LONGEST_LINE, boxed, one_line, section, speech, table
from .passages import open_questions, side_by_side

REMARKS = {  # on a round, by the key that is set in it
    "fresh": "starting afresh",
    "dispute": "the Maker disputes",
    "no_maker": "no Maker was asked",
}


def with_details(page: list[str], given: State) -> list[str]:
    """The lesson's paragraphs all stay, in their order, so an edit to save_state counts."""
    # A state that was built by hand, or by an older version, lacks some keys.
    state: State = blank(State) | given
    state["rounds"] = [blank(Round) | this for this in given["rounds"]]
    task = str(state["task"])
    rest = [f"Task: {one_line(task)}" if x == f"Task: {loop.inline(task)}" else x for x in page]
    head = next((n for n, part in enumerate(rest) if n and part.startswith("#")), len(rest))
    done, rest = rest[:head], rest[head:]

    def reach(paragraph: str) -> list[str]:
        """Copy the page up to this paragraph, and take that out, if the page has it."""
        while paragraph in rest:
            if (part := rest.pop(0)) == paragraph:
                return [part]
            done.append(part)
        return []

    if "turns" in given:
        done += overview(state)
    if "\n" in task or len(task) > LONGEST_LINE:
        done += section("## The Whole Task", task)
    done += section("## Before Round 1", state["baseline"])
    done += replies_section("## The Tester's Tests", state["replies"])
    before: Candidate = state["start"]
    for number, this in enumerate(state["rounds"], 1):
        heading = reach(f"## Round {number}")
        done += [*turns_after(state, number - 1), *heading]
        done += [f"Note: {one_line(remarks(this))}."] if remarks(this) else []
        if reach(loop.quote(this["maker_output"])):
            done += draft(state, this, before)
        done += section("### Test Evidence", this["evidence"] if this["verdicts"] else "")
        done += section("### The Tests Gave No Evidence", this["hollow"])
        if reach(loop.quote(this["checker_feedback"])):
            done += feedback(this)
        done += after_feedback(this)
        done.extend(reach(f"Result: {this['result']}"))
        before = this["candidate"] or before
    done += turns_after(state, len(state["rounds"]))

    replies, title = dict(state["pending"].get("replies", {})), "## Unfinished Round"
    if (reply := state["pending"].get("maker_output")) and reach(loop.quote(reply)):
        done += speech(reply, state["name"])
        replies.pop("Maker", None)
        title = ""  # the lesson has begun that section
    done += [*rest, *replies_section(title, replies), *error_log(state["rounds"])]
    if again := state["again"]:
        done += ["## Compared with the Run Before"]
        done += [boxed(again["changes"], "diff")] if again["changes"] else []
        done += [boxed(side_by_side(state), "text")]
    return done


def fact_lines(state: State) -> list[str]:
    return [f"{name}: {one_line(fact, 1000)}" for name, fact in facts(state).items() if fact]


def overview(state: State) -> Iterator[str]:
    yield from fact_lines(state)
    if questions := open_questions(state):
        yield boxed(questions, "text")
    rows = [
        (this["number"], this["result"], this["stopped_by"], what_ran(this), remarks(this))
        for this in state["rounds"]
    ]
    yield from table(("Round", "Result", "Stopped by", "Passed", "Notes"), *rows)


def what_ran(this: Round) -> str:
    trials = {"examples": this["examples"], "checks": checks_in(this)}
    counts = [
        f"{sum(bool(trial['passed']) for trial in each)} of {len(each)} {kind}"
        for kind, each in trials.items()
        if each
    ]
    return ", ".join(counts + ["the tests"] * this["tested"])


def remarks(this: Round) -> str:
    words = [remark for key, remark in REMARKS.items() if this.get(key)]
    return ", ".join(words + [f"{role}'s reply reused" for role in this["reused"]])


def turns_after(state: State, rounds: int) -> Iterator[str]:
    for turn in state["turns"]:
        if turn["after"] == rounds:
            yield from replies_section("## Set Aside", turn["unfinished"])
            yield from section("## The User Adds", turn["hint"])
            if turn["edited"]:
                yield from ("## The User's Edit", "Work goes on from the file as the user left it.")
            if turn["no_maker"]:
                yield "## Another Judge"
                yield "The Checkers or the tests changed, so the file is reviewed again."
            yield from section("### Test Output", turn["baseline"])


def draft(state: State, this: Round, before: Candidate) -> list[str]:
    """A first draft is shown as it came. A later one is a diff, with the reply folded away."""
    reply = list(speech(str(this["maker_output"]), state["name"]))
    old, new = files_of(state, before), files_of(state, this["candidate"])
    if this["no_maker"] or not (state["folder"] and this["candidate"] and any(old.values())):
        return reply
    # A file that is new in this round is compared with an empty line.
    diff = paragraphs(*(unified(n, old.get(n) or "\n", text) for n, text in new.items() if text))
    copies = ", ".join(as_named(copy) for _, copy in copies_of(state, this))
    return [
        *speech(this["dispute"]),
        boxed(diff, "diff") if diff else "The file is unchanged.",
        "<details><summary>The whole reply</summary>",
        *reply,
        "</details>",
        f"The whole file: {one_line(copies)}",
    ]


def feedback(this: Round) -> Iterator[str]:
    """The round's own feedback is that of the last check to speak, which may be no Checker."""
    for name, verdict in this["verdicts"].items():
        if len(this["verdicts"]) > 1:
            yield f"#### {one_line(role_of(name))}"
        yield from speech(verdict["feedback"])
    if not this["verdicts"]:
        words = str(this["checker_feedback"])
        yield from ["No Checker was asked."] if words in this["said"].values() else speech(words)


def after_feedback(this: Round) -> Iterator[str]:
    """The results of the Checkers' checks, and everyone whose words have not been shown yet."""
    results = [f"- {check['said']}" for check in checks_in(this)]
    yield from section("### Checks That Were Run", "\n".join(results))
    shown = {role_of(name): verdict["feedback"] for name, verdict in this["verdicts"].items()}
    answers = {role: without_reasoning(reply) for role, reply in this["replies"].items()}
    for role, words in answers.items():
        if role != "Maker" and words.strip() not in shown.get(
            role.removesuffix(" reconsiders"), ""
        ):
            yield from section(f"### {one_line(role)}{', at First' * (role in shown)}", words)
    for name, words in this["said"].items():
        if words not in answers.values():
            yield from section(f"### {one_line(name)}", words)
    if this["score"] is not None:
        yield f"Score: {this['score']:g}"


def replies_section(heading: str, replies: dict[str, str]) -> Iterator[str]:
    if heading and replies:
        yield heading
    for role, reply in replies.items():
        yield from section(f"{one_line(role)} replied:", reply)


def error_log(rounds: list[Round]) -> list[str]:
    rows = [(n, *finding) for n, this in enumerate(rounds, 1) for finding in findings(this)]
    return ["## Error Log", *table(("Round", "From", "Finding"), *rows)] if rows else []
