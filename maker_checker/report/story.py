"""The sections of STATE.md that tell what happened in a round, and between two rounds."""

import re
from collections.abc import Iterator
from typing import Any

from ..fences import without_blocks
from ..model.thinking import without_reasoning
from ..place import as_named
from ..project.diffs import unified
from ..state import Round, State, copies_of, files_of, role_of
from ..store.replies import Log, Reply, turn_of
from ..text import paragraphs
from .basis import checks_in
from .markdown import boxed, one_line, row, section, set_out, speech

EDITED = "## The User's Edit\n\nWork goes on from the file as the user left it."
NEW_JUDGE = "## Another Judge\n\nThe Checkers or the tests changed, so the file is reviewed again."
REMARKS = {  # on a round, by the key that is set in it
    "fresh": "starting afresh",
    "dispute": "the Maker disputes",
    "hearing": "no Maker was asked",
}


def sections_of(state: State, log: Log, this: Round) -> dict[str, Any]:
    """The first three are for the lesson's save_state, and the rows for the page's tables."""
    number, replies = this["number"], log.of_round(state, this["number"])
    reused = [f"{reply['role']}'s reply reused" for reply in replies if reply["reused"]]
    remarks = ", ".join([words for key, words in REMARKS.items() if this.get(key)] + reused)
    return {
        "before": what_the_user_did(state, log, number - 1),
        "maker_output": set_out(
            this["maker_output"],
            remarks and f"Note: {one_line(remarks)}.",
            draft(state, this),
            section("### Test Evidence", this["evidence"] if this["verdicts"] else ""),
            section("### The Tests Gave No Evidence", this["hollow"]),
            section("### Not Run", "\n".join(dict.fromkeys(this["not_run"]))),
        ),
        "checker_feedback": set_out(
            this["checker_feedback"],
            feedback(this),
            section(
                "### Checks That Were Run", "\n".join(f"- {c['said']}" for c in checks_in(this))
            ),
            *other_speakers(this, replies),
            "" if this["score"] is None else f"Score: {this['score']:g}",
        ),
        "row": row(number, this["result"], this["stopped_by"], what_passed(this), remarks),
        "error_rows": [row(number, *finding) for finding in findings(this)],
    }


def draft(state: State, this: Round) -> str:
    """A first draft is shown as it came. A later one is a diff, with the reply folded away."""
    reply = speech(str(this["maker_output"]), state["name"])
    drafts = (r["candidate"] for r in state["rounds"][: this["number"] - 1][::-1])
    old = files_of(state, next(filter(None, drafts), state["start"]))
    if this["hearing"] or not (this["candidate"] and any(old.values())):
        return reply
    # A file that is new in this round is compared with an empty line.
    new = files_of(state, this["candidate"])
    diff = paragraphs(*(unified(n, old.get(n) or "\n", text) for n, text in new.items() if text))
    copies = ", ".join(as_named(copy) for _, copy in copies_of(state, this))
    return paragraphs(
        speech(this["dispute"]),
        boxed(diff, "diff") if diff else "The file is unchanged.",
        f"<details><summary>The whole reply</summary>\n\n{reply}\n\n</details>",
        f"The whole file: {one_line(copies)}",
    )


def feedback(this: Round) -> str:
    """The round's own feedback is that of the last check to speak, which may be no Checker."""
    words, verdicts = str(this["checker_feedback"]), this["verdicts"]
    if not verdicts:
        return "No Checker was asked." if words in this["said"].values() else speech(words)
    heading = "#### {}" if len(verdicts) > 1 else ""
    return paragraphs(
        *(section(heading.format(one_line(role_of(n))), v["feedback"]) for n, v in verdicts.items())
    )


def other_speakers(this: Round, replies: list[Reply]) -> Iterator[str]:
    """Everyone whose words have not been shown yet."""
    shown = {role_of(name): verdict["feedback"] for name, verdict in this["verdicts"].items()}
    answers = [without_reasoning(reply["reply"]) for reply in replies]
    for reply, words in zip(replies, answers, strict=True):
        role = reply["role"]
        if role != "Maker" and words.strip() not in shown.get(
            role.removesuffix(" reconsiders"), ""
        ):
            yield section(f"### {label(reply)}{', at First' * (role in shown)}", words)
    for name, words in this["said"].items():
        if words not in answers:
            yield section(f"### {one_line(name)}", words)


def what_passed(this: Round) -> str:
    trials = {"examples": this["examples"], "checks": checks_in(this)}
    counts = [
        f"{sum(bool(trial['passed']) for trial in each)} of {len(each)} {kind}"
        for kind, each in trials.items()
        if each
    ]
    return ", ".join(counts + ["the tests"] * this["tested"])


def findings(this: Round) -> Iterator[tuple[str, str]]:
    """Each objection in a round and who made it. A list in a review is one per item."""
    rung = this["stopped_by"] or "review"
    if this["result"] != "APPROVED" and not (this["verdicts"] and rung == "review"):
        lines = [line for line in str(this["checker_feedback"]).split("\n") if line.strip("`= ")]
        source = "loop" if rung in ("file", "syntax", "starts", "repeat") else rung
        yield source, " ... ".join(dict.fromkeys(lines[:1] + lines[-2:]))
    for name, verdict in this["verdicts"].items():
        if not verdict["passed"]:
            head, *items = re.split(r"\n(?:[-*]|\d+[.)]) ", without_blocks(verdict["feedback"]))
            items = [item.partition("\n\n")[0] for item in items]
            head = head.lstrip("*# ").removeprefix("REJECTED").lstrip("*:. \n")
            yield from ((name, item) for item in [head, *items] if item.strip())


def what_the_user_did(state: State, log: Log, after: int) -> str:
    """Each turn that the user took after this many rounds, and the replies that it made void."""
    number, turn_now = after + 1, turn_of(state, after + 1)
    void = [each for each in log.replies if each["round"] == number and each["turn"] != turn_now]
    parts = [replies_section("## Set Aside", void)]
    for turn in state["turns"]:
        if turn["after"] == after:
            parts += [section("## The User Adds", turn["hint"]), EDITED * turn["edited"]]
            parts += [NEW_JUDGE * turn["hearing"], section("### Test Output", turn["baseline"])]
    return paragraphs(*parts)


def since_last_round(state: State, log: Log) -> str:
    played = len(state["rounds"])
    unfinished = replies_section("## Unfinished Round", log.of_round(state, played + 1))
    return paragraphs(what_the_user_did(state, log, played), unfinished)


def replies_section(heading: str, replies: list[Reply]) -> str:
    said = [section(f"{label(reply)} replied:", reply["reply"]) for reply in replies]
    return paragraphs(heading, *said) if replies else ""


def label(reply: Reply) -> str:
    return one_line(f"{reply['role']} ({reply['aside']})" if reply["aside"] else reply["role"])
