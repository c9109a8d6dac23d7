"""From the options to a way to ask a model."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import loop

from ..gates.tests.outputs import without_noise
from ..model import asking
from ..model.budget import Meter
from ..model.connection import is_openrouter
from ..model.dialects import spelled_for
from ..model.tries import Line
from ..place import at
from ..report.prompts import log_request
from ..state import Ask, Record, State
from ..text import Files, paragraphs
from ..turns import hints
from .again import stored_replies
from .options import Options


def client_for(options: Options) -> Any:
    """The address is spelled out, or a LOOP_BASE_URL set since would redirect a resumed run."""
    return loop.connect(options.base_url or "https://openrouter.ai/api/v1")


def metered(
    client: Any, state: State, options: Options, save: Callable[[], None]
) -> tuple[Meter, asking.Answer]:
    """Every request is counted and logged, and goes to the next model if one fails."""
    kinds = ("rounds", "requests", "seconds", "cost")
    meter = Meter(state["usage"], {kind: getattr(options, f"max_{kind}") for kind in kinds}, save)
    fields = spelled_for(options.base_url, options.max_tokens, options.effort, state["session"])
    if options.timeout != loop.TIMEOUT:
        fields["timeout_ms"] = math.ceil(options.timeout * 1000)
    log = partial(log_request, at(state["folder"]), options.show_prompts)

    def fallbacks(model: str) -> list[str]:
        ours = not state["chose_model"] and model == loop.MODEL != options.checker_model
        unasked = ours and model.endswith(":free") and is_openrouter(options.base_url)
        return [*options.fallback_model, asking.FREE_ROUTER] if unasked else options.fallback_model

    line = Line(meter, fields, {}, log, [])
    return meter, asking.answering(client, line, options.model, fallbacks)


def asker(
    state: State,
    options: Options,
    context: Files,
    meter: Meter,
    answer: asking.Answer,
    record: Callable[[], Record],
) -> Ask:
    """The `ask` of a run: it adds the hints and the context, and buys no reply twice."""
    added = [f"The user adds, and this comes first: {hint}" for hint in hints(state)]
    shown = [loop.show(f"{name} (read-only)", text) for name, text in context.items()]
    brief = paragraphs(*added, *shown)
    settings = options.model, options.base_url, options.max_tokens, options.effort

    def fingerprint(request: str, messages: str) -> str:
        """Timings and temporary paths in the output of tests make no request new."""
        steady = without_noise(messages, []) if options.test or options.write_tests else messages
        return f"{request} {settings} {state['task']} {state['start']} {brief} {steady}"

    ask = asking.remembering(answer, meter, state, record, stored_replies(state), fingerprint)
    return asking.briefed(ask, state["task"], brief)
