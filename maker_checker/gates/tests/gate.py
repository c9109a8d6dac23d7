"""The user's tests. They are ground truth: no model sees a file that fails them."""

import base64
from typing import Any

from ...basics.console import say
from ...basics.errors import InputError, Stop
from ...basics.place import at
from ...basics.text import digest, paragraphs
from ...execute.runner import Outcome
from ...parts import Run
from ...project.disk import write_file
from ...project.encoding import MAX_INPUT, check_size
from ...state import State, Turn, Verdict
from ..refusals import what_is_withheld
from .control import Silenced
from .outputs import complaints_in, tally
from .suite import JUNK, Suite, report
from .weighing import weigh

PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
NOTHING_ELSE = "With --checker none, there is nothing else that an approval could rest on."
LEAVE_THEM = "The tests must run to their end, and decide the exit code themselves."
TOO_SLOW = "If the tests are just slow, give them more seconds with --test-timeout."
OVERWRITES = """\
--test writes over {}, so it would never test a draft of that file. \
Give --file the file that the command reads, or mend the command."""
MOST_WRITTEN = 1_000  # names of files that the tests write, kept in the state


def first_run(run: Run, record: State | Turn) -> None:
    """Before any request, on the user's files or else on junk. Drafts are compared with this."""
    suite, exist, reports = Suite(run, run.start), any(run.start.values()), []
    known: dict[str, Any] = {}
    for command in run.options.test:
        outcome = suite.run_aloud(command, {} if exist else dict.fromkeys(run.start, JUNK.encode()))
        gist = "" if outcome.passed else suite.gist_of(outcome)
        reports += [report(command, outcome)] if exist else []
        known[digest(command)] = {
            # Tests that stop at a missing name may never call it once it is there.
            "can fail": exist and not outcome.passed and "cannot import name" not in gist,
            "tally": tally(outcome.output),
            "failure": digest(command + gist),
            "complaints": complaints_in(gist),
        }
        if not outcome.passed:
            break
    written = sorted(run.runner.changed(or_rewritten=True))
    run.state["tests"] = known | {
        "green": exist and outcome.passed,
        "written": written[:MOST_WRITTEN],
    }
    for name in run.start:
        if run.runner.inside(name) in written:  # A formatter does that too, but leaves junk alone.
            suite.control(command, name, JUNK.encode())
            if b"broken_on_purpose" not in run.runner.read(name, 100):
                raise InputError(OVERWRITES.format(name))
    if record.get("edited", True):  # after a hint, the latest draft is not these files
        record["baseline"] = paragraphs(*reports)
    say(paragraphs(*reports, TOO_SLOW if outcome.code is None else ""), "dim")


def tests_pass(run: Run) -> Verdict:
    this, suite, outcomes = run.this, Suite(run, run.files), {}
    for command in run.options.test:
        outcomes[command] = outcome = suite.run_aloud(command, {})
        if changed := ", ".join(suite.tampered_with()):
            outcome = outcome._replace(problem=f"changed {changed}, which is not allowed")
        if outcome.problem:
            return rejected(suite, command, outcome)
    if not outcomes:
        return Verdict(True)
    say("passed", "green")
    if run.options.image and not take_picture(run):
        this["failure"] = "no picture"
        return Verdict(False, f"The tests wrote no new picture to {run.options.image}.")
    try:
        evidence, hollow = weigh(suite, outcomes)
    except Silenced as how:
        this["failure"] = digest(str(how))
        return Verdict(False, f"The tests passed, but proved nothing, because {how}. {LEAVE_THEM}")
    is_reviewed = run.checkers or run.options.checks
    if not evidence:  # One command that can fail is enough.
        this["hollow"] = hollow
        if not is_reviewed:
            raise Stop(f"{hollow}\n{NOTHING_ELSE}")
    elif hollow:
        say(hollow, "yellow")
    this["tested"] = bool(evidence)
    run.add_evidence(evidence)
    return Verdict(True, "" if is_reviewed else this["evidence"])


def take_picture(run: Run) -> str:
    data, run.picture = run.runner.read(run.options.image, MAX_INPUT + 1), ""
    check_size(len(data), f"--image {run.options.image}", MAX_INPUT)
    for magic, kind in PICTURES.items():
        if data.startswith(magic):
            run.picture = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
            write_file(at(run.state["folder"], f"picture.{kind}"), data)  # for the user
    return run.picture


def rejected(suite: Suite, command: str, outcome: Outcome) -> Verdict:
    """A failure that the user's own files had too may be the sandbox's doing."""
    run, gist, before = suite.run, suite.gist_of(outcome), suite.known(command)
    this = run.this
    this["failure"] = digest(command + gist)
    is_old = set(complaints_in(gist)) <= set(before.get("complaints", ()))
    # A port that is closed in the sandbox may be open by hand, as a database's is.
    is_refused = "connection refused" in gist.lower() and run.runner.confinement != ""
    may_serve = any(map(str(suite.files).lower().count, ("serve", "bind(", "listen(")))
    is_shut_out = is_refused and not may_serve and (is_old or not any(run.start.values()))
    if is_old or is_shut_out:
        advice = TOO_SLOW if outcome.code is None else ""
        this["old_failure"] = paragraphs(advice, what_is_withheld(run.runner))
        may_stop = this["failure"] == before.get("failure") and not run.options.no_guardrails
        this["dead_end"] = is_shut_out or may_stop and suite.fails_alike_on_junk(command, outcome)
    refusal = this["dispute"] and "Red tests cannot be disputed."
    return Verdict(False, paragraphs(report(command, outcome), refusal))
