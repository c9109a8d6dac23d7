"""The first two rungs: the reply gives files that can be saved, and they parse."""

import contextlib
import re
import warnings
from collections.abc import Callable
from pathlib import Path

import loop

from ..checks.ladder import Check
from ..checks.syntax import syntax_problem
from ..errors import NoFile
from ..files.disk import write_file
from ..files.languages import language_of, suffix_for
from ..files.workspace import Workspace
from ..state import Candidate, Round, State, candidate_of, copies_of, files_of, names_in
from ..text import Files, digest
from ..turns import latest
from .dropped import what_went
from .reading import Miss, blocked_reason, dispute_reason, read_reply

CUT_OFF = "the reply was cut off at the limit on its length (--max-tokens), so write less"
LOST = (
    "the reply loses {} of the original. Send it with all that should stay; "
    "or, if you mean to remove that, send the same again"
)


def has_a_file(workspace: Workspace, first: Candidate, review_only: bool) -> Check:
    def check(state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        reply, names = this["maker_output"], names_in(state)
        standing = first if review_only else latest(state, first)
        if not (this["hearing"] or reply.endswith(loop.CUT_OFF)):
            this["blocked"], this["dispute"] = (
                blocked_reason(reply, names),
                dispute_reason(reply, names),
            )
        if this["blocked"]:
            return loop.Verdict(False, f"The Maker answered BLOCKED: {this['blocked']}")
        try:
            files, whole = files_in(state, this, standing)
            for name, text in files.items():
                verdict, files[name] = as_the_lesson_reads(state, this, ask, text)
                if not verdict.passed:
                    return verdict
            encoded = workspace.encode(files)
            refuse_loss(state, this, workspace, files, whole)
        except NoFile as problem:
            this.update(missed=isinstance(problem, Miss), failure=digest(str(problem)), dispute="")
            reason = str(problem) if "\n" in str(problem) else f"{str(problem).rstrip('.')}."
            return loop.Verdict(False, f"Nothing was saved: {reason}")
        this["candidate"] = candidate_of(files)
        for name, copy in copies_of(state, this):
            if name in encoded:
                write_file(copy, encoded[name])
        return loop.Verdict(True)

    return check


def files_in(state: State, this: Round, standing: Candidate) -> tuple[Files, list[str]]:
    """All the files after this round's reply, and the names of those that came whole."""
    reply = this["maker_output"]
    if this["dispute"] and not any(r["candidate"] == standing != "" for r in state["rounds"]):
        raise NoFile("there is no objection to dispute yet, so send the file")
    if this["hearing"] or this["dispute"]:
        return dict(files_of(state, standing)), []
    if reply.endswith(loop.CUT_OFF):
        raise NoFile(CUT_OFF)
    if not (state["options"]["file"] or standing):
        commands = " ".join(state["options"]["test"])
        tested = bool(state["options"]["write_tests"] or re.search(r"\bpy|\.py\b", commands))
        state["name"] = Path(state["name"]).stem + suffix_for(state["task"], reply, tested)
    files, whole = read_reply(reply, files_of(state, standing))
    if not any(files.values()):
        raise NoFile("the file would be empty")
    return files, whole


def as_the_lesson_reads(
    state: State, this: Round, ask: loop.Ask, text: str
) -> tuple[loop.Verdict, str]:
    """Hand loop.has_a_file the file as a well-formed reply, and take what it makes of it."""
    if not text.strip():
        return loop.Verdict(True), text
    fence = loop.fenced(text).partition("\n")[0]
    added = "" if text.endswith("\n") else "\n"
    trial = {**this, "maker_output": f"{fence}\n{text}{added}{fence}"}
    return loop.has_a_file(state, trial, ask), trial["candidate"].removesuffix(added)


def refuse_loss(
    state: State, this: Round, workspace: Workspace, files: Files, whole: list[str]
) -> None:
    """No list of placeholders is complete, so a whole file is compared with the original."""
    lost = {}
    for name, text in files.items():
        original = workspace.original(name).text
        if original and original != text and (what := what_went(name, original, text)):
            lost[name] = f"{what} in {name}" if len(files) > 1 else what
    this["dropped"] = "; ".join(lost.values())
    meant = any(r["dropped"] == this["dropped"] for r in state["rounds"])
    if set(lost) & set(whole) and not meant:
        raise NoFile(LOST.format(this["dropped"]))


def parses(workspace: Workspace, seconds_left: Callable[[], float]) -> Check:
    def check(state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        files = files_of(state, this["candidate"])
        for name, text in files.items():
            if not text and workspace.original(name).data is None:
                return loop.Verdict(False, f"{name} is still to be written.")
        for name, data in workspace.encode(files).items():
            if len(files) > 1 and not this["hearing"] and data == workspace.original(name).data:
                continue  # the Maker has not touched it
            if language_of(name) == "python":
                # What is too deep for Python's parser is named by syntax_problem.
                with warnings.catch_warnings(), contextlib.suppress(RecursionError, MemoryError):
                    warnings.simplefilter("ignore")
                    one = {**this, "candidate": files[name]}
                    verdict = loop.parses({**state, "name": name}, one, ask)
                    if not verdict.passed:
                        return verdict
            if problem := syntax_problem(name, files[name], data, seconds_left()):
                which = name if len(files) > 1 else "The file"
                return loop.Verdict(False, f"{which} does not parse: {problem}")
        return loop.Verdict(True)

    return check
