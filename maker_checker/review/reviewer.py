"""How a Checker is asked. It is loop.py's own Checker, under another name and shown more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..console import say
from ..errors import Unclear
from ..gates.bench import Bench
from ..lesson import Lesson
from ..model.budget import Meter
from ..state import Ask, State, Verdict, role_of
from ..text import paragraphs, show, two_ends

Talk = list[dict[str, Any]]
MAX_REVIEW = 11_950  # characters; a review that went round and round is not passed on whole


@dataclass(frozen=True)
class Reviewer:
    name: str
    prompt: str  # empty for the lesson's own
    lesson: Lesson
    bench: Bench
    meter: Meter
    picture: Callable[[], str]  # the --image as a data URL, or ""
    makers_talk: Callable[[State], tuple[str, Talk]]
    quiet: bool  # several streams at once would garble the terminal

    def consult(
        self, ask: Ask, role: str, evidence: str, wanted: str, read: Callable[[str], bool | None]
    ) -> Verdict:
        """A new conversation about the draft. `wanted` ends the request, after the question."""
        state, options = self.bench.state, self.bench.state["options"]
        this = {**state["pending"], "evidence": evidence}
        if self.bench.change:  # a long file is in the diff alone
            this["candidate"] = self.bench.change.shown

        def as_this_one(asked_as: str, prompt: str, messages: Talk, **settings: Any) -> str:
            first, *rest = messages
            text, prompt = first["content"], self.prompt or prompt
            model = options["checker_model"] or options["model"]
            before: Talk = []
            if self.name == "self":  # the trap: the author marks its work in its own conversation
                (prompt, before), model = self.makers_talk(state), options["model"]
                before.append(own_work(state))
                text = paragraphs(evidence, f"Now review your own work. {self.lesson.QUESTION}")
            opening = with_picture(paragraphs(text, wanted), self.picture())
            talk = [*before, opening, *map(shortened, rest)]
            asked_as = asked_as.replace("Checker", role, 1)
            reply = ask(asked_as, prompt, talk, **{"model": model, "quiet": self.quiet, **settings})
            if self.quiet:
                with self.meter.lock:
                    say(f"\n[{asked_as.upper()}]:")
                    say(f"{reply}\n", end="")
            return reply

        try:
            verdict = self.lesson.checker_approves(state, this, as_this_one, read)
        except self.lesson.Stop as stop:  # a server's failure is of another class, and passes
            raise Unclear(str(stop), [role_of(self.name)]) from None
        return Verdict(bool(verdict.passed), verdict.feedback)


def own_work(state: State) -> dict[str, Any]:
    this = state["pending"]
    wrote_no_file = this["hearing"] or this["dispute"]
    work = show("My file", this["candidate"]) if wrote_no_file else this["maker_output"]
    return {"role": "assistant", "content": work}


def with_picture(text: str, url: str) -> dict[str, Any]:
    parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": url}}]
    return {"role": "user", "content": parts if url else text}


def shortened(message: dict[str, Any]) -> dict[str, Any]:
    return {**message, "content": two_ends(message["content"], MAX_REVIEW)}
