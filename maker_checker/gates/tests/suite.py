"""The user's commands, run in turn on one set of files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...console import say
from ...errors import InputError
from ...execute.runner import Outcome
from ...fences import last_line
from ...project.languages import is_code
from ...project.secrets import hide
from ...text import Files, digest, fenced, two_ends
from ..bench import Bench
from ..refusals import refusal_in
from .control import JUNK
from .guarded import is_guarded, scripts_in, steers_tests, words_of
from .outputs import complaints_in, tally, without_noise

MAX_OUTPUT = 6_000  # characters of a command's output that a model is shown
NO_SUCH_PROGRAM = 127  # the exit code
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
        cause = "" if outcome.passed else refusal_in(self.bench.runner, outcome.output)
        # A program that a draft or a test script calls is the Maker's affair.
        is_ours = any(f" {word}:" in last_line(outcome.output) for word in words_of(command))
        if outcome.code == NO_SUCH_PROGRAM and is_ours:
            cause = "A program was not found. Install it, or mend the command."
        if cause:
            say(two_ends(outcome.output, MAX_OUTPUT), "dim")
            raise InputError(hide(f"--test `{command}` could not run. {cause}"))
        return outcome

    def gist_of(self, outcome: Outcome) -> str:
        """The same for the same failure, whatever its timings and line numbers."""
        output = "" if outcome.code is None else outcome.output
        return without_noise(f"{outcome.problem}\n{output}", list(self.files))

    def first_run(self, exist: bool) -> dict[str, Outcome]:
        """On the user's own files, or on junk. What it shows is stored, to compare drafts with."""
        junk = {} if exist else dict.fromkeys(self.files, JUNK.encode())
        known, outcomes = self.bench.state["tests"], {}
        for command in self.commands:
            outcomes[command] = outcome = self.run_aloud(command, junk)
            gist = "" if outcome.passed else self.gist_of(outcome)
            known[digest(command)] = {
                # Tests that stop at a missing name may never call it once it is there.
                "can fail": exist and not outcome.passed and "cannot import name" not in gist,
                "tally": list(tally(outcome.output)),
                "failure": digest(command + gist),
                "complaints": complaints_in(gist),
            }
            if not outcome.passed:
                break
        known["green"] = exist and outcome.passed
        written = self.bench.runner.changed(or_rewritten=True)
        known["written"] = sorted(written)[:MOST_WRITTEN]
        for name in self.files:
            if self.bench.runner.inside(name) in written:
                self.refuse_overwriting(name)
        return outcomes

    def refuse_overwriting(self, name: str) -> None:
        """A formatter leaves junk alone. What replaces even that would never test a draft."""
        self.control(self.commands[0], name, JUNK.encode())
        if b"broken_on_purpose" not in self.bench.runner.read(name, 100):
            raise InputError(
                f"--test writes over {name}, so it would never test a draft of that file. "
                "Give --file the file that the command reads, or mend the command."
            )

    def control(self, command: str, name: str, data: bytes) -> Outcome:
        """One run of all the commands, with other bytes in one file, serves each of them."""
        if (name, data) not in self.controls:
            self.controls[name, data] = {
                each: self.run(each, {name: data}) for each in self.commands
            }
        return self.controls[name, data][command]

    def fails_alike_on_junk(self, command: str, outcome: Outcome) -> bool:
        """A check on a document may fail alike on any text, so this is for code alone."""
        return all(
            is_code(name)
            and self.gist_of(self.control(command, name, JUNK.encode())) == self.gist_of(outcome)
            for name in self.files
        )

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
