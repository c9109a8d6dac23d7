"""`ask`, in layers: who is told what, what is paid for already, and which model answers."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import loop

from ..console import say
from ..state import Ask, Record, State, records_in
from ..text import digest, paragraphs
from .budget import Meter
from .dialects import opening_with
from .failures import Failure
from .thinking import without_reasoning
from .tries import LINE, Line

FREE_ROUTER = "openrouter/free"
Shelf = dict[str, list[tuple[str, str]]]  # replies and their models, by the request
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
        try:
            return loop.call_agent(client, *conversation, **settings), mine.answered_by[-1]
        except loop.Stop as stop:  # the lesson gives up with a Stop of its own
            raise stop.__cause__ if isinstance(stop.__cause__, Failure) else stop from None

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


def remembering(
    answer: Answer,
    meter: Meter,
    state: State,
    record: Callable[[], Record],
    shelf: Shelf,
    fingerprint: Callable[[str, str], str],
) -> Ask:
    """No reply is paid for twice. --resume plays a round again and finds its replies there,
    and --again finds those of the run before on the `shelf`.
    """
    times: Counter[tuple[Any, str]] = Counter()

    def ask(role: str, system_prompt: str, messages: Messages, **settings: Any) -> str:
        here = record()
        turn = here.get("number"), role
        times[turn] += 1  # one role may be asked several things in a round
        key = role if times[turn] == 1 else f"{role} {times[turn]}"
        if key not in here["replies"]:
            how = settings.get("model"), settings.get("temperature"), here.get("candidate")
            text = "\n".join(str(message["content"]) for message in messages)
            request = digest(fingerprint(f"{role} {system_prompt} {how}", text))
            with meter.lock:
                # A fresh start may repeat the first request. It must not get the first reply.
                asked = [each for r in records_in(state) for each in r["asked"].values()]
            stored = shelf.get(request, [])[asked.count(request) :]
            reply, model = (
                stored[0] if stored else answer(role, system_prompt, messages, **settings)
            )
            with meter.lock:
                meter.check_open()
                if stored:
                    here["reused"].append(key)
                    say(f"\n[{role.upper()}, AS LAST TIME]:")
                    if not settings.get("quiet"):  # or whoever asked shows it
                        say(f"{reply}\n", end="")
                here["replies"][key] = reply
                here["models"][key] = model
                here["asked"][key] = request
                meter.save()
        return answer_in(here["replies"][key])

    return ask


def answer_in(reply: str) -> str:
    """A reply as it came, less any thinking. Nothing else reads what a model thought aloud."""
    text = reply.removesuffix(loop.CUT_OFF)
    return without_reasoning(text) + reply[len(text) :]


def briefed(ask: Ask, task: str, additions: str) -> Ask:
    """Hints and --context follow the task, at the front, where a provider can cache them."""
    lead = f"Task: {task}"

    def briefing(role: str, system_prompt: str, messages: Messages, **settings: Any) -> str:
        if additions and messages:
            first, *rest = messages
            text, front = str(first["content"]), additions
            if text.startswith(lead):
                first, front = {**first, "content": text[len(lead) :]}, paragraphs(lead, additions)
            messages = [opening_with(front, first), *rest]
        return ask(role, system_prompt, messages, **settings)

    return briefing
