"""The parts of one run, in the one object that every step of it is given."""

from dataclasses import dataclass, field
from typing import Any

from .basics.text import Files, paragraphs
from .execute.runner import Runner
from .lesson import Lesson
from .model.asking import Answer
from .model.budget import Meter
from .options import Options
from .project.changes import Change
from .project.inputs import Own
from .state import Ask, Round, State, files_of
from .store.replies import Log


@dataclass
class Run:
    lesson: Lesson
    state: State
    log: Log
    options: Options
    hint: str = ""  # what the user adds with --resume
    earlier: State | None = None  # the run that --again repeats

    old_notes: int = 0  # how many of the state's notes an earlier ending has told
    # What the options name. It is all read before the first request.
    own: dict[str, Own] = field(default_factory=dict)  # the files that the Maker may change
    start: Files = field(default_factory=dict)  # their texts; "" if one is still to be written
    original: Files = field(default_factory=dict)  # the user's code before the change, if any
    context: Files = field(default_factory=dict)
    checkers: dict[str, str] = field(default_factory=dict)  # their system prompts, by name
    maker_prompt: str = ""
    change: Change | None = None  # under --staged or --since

    # The ways to ask a model and to run code.
    meter: Meter = field(init=False)
    answer: Answer = field(init=False)  # every call is a request
    ask: Ask = field(init=False)  # a reply that was paid for is not bought again
    runner: Runner = field(init=False)

    # What comes up on the way.
    picture: str = ""  # the --image as a data URL, as the latest draft's tests wrote it
    makers_request: list[Any] = field(default_factory=list)  # the latest, for --checker self
    told: list[Any] = field(default_factory=list)  # the finished rounds, as STATE.md tells them

    @property
    def this(self) -> Round:
        """The round under way."""
        return self.state["pending"]

    @property
    def files(self) -> Files:
        """Its draft."""
        return files_of(self.state, self.this["candidate"])

    def add_evidence(self, *texts: str) -> None:
        """Something for this round's Checkers to know."""
        self.this["evidence"] = paragraphs(self.this["evidence"], *texts)

    def encode(self, files: Files) -> dict[str, bytes]:
        """The bytes of each file. One that is still empty is not made, or is left alone."""
        return {name: self.own[name].form.encode(text) for name, text in files.items() if text}
