"""Around each single try: count it, cure what can be cured, and explain what cannot."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import loop

from ..console import say
from . import ollama
from .budget import BLANK_USAGE, Meter, OutOfBudget, amounts
from .dialects import Request, cure_for, cured
from .failures import FILTERED, REFUSED, Failure, explain, part_of, passing
from .thinking import without_reasoning
from .wire import Wire

AskOnce = Callable[[Any, str, Request, bool], str]
MOST_CURES = 6  # for one request


class Line(NamedTuple):
    """What a run adds to the tries of one call_agent, which itself knows nothing of runs."""

    meter: Meter
    fields: Request  # added to each request
    cures: dict[str, Request]  # what each model has turned out to need
    log: Callable[[int, str, Request], None]
    answered_by: list[str]  # filled in here


LINE: ContextVar[Line | None] = ContextVar("line", default=None)


def explained(ask_once: AskOnce) -> AskOnce:
    def trying(client: Any, role: str, request: Request, quiet: bool) -> str:
        line = LINE.get() or Line(
            Meter(dict(BLANK_USAGE), {}, lambda: None), {}, {}, lambda *_: None, []
        )
        request = {"stream_options": {"include_usage": True}, **request, **line.fields}
        cures, tries = line.cures.setdefault(request["model"], {}), 0
        while True:
            sent, tries = cured(request, cures), tries + 1
            try:
                return try_once(ask_once, client, role, sent, quiet, line)
            except Failure as failure:
                cure = cure_for(failure.complaint, sent) if tries <= MOST_CURES else None
                if cure or failure.waits:
                    refuse_unpaid_retry(line.meter, f"{role}: {failure.words}")
                if not cure:
                    raise
                cures.update(cure[0])
                say(f"{role}: {failure.words}\nTrying again {cure[1]}.", "yellow")

    return trying


def refuse_unpaid_retry(meter: Meter, words: str) -> None:
    """Do not wait for a retry that the budget cannot pay for."""
    try:
        meter.check_budgets()
    except OutOfBudget:
        say(words, "yellow")
        raise


def try_once(
    ask_once: AskOnce, client: Any, role: str, request: Request, quiet: bool, line: Line
) -> str:
    from httpx import HTTPError
    from openrouter.errors import OpenRouterError

    line.log(line.meter.count_request(), role, request)
    wire = Wire(client, line.meter.check_clock, quiet)
    try:
        reply = ask_once(wire, role, request, quiet)
    except (HTTPError, OpenRouterError) as error:
        raise explain(error) from None
    except Failure:
        raise
    except loop.Hiccup as hiccup:
        raise passing(str(hiccup)) from None
    finally:
        if not quiet:
            say("")
        usage = part_of(wire.facts, "usage")
        line.meter.count_usage(usage, finished=bool(wire.finish))
    if reply.endswith(loop.CUT_OFF) and not quiet:
        say(loop.CUT_OFF.strip(), "yellow")
    if LINE.get():  # outside a run, call_agent returns whatever came
        refuse_useless(reply, wire)
        if wire.facts.system_fingerprint == ollama.FINGERPRINT:
            ollama.refuse_half_read(client, role, request, amounts(usage))
    line.answered_by.append(str(wire.facts.model or request["model"]))
    return reply


def refuse_useless(reply: str, wire: Wire) -> None:
    """A reply with no answer in it is the server's failure, and must not cost a round."""
    text = reply.removesuffix(loop.CUT_OFF)
    if wire.refused:
        raise Failure("The reply was a refusal.", REFUSED, the_models=True)
    if wire.finish == "content_filter":
        raise Failure("The reply did not come through.", FILTERED)
    if without_reasoning(text).strip():
        return
    if wire.thought or text.strip() or wire.finish == "length":
        advice = "Raise --max-tokens, lower --effort, or choose another --model."
        raise Failure("The model spent the whole reply on thinking.", advice, waits=[0])
    advice = "If it goes on, the prompt may be too long for this model. Try another --model."
    raise passing("The reply was empty.", advice)
