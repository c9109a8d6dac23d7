"""What every gate, the Maker and the panel of Checkers work with."""

from dataclasses import dataclass

from ..execute.runner import Runner
from ..project.changes import Change
from ..project.workspace import Workspace
from ..state import State
from ..text import Files


@dataclass(frozen=True)
class Bench:
    state: State
    workspace: Workspace  # the user's files
    runner: Runner  # the one way to run code
    start: Files  # the texts that the run began from; "" for a file that is still to be written
    original: Files  # the user's code before the Maker, or before the change under review
    context: Files
    change: Change | None  # under --staged or --since
