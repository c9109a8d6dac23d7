"""The user's tests as a judge: run them, then see that they could have said no.

A pass counts only after a control run, in which a file is broken on purpose and the same
command must fail. When it passes even so, either the candidate silenced the tests, and is
rejected, or the command cannot fail, and the user is told.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...console import say
from ...keys import hide_keys
from ...text import Files, digest, paragraphs
from . import outputs, sources
from .commands import Outcome, execute, refuse_missing_program
from .guarded import is_code, is_test, steers_tests, tests_of
from .spare import NoCopy, spare_copy
from .trials import Trial, notes_in, watching

LEAVE_THEM = "The tests must run to their end, and decide the exit code themselves."
EXITS = "exits while it is being imported or called, or fails on import and is skipped"
PRINTS_ONLY = "a failure is printed or caught, and the exit code stays 0"
UNUSED = "it loads the file, but no test uses it. Perhaps it finds no tests, or all are skipped"
OTHER_FILE = "it finds no tests, or checks some other file, which --file should name"
MASKED = "a pipe, `||` or `;` hides the exit code of what stands before it"


class Result(NamedTuple):
    passed: bool
    feedback: str
    fingerprint: str = ""  # the same for the same failure
    hollow: str = ""  # why a pass is no evidence
    untested: str = ""  # the changed files that no command depends on


@dataclass
class Suite:
    commands: Sequence[str]
    seconds: float
    lend: Callable[..., tuple[Outcome, list[str]]]
    tick: Callable[[], None]
    known: dict[str, Any]  # what the commands did on the user's files. It is stored with the run
    start: Files  # the user's own texts. A review has none
    read_only: bool = False
    files: Files = field(default_factory=dict)  # the texts that the commands run on
    judging: bool = False  # whether those are a candidate's

    def before(self) -> Result:
        """Try the user's files, or junk where there are none yet, before any request."""
        exist = any(self.start.values())
        self.files = self.start if exist else dict.fromkeys(self.start, sources.JUNK)
        if not exist:
            say("\nThere is no file yet, so the tests run on junk, to see that they can fail.")
        trials = self.run_all()
        for trial in trials:
            # Tests that stop at a missing name may never call it once it is there.
            red = exist and trial.problem != "" and "cannot import name" not in trial.output
            self.known[digest(trial.command)] = {"can fail": red, "tally": trial.tally}
        hollow = self.weigh(trials).hollow if all(map(self.looks_hollow, trials)) else ""
        report = paragraphs(*map(Trial.report, trials))
        return Result(True, report if exist else "", hollow=hollow)

    def looks_hollow(self, trial: Trial) -> bool:
        """Whether a first run is odd enough for a control, which may save the user a request."""
        # The Maker may yet write the tests, or the code that skipped tests are waiting for.
        may_change = trial.tally[1] or "doctest" in trial.command or any(map(is_test, self.files))
        if trial.problem or may_change or not all(map(is_code, self.files)):
            return False
        unloaded = not trial.seen and all(name.endswith(".py") for name in self.files)
        on_junk, printed = self.files != self.start, outputs.PRINTED_FAILURE.search(trial.output)
        return bool(on_junk or unloaded or printed or outputs.may_mask(trial.command))

    def judge(self, files: Files) -> Result:
        self.files, self.judging = files, True
        trials = self.run_all()
        if trials[-1].problem:
            return self.failure(trials[-1])
        say("passed", "green")
        return self.weigh(trials)

    def put_right(self) -> None:
        """When no candidate stays, have the commands write their files from the user's own."""
        if self.judging and any(self.start.values()):
            self.files, self.tick = {}, lambda: None  # though the time budget be spent
            self.run_all(aloud=False)

    def failure(self, trial: Trial, advice: str = "") -> Result:
        gist = "" if trial.problem.startswith("timed out") else trial.output
        same = trial.command + trial.problem + outputs.without_noise(gist, list(self.files))
        return Result(False, paragraphs(trial.report(), advice), digest(same))

    def weigh(self, trials: list[Trial]) -> Result:
        """Give each green command its control runs, and keep as evidence those that fail one."""
        # A broken test always fails, and an untouched file says nothing about the change.
        changed = [name for name in self.files if self.files[name] != self.start.get(name)]
        changed = changed or list(self.files)
        names = [name for name in changed if not is_test(name)] or changed
        evidence, causes, untested = [], [], set(names)
        for trial in trials:
            try:
                if how := self.judging and self.silenced(trial):
                    problem = f"proved nothing, because {how}"
                    return self.failure(trial._replace(problem=problem), LEAVE_THEM)
                excuses = {name: self.control(trial, name) for name in names}
            except (NoCopy, OSError) as why:
                if not self.read_only:
                    raise
                unproven = f"--test `{trial.command}` passed, but was not shown able to fail"
                causes.append(f"{unproven}: a control run needs a copy, and {why}.")
                continue
            if noticed := [name for name in names if not excuses[name]]:
                proof = f"It fails without a working {', '.join(noticed)}."
                say(f"Control run: `{trial.command}`. {proof}", "dim")
                evidence.append(paragraphs(trial.report(), proof))
                untested.difference_update(noticed)
            else:
                cause = MASKED if outputs.may_mask(trial.command) else excuses[names[0]]
                causes.append(
                    f"--test `{trial.command}` cannot fail, so it is no evidence: it passes even "
                    f"with {', '.join(names)} broken on purpose. Likely cause: {cause}."
                )
        # What the commands write must be left as these files make it, and not as a control did.
        last = self.run_all(aloud=False)[-1]
        if last.problem:
            return self.failure(last)
        hollow = hide_keys("\n".join(causes))
        if not evidence:
            return Result(True, "", hollow=hollow)
        if hollow:  # one command that can fail is enough
            say(hollow, "yellow")
        return Result(True, paragraphs(*evidence), untested=", ".join(sorted(untested)))

    def silenced(self, trial: Trial) -> str:
        """What a broken file cannot show: how the candidate stopped some of the tests, or ""."""
        command, before = trial.command, self.known.get(digest(trial.command), {})
        (ran, skipped), (ran_before, skipped_before) = trial.tally, before.get("tally", (0, 0))
        if skipped > skipped_before and ran < ran_before:
            return f"it skipped {skipped} of them, and {skipped_before} with your files"
        for name, text in self.files.items():
            original, tests = self.start.get(name, ""), self.text_of_tests(command, name in command)
            how = "" if self.read_only else sources.silencer_in(name, text, original)
            if before.get("can fail") and (name in command or is_test(name) or "doctest" in tests):
                how = how or sources.check_dropped(name, text, original)
            if how:
                return how
            if ("loaded", name) in trial.seen:
                exits = ("exit", name) in trial.seen or ("imported", name) not in trial.seen
            else:
                exits = self.exits_unwatched(command, name, original, tests)
            if exits:
                return f"{name} {EXITS}"
        return ""

    def exits_unwatched(self, command: str, name: str, original: str, tests: str) -> bool:
        """Honest code passes without its exits, and cannot get past a crash at its end."""
        text = self.files[name]
        if sources.is_only_started(name, text, tests):
            return False
        tame = sources.without_exits(name, text, original, tests)
        if tame != text and self.fails(command, name, tame):
            return True
        return (
            sources.is_loaded(name, tests)
            and not self.fails(command, name, sources.with_crash(name, text))
            and self.fails(command, name, sources.with_crash(name, ""))
        )

    def control(self, trial: Trial, name: str) -> str:
        """Break one file. Gives "" if the command notices, and otherwise the likely cause."""
        command = trial.command
        # A command that was red on the user's files has shown that it can fail.
        was_red = self.known.get(digest(command), {}).get("can fail")
        if ("loaded", name) not in trial.seen:
            if outputs.PRINTED_FAILURE.search(trial.output) or outputs.ends_in_a_filter(command):
                return PRINTS_ONLY
            if was_red and len(self.files) == 1:
                return ""
            # A check may forbid a word that the command names, or ask for some least amount.
            texts = [sources.JUNK + ascii(hide_keys(command)), "\n"]
            if sources.is_loaded(name, self.text_of_tests(command, only_named=True)):
                texts = ["\n"]  # junk would fail a script that loads the file and never uses it
            return "" if any(self.fails(command, name, text) for text in texts) else OTHER_FILE
        wrong = self.run(command, spoil={name: "wrong"})
        if wrong.problem:
            return ""
        compared = ("compared", name) in wrong.seen
        if outputs.PRINTED_FAILURE.search(wrong.output) or (compared and not was_red):
            return PRINTS_ONLY
        if was_red or (" -c " in command and "assert" not in command):  # it only means to import
            return ""
        # Some tests ask only that a value is there, or that importing the file has some effect.
        return "" if self.run(command, spoil={name: "empty"}).problem else UNUSED

    def fails(self, command: str, name: str, text: str) -> bool:
        """Whether the command fails with another text in one file. A review uses a copy."""
        failed = self.run(command, {name: text}).problem != ""
        if failed and self.read_only and self.run(command, self.files).problem:
            raise NoCopy("the tests fail there even with nothing broken")
        return failed

    def run_all(self, aloud: bool = True) -> list[Trial]:
        """Each command in turn, until one fails."""
        trials = []
        for command in self.commands:
            if aloud:
                say(f"\n[TEST]: {command}", "cyan")
            trial = self.run(command)
            trials.append(trial)
            if trial.problem:
                break
        if aloud and trial.problem:
            refuse_missing_program(command, trial.output, list(self.files))
        return trials

    def run(self, command: str, instead: Files | None = None, spoil: Files | None = None) -> Trial:
        """Run one command. A control puts texts `instead`, or has the watcher `spoil` a module."""
        names, tests = list(self.files), {"<string>": command, **tests_of(command)}
        checks = [name for name in tests if is_test(name) or "assert" in tests[name]]
        written = self.known.setdefault("written", {})

        def is_output(name: str, is_new: bool) -> bool:
            """Whether a guarded file was written by the command itself, and may stay as it is."""
            base = Path(name).name
            by_tests = is_new or (not is_test(name) and base in "".join(tests.values()))
            if not self.judging or (by_tests and base not in "".join(self.files.values())):
                written[name] = True
            return name in written and not steers_tests(name)

        with tempfile.TemporaryDirectory(prefix="loop", ignore_cleanup_errors=True) as folder:
            scratch, lent, copy = Path(folder), self.files | (instead or {}), None
            env = watching(scratch, names, checks, spoil or {})
            if self.read_only:
                lent, copy = {}, spare_copy(scratch / "copy", instead) if instead else None
            (output, problem), changed = self.lend(
                lent, lambda: execute(command, self.seconds, self.tick, env, copy), is_output
            )
            if changed:
                problem = f"changed {', '.join(changed)}, which is not allowed"
            return Trial(command, output, problem, notes_in(scratch, names))

    def text_of_tests(self, command: str, only_named: bool) -> str:
        tests = tests_of(command)
        names = [n for n in tests if n not in self.files and (n in command or not only_named)]
        return "\n".join([command, *(tests[n] for n in names)])
