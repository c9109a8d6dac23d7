"""The way to ask: from the options to a server, and from there to an `ask` that remembers."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from ..basics.console import say
from ..basics.place import at
from ..basics.text import CUT_OFF, digest, paragraphs, show
from ..gates.tests.outputs import without_noise
from ..model.asking import FREE_ROUTER, answering
from ..model.budget import Meter
from ..model.connection import connected, is_openrouter
from ..model.dialects import opening_with, spelled_for
from ..model.thinking import without_reasoning
from ..model.tries import Line
from ..parts import Run
from ..report.prompts import log_request
from ..state import Ask, blank
from ..store.replies import Reply, turn_of
from ..store.turns import hints
from .again import stored_replies

Messages = Sequence[dict[str, Any]]
MARKS = """\
Each HIDDEN_SECRET_ mark stands for a real secret, which is put back when the file is saved. \
Keep it as it is; it is no fault."""


def connect(run: Run, cleanup: ExitStack) -> None:
    """Every request is counted and logged, and goes to the next model if one fails."""
    lesson, state, options = run.lesson, run.state, run.options
    has_agents = run.checkers or options.checks or not options.review
    sdk, url = None, options.base_url
    if options.report or (state["status"] == "running" and has_agents):
        if options.local:
            from ..model import local

            models = options.model, options.checker_model, *options.fallback_model
            url = cleanup.enter_context(local.serving(*models))
        sdk = connected(lesson, url)
    run.meter = Meter(state["usage"], vars(options))
    cleanup.callback(setattr, run.meter, "closed", True)
    fields = spelled_for(url, options.max_tokens, options.effort, state["session"])
    if options.timeout != lesson.TIMEOUT:
        fields["timeout_ms"] = math.ceil(options.timeout * 1000)

    def fallbacks(model: str) -> list[str]:
        ours = not state["chose_model"] and model == lesson.MODEL != options.checker_model
        unasked = ours and model.endswith(":free") and is_openrouter(url)
        return [*options.fallback_model, FREE_ROUTER] if unasked else options.fallback_model

    line = Line(sdk, run.meter, fields, partial(log_request, run))
    run.answer = answering(lesson, line, options.model, fallbacks)


def asker(run: Run) -> Ask:
    """The `ask` of a run. It adds the hints and the context, and buys no reply twice."""
    state, options, log = run.state, run.options, run.log
    added = [f"The user adds, and this comes first: {hint}" for hint in hints(state)]
    shown = [show(f"{name} (read-only)", text) for name, text in run.context.items()]
    brief, stored = paragraphs(*added, *shown), stored_replies() if state["again"] else {}
    times: Counter[tuple[int, str]] = Counter()

    def ask(role: str, prompt: str, messages: Messages, **settings: Any) -> str:
        number = run.this.get("number", 0)
        times[number, role] += 1  # one role may be asked several things in a round
        key = role if times[number, role] == 1 else f"{role} {times[number, role]}"
        # --resume plays a round again, and finds what it has paid for.
        for paid in log.of_round(state, number):
            if paid["role"] == key and not paid["aside"]:
                return answer_in(paid["reply"])

        # --again finds it in an earlier run. A request that comes twice gets two replies.
        messages = briefed(messages, state["task"], brief)
        request = fingerprint_of(role, prompt, messages, settings)
        reused = stored.get(request, [])[[each["request"] for each in log.replies].count(request) :]
        if reused:
            reply, model = reused[0]["reply"], reused[0]["model"]
        else:
            reply, model = run.answer(role, prompt, messages, **settings)
        with run.meter.lock:
            run.meter.check_open()
            new: Reply = blank(Reply) | {"round": number, "turn": turn_of(state, number)}
            new |= {"role": key, "reply": reply, "model": model, "request": request}
            new |= {"reused": bool(reused), "usage": state["usage"].copy()}
            log.add(new, at(state["folder"]))
            if reused or (role.startswith("Checker") and settings.get("quiet")):  # as in a panel
                say(f"\n[{role.upper()}{', AS LAST TIME' if reused else ''}]:")
                say(f"{answer_in(reply)}\n", end="")
        return answer_in(reply)

    def fingerprint_of(role: str, prompt: str, messages: Messages, settings: Any) -> str:
        """Timings and temporary paths in the output of tests make no request new."""
        text = "\n".join(str(message["content"]) for message in messages)
        steady = without_noise(text, []) if options.test or options.write_tests else text
        how = settings.get("model"), settings.get("temperature"), run.this.get("candidate")
        server = options.model, options.base_url, options.max_tokens, options.effort
        return digest(
            f"{role} {prompt} {how} {server} {state['task']} {state['start']} {brief} {steady}"
        )

    return ask


def answer_in(reply: str) -> str:
    """A reply as it came, less any thinking. Nothing else reads what a model thought aloud."""
    text = reply.removesuffix(CUT_OFF)
    return without_reasoning(text) + reply[len(text) :]


def briefed(messages: Messages, task: str, brief: str) -> Messages:
    """Hints and --context follow the task, at the front, where a provider can cache them."""
    if "HIDDEN_SECRET_" in f"{brief}{messages}":
        brief = paragraphs(brief, MARKS)
    if not (brief and messages):
        return messages
    (first, *rest), lead = messages, f"Task: {task}"
    if str(first["content"]).startswith(lead):
        first, brief = {**first, "content": first["content"][len(lead) :]}, paragraphs(lead, brief)
    return [opening_with(brief, first), *rest]
