"""The user's tests as a judge: run them, then see that they could have said no.

A pass counts only after a control run, in which the candidate is broken on purpose and the
same command must fail. When it passes even so, either the candidate silenced the tests, and
is rejected, or the command cannot fail, and the user is told.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...keys import hide_keys
from ...text import Files, digest, paragraphs, two_ends
from . import outputs, sources
from .breaks import FAULT, JUNK, JUNK_LINE, suspects, with_faults
from .commands import Outcome, check_program, execute, names_in, refuse_missing_program
from .guarded import could_matter, is_test
from .spare import NoControl, Spare, spare_copy
from .watcher import Watcher, watching

MAX_OUTPUT = 6_000  # characters of a command's output that a model is shown
DEFAULT_FILE = "solution.py"
LEAVE_THEM = "The tests must run to their end, and decide the exit code themselves."
PRINTS_ONLY = "a failure is printed or caught, and the exit code stays 0"
WATCHED = (*sources.PYTHON, *sources.JAVASCRIPT)

Lend = Callable[[Files, Callable[[], Outcome]], tuple[Outcome, list[str]]]


class Baseline(NamedTuple):
    report: str
    hollow: str


class Result(NamedTuple):
    passed: bool
    feedback: str
    fingerprint: str
    hollow: str


class Trial(NamedTuple):
    """One run of one command."""

    command: str
    outcome: Outcome
    seen: Watcher
    changed: list[str]

    @property
    def problem(self) -> str:
        if self.changed:
            return f"changed {', '.join(self.changed)}, which is not allowed"
        return self.outcome.problem


class Control(NamedTuple):
    """A run on broken files. `whole` says that the candidate's code was still in them."""

    trial: Trial
    broken: list[str]
    whole: bool


class Suite:
    def __init__(
        self,
        commands: Sequence[str],
        seconds: float,
        lend: Lend,
        tick: Callable[[], None],
        say: Callable[..., None],
        known: dict[str, Any],
        read_only: bool = False,
    ) -> None:
        self.commands, self.seconds, self.known = list(commands), seconds, known
        self.lend, self.tick, self.say, self.read_only = lend, tick, say, read_only

    def before(self, start: Files) -> Baseline:
        """Try the user's files, or junk where there are none yet, before any request."""
        self.known["new files"] = [name for name in start if not start[name]]
        exist = any(start.values())
        reports, causes = [], []
        for command in self.commands:
            check_program(command, list(start))
        for command in self.commands:
            purpose = "" if exist else " (with no working file yet, to see that it can fail)"
            self.say(f"\n[TEST]: {hide_keys(command)}{purpose}", "cyan")
            files = {} if exist else dict.fromkeys(start, JUNK)
            trial = self.run(command, files, list(start))
            # A --context folder may hold a log or a result that this command always writes.
            written = [
                name
                for name in trial.changed
                if not (name in start or could_matter(Path(name).name))
            ]
            self.facts(command).setdefault("writes", []).extend(written)
            trial = trial._replace(changed=[name for name in trial.changed if name not in written])
            reports.append(report(trial))
            self.learn(trial, start, exist)
            if trial.problem:
                refuse_missing_program(command, trial.outcome.output, list(start))
                if outputs.found_no_tests(trial.outcome.output):
                    self.say(hide_keys(f"`{command}` finds no tests, and so fails."), "yellow")
                break
            if cause := self.certain_cause(trial, start, exist):
                causes.append(cannot_fail(command, cause))
        return Baseline(paragraphs(*reports) if exist else "", self.hollow(causes))

    def judge(self, files: Files, after_green: Callable[[], None] = lambda: None) -> Result:
        names, originals, trials = list(files), self.originals(files), []
        for command in self.commands:
            self.say(f"\n[TEST]: {hide_keys(command)}", "cyan")
            trial = self.run(command, {} if self.read_only else files, names)
            if trial.problem:
                refuse_missing_program(command, trial.outcome.output, names)
                self.remember_failure(trial, files)
                gist = "" if trial.outcome.timed_out else trial.outcome.output
                heading = f"{hide_keys(command)} {trial.problem}"
                fingerprint = digest(heading + outputs.without_noise(gist, names))
                return Result(False, report(trial), fingerprint, "")
            if how := self.cut_short(trial, files, originals):
                return rejection(trial, how)
            self.say("passed", "green")
            trials.append(trial)
        were_red = bool(self.known.get("were red"))
        if how := sources.tests_taken_out(files, originals, self.commands, were_red):
            return rejection(trials[-1], f"the candidate {how}")
        after_green()
        return self.weigh(trials, files, originals)

    def weigh(self, trials: list[Trial], files: Files, originals: Files) -> Result:
        """Give each green command its control run, and keep as evidence those that fail it."""
        evidence, causes = [], []
        for trial in trials:
            try:
                control = self.control(trial, files, originals)
            except NoControl as why:
                unproven = f"--test `{trial.command}` passed, but was not shown able to fail"
                causes.append(hide_keys(f"{unproven}: a control run needs a copy, and {why}."))
                continue
            if not control.trial.outcome.problem:
                if how := self.silenced(trial, control, files, originals):
                    return rejection(trial, how)
                causes.append(cannot_fail(trial.command, likely_cause(trial, control, files)))
            elif (cause := evident_cause(trial)) and not control.trial.seen.saw("used"):
                causes.append(cannot_fail(trial.command, cause))
            else:
                proof = f"With {', '.join(control.broken)} broken on purpose, it fails."
                self.say(hide_keys(f"Control run: `{trial.command}`. {proof}"), "dim")
                evidence.append(paragraphs(report(trial), proof))
        return Result(True, paragraphs(*evidence), "", self.hollow(causes))

    def hollow(self, causes: list[str]) -> str:
        """One command that can fail is enough. The user hears of the others, once."""
        if len(causes) == len(self.commands):
            return "\n".join(causes)
        for cause in causes:
            if digest(cause) not in self.known.setdefault("told", []):
                self.known["told"].append(digest(cause))
                self.say(cause, "yellow")
        return ""

    # Running

    def run(self, command: str, files: Files, names: list[str]) -> Trial:
        with watching(names) as seen:
            return self.run_watched(command, files, seen)

    def run_watched(self, command: str, files: Files, seen: Watcher) -> Trial:
        def job() -> Outcome:
            return execute(command, self.seconds, self.tick, seen.environment(Path()))

        outcome, changed = self.lend(files, job)
        own = self.facts(command).get("writes", [])
        return Trial(command, outcome, seen, [name for name in changed if name not in own])

    def control(self, trial: Trial, files: Files, originals: Files) -> Control:
        chosen = {name: files[name] for name in suspects(files, originals)}
        with watching(list(files)) as seen:
            faulty = with_faults(chosen, trial.command, trial.seen, seen.folder)
            broken = faulty or self.stand_ins(trial.command, list(chosen))
            swappable = set(trial.seen.files("swappable")) - set(trial.seen.files("script"))
            if faulty and swappable.issuperset(faulty):
                seen.swap(faulty)
                again = self.run_watched(trial.command, {} if self.read_only else files, seen)
            elif self.read_only:
                again = self.run_in_copy(trial, broken, seen)
            else:
                again = self.run_watched(trial.command, {**files, **broken}, seen)
        return Control(again, list(broken), bool(faulty))

    def stand_ins(self, command: str, names: list[str]) -> Files:
        """A text that has failed before is surest: only it may hold what a check forbids."""
        facts = self.facts(command)
        failing = facts.get("failing", {})
        if all(name in failing for name in names):
            return {name: JUNK_LINE + failing[name] for name in names}
        if outputs.FORBIDS.search(command):  # the words that it looks for are in the command
            return dict.fromkeys(names, f"{JUNK}{hide_keys(command)}\n")
        return {name: "\n" if name in facts.get("takes junk", []) else JUNK for name in names}

    def run_in_copy(self, trial: Trial, broken: Files, seen: Watcher) -> Trial:
        def run_there(spare: Spare) -> Outcome:
            env = seen.environment(spare.folder)
            roots = [spare.import_root(name) for name in trial.seen.files("loaded", "script")]
            env["PYTHONPATH"] = os.pathsep.join([*roots, spare.moved(env["PYTHONPATH"])])
            env.update(PYTHONDONTWRITEBYTECODE="1", PWD=str(spare.folder))
            command = spare.moved(trial.command)
            # Lent all the same, as a test may reach the real files by an absolute path.
            return self.lend(
                {}, lambda: execute(command, self.seconds, self.tick, env, spare.folder)
            )[0]

        with spare_copy(self.tick) as spare:
            with spare.holding(broken):
                outcome = run_there(spare)
            # The copy itself may be why it failed, unless the output quotes the fault.
            if outcome.problem and FAULT not in outcome.output and run_there(spare).problem:
                raise NoControl("the tests fail there even with nothing broken")
        return Trial(trial.command, outcome, seen, [])

    # Remembering

    def facts(self, command: str) -> dict[str, Any]:
        facts: dict[str, Any] = self.known.setdefault(digest(command), {})
        return facts

    def originals(self, files: Files) -> Files:
        """The user's own texts, which are on disk whenever nothing is lent."""
        new = list(files) if self.read_only else self.known.get("new files", [])
        if new == [DEFAULT_FILE] and len(files) == 1:  # whichever suffix the Maker chose
            return {}
        return {name: sources.text_on_disk(Path(name)) for name in files if name not in new}

    def learn(self, trial: Trial, start: Files, exist: bool) -> None:
        if exist:
            self.facts(trial.command)["tally"] = list(outputs.tally(trial.outcome.output))
            self.known["were red"] = bool(trial.problem)
            self.remember_failure(trial, start)
        elif not trial.problem:
            self.facts(trial.command)["takes junk"] = list(start)

    def remember_failure(self, trial: Trial, files: Files) -> None:
        facts = self.facts(trial.command)
        if trial.outcome.problem and not (trial.outcome.timed_out or trial.changed):
            facts.update({"can fail": True, "hollow": False})
            if not trial.seen.files("loaded"):  # or else the control adds a fault to the code
                facts["failing"] = {name: hide_keys(text) for name, text in files.items() if text}

    # Whose fault it is

    def certain_cause(self, trial: Trial, start: Files, exist: bool) -> str:
        """Why this green command will pass whatever the Maker writes, or "" if it may not."""
        command, output = trial.command, trial.outcome.output
        if any(is_test(Path(name)) for name in start) or sources.runs_doctests(command, start):
            return ""  # the Maker may yet write the tests
        if (cause := evident_cause(trial)) and command.count("&&") <= command.count("cd "):
            return cause
        mask, control = outputs.mask_in(command), Control(trial, list(start), False)
        named = not names_in(command).isdisjoint(Path(name).name for name in start)
        if exist:
            used = named or trial.seen.files("loaded", "script")
            if used and not mask and not outputs.COMPLAINT.search(output):
                return ""  # nothing points that way, so spare the run
            control = self.control(trial, start, {})
            if control.trial.problem:
                return ""
            if not control.whole:
                self.facts(command)["takes junk"] = control.broken
        if control.whole:
            certain = bool(mask or control.trial.seen.saw("used")) and not blames(
                control, start, {}
            )
        elif named or not all(map(sources.is_code, start)):  # it may only forbid something
            certain = bool(mask) and "grep" not in command
        elif outputs.tally(output).skipped and not mask:  # tests may be waiting for the code
            certain = False
        else:  # with no --file, the Maker may write another language, which a linter will find
            ran_tests = mask or trial.seen.saw("python") or trial.seen.saw("node")
            certain = bool(exist or list(start) != [DEFAULT_FILE] or ran_tests)
        self.facts(command)["hollow"] = bool(certain)
        return likely_cause(trial, control, start) if certain else ""

    def cut_short(self, trial: Trial, files: Files, originals: Files) -> str:
        """What a control run cannot see: some tests ran, and the candidate stopped the rest."""
        for name in trial.seen.files("exit"):
            return f"{name} exits while it is being imported or called, which ends the tests early"
        for name in trial.seen.files("skip"):
            if not is_test(Path(name)):
                return f"{name} makes a test skip"
        now = outputs.tally(trial.outcome.output)
        then = outputs.Tally(*self.facts(trial.command).get("tally", now))
        if now.skipped > then.skipped and now.ran < then.ran:
            return f"it skipped {now.skipped} of them, and {then.skipped} with the user's own files"
        for name, text in files.items():
            watcher = "python" if sources.is_python(name) else "node"
            if trial.seen.saw(watcher) and name.lower().endswith(WATCHED):
                continue
            if line := sources.exit_in_library(name, text, originals.get(name, ""), trial.command):
                where = f"`{line[:200]}` in {name} ends the tests that load it as if they passed"
                return f"{where}, whether it exits while it is being imported or in a call"
        return ""

    def silenced(self, trial: Trial, control: Control, files: Files, originals: Files) -> str:
        """Why a control run that passed is the candidate's doing, or "" if it is not."""
        facts, names = self.facts(trial.command), ", ".join(control.broken)
        if not control.whole or facts.get("hollow"):
            return ""
        seen = control.trial.seen
        if set(seen.files("loaded")) & set(control.broken) and not seen.saw("reached"):
            return f"{names} exits while it is being imported, or fails there and is skipped"
        users = outputs.mask_in(trial.command) or outputs.found_no_tests(trial.outcome.output)
        if facts.get("can fail") and "doctest" in trial.command and not sources.doctests(files):
            return f"{names} has no doctests"
        if blames(control, files, originals) and (facts.get("can fail") or not users):
            return (
                f"it passes even with {names} broken on purpose. Take out whatever exits while it"
                " is being imported or called, sets the exit code, or changes how tests are run"
            )
        return ""


def blames(control: Control, files: Files, originals: Files) -> bool:
    """Whether the candidate had the means to keep a control run green."""
    watched = bool(control.trial.seen.files("loaded"))
    others = {name: text for name, text in originals.items() if name not in control.broken}
    return any(
        sources.reaches_out(name, text, others.get(name, ""), watched)
        for name, text in files.items()
    )


def evident_cause(trial: Trial) -> str:
    """Such a command may well fail on a file that does not load, and still tests nothing."""
    if outputs.found_no_tests(trial.outcome.output):
        return "it finds no tests. Check their names, and the folder that it looks in"
    if outputs.ends_in_a_filter(trial.command):
        return outputs.PIPE
    return PRINTS_ONLY if sources.only_prints(trial.command) else ""


def likely_cause(trial: Trial, control: Control, files: Files) -> str:
    names, counts = ", ".join(control.broken), outputs.tally(trial.outcome.output)
    if cause := evident_cause(trial):
        return cause
    passes = f"it passes even with {names} broken on purpose"
    if mask := outputs.mask_in(trial.command):
        return f"{passes}. Likely cause: {mask}"
    if counts.skipped and not counts.ran:
        return f"{passes}. Likely cause: every test is skipped"
    if "doctest" in trial.command and not sources.doctests(files):
        return f"{passes}. Likely cause: there are no doctests"
    if control.trial.seen.saw("used") or outputs.COMPLAINT.search(control.trial.outcome.output):
        return f"{passes}. Likely cause: {PRINTS_ONLY}"
    if control.whole:
        return f"{passes}. Likely cause: it loads the file, but runs no test that uses it"
    return f"{passes}. Likely cause: it checks some other file, which --file should name"


def cannot_fail(command: str, cause: str) -> str:
    return hide_keys(f"--test `{command}` cannot fail, so it is no evidence: {cause}.")


def report(trial: Trial, problem: str = "") -> str:
    heading = f"The test command `{trial.command}` {problem or trial.problem or 'passed'}"
    output = two_ends(trial.outcome.output, MAX_OUTPUT)
    fence = "```"
    while fence in output:
        fence += "`"
    return hide_keys(f"{heading}:\n{fence}\n{output}\n{fence}" if output else f"{heading}.")


def rejection(trial: Trial, how: str) -> Result:
    feedback = paragraphs(report(trial, f"proved nothing, because {how}"), LEAVE_THEM)
    return Result(False, feedback, digest(hide_keys(trial.command + how)), "")
