"""All that is known of a run before its first request."""

from dataclasses import dataclass, field

from ..lesson import Lesson
from ..project.changes import Change
from ..project.context import Context
from ..project.inputs import Own
from ..state import State, Turn
from ..store.replies import Log
from .options import Options


@dataclass
class Job:
    # Which run is meant: opening.py
    lesson: Lesson
    state: State
    log: Log
    options: Options
    hint: str = ""  # what the user adds with --resume
    earlier: State | None = None  # the run that --again repeats

    # The files that it works on: own_files.py
    own: dict[str, Own] = field(default_factory=dict)
    change: Change | None = None

    # What else the options name, and what is new since the run stopped: judges.py
    context: Context = Context({}, "")
    maker_prompt: str = ""
    checkers: dict[str, str] = field(default_factory=dict)  # system prompts, by name
    turn: Turn | None = None
    status_before: str = ""
