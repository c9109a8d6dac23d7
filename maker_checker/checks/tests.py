"""The rung of the user's tests, and the evidence that comes with it: a picture, a Tester."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

import loop

from ..console import say
from ..errors import InputError, NoFile
from ..files.disk import write_file
from ..files.encoding import MAX_INPUT
from ..files.workspace import Workspace
from ..maker.reading import read_reply
from ..place import at
from ..state import Round, State, files_of, names_in, note
from ..text import Files, paragraphs, two_ends
from .ladder import Check
from .testing.commands import execute
from .testing.suite import Suite
from .testing.written import WRITTEN_TESTS, written_command

MAX_SHOWN = 6_000  # characters of the Tester's file, and of its output
PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
NOTHING_ELSE = "With --checker none, there is nothing else that an approval could rest on."
UNTESTED = "No test of yours reaches"
TESTER_SYSTEM_PROMPT = """\
You are the Tester. From the task alone, write tests for a module that you cannot see.
Use unittest and the standard library only. Test what the task states and nothing more.
Reply with one fenced Python block."""


class Picture:
    """What --image holds after a candidate's tests, if they wrote it."""

    def __init__(self, name: str) -> None:
        self.name, self.data = name, b""

    def stamp(self) -> tuple[int, ...]:
        info = at(self.name).stat() if at(self.name).is_file() else None
        return (info.st_mtime_ns, info.st_ctime_ns) if info and info.st_size <= MAX_INPUT else ()

    def take(self, stamp_before: tuple[int, ...]) -> None:
        self.data = b"" if self.stamp() in ((), stamp_before) else at(self.name).read_bytes()

    @property
    def url(self) -> str:
        kind = next((kind for magic, kind in PICTURES.items() if self.data.startswith(magic)), "")
        return kind and f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


def first_run(suite: Suite, start: Files, record: dict[str, Any], reviewed: bool) -> None:
    """Before any request: how do the user's own files do, and can these tests fail at all?"""
    baseline = suite.before(start, probe=not reviewed)
    report, hollow = baseline.feedback, baseline.hollow
    if hollow and not reviewed:
        raise InputError(f"{hollow}\n{NOTHING_ELSE}")
    if record.get("edited", True):  # after a hint, the latest candidate is not these files
        record["baseline"] = "" if hollow else report
    for text, colour in ((report, "dim"), (hollow, "yellow")):
        if text:
            say(text, colour)


def tests_pass(suite: Suite, picture: Picture, reviewed: bool) -> Check:
    """The user's tests are ground truth. No model is asked about a file that fails them."""

    def check(state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        if not state["options"]["test"]:
            return loop.Verdict(True)
        stamp = picture.stamp()
        result = suite.judge(files_of(state, this["candidate"]))
        if not result.passed:
            this["failure"] = result.fingerprint
            refusal = this["dispute"] and "Red tests cannot be disputed."
            return loop.Verdict(False, paragraphs(result.feedback, refusal))
        picture.take(stamp)
        if picture.name and not picture.url:
            this["failure"] = "no picture"
            return loop.Verdict(False, f"The tests wrote no new picture to {picture.name}.")
        # What was said of an earlier candidate may not hold for this one.
        state["notes"][:] = [text for text in state["notes"] if not text.startswith(UNTESTED)]
        untested = result.untested and f"{UNTESTED} {result.untested}."
        if untested:
            note(state, untested)
        this.update(tested=not result.hollow, hollow=result.hollow)
        if result.hollow and not reviewed:
            raise loop.Stop(f"{result.hollow}\n{NOTHING_ELSE}")
        if result.hollow:
            return loop.Verdict(True)
        this["evidence"] = paragraphs(this["evidence"], result.feedback, untested)
        return loop.Verdict(True, "" if reviewed else this["evidence"])

    return check


def ask_the_tester(state: State, ask: loop.Ask, model: str) -> None:
    """The Tester never sees the code, so it cannot copy the code's mistakes."""
    modules = ", ".join(Path(name).stem for name in names_in(state) if name.endswith(".py"))
    message = loop.user(f"Task: {state['task']}", f"Import the module as {modules}.")
    settings = {"model": model, "temperature": loop.CHECKER_TEMPERATURE}
    reply = ask("Tester", TESTER_SYSTEM_PROMPT, [message], **settings)
    try:
        if reply.endswith(loop.CUT_OFF):
            raise NoFile("the reply was cut off")
        tests = read_reply(reply, {WRITTEN_TESTS: ""}).files[WRITTEN_TESTS]
        write_file(Path(state["folder"], WRITTEN_TESTS), tests.encode())
    except NoFile as problem:
        note(state, f"The run goes on without the Tester's tests: {problem}.")


def written_tests(workspace: Workspace, tick: Callable[[], None]) -> Callable[[State, Round], str]:
    """Evidence and not a gate, because a model's tests are often wrong themselves."""

    def evidence(state: State, this: Round) -> str:
        path, options = workspace.folder / WRITTEN_TESTS, state["options"]
        if not (options["write_tests"] and path.exists()):
            return ""
        name = next(name for name in names_in(state) if name.endswith(".py"))
        command = written_command(workspace.folder, name)
        (output, problem), changed = workspace.lend(
            {} if options["review"] else files_of(state, this["candidate"]),
            lambda: execute(command, options["test_timeout"], tick),
        )
        result = f"changed {', '.join(changed)}" if changed else problem or "passed"
        say(f"\n[TEST]: the Tester's tests {result}", "cyan")
        source = two_ends(path.read_text("utf-8"), MAX_SHOWN)
        return paragraphs(
            loop.show("Tests that a model wrote from the task alone. They may be wrong", source),
            loop.show(f"Those tests {result}", two_ends(output, MAX_SHOWN) or "(silence)"),
        )

    return evidence
