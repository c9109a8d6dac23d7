"""The first rung: the Maker's reply gives files that can be saved, or takes a way out."""

import re

from ..errors import NoFile
from ..gates.bench import Bench
from ..lesson import Lesson
from ..project.workspace import Workspace
from ..state import Ask, Candidate, Check, Round, State, Verdict, candidate_of, files_of
from ..text import CUT_OFF, Files, digest, fenced
from ..turns import appealed_against, latest
from .dropped import what_went
from .edits import Miss
from .naming import choose_suffix
from .patches import holds_edits
from .reading import read_reply, refuse_unfit
from .ways_out import offers_a_file, way_out_in
from .whole import UNCLEAR

# What loop.py, alone and unedited, takes for the file.
PLAIN_BLOCK = re.compile(r"^(```+)\w*\n(.+?\n)\1 *$", re.M | re.S)
TOO_LONG = "the reply was cut off at the limit on its length (--max-tokens), so write less"
LOST = (
    "the reply loses {} of the original. Send it with all that should stay; "
    "or, if you mean to remove that, send the same again"
)


def has_a_file(lesson: Lesson, bench: Bench) -> Check:
    workspace, first = bench.workspace, candidate_of(bench.start)

    def check(state: State, this: Round, ask: Ask) -> Verdict:
        standing = first if state["options"]["review"] else latest(state, first)
        try:
            whole = take_candidate(lesson, state, this, ask, standing)
            if this["blocked"]:
                return Verdict(False, f"The Maker answered BLOCKED: {this['blocked']}")
            if not this["candidate"]:
                raise NoFile("the file would be empty")
            files = files_of(state, this["candidate"])
            workspace.encode(files)  # or it could never be saved
            refuse_loss(state, this, workspace, files, whole)
        except NoFile as problem:
            reason = str(problem)
            this["missed"], this["failure"] = isinstance(problem, Miss), digest(reason)
            this["candidate"] = this["dispute"] = ""
            stop = "" if reason.endswith((".", "`")) else "."
            return Verdict(False, f"Nothing was saved: {reason}{stop}")
        workspace.save_draft(this)
        return Verdict(True)

    return check


def take_candidate(
    lesson: Lesson, state: State, this: Round, ask: Ask, standing: Candidate
) -> Files:
    """Put the round's candidate, or its way out, into `this`. Gives the files that came whole."""
    reply, files = this["maker_output"], files_of(state, standing)
    if this["hearing"]:
        this["candidate"] = standing
        return {}
    if reply.endswith(CUT_OFF):
        raise NoFile(TOO_LONG)
    word, reason = way_out_in(reply, files)
    drafts = [r["candidate"] for r in state["rounds"] if r["candidate"]]
    whole: Files = {}
    if not word or offers_a_file(reply, files):
        whole = read_files(lesson, state, this, ask, standing)
    elif not reason:
        raise NoFile(f"the reply holds no file. The word {word} needs a reason after it")
    elif word == "DISPUTE":
        if not drafts:
            raise NoFile("there is no objection to dispute yet, so send the file")
        this["candidate"] = drafts[-1]

    # A new file is a draft, whatever word stands above it. One that has been judged is disputed.
    this["dispute"] = reason if this["candidate"] in drafts else ""
    nothing_new = this["candidate"] in ["", standing, *drafts]
    if word == "BLOCKED" and reason and nothing_new and not appealed_against(state, this):
        this.update({"blocked": reason, "dispute": "", "candidate": ""})
    return whole


def read_files(lesson: Lesson, state: State, this: Round, ask: Ask, standing: Candidate) -> Files:
    """The lesson reads the reply first. We read what it gives up on, and what it does not know."""
    reply, files, plain = this["maker_output"], files_of(state, standing), ""
    if len(files) == 1 and not holds_edits(reply, files):
        verdict, plain = lesson.has_a_file(state, this, ask), plain_block(reply)
        if verdict.passed and this["candidate"] != plain:  # a learner's own way to find the file
            text = str(this["candidate"])
            choose_suffix(state, lesson.OUTPUT_FILE, fenced(text), standing)
            refuse_unfit(state["name"], text, str(standing))
            return files_of(state, text)
        if not verdict.passed and verdict.feedback != lesson.NO_FILE:
            raise NoFile(verdict.feedback)  # an edited has_a_file said no, in words of its own
    # The lesson's block may be a command, or an example inside the file. So we read it too,
    # and where the two readings differ, neither is saved.
    choose_suffix(state, lesson.OUTPUT_FILE, reply, standing)
    files = files_of(state, standing)  # the name may have changed
    edited, whole = read_reply(reply, files, any_name=not state["options"]["file"])
    this["candidate"] = candidate_of(files | edited | whole)
    if plain not in ("", this["candidate"]):
        raise NoFile(UNCLEAR)
    return whole


def plain_block(reply: str) -> str:
    blocks = PLAIN_BLOCK.findall(reply)
    return next((text for fence, text in blocks if reply.count(fence) == 2), "")


def refuse_loss(
    state: State, this: Round, workspace: Workspace, files: Files, whole: Files
) -> None:
    """Not every placeholder is noticed, so a whole file is compared with the original."""
    lost = {}
    for name, text in files.items():
        if what := what_went(name, workspace.original(name).text, text):
            lost[name] = f"{what} in {name}" if len(files) > 1 else what
    this["dropped"] = "; ".join(lost.values())
    meant = any(r["dropped"] == this["dropped"] for r in state["rounds"])
    if set(lost) & set(whole) and not meant:
        raise NoFile(LOST.format(this["dropped"]))
