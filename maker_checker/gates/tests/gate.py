"""The rung of the user's tests. They are ground truth: no model sees a file that fails them."""

import base64

from ...console import say
from ...errors import InputError, Stop
from ...execute.runner import Outcome
from ...place import at
from ...project.disk import write_file
from ...project.encoding import MAX_INPUT
from ...state import Ask, Round, State, Turn, Verdict, files_of, note
from ...text import digest, paragraphs
from ..bench import Bench
from ..refusals import what_is_withheld
from . import outputs
from .control import Silenced
from .suite import Suite, report
from .weighing import Worth, weigh

PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
NOTHING_ELSE = "With --checker none, there is nothing else that an approval could rest on."
LEAVE_THEM = "The tests must run to their end, and decide the exit code themselves."
TOO_SLOW = "If the tests are just slow, give them more seconds with --test-timeout."
UNTESTED = "No test of yours reaches"


class Tests:
    def __init__(self, bench: Bench, reviewed: bool) -> None:
        self.bench, self.reviewed = bench, reviewed  # is there any judge but the tests?
        self.image = bench.state["options"]["image"]
        self.picture = ""  # the --image as a data URL, as the latest draft's tests wrote it

    def before(self, record: State | Turn) -> None:
        """Before any request: how do the user's own files do?"""
        suite, exist = Suite(self.bench, self.bench.start), any(self.bench.start.values())
        if not exist:
            say("\nThere is no file yet, so the tests run on junk, to see that they can run.")
        outcomes = suite.first_run(exist)
        self.take_picture()
        reports = paragraphs(*map(report, outcomes, outcomes.values())) if exist else ""
        if record.get("edited", True):  # after a hint, the latest draft is not these files
            record["baseline"] = reports
        timed_out = any(outcome.code is None for outcome in outcomes.values())
        if news := paragraphs(reports, TOO_SLOW if timed_out else ""):
            say(news, "dim")

    def __call__(self, state: State, this: Round, ask: Ask) -> Verdict:
        suite = Suite(self.bench, files_of(state, this["candidate"]))
        if not suite.commands:
            return Verdict(True)
        outcomes = {}
        for command in suite.commands:
            outcomes[command] = outcome = suite.run_aloud(command, {})
            if changed := suite.tampered_with():
                problem = f"changed {', '.join(changed)}, which is not allowed"
                outcome = outcome._replace(problem=problem)
            if outcome.problem:
                return rejected(this, suite, command, outcome)
        say("passed", "green")
        self.take_picture()
        if self.image and not self.picture:
            this["failure"] = "no picture"
            return Verdict(False, f"The tests wrote no new picture to {self.image}.")
        try:
            worth = weigh(suite, outcomes)
        except Silenced as how:
            this["failure"] = digest(str(how))
            return Verdict(
                False, f"The tests passed, but proved nothing, because {how}. {LEAVE_THEM}"
            )
        return self.passed(state, this, worth)

    def passed(self, state: State, this: Round, worth: Worth) -> Verdict:
        # What was said of an earlier draft may not hold for this one.
        state["notes"][:] = [text for text in state["notes"] if not text.startswith(UNTESTED)]
        if not worth.evidence:
            this["hollow"] = worth.hollow
            if not self.reviewed:
                raise Stop(f"{worth.hollow}\n{NOTHING_ELSE}")
            return Verdict(True)
        if worth.hollow:  # one command that can fail is enough
            say(worth.hollow, "yellow")
        untested = f"{UNTESTED} {', '.join(worth.untested)}." if worth.untested else ""
        if untested:
            note(state, untested)
        this["tested"] = True
        this["evidence"] = paragraphs(this["evidence"], worth.evidence, untested)
        return Verdict(True, "" if self.reviewed else this["evidence"])

    def take_picture(self) -> None:
        data = self.bench.runner.read(self.image, MAX_INPUT + 1) if self.image else b""
        if len(data) > MAX_INPUT:
            limit = f"{MAX_INPUT // 1_000_000} MB"
            raise InputError(
                f"--image {self.image} is over {limit}. Have the test write a smaller one."
            )
        self.picture = ""
        for magic, kind in PICTURES.items():
            if data.startswith(magic):
                self.picture = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
                write_file(at(self.bench.state["folder"], f"picture.{kind}"), data)  # for the user


def rejected(this: Round, suite: Suite, command: str, outcome: Outcome) -> Verdict:
    """A failure that the user's own files had too may be the sandbox's doing."""
    gist, before = suite.gist_of(outcome), suite.known(command)
    this["failure"] = digest(command + gist)
    is_old = set(outputs.complaints_in(gist)) <= set(before.get("complaints", ()))
    # A port that is closed in the sandbox may be open by hand, as a database's is.
    is_shut_out = suite.bench.runner.confinement and "connection refused" in gist.lower()
    is_shut_out = is_shut_out and (is_old or not any(suite.bench.start.values()))
    if is_old or is_shut_out:
        advice = TOO_SLOW if outcome.code is None else ""
        this["old_failure"] = paragraphs(advice, what_is_withheld(suite.bench.runner))
        may_stop = this["failure"] == before.get("failure") and not suite.options["no_guardrails"]
        this["dead_end"] = may_stop and suite.fails_alike_on_junk(command, outcome)
        this["dead_end"] |= bool(is_shut_out)
    refusal = this["dispute"] and "Red tests cannot be disputed."
    return Verdict(False, paragraphs(report(command, outcome), refusal))
