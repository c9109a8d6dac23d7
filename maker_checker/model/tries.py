"""One try at a request: it is counted, and what comes back is a reply or an explained failure."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..basics.console import say
from .budget import Meter, amounts
from .dialects import Request
from .failures import (
    FILTERED,
    NO_V1,
    NOT_CHAT,
    REFUSED,
    Failure,
    explain,
    part_of,
    passing,
)
from .ollama import refuse_half_read
from .thinking import without_reasoning
from .wire import Fields, deltas

NATURAL_ENDS = ("stop", "eos", "end_turn", "stop_sequence")


class Line(NamedTuple):
    """What all the requests of one run share."""

    sdk: Any  # the client that loop.connect gave
    meter: Meter
    fields: Request  # added to each request
    log: Callable[[int, str, Request], None]


@dataclass
class Client:
    """What call_agent gets in a run, in place of the SDK's client. It serves one try."""

    line: Line
    role: str
    refused: list[str]  # the fields that this model does not take
    quiet: bool = False

    say = staticmethod(say)

    def __post_init__(self) -> None:
        self.chat, self.facts = self, Fields()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.line.sdk, name)

    def send(self, **request: Any) -> Iterator[Fields]:
        """The request is counted and shown at once, before call_agent prints the role."""
        request = {"stream_options": {"include_usage": True}, **request, **self.line.fields}
        request = {key: x for key, x in request.items() if not key.startswith(tuple(self.refused))}
        self.line.log(self.line.meter.count_request(), self.role, request)
        return self.chunks(request)

    def chunks(self, request: Request) -> Iterator[Fields]:
        """The well-formed chunks that loop.py reads. It shows the text, and we the thinking."""
        from httpx import HTTPError
        from openrouter.errors import OpenRouterError

        sdk, meter, *_ = self.line
        facts, text, dots, began = self.facts, "", 0, time.monotonic()
        try:
            for delta in deltas(sdk, request, facts):
                meter.check_clock()
                if not (text or self.quiet):
                    if delta.content:
                        say("", end="\n" if dots else "")
                    elif (waited := int(time.monotonic() - began)) > dots:  # a dot a second
                        say("." if dots else "thinking.", "dim", end="")
                        dots = waited
                text += delta.content or ""
                yield Fields(facts, choices=[Fields(delta=delta)])
        except (HTTPError, OpenRouterError) as error:
            raise explain(error) from None
        except (AttributeError, LookupError, TypeError):
            raise Failure(NOT_CHAT, NO_V1) from None
        finally:
            usage = part_of(facts, "usage")
            meter.count_usage(usage, finished=bool(facts.finish_reason))
        refuse_useless(facts, text)
        if facts.system_fingerprint == "fp_ollama":
            refuse_half_read(sdk, self.role, request, amounts(usage))
        finish = "stop" if facts.finish_reason in NATURAL_ENDS else facts.finish_reason
        yield Fields(facts, choices=[Fields(delta={}, finish_reason=finish)])


def refuse_useless(facts: Fields, text: str) -> None:
    """A reply with no answer in it is the server's failure, and must not cost a round."""
    finish, answer = facts.finish_reason, without_reasoning(text).strip()
    if not finish:
        raise passing("The connection dropped before the reply was finished.")
    if facts.refusal or "refusal" in (finish, facts.native_finish_reason):
        raise Failure("The reply was a refusal.", REFUSED, the_models=True)
    if finish == "content_filter":
        raise Failure("The reply did not come through.", FILTERED)
    # openrouter/free picks a model at random, and some can only label a text as safe or unsafe.
    if answer.startswith("User Safety:") and answer.count("Safety") > answer.count("\n"):
        raise passing("A safety classifier answered, and not a model that can do the work.")
    if answer:
        return
    if facts.reasoning or facts.reasoning_content or text.strip() or finish == "length":
        advice = "Raise --max-tokens, lower --effort, or choose another --model."
        raise Failure("The model spent the whole reply on thinking.", advice, [0], the_models=True)
    advice = "If it goes on, the prompt may be too long for this model. Try another --model."
    raise passing("The reply was empty.", advice)
