"""Run this command, on this draft, in a copy of the project, confined."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..console import complain
from ..place import at
from ..text import Files
from .contents import Contents
from .copy import bytes_at
from .refusals import refusal_in
from .stage import Stage
from .tools import projects_python

LONGEST_REPORT = 10_000_000
QUESTION = """
Code that a model wrote would run in a copy of your project, but with your rights: it could
read, change or send any file of yours. Run it anyway, for this run? [y/N]"""
NOT_RUN = "So a model's code was not run. --no-sandbox runs it with your own rights."


class Outcome(NamedTuple):
    passed: bool | None  # None is "not run": there is no sandbox, or it refused something
    output: str
    problem: str  # "" for a pass, "failed with exit code 1", or a sentence on why it was not run
    code: int | None = None  # None if it timed out, or never started
    report: str = ""  # what the command left in $LOOP_SCRATCH/report


class Runner(contextlib.AbstractContextManager["Runner"]):
    """One for a run. It makes nothing until the first command, and runs one at a time."""

    def __init__(
        self,
        named: list[str],
        encode: Callable[[Files], dict[str, bytes]],
        *,
        has_tests: bool,
        no_sandbox: bool,
        may_ask: bool,
        tick: Callable[[], None],
        fill: Callable[[Path], None] | None = None,
    ) -> None:
        self.contents = Contents(at().resolve(), named, has_tests)
        self.python = projects_python(self.contents.folder, self.contents.top)
        self.stage = Stage(self.contents, self.python, not no_sandbox, tick, fill)
        self.encode, self.allowed, self.may_ask = encode, no_sandbox, may_ask
        self.lock = threading.Lock()

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.stage.take_down()

    @property
    def why_not(self) -> str:
        """Why this machine has no sandbox, once a command has shown that, or ""."""
        return self.stage.why_not

    def run(
        self,
        command: str | list[str],
        draft: Files,
        seconds: float,
        *,
        stdin: str = "",
        scratch: Files | None = None,  # files for $LOOP_SCRATCH, which is on Python's path
        consented: bool = False,  # the command is the user's own
        instead: dict[str, bytes] | None = None,  # further files, in place of the user's
        follows: bool = False,  # go on in the copy as the last command left it
    ) -> Outcome:
        stage = self.stage
        with self.lock:
            stage.set_up()
            if not (stage.confined or consented or self.has_consent()):
                return Outcome(None, "", f"{self.why_not} {NOT_RUN}")
            if not follows:
                stage.put(self.encode(draft) | (instead or {}))
            code, output = stage.run(
                command, seconds, {"stdin": stdin, **(scratch or {})}, consented
            )
            report = stage.as_known(bytes_at(stage.scratch / "report", LONGEST_REPORT))
            refused = self.refusal_in(output) if code else ""
        problem = f"failed with exit code {code}" if code else ""
        if code is None:
            problem = f"timed out after {seconds:g} s"
        return Outcome(None if refused else not problem, output, refused or problem, code, report)

    def has_consent(self) -> bool:
        if self.may_ask and not self.allowed:
            self.may_ask = False
            complain(f"\n{self.why_not}{QUESTION}")
            with contextlib.suppress(EOFError):
                self.allowed = input().strip().lower() in ("y", "yes")
        return self.allowed

    def refusal_in(self, text: str) -> str:
        """A sentence on what some output or error shows that the sandbox refused, or ""."""
        return refusal_in(text, self.stage)

    def inside(self, name: str) -> str:
        """The path by which a command finds one of the user's files, wherever that lies."""
        return os.path.relpath(self.contents.real(name), self.contents.folder)

    def read(self, name: str, limit: int) -> bytes:
        """The start of a file in the copy, as the last command left it."""
        return bytes_at(self.stage.copy.inside(self.contents.real(name)), limit)

    def changed(self, or_rewritten: bool = False) -> dict[str, bool]:
        """By name, what commands have changed in the copy, and whether it was there before."""
        copy = self.stage.copy
        here = copy.inside(self.contents.folder)
        return {
            os.path.relpath(path, here): path in copy.items for path in copy.changes(or_rewritten)
        }
