"""The state of a run: plain JSON, and the type of each key. docs/reference.md has the main ones."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

from .basics.text import Files

HOME = ".loop"
Candidate = str | Files  # one file is its text, and several are their texts by name


class Verdict(NamedTuple):
    """What a check returns. loop.py reads these three attributes, and has a type of its own."""

    passed: bool
    feedback: str = ""  # what the Maker is told
    on_screen: bool = False  # the user has already watched it arrive


class Finding(TypedDict):
    """What one Checker made of a file."""

    passed: None | bool  # None if it was unclear
    feedback: str
    score: None | float
    role: str  # that of the reply which decided, as the log has it


class Trial(TypedDict, total=False):
    """One example, or one of a Checker's checks, and how it went."""

    passed: None | bool  # None if it was not run
    said: str  # what happened, in words
    shown: str  # the input and the real result alone, without what was expected
    example: str  # an example: its text,
    call: str  # what it calls,
    got: str  # what the draft gave,
    gate: bool  # whether a draft has to pass it,
    in_doubt: bool  # whether it may be a complaint of what the old code does,
    lacks: str  # a module that kept it from running
    advice: str  # on why it was not run, for the user
    allowed: bool  # and whether a Checker ruled that the task allows its failure
    before: None | bool  # whether it passed on the user's original, if it was run there
    source: str  # its code, as a pytest file,
    language: str  # unless this is a shell's
    by: str  # a check: the Checker that wrote it,
    proof: bool  # and whether its failure bore out a rejection


Trials = list[Trial]


class Question(TypedDict, total=False):
    """A case that the task leaves open."""

    call: str
    result: str
    original: str  # what the user's own file does, if that differs


class Round(TypedDict):
    number: int
    maker_output: str
    candidate: Candidate  # the file in the Maker's reply
    checker_feedback: str
    result: str
    evidence: str  # what the Checkers were told besides the file
    height: int  # how many checks it passed
    stopped_by: str  # the check that said no
    failure: str  # a fingerprint of what went wrong before any review
    hearing: bool  # no Maker was asked: the file was judged as it stood
    fresh: bool  # the Maker was not shown its earlier file
    missed: bool  # the Maker's edits did not apply
    blocked: str  # the Maker's reason for giving up
    dispute: str  # the Maker's answer to an objection
    dropped: str  # what the candidate lost of the original
    examples: Trials
    made_up: str  # a module that kept them from running, and that nobody had named
    ruling: str  # how a Checker ruled on an example that was disputed or in doubt
    objections: Trials  # the checks that earlier drafts failed, run on this one
    not_run: list[str]  # what could not be run and why, for the last message
    tested: bool  # tests that can fail have passed
    old_failure: str  # the user's own files failed the tests in this way too: what may be the cause
    dead_end: bool  # and no draft can change that
    hollow: str  # why the tests' pass is no evidence
    tester: str  # how the Tester's tests went
    verdicts: dict[str, Finding]
    score: None | float  # the lowest that a Checker gave
    checks: Trials  # those that the Checkers wrote in this round
    questions: list[Question]
    said: dict[str, str]  # the words of each check that the user added, by its name


class Turn(TypedDict):
    """A place in a run where the user stepped in."""

    after: int  # this many rounds had been played
    hint: str
    edited: bool  # the user had changed a file
    start: Candidate  # what work goes on from, if not the last round's file
    hearing: bool  # the latest file is reviewed again, by other Checkers or tests
    baseline: str


class Usage(TypedDict):
    requests: int
    tokens: int
    cost: float
    priced: bool
    seconds: float


class State(TypedDict):
    format_version: int
    task: str
    name: str  # of the file that the Maker writes; several are joined by commas
    options: dict[str, Any]
    status: str
    reason: str
    basis: list[str]  # what an approval rests on
    total_rounds: int
    rounds: list[Round]
    pending: Round  # the round under way; {} between rounds
    turns: list[Turn]
    usage: Usage
    baseline: str  # how the user's own files did in the tests
    start: Files  # the user's files as the run began from them
    spared: list[str]  # under --again: the files that the user has edited, which stay as they are
    change: str  # with --staged or --since: the diff under review
    original: str  # the name, in kept/, of the user's first file as it was
    left: dict[str, str]  # a fingerprint of each of the user's files, to notice their edits by
    judge: dict[str, str]  # "texts": a fingerprint of what decides on a file; "checks": added ones
    tests: dict[str, Any]  # what is known of the test commands
    prompts: dict[str, str]  # the prompts and settings of loop.py, and each prompt file
    again: dict[str, Any]  # with --again: the run before, and what has changed since
    chose_model: bool
    session: str  # keeps a run with one provider, and so with its cache
    notes: list[str]
    folder: str
    best_candidate: str
    kept_checks: str  # the path of test_checks.py
    kept: Trials  # and the tests in it
    proofs: Trials  # the checks that bore out the review whose findings this run mends
    reported: str  # the ending that REPORT.md tells of


Ask = Callable[..., str]  # call_agent, with the client and the model filled in
Check = Callable[[State, Round, Ask], Verdict]
keys_of = functools.cache(get_type_hints)


def blank(kind: Any) -> Any:
    """The empty value of a type: "", 0, [] and so on. A union takes its first member's."""
    if is_typeddict(kind):
        return {key: blank(each) for key, each in keys_of(kind).items()}
    if isinstance(kind, UnionType):
        return blank(get_args(kind)[0])
    return (get_origin(kind) or kind)()


def note(state: State, text: str) -> None:
    """Something that the user must not miss. It is said at the end of the run."""
    if text not in state["notes"]:
        state["notes"].append(text)


def role_of(name: str) -> str:
    """The role under which the replies of a --checker are kept."""
    return "Checker" if name == "review" else f"Checker {name}"


def names_in(state: State) -> list[str]:
    """The files that the Maker may change."""
    files = state["options"].get("file")
    return files if isinstance(files, list) else [state["name"]]


def files_of(state: State, candidate: Candidate) -> Files:
    return candidate if isinstance(candidate, dict) else dict.fromkeys(names_in(state), candidate)


def candidate_of(files: Files) -> Candidate:
    return files if len(files) > 1 and any(files.values()) else "".join(files.values())


def copies_of(state: State, this: Round) -> dict[str, str]:
    """Where each file of a round's candidate is saved."""
    stem, names = f"{state['folder']}/round-{this['number']}", names_in(state)
    if len(names) == 1:
        return {names[0]: stem + Path(names[0]).suffix}
    return {name: f"{stem}/{number}-{Path(name).name}" for number, name in enumerate(names, 1)}


def place_of_draft(state: State, this: Round) -> str:
    """A round's file, or the folder that holds its several files."""
    first, *others = copies_of(state, this).values()
    return os.path.dirname(first) if others else first
