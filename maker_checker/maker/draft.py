"""The first check: the Maker's reply gives files that can be saved, or else takes a way out.

A reply with a file in it is a draft, whatever else it says. One without may say DISPUTE, and the
last draft is then judged again, or BLOCKED, which ends the run. Any other is asked for again.
"""

from ..basics.errors import NoFile
from ..basics.text import CUT_OFF, Files, digest
from ..parts import Run
from ..report.keeping import save_draft
from ..state import Candidate, Verdict, candidate_of, files_of
from ..store.turns import appealed_against, latest
from .dropped import what_went
from .edits import Miss
from .reading import files_in_reply
from .ways_out import offers_a_file, way_out_in

TOO_LONG = "the reply was cut off at the limit on its length (--max-tokens), so write less"
LOST = (
    "the reply loses {} of the original. Send it with all that should stay; "
    "or, if you mean to remove that, send the same again"
)


def has_a_file(run: Run) -> Verdict:
    this, first = run.this, candidate_of(run.start)
    standing = first if run.options.review else latest(run.state, first)
    try:
        if this["hearing"]:
            this["candidate"] = standing
        else:
            read_reply(run, standing)
        if this["blocked"]:
            return Verdict(False, f"The Maker answered BLOCKED: {this['blocked']}")
        if not this["candidate"]:
            raise NoFile("the reply holds no file")
        save_draft(run, this)  # which refuses what the file's encoding cannot hold
    except NoFile as problem:
        this["missed"], this["failure"] = isinstance(problem, Miss), digest(str(problem))
        this["candidate"] = this["dispute"] = ""
        return Verdict(False, f"Nothing was saved: {problem}")
    return Verdict(True)


def read_reply(run: Run, standing: Candidate) -> None:
    """Fill in the round's candidate, and any dispute or reason for giving up."""
    state, this, reply = run.state, run.this, run.this["maker_output"]
    if reply.endswith(CUT_OFF):
        raise NoFile(TOO_LONG)
    drafts = [each["candidate"] for each in state["rounds"] if each["candidate"]]
    word, reason = way_out_in(reply, files_of(state, standing))
    if not word or offers_a_file(reply, files_of(state, standing)):
        edited, whole = files_in_reply(run, standing)
        this["candidate"] = candidate_of(files_of(state, standing) | whole | edited)
        refuse_loss(run, whole)
    elif word == "DISPUTE" and reason:
        if not drafts:
            raise NoFile("there is no objection to dispute yet, so send the file")
        this["candidate"] = drafts[-1]

    this["dispute"] = reason if this["candidate"] in drafts else ""
    has_nothing_new = this["candidate"] in ["", standing, *drafts]
    if word == "BLOCKED" and reason and has_nothing_new and not appealed_against(state, this):
        this["blocked"], this["dispute"], this["candidate"] = reason, "", ""


def refuse_loss(run: Run, whole: Files) -> None:
    """Not every placeholder is noticed, so a whole file that loses something goes back once."""
    lost = {name: what_went(name, run.own[name].text, text) for name, text in run.files.items()}
    dropped = run.this["dropped"] = "; ".join(filter(None, lost.values()))
    if any(map(lost.get, whole)) and all(x["dropped"] != dropped for x in run.state["rounds"]):
        raise NoFile(LOST.format(dropped))
