"""Around each single try: count it, cure what can be cured, and explain what cannot."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..console import say
from . import ollama
from .budget import Meter, OutOfBudget, amounts
from .dialects import Request, cure_for, cured
from .failures import FILTERED, REFUSED, Failure, explain, part_of, passing
from .thinking import without_reasoning
from .wire import Fields, Wire

MOST_CURES = 6  # for one request


class Line(NamedTuple):
    """What all the requests of one run share."""

    sdk: Any  # the client that loop.connect gave
    meter: Meter
    fields: Request  # added to each request
    cures: dict[str, Request]  # what each model has turned out to need
    log: Callable[[int, str, Request], None]


class Client:
    """What call_agent gets in a run, in place of the SDK's client. It serves one call."""

    def __init__(self, line: Line, role: str, quiet: bool) -> None:
        self.line, self.role, self.quiet = line, role, quiet
        self.chat, self.answered_by = self, ""

    def say(self, text: str, end: str = "\n") -> None:
        say(text, end=end)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.line.sdk, name)

    def send(self, **request: Any) -> Iterator[Fields]:
        """The request is counted and shown at once, before call_agent prints the role."""
        request = {"stream_options": {"include_usage": True}, **request, **self.line.fields}
        return self.with_cures(request, self.counted(request))

    def counted(self, request: Request) -> Request:
        sent = cured(request, self.line.cures.setdefault(request["model"], {}))
        self.line.log(self.line.meter.count_request(), self.role, sent)
        return sent

    def with_cures(self, request: Request, sent: Request, tries: int = 1) -> Iterator[Fields]:
        wire = Wire(self.line.sdk, self.line.meter.check_clock, self.quiet)
        try:
            yield from self.once(wire, sent)
        except Failure as failure:
            may_cure = tries <= MOST_CURES and not wire.text.tell()  # or it would be doubled
            cure = cure_for(failure.complaint, sent) if may_cure else None
            if cure or failure.waits:
                refuse_unpaid_retry(self.line.meter, f"{self.role}: {failure.words}")
            if not cure:
                raise
            self.line.cures[request["model"]].update(cure[0])
            say(f"{self.role}: {failure.words}\nTrying again {cure[1]}.", "yellow")
            yield from self.with_cures(request, self.counted(request), tries + 1)

    def once(self, wire: Wire, request: Request) -> Iterator[Fields]:
        from httpx import HTTPError
        from openrouter.errors import OpenRouterError

        try:
            yield from wire.chunks(request)
        except (HTTPError, OpenRouterError) as error:
            raise explain(error) from None
        finally:
            usage = part_of(wire.facts, "usage")
            self.line.meter.count_usage(usage, finished=bool(wire.finish))
        refuse_useless(wire)
        if wire.facts.system_fingerprint == ollama.FINGERPRINT:
            ollama.refuse_half_read(self.line.sdk, self.role, request, amounts(usage))
        self.answered_by = str(wire.facts.model or "")


def refuse_unpaid_retry(meter: Meter, words: str) -> None:
    """Do not wait for a retry that the budget cannot pay for."""
    try:
        meter.check_budgets()
    except OutOfBudget:
        say(words, "yellow")
        raise


def refuse_useless(wire: Wire) -> None:
    """A reply with no answer in it is the server's failure, and must not cost a round."""
    text = wire.text.getvalue()
    if not wire.finish:
        raise passing("The connection dropped before the reply was finished.")
    if wire.refused:
        raise Failure("The reply was a refusal.", REFUSED, the_models=True)
    if wire.finish == "content_filter":
        raise Failure("The reply did not come through.", FILTERED)
    answer = without_reasoning(text).strip()
    # openrouter/free picks a model at random, and some can only label a text as safe or unsafe.
    if answer.startswith("User Safety:") and all("Safety" in line for line in answer.splitlines()):
        raise passing("A safety classifier answered, and not a model that can do the work.")
    if answer:
        return
    if wire.thought or text.strip() or wire.finish == "length":
        advice = "Raise --max-tokens, lower --effort, or choose another --model."
        raise Failure("The model spent the whole reply on thinking.", advice, [0], the_models=True)
    advice = "If it goes on, the prompt may be too long for this model. Try another --model."
    raise passing("The reply was empty.", advice)
