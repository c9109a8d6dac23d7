"""`ask`, in layers: who is told what, what is paid for already, and which model answers."""

from collections.abc import Callable, Sequence
from typing import Any

import loop

from ..console import say
from ..text import paragraphs
from .budget import Meter
from .failures import Failure
from .tries import LINE, Line

FREE_ROUTER = "openrouter/free"
Messages = Sequence[dict[str, Any]]
Answer = Callable[..., tuple[str, str]]  # like `ask`, but it gives the model's name too


def answering(
    client: Any, line: Line, default_model: str, fallbacks: Callable[[str], Sequence[str]]
) -> Answer:
    """Ask loop.call_agent, whatever stands under that name now, and then each fallback."""
    given_up: set[str] = set()

    def call(*conversation: Any, **settings: Any) -> tuple[str, str]:
        mine = line._replace(answered_by=[settings["model"]])
        LINE.set(mine)  # for this thread, which ends with this call
        return loop.call_agent(client, *conversation, **settings), mine.answered_by[-1]

    def answer(*conversation: Any, model: str | None = None, **settings: Any) -> tuple[str, str]:
        first = model or default_model
        queue = list(dict.fromkeys([first, *fallbacks(first)]))
        queue = [each for each in queue if each not in given_up] or queue[-1:]
        while True:
            settings["model"] = queue.pop(0)
            try:
                return line.meter.side_by_side([lambda: call(*conversation, **settings)])[0]
            except Failure as failure:
                failure.model = settings["model"]
                if not (failure.the_models and queue):
                    raise
                given_up.add(settings["model"])
                news = f"Falling back from {settings['model']} to {queue[0]}."
                say(f"{failure.words}\n{news}", "yellow")

    return answer


def remembering(answer: Answer, meter: Meter, record: Callable[[], dict[str, Any]]) -> loop.Ask:
    """All there is to --resume: a round is played again, and a stored reply is free."""
    asked: dict[tuple[Any, str], int] = {}

    def ask(role: str, system_prompt: str, messages: Messages, **settings: Any) -> str:
        here = record()
        with meter.lock:  # one role may be asked several things in a round
            turn = here.get("number"), role
            asked[turn] = asked.get(turn, 0) + 1
            key = role if asked[turn] == 1 else f"{role} {asked[turn]}"
        if key not in here["replies"]:
            reply, model = answer(role, system_prompt, messages, **settings)
            with meter.lock:
                meter.check_open()
                here["replies"][key], here["models"][key] = reply, model
                meter.save()
        return str(here["replies"][key])

    return ask


def briefed(ask: loop.Ask, task: str, additions: str) -> loop.Ask:
    """Hints and --context follow the task, at the front, where a provider can cache them."""
    lead = f"Task: {task}"

    def briefing(role: str, system_prompt: str, messages: Messages, **settings: Any) -> str:
        if additions and messages:
            content = messages[0]["content"]
            if not isinstance(content, str):
                content = [{"type": "text", "text": brief("")}, *content]
            else:
                content = brief(content)
            messages = [{**messages[0], "content": content}, *messages[1:]]
        return ask(role, system_prompt, messages, **settings)

    def brief(text: str) -> str:
        if text.startswith(lead):
            return paragraphs(lead, additions, text[len(lead) :])
        return paragraphs(additions, text)

    return briefing
