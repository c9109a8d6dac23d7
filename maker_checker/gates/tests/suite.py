"""The user's commands, run in turn on one set of files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...basics.console import say
from ...basics.errors import InputError
from ...basics.fences import last_line
from ...basics.text import Files, digest, fenced, two_ends
from ...execute.runner import Outcome
from ...parts import Run
from ...project.languages import is_code
from ...project.secrets import hide
from ..refusals import refusal_in
from .guarded import is_guarded, scripts_in, steers_tests, words_of
from .outputs import without_noise

MAX_OUTPUT = 6_000  # characters of a command's output that a model is shown
NO_SUCH_PROGRAM = 127  # the exit code
# No language parses the first line. The rest is for the checks that are run on documents.
JUNK = (
    "]}) broken_on_purpose teh_TODO <?php ) <<\t \n"
    + ("teh recieve wrod TODO " * 20 + "\n") * 80
    + "\n```python\n>>> broken_on_purpose\n```\n[a link](no-such-page.md) <div><img>\n"
)


def report(command: str, outcome: Outcome) -> str:
    heading = f"The test command `{command}` {outcome.problem or 'passed'}"
    output = two_ends(outcome.output, MAX_OUTPUT)
    return hide(f"{heading}:\n{fenced(output)}" if output else f"{heading}.")


@dataclass
class Suite:
    run: Run
    files: Files
    controls: dict[tuple[str, bytes], dict[str, Outcome]] = field(default_factory=dict)

    def known(self, command: str) -> Any:
        """What a command did on the user's own files. It is stored with the run."""
        return self.run.state["tests"].get(digest(command), {})

    def start(self, command: str, instead: dict[str, bytes]) -> Outcome:
        """A later command finds what an earlier one built. An --image starts out empty."""
        options = self.run.options
        return self.run.runner.run(
            command,
            self.files,
            options.test_timeout,
            consented=True,
            instead={options.image: b"", **instead} if options.image else instead,
            follows=command != options.test[0],
        )

    def run_aloud(self, command: str, instead: dict[str, bytes]) -> Outcome:
        """What no edit by the Maker can mend goes to the user."""
        say(hide(f"\n[TEST]: {command}"), "cyan")
        outcome = self.start(command, instead)
        cause = "" if outcome.passed else refusal_in(self.run.runner, outcome.output)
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

    def control(self, command: str, name: str, data: bytes) -> Outcome:
        """One run of all the commands, with other bytes in one file, serves each of them."""
        if (name, data) not in self.controls:
            self.controls[name, data] = {
                each: self.start(each, {name: data}) for each in self.run.options.test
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
        runner, scripts = self.run.runner, scripts_in(self.run.options.test)
        drafts = list(map(runner.inside, self.files))
        context = list(map(runner.inside, self.run.context))
        written = self.run.state["tests"].get("written", [])
        found = []
        for name, was_there in runner.changed().items():
            by_draft = name in context and Path(name).name in "".join(self.files.values())
            decides = by_draft or is_guarded(name, scripts) if was_there else steers_tests(name)
            if name in drafts or (decides and name not in written):
                found.append(name)
        return sorted(found)
