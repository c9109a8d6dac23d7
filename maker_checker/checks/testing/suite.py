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

from ...keys import hide_keys
from ...place import at
from ...text import Files, digest, paragraphs
from . import outputs, sources
from .commands import Outcome, execute, refuse_missing_program
from .guarded import is_code, is_test, steers_tests, tests_of, text_of
from .spare import spare_copy
from .trials import Trial, notes_in, watching

LEAVE_THEM = "The tests must run to their end, and decide the exit code themselves."
EXITS = "exits while it is being imported or called, or fails on import and is skipped"
PRINTS_ONLY = "a failure is printed or caught, and the exit code stays 0"
UNUSED = "it loads the file, but no test uses it. Perhaps it finds no tests, or all are skipped"
OTHER_FILE = "it finds no tests, or checks some other file, which --file should name"


class Result(NamedTuple):
    passed: bool
    feedback: str
    fingerprint: str = ""  # the same for the same failure
    hollow: str = ""  # why a pass is no evidence
    untested: str = ""  # the changed files that no command depends on


class Silenced(Exception):
    """The tests passed because of something that the candidate did to them."""


@dataclass
class Suite:
    commands: Sequence[str]
    seconds: float
    lend: Callable[..., tuple[Outcome, list[str]]]
    tick: Callable[[], None]
    say: Callable[..., None]
    known: dict[str, Any]  # stored with the run
    read_only: bool = False
    files: Files = field(default_factory=dict)  # the texts that are being judged

    def before(self, start: Files) -> Result:
        """Try the user's files, or junk where there are none yet, before any request."""
        self.known["new files"] = [name for name in start if not start[name]]
        exist = any(start.values())
        self.files = start if exist else dict.fromkeys(start, sources.JUNK)
        purpose = "" if exist else " (with no working file yet, to see that it can fail)"
        reports, causes = [], []
        for command in self.commands:
            trial = self.run_aloud(command, purpose, learning=True)
            reports.append(trial.report())
            # Tests that stop at a missing name may never call it once it is there.
            red = exist and trial.problem != "" and "cannot import name" not in trial.output
            ran, skipped = outputs.tally(trial.output)
            self.known[digest(command)] = {"can fail": red, "tally": [ran, skipped]}
            # The Maker may yet write the tests, or the code that skipped tests are waiting for.
            may_change = skipped or "doctest" in command or any(map(is_test, start))
            if trial.problem or exist or may_change or not all(map(is_code, start)):
                causes.append("")
            else:
                causes.append(cannot_fail(command, ", ".join(start), OTHER_FILE))
            if trial.problem:
                break
        self.files = {}
        hollow = "\n".join(causes) if all(causes) else ""
        return Result(True, paragraphs(*reports) if exist else "", hollow=hollow)

    def judge(self, files: Files) -> Result:
        self.files, new = files, self.known.get("new files", [])
        fresh = self.read_only or len(files) == len(new)  # whichever suffix the Maker chose
        originals = {name: "" if fresh else text_of(at(name)) for name in files}
        trials = []
        for command in self.commands:
            trials.append(trial := self.run_aloud(command))
            if trial.problem:
                return self.failure(trial)
            self.say("passed", "green")
        result = self.weigh(trials, originals)
        # What the commands write must be left as the candidate makes it, and not as a control did.
        for command in self.commands:
            if result.passed and (trial := self.run(command)).problem:
                return self.failure(trial)
        return result

    def put_right(self) -> None:
        """When no candidate stays, have the commands write their files from the user's own."""
        if self.files and len(self.known.get("new files", self.files)) < len(self.files):
            for command in self.commands:
                if execute(command, self.seconds, lambda: None).problem:
                    break

    def failure(self, trial: Trial) -> Result:
        gist = "" if trial.problem.startswith("timed out") else trial.output
        same = trial.command + trial.problem + outputs.without_noise(gist, list(self.files))
        return Result(False, trial.report(), digest(hide_keys(same)))

    def weigh(self, trials: list[Trial], originals: Files) -> Result:
        """Give each green command its control runs, and keep as evidence those that fail one."""
        # A broken test always fails, and an untouched file says nothing about the change.
        changed = [name for name in originals if self.files[name] != originals[name]]
        changed = changed or list(originals)
        names = [name for name in changed if not is_test(name)] or changed
        evidence, causes, tested = [], [], set()
        for trial in trials:
            try:
                self.rule_out_silencing(trial, originals)
                excuses = {name: self.control(trial, name) for name in names}
            except Silenced as how:
                problem = f"proved nothing, because {how}"
                feedback = paragraphs(trial._replace(problem=problem).report(), LEAVE_THEM)
                return Result(False, feedback, digest(hide_keys(trial.command + problem)))
            except (OSError, OverflowError) as why:
                if not self.read_only:
                    raise
                unproven = f"--test `{trial.command}` passed, but was not shown able to fail"
                causes.append(hide_keys(f"{unproven}: a control run needs a copy, and {why}."))
                continue
            if noticed := [name for name in names if not excuses[name]]:
                proof = f"It fails without a working {', '.join(noticed)}."
                self.say(hide_keys(f"Control run: `{trial.command}`. {proof}"), "dim")
                evidence.append(paragraphs(trial.report(), proof))
                tested.update(noticed)
            else:
                causes.append(cannot_fail(trial.command, ", ".join(names), excuses[names[0]]))
        if not evidence:
            return Result(True, "", "", "\n".join(causes))
        for cause in causes:  # one command that can fail is enough
            self.say(cause, "yellow")
        return Result(True, paragraphs(*evidence), untested=", ".join(sorted(set(names) - tested)))

    def rule_out_silencing(self, trial: Trial, originals: Files) -> None:
        """What a broken file cannot show: some tests ran, and the candidate stopped the rest."""
        command, facts = trial.command, self.known.get(digest(trial.command), {})
        ran, skipped = outputs.tally(trial.output)
        ran_before, skipped_before = facts.get("tally", (0, 0))
        if skipped > skipped_before and ran < ran_before:
            raise Silenced(f"it skipped {skipped} of them, and {skipped_before} with your files")
        for name, text in self.files.items():
            original, tests = originals[name], self.text_of_tests(command, name in command)
            how = "" if self.read_only else sources.silencer_in(name, text, original)
            if facts.get("can fail") and (name in command or is_test(name) or "doctest" in tests):
                how = how or sources.check_dropped(name, text, original)
            if how:
                raise Silenced(how)
            if ("loaded", name) in trial.seen:
                exits = ("exit", name) in trial.seen or ("imported", name) not in trial.seen
            else:
                exits = self.exits_unwatched(command, name, original, tests)
            if exits:
                raise Silenced(f"{name} {EXITS}")

    def exits_unwatched(self, command: str, name: str, original: str, tests: str) -> bool:
        """Honest code passes without its exits, and cannot get past a crash at its end."""
        text = self.files[name]
        if sources.is_only_started(name, text, tests):
            return False
        tame = sources.without_exits(name, text, original, tests)
        if tame != text and self.fails(command, name, tame):
            return True
        return (
            name.endswith(sources.SCRIPTS)
            and sources.is_loaded(name, tests)
            and not self.fails(command, name, sources.with_crash(name, text))
            and self.fails(command, name, sources.with_crash(name, ""))
        )

    def control(self, trial: Trial, name: str) -> str:
        """Break one file. Gives "" if the command notices, and otherwise the likely cause."""
        command, loaded = trial.command, ("loaded", name) in trial.seen
        facts = self.known.get(digest(command), {})
        # A command that was red on the user's files has shown that it can fail.
        was_red = facts.get("can fail") and (loaded or len(self.files) == 1)
        if not loaded:
            if outputs.PRINTED_FAILURE.search(trial.output) or outputs.ends_in_a_filter(command):
                return PRINTS_ONLY
            # A check may forbid a word that the command names, or ask for some least amount.
            texts = [sources.JUNK + ascii(hide_keys(command)), "\n"]
            named = self.text_of_tests(command, only_named=True)
            if name.endswith(sources.SCRIPTS) and sources.is_loaded(name, named):
                texts = texts[1:]  # junk would fail a script that loads the file and never uses it
            noticed = was_red or any(self.fails(command, name, text) for text in texts)
            return "" if noticed else OTHER_FILE
        wrong = self.run(command, broken=name, how="wrong")
        if wrong.problem:
            return ""
        compared = ("compared", name) in wrong.seen
        if outputs.PRINTED_FAILURE.search(wrong.output) or (compared and not was_red):
            return PRINTS_ONLY
        if was_red or (" -c " in command and "assert" not in command):  # it only means to import
            return ""
        # Some tests ask only that a value is there, or that importing the file has some effect.
        return "" if self.run(command, broken=name, how="empty").problem else UNUSED

    def fails(self, command: str, name: str, text: str) -> bool:
        """Whether the command fails with another text in one file. A review uses a copy."""
        failed = self.run(command, {name: text}).problem != ""
        if failed and self.read_only and self.run(command, self.files).problem:
            raise OSError("the tests fail there even with nothing broken")
        return failed

    def run_aloud(self, command: str, purpose: str = "", learning: bool = False) -> Trial:
        self.say(f"\n[TEST]: {hide_keys(command)}{purpose}", "cyan")
        trial = self.run(command, learning=learning)
        if trial.problem:
            refuse_missing_program(command, trial.output, list(self.files))
        return trial

    def run(
        self,
        command: str,
        instead: Files | None = None,
        broken: str = "",
        how: str = "",
        learning: bool = False,
    ) -> Trial:
        names, tests = list(self.files), {"<string>": command, **tests_of(command)}
        checks = [n for n in tests if is_test(n) or "assert" in tests[n]]
        written = self.known.setdefault("written", {})

        def is_output(name: str, is_new: bool) -> bool:
            """Whether a guarded file was written by the command itself, and may stay as it is."""
            base = Path(name).name
            by_tests = is_new or (not is_test(name) and base in "".join(tests.values()))
            if learning or (by_tests and base not in "".join(self.files.values())):
                written[name] = True
            return name in written and not steers_tests(name)

        with tempfile.TemporaryDirectory(prefix="loop", ignore_cleanup_errors=True) as folder:
            scratch, lent, copy = Path(folder), {**self.files, **(instead or {})}, None
            env = watching(scratch, names, checks, broken, how)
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


def cannot_fail(command: str, names: str, cause: str) -> str:
    cause = outputs.mask_in(command) or cause
    why = f"it passes even with {names} broken on purpose. Likely cause: {cause}"
    return hide_keys(f"--test `{command}` cannot fail, so it is no evidence: {why}.")
