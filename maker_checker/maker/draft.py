"""The first rung: the Maker's reply gives files that can be saved, or takes a way out."""

import re
from pathlib import Path

import loop

from ..checks.ladder import appealed_against
from ..errors import NoFile
from ..files.disk import write_file
from ..files.languages import suffix_for
from ..files.workspace import Workspace
from ..state import Ask, Candidate, Check, Round, State, candidate_of, copies_of, files_of, names_in
from ..text import Files, digest
from ..turns import latest
from .dropped import what_went
from .reading import Miss, blocked_reason, dispute_reason, holds_edits, read_reply, refuse_unfit

CUT_OFF = "the reply was cut off at the limit on its length (--max-tokens), so write less"
LOST = (
    "the reply loses {} of the original. Send it with all that should stay; "
    "or, if you mean to remove that, send the same again"
)


class Vetoed(NoFile):
    """An edited has_a_file said no, in words of its own."""


def has_a_file(workspace: Workspace, first: Candidate, review_only: bool) -> Check:
    def check(state: State, this: Round, ask: Ask) -> loop.Verdict:
        standing = first if review_only else latest(state, first)
        try:
            files, whole = files_or_way_out(state, this, ask, standing)
            if this["blocked"]:
                return loop.Verdict(False, f"The Maker answered BLOCKED: {this['blocked']}")
            encoded = workspace.encode(files)
            refuse_loss(state, this, workspace, files, whole)
        except NoFile as problem:
            this["missed"], this["failure"] = isinstance(problem, Miss), digest(str(problem))
            this["candidate"] = this["dispute"] = ""
            if isinstance(problem, Vetoed):
                return loop.Verdict(False, str(problem))
            reason = str(problem) if "\n" in str(problem) else f"{str(problem).rstrip('.')}."
            return loop.Verdict(False, f"Nothing was saved: {reason}")
        this["candidate"] = candidate_of(files)
        for name, copy in copies_of(state, this):
            if name in encoded:
                write_file(copy, encoded[name])
        return loop.Verdict(True)

    return check


def files_or_way_out(
    state: State, this: Round, ask: Ask, standing: Candidate
) -> tuple[Files, list[str]]:
    """All the files after this round, and the names of those that came whole."""
    reply, names = this["maker_output"], names_in(state)
    if this["hearing"]:
        return files_of(state, standing), []
    if reply.endswith(loop.CUT_OFF):
        raise NoFile(CUT_OFF)
    blocked, disputed = blocked_reason(reply, names), dispute_reason(reply, names)
    drafts = [r["candidate"] for r in state["rounds"] if r["candidate"]]
    try:
        files, whole = files_in(state, this, ask, standing)
    except NoFile:
        if blocked:
            this["blocked"] = blocked
            return {}, []
        if not disputed:
            raise
        if not drafts:
            raise NoFile("there is no objection to dispute yet, so send the file") from None
        files, whole = files_of(state, drafts[-1]), []

    # A new file is a draft, whatever word stands above it. One that has been judged is disputed.
    this["candidate"] = candidate_of(files)
    if this["candidate"] in drafts:
        this["dispute"] = disputed or blocked
    if blocked and this["candidate"] in [*drafts, standing] and not appealed_against(state, this):
        this.update({"blocked": blocked, "dispute": "", "candidate": ""})
    return files, whole


def files_in(state: State, this: Round, ask: Ask, standing: Candidate) -> tuple[Files, list[str]]:
    """The lesson reads the reply first. We read what it gives up on, and what it does not know."""
    reply, options = this["maker_output"], state["options"]
    if not (options["file"] or standing) and loop.OUTPUT_FILE.endswith(".py"):
        tested = options["write_tests"] or re.search(r"\bpy|\.py\b", " ".join(options["test"]))
        suffix = suffix_for(state["task"], reply, bool(tested))
        state["name"] = Path(loop.OUTPUT_FILE).with_suffix(suffix).as_posix()
    files = files_of(state, standing)
    if len(files) == 1 and not holds_edits(reply, files):
        verdict = loop.has_a_file(state, this, ask)
        if verdict.passed:
            [(name, old)], new = files.items(), str(this["candidate"])
            refuse_unfit(name, new, old, reply)
            return {name: new}, [name]
        if verdict.feedback != loop.NO_FILE:
            raise Vetoed(verdict.feedback)
    return read_reply(reply, files)


def refuse_loss(
    state: State, this: Round, workspace: Workspace, files: Files, whole: list[str]
) -> None:
    """No list of placeholders is complete, so a whole file is compared with the original."""
    if not any(files.values()):
        raise NoFile("the file would be empty")
    lost = {}
    for name, text in files.items():
        original = workspace.original(name).text
        if original and original != text and (what := what_went(name, original, text)):
            lost[name] = f"{what} in {name}" if len(files) > 1 else what
    this["dropped"] = "; ".join(lost.values())
    meant = any(r["dropped"] == this["dropped"] for r in state["rounds"])
    if set(lost) & set(whole) and not meant:
        raise NoFile(LOST.format(this["dropped"]))
