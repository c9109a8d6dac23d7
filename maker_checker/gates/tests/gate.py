"""The rung of the user's tests, and the picture that they may write."""

import base64

from ...console import say
from ...errors import InputError, Stop
from ...place import at
from ...project.encoding import MAX_INPUT
from ...project.workspace import changed_at
from ...state import Ask, Check, Round, State, Turn, Verdict, files_of, note
from ...text import paragraphs
from .suite import Suite

PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
NOTHING_ELSE = "With --checker none, there is nothing else that an approval could rest on."
UNTESTED = "No test of yours reaches"


class Picture:
    """What --image holds after a candidate's tests, if they wrote it."""

    def __init__(self, name: str) -> None:
        self.name, self.url = name, ""

    def take(self, stamp_before: int) -> None:
        path, self.url = at(self.name), ""
        if path.is_file() and changed_at(path) != stamp_before and path.stat().st_size <= MAX_INPUT:
            data = path.read_bytes()
            for magic, kind in PICTURES.items():
                if data.startswith(magic):
                    self.url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def first_run(suite: Suite, record: Turn | State, reviewed: bool) -> None:
    """Before any request: how do the user's own files do, and can these tests fail at all?"""
    baseline = suite.before()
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

    def check(state: State, this: Round, ask: Ask) -> Verdict:
        if not state["options"]["test"]:
            return Verdict(True)
        stamp = changed_at(at(picture.name))
        result = suite.judge(files_of(state, this["candidate"]))
        if not result.passed:
            this["failure"] = result.fingerprint
            refusal = this["dispute"] and "Red tests cannot be disputed."
            return Verdict(False, paragraphs(result.feedback, refusal))
        picture.take(stamp)
        if picture.name and not picture.url:
            this["failure"] = "no picture"
            return Verdict(False, f"The tests wrote no new picture to {picture.name}.")
        # What was said of an earlier candidate may not hold for this one.
        state["notes"][:] = [text for text in state["notes"] if not text.startswith(UNTESTED)]
        untested = result.untested and f"{UNTESTED} {result.untested}."
        if untested:
            note(state, untested)
        this["tested"], this["hollow"] = not result.hollow, result.hollow
        if result.hollow and not reviewed:
            raise Stop(f"{result.hollow}\n{NOTHING_ELSE}")
        if result.hollow:
            return Verdict(True)
        this["evidence"] = paragraphs(this["evidence"], result.feedback, untested)
        return Verdict(True, "" if reviewed else this["evidence"])

    return check
