"""Which model answers a request: the one that was asked for, and then each fallback."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from ..basics.console import say
from ..basics.errors import Stop
from ..basics.text import tidy
from ..lesson import Lesson
from .dialects import DISPENSABLE
from .failures import Failure, advice_in
from .tries import Client, Line

FREE_ROUTER = "openrouter/free"
Answer = Callable[..., tuple[str, str]]  # like `ask`, but it gives the model's name too


def answering(
    lesson: Lesson, line: Line, default_model: str, fallbacks: Callable[[str], Sequence[str]]
) -> Answer:
    """Every request goes through the lesson's call_agent."""
    given_up: set[str] = set()
    refused_by: dict[str, list[str]] = {}

    def call(role: str, *conversation: Any, **settings: Any) -> tuple[str, str]:
        """It knows what each failure needs, so it is here that a request is tried again."""
        tries, refused = 0, refused_by.setdefault(settings["model"], [])
        while True:
            client = Client(line, role, refused.copy(), settings.get("quiet", False))
            try:
                reply = lesson.call_agent(client, role, *conversation, **settings)
                return tidy(reply), str(client.facts.model or settings["model"])
            except lesson.Stop as stop:
                raise Stop(stop) from None
            except Failure as failure:
                line.meter.check_open()  # a request may outlive its run, and must then keep still
                part = advice_in(DISPENSABLE, failure.facts)
                if part and part not in client.refused:
                    refused.append(part)
                    say(f"\n{failure.words}\nTrying again without {part}.", "yellow")
                elif waits := failure.waits[tries : settings.get("retries")]:
                    tries += 1
                    say(f"\n{failure}")
                    line.meter.check_budgets()  # or we would wait for a try that cannot be made
                    say(f"Retry {tries} in {waits[0]} s...")
                    time.sleep(waits[0])
                else:
                    raise

    def answer(*conversation: Any, model: str | None = None, **settings: Any) -> tuple[str, str]:
        first = model or default_model
        queue = list(dict.fromkeys([first, *fallbacks(first)]))
        queue = [each for each in queue if each not in given_up] or queue[-1:]
        while True:
            model = settings["model"] = queue.pop(0)
            try:
                return line.meter.side_by_side([lambda: call(*conversation, **settings)])[0]  # type: ignore[no-any-return]
            except Failure as failure:
                if not (failure.the_models and queue):
                    raise
                given_up.add(model)
                say(f"{failure.words}\nFalling back from {model} to {queue[0]}.", "yellow")

    return answer
