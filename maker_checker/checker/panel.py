"""The Checkers. Each is loop.py's own, asked under another name and shown a little more."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import loop

from ..checks.ladder import appealed_against
from ..checks.tests import Picture
from ..console import say
from ..files.diffs import unified
from ..files.workspace import Workspace
from ..maker.briefing import Maker
from ..model.budget import Meter
from ..model.thinking import without_reasoning
from ..state import Round, State, files_of
from ..text import paragraphs, two_ends
from ..turns import since_turn
from .scores import score_in
from .specialists import role_of
from .verdicts import as_feedback, gives_no_reason, plain_verdict

Finding = dict[str, Any]  # one Checker's `passed` (None if unclear), `feedback` and `score`
MAX_DIFF = 30_000  # characters; the whole file is shown besides
ASK_FOR_A_SCORE = "End with a line that reads Score: N/100."
NO_REASON_GIVEN = """\
The Checker gave no reason. Compare the file with each requirement of the task, trace
it on ordinary, empty and extreme input, and fix what you find."""


class Unclear(loop.Stop):
    """The Checker's failure, and not the file's."""


def tidied(read_verdict: Callable[[str], bool | None]) -> Callable[[str], bool | None]:
    """Put a plain verdict, however it was dressed, where the lesson looks for it."""

    def reading(review: str) -> bool | None:
        text = review.removesuffix(loop.CUT_OFF)
        plain, answer = plain_verdict(text), without_reasoning(text) + review[len(text) :]
        if plain is not None:
            return read_verdict(f"{'APPROVED' if plain else 'REJECTED'}\n{answer}")
        # An edit to the lesson may know words that we do not. But our doubts stand.
        passed = read_verdict(answer)
        return None if passed and ("APPROVED" in answer or text != review) else passed

    return reading


@dataclass(frozen=True)
class Panel:
    """No Checker sees another's answer. Any one of them can veto."""

    prompts: dict[str, str]  # by name
    model: str
    workspace: Workspace
    meter: Meter
    maker: Maker
    picture: Picture
    more_evidence: Callable[[State, Round], str]

    def __call__(self, state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        if not self.prompts:  # --checker none
            return loop.Verdict(True)
        dropped = this["dropped"] and f"The Maker removed this on purpose: {this['dropped']}."
        this["evidence"] = paragraphs(this["evidence"], self.more_evidence(state, this), dropped)
        findings = self.standing_approvals(state, this)
        names = [name for name in self.prompts if name not in findings]
        if len(names) > 1:
            say(f"\nAsking {len(names)} Checkers at once...", "dim")
        changes = self.changes(state, this)
        jobs = [partial(self.hear, state, this, ask, n, changes, len(names) > 1) for n in names]
        findings.update(zip(names, self.meter.side_by_side(jobs), strict=True))
        this["verdicts"] = findings = {name: findings[name] for name in self.prompts}
        return self.decide(this, findings)

    def standing_approvals(self, state: State, this: Round) -> dict[str, Finding]:
        """An appeal goes only to those that objected."""
        earlier = appealed_against(state, this)
        verdicts = earlier["verdicts"] if earlier and earlier in since_turn(state) else {}
        standing = {n: v for n, v in verdicts.items() if v["passed"] and n in self.prompts}
        return standing if len(standing) < len(self.prompts) else {}

    def changes(self, state: State, this: Round) -> str:
        files = files_of(state, this["candidate"])
        diffs = [unified(n, self.workspace.original(n).text, text) for n, text in files.items()]
        diff = two_ends("\n".join(filter(None, diffs)), MAX_DIFF)
        return loop.show("How it differs from the original", diff)

    def hear(
        self, state: State, this: Round, ask: loop.Ask, name: str, changes: str, quiet: bool
    ) -> Finding:
        """One Checker's finding, by way of loop.checker_approves."""
        replies: list[str] = []
        wants_a_score = state["options"]["min_score"] or state["options"]["min_gain"]
        evidence = paragraphs(this["evidence"], appeal(state, this, name))

        def as_this_one(role: str, prompt: str, messages: Any, **settings: Any) -> str:
            role, (first, *rest) = role.replace("Checker", role_of(name), 1), messages
            prompt, model, text = self.prompts[name] or prompt, self.model, first["content"]
            before: list[dict[str, Any]] = []
            if name == "self":  # the trap: the author marks its own work, in its own conversation
                (prompt, before), model = self.maker.conversation(state), state["options"]["model"]
                work = loop.show("My file", this["candidate"])
                own = work if this["hearing"] or this["dispute"] else this["maker_output"]
                before.append({"role": "assistant", "content": own})
                text = paragraphs(evidence, f"Now review your own work. {loop.QUESTION}")
            text = paragraphs(text, ASK_FOR_A_SCORE if wants_a_score else "")
            talk = [*before, with_picture(text, self.picture.url), *map(shortened, rest)]
            replies.append(ask(role, prompt, talk, **{"model": model, "quiet": quiet, **settings}))
            if quiet:  # several streams at once would garble the terminal
                with self.meter.lock:
                    say(f"\n[{role.upper()}]:")
                    say(f"{replies[-1]}\n", end="")
            return replies[-1]

        try:
            view = {**this, "evidence": paragraphs(changes, evidence)}
            verdict = loop.checker_approves(state, view, as_this_one)
        except loop.Stop as stop:
            if type(stop) is not loop.Stop or not replies or self.meter.closed:
                raise
            return {"passed": None, "feedback": str(stop), "score": None}
        return finding(verdict, state["options"]["min_score"], name)

    def decide(self, this: Round, findings: dict[str, Finding]) -> loop.Verdict:
        clear = {name: each for name, each in findings.items() if each["passed"] is not None}
        passed = all(each["passed"] for each in clear.values())
        if passed and (unclear := [name for name in findings if name not in clear]):
            for name in unclear:
                set_aside(this, role_of(name), "unclear")
            who = f" ({', '.join(unclear)})" if len(findings) > 1 else ""
            advice = "The file is kept: resume to have it reviewed again, or add a --checker-model."
            raise Unclear(f"{findings[unclear[0]]['feedback']}{who}\n{advice}")
        scores = [each["score"] for each in clear.values() if each["score"] is not None]
        this["score"] = min(scores, default=None)
        sign = "Checker {}: " if len(findings) > 1 else ""
        feedback = paragraphs(*(sign.format(n) + each["feedback"] for n, each in clear.items()))
        return loop.Verdict(passed, feedback, on_screen=True)


def finding(verdict: loop.Verdict, minimum: float, name: str) -> Finding:
    review, passed = verdict.feedback, bool(verdict.passed)
    feedback, score, news = as_feedback(review), score_in(review), ""
    if passed and (score or 0) < minimum:
        got = "none" if score is None else f"{score:g}"
        news = f"Not approved: that takes a score of {minimum:g}, and the Checker gave {got}."
        passed, feedback = False, paragraphs(news, feedback)
    elif not passed and gives_no_reason(review.removesuffix(loop.CUT_OFF)):
        feedback = paragraphs(feedback, NO_REASON_GIVEN)
    elif not passed and loop.read_verdict(review) is None:
        feedback = paragraphs(
            "Asked for one word, the Checker said REJECTED. Its review:", feedback
        )
    if news:
        say(f"\n({name}) {news}", "yellow")
    return {"passed": passed, "feedback": feedback, "score": score}


def appeal(state: State, this: Round, name: str) -> str:
    if not (earlier := appealed_against(state, this)):
        return ""
    objection = earlier["verdicts"].get(name, {}).get("feedback") or earlier["checker_feedback"]
    return paragraphs(
        loop.show("This same file met this objection", objection),
        loop.show("The Maker disputes it", this["dispute"]),
        "Work out for yourself who is right.",
    )


def set_aside(this: Round, role: str, why: str) -> None:
    """A Checker's replies stay on record, but under names that a resumed round does not ask for."""
    for key in (role, f"{role} again"):
        if key in this["replies"]:
            aside = f"{key} ({why})"
            while aside in this["replies"]:
                aside += "*"
            this["replies"][aside] = this["replies"].pop(key)


def with_picture(text: str, url: str) -> dict[str, Any]:
    parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": url}}]
    return {"role": "user", "content": parts if url else text}


def shortened(message: dict[str, Any]) -> dict[str, Any]:
    """A review that went round and round is not sent back whole."""
    return {**message, "content": two_ends(without_reasoning(message["content"]), 12_000)}
