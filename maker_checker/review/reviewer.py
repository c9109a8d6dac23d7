"""How a Checker is asked. It is loop.py's own Checker, under another name and shown more."""

from collections.abc import Callable
from typing import Any

from ..basics.errors import Unclear
from ..basics.text import paragraphs, two_ends
from ..model.dialects import parts_of
from ..parts import Run
from ..state import Verdict
from .evidence import shown_whole

Talk = list[dict[str, Any]]
MAX_REVIEW = 11_950  # characters; a review that went round and round is not passed on whole


def consult(
    run: Run, name: str, role: str, evidence: str, wanted: str, read: Callable[[str], bool | None]
) -> Verdict:
    """A new conversation about the draft. `wanted` ends the request, after the question."""
    lesson, options, this = run.lesson, run.options, run.this

    def as_this_one(asked_as: str, prompt: str, messages: Talk, **settings: Any) -> str:
        first, *rest = messages
        text, prompt, before = first["content"], run.checkers[name] or prompt, []
        model = options.checker_model or options.model
        if name == "self":  # the trap: the author marks its work in its own conversation
            prompt, model = run.maker_prompt or lesson.MAKER_SYSTEM_PROMPT, options.model
            has_no_file = this["hearing"] or this["dispute"]
            said = (
                lesson.show("My file", this["candidate"]) if has_no_file else this["maker_output"]
            )
            work = {"role": "assistant", "content": said}
            before = [*(run.makers_request or [lesson.user(f"Task: {run.state['task']}")]), work]
            text = paragraphs(evidence, f"Now review your own work. {lesson.QUESTION}")
        opening = lesson.user(text, wanted)
        if run.picture:
            picture = {"type": "image_url", "image_url": {"url": run.picture}}
            opening["content"] = [*parts_of(opening["content"]), picture]
        rest = [each | {"content": two_ends(each["content"], MAX_REVIEW)} for each in rest]
        # Several streams at once would garble the terminal.
        settings = {"model": model, "quiet": len(run.checkers) > 1} | settings
        asked_as = asked_as.replace("Checker", role, 1)
        return run.ask(asked_as, prompt, [*before, opening, *rest], **settings)

    shown = {**this, "evidence": evidence, "candidate": shown_whole(run)}
    try:
        verdict = lesson.checker_approves(run.state, shown, as_this_one, read)
    except lesson.Stop as stop:  # a server's failure is of another class, and passes
        raise Unclear(stop) from None
    return Verdict(bool(verdict.passed), verdict.feedback)
