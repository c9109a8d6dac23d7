"""The user's commands, run in turn on one set of files."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...console import say
from ...errors import InputError
from ...execute.runner import Outcome
from ...project.secrets import hide
from ...text import Files, digest, fenced, two_ends
from ..bench import Bench
from .control import JUNK
from .guarded import is_guarded, scripts_in, steers_tests
from .outputs import missing_programs, tally

MAX_OUTPUT = 6_000  # characters of a command's output that a model is shown
MOST_WRITTEN = 1_000  # names of files that the tests write, kept in the state


def report(command: str, outcome: Outcome) -> str:
    heading = f"The test command `{command}` {outcome.problem or 'passed'}"
    output = two_ends(outcome.output, MAX_OUTPUT)
    return hide(f"{heading}:\n{fenced(output)}" if output else f"{heading}.")


@dataclass
class Suite:
    bench: Bench
    files: Files
    controls: dict[tuple[str, bytes], dict[str, Outcome]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.options = self.bench.state["options"]
        self.commands: list[str] = self.options["test"]

    def known(self, command: str) -> dict[str, Any]:
        """What a command did on the user's own files. It is stored with the run."""
        return dict(self.bench.state["tests"].get(digest(command), {}))

    def run(self, command: str, instead: dict[str, bytes]) -> Outcome:
        """A later command finds what an earlier one built. An --image starts out empty."""
        image = {self.options["image"]: b""} if self.options["image"] else {}
        return self.bench.runner.run(
            command,
            self.files,
            self.options["test_timeout"],
            consented=True,
            instead=image | instead,
            follows=command != self.commands[0],
        )

    def run_aloud(self, command: str, instead: dict[str, bytes]) -> Outcome:
        """What no edit by the Maker can mend goes to the user."""
        say(hide(f"\n[TEST]: {command}"), "cyan")
        outcome = self.run(command, instead)
        if outcome.passed is None:
            say(two_ends(outcome.output, MAX_OUTPUT), "dim")
            raise InputError(hide(f"--test `{command}` could not run. {outcome.problem}"))
        if not outcome.passed:
            self.refuse_missing(command, missing_programs(command, outcome.output))
        return outcome

    def first_run(self, exist: bool) -> dict[str, Outcome]:
        """On the user's own files, or on junk. What it shows is stored, to compare drafts with."""
        junk = {} if exist else dict.fromkeys(self.files, JUNK.encode())
        known, outcomes = self.bench.state["tests"], {}
        for command in self.commands:
            outcomes[command] = outcome = self.run_aloud(command, junk)
            # Tests that stop at a missing name may never call it once it is there.
            is_red = exist and not outcome.passed and "cannot import name" not in outcome.output
            known[digest(command)] = {"can fail": is_red, "tally": list(tally(outcome.output))}
            if not outcome.passed:
                break
        written = self.bench.runner.changed(or_rewritten=True)
        known["written"] = sorted(written)[:MOST_WRITTEN]
        for name in self.files:
            if self.bench.runner.inside(name) in written:
                self.refuse_overwriting(name)
        for command in self.commands[len(outcomes) :]:
            self.look_for_program(command)
        return outcomes

    def refuse_overwriting(self, name: str) -> None:
        """A formatter leaves junk alone. What replaces even that would never test a draft."""
        self.control(self.commands[0], name, JUNK.encode())
        if b"broken_on_purpose" not in self.bench.runner.read(name, 100):
            raise InputError(
                f"--test writes over {name}, so it would never test a draft of that file. "
                "Give --file the file that the command reads, or mend the command."
            )

    def refuse_missing(self, command: str, programs: set[str]) -> None:
        """Unless it is what the Maker is to write: as a module, or with another suffix."""
        for program in programs:
            if not any(Path(name).stem in program.split(".") for name in self.files):
                advice = "Install it, or mend the command."
                raise InputError(hide(f"--test `{command}`: {program} was not found. {advice}"))

    def look_for_program(self, command: str) -> None:
        """For a command that has not had its turn, because an earlier one failed."""
        program = command.strip().partition(" ")[0]
        if os.name != "nt" and program.replace("-", "").isalnum():
            look = f"command -v {program}"
            found = self.bench.runner.run(look, {}, 60, consented=True, follows=True)
            self.refuse_missing(command, set() if found.passed else {program})

    def control(self, command: str, name: str, data: bytes) -> Outcome:
        """One run of all the commands, with other bytes in one file, serves each of them."""
        if (name, data) not in self.controls:
            self.controls[name, data] = {
                each: self.run(each, {name: data}) for each in self.commands
            }
        return self.controls[name, data][command]

    def tampered_with(self) -> list[str]:
        """What the commands changed that decides on the draft, and is not their own output."""
        runner, scripts = self.bench.runner, scripts_in(self.commands)
        drafts = list(map(runner.inside, self.files))
        context = list(map(runner.inside, self.bench.context))
        written = self.bench.state["tests"].get("written", [])
        found = []
        for name, was_there in runner.changed().items():
            by_draft = name in context and Path(name).name in "".join(self.files.values())
            decides = by_draft or is_guarded(name, scripts) if was_there else steers_tests(name)
            if name in drafts or (decides and name not in written):
                found.append(name)
        return sorted(found)
