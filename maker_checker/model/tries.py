"""One try at a request: it is counted, and what comes back is a reply or an explained failure."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..basics.console import say
from .budget import Meter, amounts
from .dialects import Request, without
from .failures import FILTERED, REFUSED, Failure, explain, part_of, passing
from .ollama import refuse_half_read
from .thinking import without_reasoning
from .wire import Fields, Wire


class Line(NamedTuple):
    """What all the requests of one run share."""

    sdk: Any  # the client that loop.connect gave
    meter: Meter
    fields: Request  # added to each request
    log: Callable[[int, str, Request], None]


class Client:
    """What call_agent gets in a run, in place of the SDK's client. It serves one try."""

    def __init__(self, line: Line, role: str, refused: list[str], quiet: bool = False) -> None:
        self.line, self.role, self.refused = line, role, refused
        self.chat, self.wire = self, Wire(line.meter.check_clock, quiet)

    say = staticmethod(say)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.line.sdk, name)

    def send(self, **request: Any) -> Iterator[Fields]:
        """The request is counted and shown at once, before call_agent prints the role."""
        request = {"stream_options": {"include_usage": True}, **request, **self.line.fields}
        request = without(self.refused, request)
        self.line.log(self.line.meter.count_request(), self.role, request)
        return self.chunks(request)

    def chunks(self, request: Request) -> Iterator[Fields]:
        from httpx import HTTPError
        from openrouter.errors import OpenRouterError

        sdk, wire = self.line.sdk, self.wire
        try:
            yield from wire.chunks(sdk, request)
        except (HTTPError, OpenRouterError) as error:
            raise explain(error) from None
        finally:
            usage = part_of(wire.facts, "usage")
            self.line.meter.count_usage(usage, finished=bool(wire.finish))
        refuse_useless(wire)
        if wire.facts.system_fingerprint == "fp_ollama":
            refuse_half_read(sdk, self.role, request, amounts(usage))


def refuse_useless(wire: Wire) -> None:
    """A reply with no answer in it is the server's failure, and must not cost a round."""
    text = "".join(wire.pieces)
    if not wire.finish:
        raise passing("The connection dropped before the reply was finished.")
    if wire.refused:
        raise Failure("The reply was a refusal.", REFUSED, the_models=True)
    if wire.finish == "content_filter":
        raise Failure("The reply did not come through.", FILTERED)
    answer = without_reasoning(text).strip()
    # openrouter/free picks a model at random, and some can only label a text as safe or unsafe.
    if answer.startswith("User Safety:") and answer.count("Safety") > answer.count("\n"):
        raise passing("A safety classifier answered, and not a model that can do the work.")
    if answer:
        return
    if wire.thought or text.strip() or wire.finish == "length":
        advice = "Raise --max-tokens, lower --effort, or choose another --model."
        raise Failure("The model spent the whole reply on thinking.", advice, [0], the_models=True)
    advice = "If it goes on, the prompt may be too long for this model. Try another --model."
    raise passing("The reply was empty.", advice)
