"""The way to ask: from the options to a server, and from there to an `ask` that remembers."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from ..console import say
from ..gates.tests.outputs import without_noise
from ..model.asking import FREE_ROUTER, Answer, answering
from ..model.budget import Meter
from ..model.connection import connected, is_openrouter
from ..model.dialects import opening_with, spelled_for
from ..model.thinking import without_reasoning
from ..model.tries import Line
from ..place import at
from ..report.prompts import log_request
from ..state import Ask, blank
from ..store.replies import Reply, turn_of
from ..text import CUT_OFF, digest, paragraphs, show
from ..turns import hints
from .again import stored_replies
from .job import Job

Messages = Sequence[dict[str, Any]]
MARKS = """\
Each HIDDEN_SECRET_ mark stands for a real secret, which is put back when the file is saved. \
Keep it as it is; it is no fault."""


def client_for(job: Job, cleanup: ExitStack) -> tuple[Any, str]:
    """The SDK's client, and its server's address. Under --local, that server is started here."""
    options, url = job.options, job.options.base_url
    if options.local:
        from ..model import local

        models = options.model, options.checker_model, *options.fallback_model
        url = cleanup.enter_context(local.serving(*models))
    return connected(job.lesson, url), url


def metered(job: Job, client: Any, url: str) -> tuple[Meter, Answer]:
    """Every request is counted and logged, and goes to the next model if one fails."""
    lesson, state, options = job.lesson, job.state, job.options
    kinds = ("rounds", "requests", "seconds", "cost")
    limits = {kind: getattr(options, f"max_{kind}") for kind in kinds}
    meter = Meter(state["usage"], limits)
    fields = spelled_for(url, options.max_tokens, options.effort, state["session"])
    if options.timeout != lesson.TIMEOUT:
        fields["timeout_ms"] = math.ceil(options.timeout * 1000)
    log = partial(log_request, at(state["folder"]), options.show_prompts)

    def fallbacks(model: str) -> list[str]:
        ours = not state["chose_model"] and model == lesson.MODEL != options.checker_model
        unasked = ours and model.endswith(":free") and is_openrouter(url)
        return [*options.fallback_model, FREE_ROUTER] if unasked else options.fallback_model

    return meter, answering(lesson, Line(client, meter, fields, {}, log), options.model, fallbacks)


def asker(job: Job, meter: Meter, answer: Answer) -> Ask:
    """The `ask` of a run. It adds the hints and the context, and buys no reply twice."""
    state, options, log = job.state, job.options, job.log
    added = [f"The user adds, and this comes first: {hint}" for hint in hints(state)]
    shown = [show(f"{name} (read-only)", text) for name, text in job.context.files.items()]
    brief, shelf = paragraphs(*added, *shown), stored_replies() if state["again"] else {}
    times: Counter[tuple[int, str]] = Counter()

    def ask(role: str, prompt: str, messages: Messages, **settings: Any) -> str:
        number = state["pending"].get("number", 0)
        times[number, role] += 1  # one role may be asked several things in a round
        key = role if times[number, role] == 1 else f"{role} {times[number, role]}"
        # --resume plays a round again, and finds what it has paid for.
        for paid in log.of_round(state, number):
            if paid["role"] == key and not paid["aside"]:
                return answer_in(paid["reply"])
        new: Reply = blank(Reply) | {"round": number, "turn": turn_of(state, number), "role": key}
        obtain(new, role, prompt, briefed(messages, state["task"], brief), settings)
        with meter.lock:
            meter.check_open()
            new["usage"] = state["usage"].copy()
            log.add(new, at(state["folder"]))
        return answer_in(new["reply"])

    def obtain(new: Reply, role: str, prompt: str, messages: Messages, settings: Any) -> None:
        """From an earlier run, under --again, or else from a model."""
        request = new["request"] = fingerprint(role, prompt, messages, settings)
        # A fresh start may repeat the first request. It must not get the first reply.
        stored = shelf.get((request, sum(each["request"] == request for each in log.replies)))
        if not stored:
            new["reply"], new["model"] = answer(role, prompt, messages, **settings)
            return
        new.update({"reply": stored["reply"], "model": stored["model"], "reused": True})
        with meter.lock:
            say(f"\n[{role.upper()}, AS LAST TIME]:")
            if not settings.get("quiet"):  # or whoever asked shows it
                say(f"{stored['reply']}\n", end="")

    def fingerprint(role: str, prompt: str, messages: Messages, settings: Any) -> str:
        """Timings and temporary paths in the output of tests make no request new."""
        text = "\n".join(str(message["content"]) for message in messages)
        steady = without_noise(text, []) if options.test or options.write_tests else text
        how = settings.get("model"), settings.get("temperature"), state["pending"].get("candidate")
        server = options.model, options.base_url, options.max_tokens, options.effort
        run = f"{server} {state['task']} {state['start']} {brief}"
        return digest(f"{role} {prompt} {how} {run} {steady}")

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
