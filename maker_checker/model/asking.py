"""Which model answers a request: the one that was asked for, and then each fallback."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from ..console import say
from ..errors import Stop
from ..lesson import Lesson
from ..text import tidy
from .failures import Failure
from .tries import Client, Line

FREE_ROUTER = "openrouter/free"
Answer = Callable[..., tuple[str, str]]  # like `ask`, but it gives the model's name too


def answering(
    lesson: Lesson, line: Line, default_model: str, fallbacks: Callable[[str], Sequence[str]]
) -> Answer:
    """Every request goes through the lesson's call_agent."""
    given_up: set[str] = set()

    def call(role: str, *conversation: Any, **settings: Any) -> tuple[str, str]:
        """It knows how long each failure needs, so it is here that a request is tried again."""
        tries = 0
        while True:
            client = Client(line, role, settings.get("quiet", False))
            try:
                reply = lesson.call_agent(client, role, *conversation, **settings)
                return tidy(reply), client.answered_by or settings["model"]
            except lesson.Stop as stop:
                raise Stop(stop) from None
            except Failure as failure:
                if not (waits := failure.waits[tries : settings.get("retries")]):
                    raise
                tries += 1
                say(f"\n{failure}\nRetry {tries} in {waits[0]:.0f} s...")
                time.sleep(waits[0])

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
