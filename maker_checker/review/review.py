"""One Checker's review. It is loop.py's own Checker, under another name and shown a little more.

The checks that it ends with are run. They never overrule its verdict: where they disagree
with it, the Checker is shown what happened, and is asked once more.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..console import say
from ..errors import Stop
from ..gates.tally import counted, listed
from ..gates.tests.gate import Picture
from ..model.budget import Meter
from ..state import Ask, Finding, Round, State, Trial, Verdict, files_of, role_of
from ..text import CUT_OFF, Files, paragraphs, show, two_ends, user
from ..turns import appealed_against
from .claims import Tried, claims_in
from .objections import TryClaims
from .scores import score_in
from .verdicts import as_feedback, gives_no_reason

Talk = list[dict[str, Any]]
Review = tuple[Finding, Tried]
# Without the last line, a small model forgets to open with its verdict, and is asked again.
ASK_FOR_CHECKS = """\
End your review with two or three checks in one ```python block. They will be run on the file.
Each is a line `assert name(input) == result`, with the result that the task requires.
Add no comments. If you reject, one of them must show the defect.
If the task does not say what some likely input should give, add that call alone, with no assert.

So the first line of your reply is one word, APPROVED or REJECTED. Brief reasons follow it, and \
the checks come last."""
ASK_FOR_A_SCORE = "Under the verdict, give a line that reads Score: N/100."
A_CHECK_FAILED = """\
Either the file is wrong, or that check expects something that the task does not ask for.
Start your reply with REJECTED if the file is wrong, or with APPROVED if the check was. Be brief."""
NOT_REPRODUCED = """\
So your objection did not reproduce. Start your reply with APPROVED if you withdraw it, or with
REJECTED if it stands, and then add a check that shows it, if one can. Be brief."""
NO_REASON_GIVEN = """\
The Checker gave no reason. Compare the file with each requirement of the task, trace
it on ordinary, empty and extreme input, and fix what you find."""


@dataclass(frozen=True)
class Reviewer:
    name: str
    prompt: str  # empty for the lesson's own
    model: str
    meter: Meter
    picture: Picture
    try_claims: TryClaims | None  # None under --no-run
    original: Files  # the user's own files
    makers_talk: Callable[[State], tuple[str, Talk]]

    def review(self, state: State, this: Round, ask: Ask, changes: str, quiet: bool) -> Review:
        files, options = files_of(state, this["candidate"]), state["options"]
        can_run = self.try_claims and any(name.endswith(".py") for name in files)
        evidence = paragraphs(this["evidence"], dispute_for(state, this, self.name))
        score = ASK_FOR_A_SCORE if options["min_score"] or options["min_gain"] else ""
        wanted = paragraphs(score, ASK_FOR_CHECKS if can_run else "")
        since: Talk = []  # when it is asked once more: its review, and what came of its checks
        replies: list[str] = []

        def as_this_one(role: str, prompt: str, messages: Any, **settings: Any) -> str:
            role = role.replace("Checker", role_of(self.name) + " reconsiders" * bool(since), 1)
            (first, *rest), prompt, model = messages, self.prompt or prompt, self.model
            text = first["content"]
            before: Talk = []
            if self.name == "self":  # the trap: the author marks its work in its own conversation
                (prompt, before), model = self.makers_talk(state), options["model"]
                work = show("My file", this["candidate"])  # type: ignore[arg-type]
                own = work if this["no_maker"] or this["dispute"] else this["maker_output"]
                before.append({"role": "assistant", "content": own})
                text = paragraphs(evidence, f"Now review your own work. {lesson.QUESTION}")
            opening = with_picture(paragraphs(text, wanted), self.picture.url)
            talk = [*before, opening, *map(shortened, [*since, *rest])]
            replies.append(ask(role, prompt, talk, **{"model": model, "quiet": quiet, **settings}))
            if quiet:  # several streams at once would garble the terminal
                with self.meter.lock:
                    say(f"\n[{role.upper()}]:")
                    say(f"{replies[-1]}\n", end="")
            return replies[-1]

        view = {**this, "evidence": paragraphs(changes, evidence)}
        try:
            verdict = lesson.checker_approves(state, view, as_this_one)
            checks, questions = self.tried(verdict.feedback, files)
            if news := disagreement(verdict.passed, checks):
                say(news.partition("\n\n")[0], "dim")
                since.append({"role": "assistant", "content": verdict.feedback})
                since.append(user(news, score))
                earlier, verdict = verdict, lesson.checker_approves(state, view, as_this_one)
                checks += [x for x in self.tried(verdict.feedback, files).checks if x not in checks]
                if earlier.passed == verdict.passed:  # its reasons are in the first review
                    both = paragraphs(earlier.feedback, "After its checks were run:", replies[-1])
                    verdict = verdict._replace(feedback=both)
        except Stop as stop:
            if type(stop) is not Stop or not replies or self.meter.closed:
                raise
            return {"passed": None, "feedback": str(stop), "score": None}, Tried([], [])

        for check in checks:
            check["by"], check["proof"] = self.name, not verdict.passed and check["passed"] is False
        finding = finding_of(verdict, checks, options["min_score"], self.name)
        return finding, Tried(checks, questions)

    def tried(self, review: str, files: Files) -> Tried:
        """Run a review's checks, and put its open questions to the user's own files too."""
        if not (self.try_claims and (source := claims_in(review))):
            return Tried([], [])
        checks, questions = self.try_claims(source, files)
        if checks:
            say(f"\n[{role_of(self.name).upper()}'S CHECKS]: {counted(checks)}", "cyan")
        if questions and any(self.original.values()):
            for was in self.try_claims(source, self.original).questions:
                for now in questions:
                    if now["call"] == was["call"] and now != was:
                        now["original"] = was["result"]
        return Tried(checks, questions)


def disagreement(approved: bool, checks: list[Trial]) -> str:
    """What a Checker is told if its own checks do not bear out its verdict."""
    failed = listed("Your checks were run, and these fail", checks, False)
    passed = listed("Your checks were run, and the file passes them", checks, True)
    if approved:
        return failed and paragraphs(failed, A_CHECK_FAILED)
    # A check that could not be run may be the very one that shows the defect.
    all_passed = checks and all(check["passed"] for check in checks)
    return paragraphs(passed, NOT_REPRODUCED) if all_passed else ""


def finding_of(verdict: Verdict, checks: list[Trial], minimum: float, name: str) -> Finding:
    review, passed = verdict.feedback, bool(verdict.passed)
    feedback, score = as_feedback(review), score_in(review)
    proved = (
        "" if passed else listed("The Checker's checks were run, and these fail", checks, False)
    )
    if passed and (score or 0) < minimum:
        got = "none" if score is None else f"{score:g}"
        news = f"Not approved: that takes a score of {minimum:g}, and the Checker gave {got}."
        say(f"\n({name}) {news}", "yellow")
        passed, feedback = False, paragraphs(news, feedback)
    elif not (passed or proved) and gives_no_reason(review.removesuffix(CUT_OFF)):
        feedback = paragraphs(feedback, NO_REASON_GIVEN)
    elif not passed and lesson.read_verdict(review) is None:
        feedback = paragraphs(
            "Asked for one word, the Checker said REJECTED. Its review:", feedback
        )
    return {"passed": passed, "feedback": paragraphs(feedback, proved), "score": score}


def dispute_for(state: State, this: Round, name: str) -> str:
    if not (earlier := appealed_against(state, this)):
        return ""
    own = earlier["verdicts"].get(name)
    return paragraphs(
        show(
            "This same file met this objection",
            own["feedback"] if own else earlier["checker_feedback"],
        ),
        show("The Maker disputes it", this["dispute"]),
        "Work out for yourself who is right.",
    )


def with_picture(text: str, url: str) -> dict[str, Any]:
    parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": url}}]
    return {"role": "user", "content": parts if url else text}


def shortened(message: dict[str, Any]) -> dict[str, Any]:
    """A review that went round and round is not sent back whole."""
    return {**message, "content": two_ends(message["content"], 12_000)}
