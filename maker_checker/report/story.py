"""The sections of STATE.md that tell what happened in a round, and between two rounds.

The log lists who said what in a round. A verdict names the reply that decided it, and all the
other replies get a heading each.
"""

from collections.abc import Iterator
from typing import Any

from ..basics.text import paragraphs, two_ends
from ..model.thinking import without_reasoning
from ..parts import Run
from ..project.diffs import unified
from ..state import Round, State, blank, files_of, place_of_draft, role_of
from ..store.replies import Reply, turn_of
from .basis import checks_in, grounds_in
from .markdown import boxed, one_line, row, section, set_out

EDITED = "## The User's Edit\n\nWork goes on from the file as the user left it."
NEW_JUDGE = "## Another Judge\n\nThe Checkers or the tests changed, so the file is reviewed again."
REMARKS = {  # on a round, by the key that is set in it
    "fresh": "starting afresh",
    "dispute": "the Maker disputes",
    "hearing": "no Maker was asked",
}


def of_round(run: Run, this: Round) -> dict[str, Any]:
    """The round for the lesson's save_state, and its rows for the page's tables."""
    this, number = blank(Round) | this, this["number"]
    replies = run.log.of_round(run.state, number)
    reused = [f"{reply['role']}'s reply reused" for reply in replies if reply["reused"]]
    remarks = ", ".join([words for key, words in REMARKS.items() if this.get(key)] + reused)
    objection = two_ends(str(this["checker_feedback"]), 250)
    return {
        **this,
        "before": before_round(run, number),
        "maker_output": set_out(
            this["maker_output"],
            remarks and f"Note: {one_line(remarks)}.",
            draft(run.state, this),
            section("### Test Evidence", this["evidence"] if this["verdicts"] else ""),
            section("### The Tests Gave No Evidence", this["hollow"]),
            section("### Not Run", "\n".join(dict.fromkeys(this["not_run"]))),
        ),
        "checker_feedback": set_out(
            this["checker_feedback"],
            *(section(*said) for said in speakers(this, replies)),
            "" if this["score"] is None else f"Score: {this['score']:g}",
        ),
        "row": row(number, this["result"], this["stopped_by"], what_passed(this), remarks),
        "error": this["stopped_by"] and row(number, this["stopped_by"], objection),
    }


def draft(state: State, this: Round) -> str:
    """A first draft is shown as it came. A later one is a diff, with the reply folded away."""
    reply = section("", str(this["maker_output"]), state["name"])
    drafts = (each["candidate"] for each in state["rounds"][: this["number"] - 1][::-1])
    old = files_of(state, next(filter(None, drafts), state["start"]))
    if this["hearing"] or not (this["candidate"] and any(old.values())):
        return reply
    new = files_of(state, this["candidate"])
    diff = paragraphs(*(unified(name, old.get(name, ""), text) for name, text in new.items()))
    return paragraphs(
        section("", this["dispute"]),
        boxed(diff, "diff") if diff else "The file is unchanged.",
        f"<details><summary>The whole reply</summary>\n\n{reply}\n\n</details>",
        f"The whole file: {one_line(place_of_draft(state, this))}",
    )


def speakers(this: Round, replies: list[Reply]) -> Iterator[tuple[str, str]]:
    """Each heading, and the words under it. Those who decided come first."""
    verdicts = this["verdicts"]
    if not verdicts:
        is_ours = this["stopped_by"] not in this["said"]
        yield "", str(this["checker_feedback"]) if is_ours else "No Checker was asked."
    for name, verdict in verdicts.items():
        yield f"#### {one_line(role_of(name))}" if len(verdicts) > 1 else "", verdict["feedback"]
    yield "### Checks That Were Run", "\n".join(f"- {check['said']}" for check in checks_in(this))
    told = ["Maker", *(verdict.get("role") for verdict in verdicts.values())]
    for reply in replies:
        if reply["aside"] or reply["role"] not in told:
            when = ", at First" if reply["role"] in map(role_of, verdicts) else ""
            yield f"### {label(reply)}{when}", without_reasoning(reply["reply"])
    for name, words in this["said"].items():  # a check may only pass on what its model said
        yield f"### {one_line(name)}", "" if words in [x["reply"] for x in replies] else words


def what_passed(this: Round) -> str:
    passed, trials = grounds_in(this), {"examples": this["examples"], "checks": checks_in(this)}
    counts = [f"{passed[kind]} of {len(each)} {kind}" for kind, each in trials.items() if each]
    return ", ".join([*counts, "the tests"] if this["tested"] else counts)


def before_round(run: Run, number: int) -> str:
    """Each time that the user stepped in just before it, and the replies that this made void."""
    turn_now = turn_of(run.state, number)
    void = [x for x in run.log.replies if x["round"] == number and x["turn"] != turn_now]
    parts = [replies_section("## Set Aside", void)]
    for turn in run.state["turns"]:
        if turn["after"] == number - 1:
            parts += [
                section("## The User Adds", turn["hint"]),
                EDITED if turn["edited"] else NEW_JUDGE if turn["hearing"] else "",
                section("### Test Output", turn["baseline"]),
            ]
    return paragraphs(*parts)


def replies_section(heading: str, replies: list[Reply]) -> str:
    said = [section(f"{label(reply)} replied:", reply["reply"]) for reply in replies]
    return paragraphs(heading, *said) if replies else ""


def label(reply: Reply) -> str:
    return one_line(f"{reply['role']} ({reply['aside']})" if reply["aside"] else reply["role"])
