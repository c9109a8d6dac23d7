"""A server's answer, however it is sent, as the well-formed chunks that loop.py reads."""

import time
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from ..basics.console import say
from ..basics.text import load_json
from .failures import NO_V1, NOT_CHAT, SLOW_ADVICE, Failure, diagnose, passing

PATIENCE = 5  # keep-alives alone are taken for thinking for this many times --timeout
MAX_REPLY = 3_000_000  # characters, reasoning included: room for the largest file and more
NATURAL_ENDS = ("stop", "eos", "end_turn", "stop_sequence")


class Fields(dict[str, Any]):
    """JSON that reads as the SDK's objects do: chunk.choices[0].delta."""

    def __getattr__(self, name: str) -> Any:
        return Fields(self[name]) if isinstance(self.get(name), dict) else self.get(name)


class Wire:
    """Reads the answer to one try, and notes what the reply says of itself."""

    def __init__(self, check_clock: Callable[[], None], quiet: bool) -> None:
        self.check_clock, self.quiet = check_clock, quiet
        self.facts = Fields()  # the latest of each field of the chunks, such as `usage`
        self.pieces: list[str] = []  # of the text
        self.finish, self.thought, self.refused = "", False, False
        self.dots, self.began = 0, time.monotonic()

    def chunks(self, client: Any, request: dict[str, Any]) -> Iterator[Fields]:
        patience = PATIENCE * request.get("timeout_ms", 120_000) / 1000
        size, heard = 0, time.monotonic()
        try:
            for chunk in map(Fields, receive(client, request)):
                self.check_clock()
                delta = self.note(chunk)
                # Reasoning, under whatever name, is progress too. A keep-alive is not.
                if news := [part for key, part in delta.items() if part and key != "role"]:
                    size, heard = size + len(str(delta.content or news[0])), time.monotonic()
                    self.thought |= not delta.content
                self.show_progress(delta.content)
                yield Fields(chunk, choices=[Fields(delta=delta)])
                if size > MAX_REPLY:
                    self.finish = "length"
                    break
                if time.monotonic() - heard > patience:
                    raise passing("Timed out: only keep-alives came.", SLOW_ADVICE)
        except (AttributeError, LookupError, TypeError):
            raise Failure(NOT_CHAT, NO_V1) from None
        except Exception:
            if not self.finish:  # once the reply is whole, trouble with the last bytes is free
                raise
        finish = "stop" if self.finish in NATURAL_ENDS else self.finish
        yield Fields(choices=[Fields(delta={}, finish_reason=finish)])

    def note(self, chunk: Fields) -> Fields:
        """Keep the chunk's facts, and return its delta."""
        self.facts |= {name: value for name, value in chunk.items() if value}
        choice = Fields(**(chunk.choices or [{}])[0])
        if chunk.error or choice.error or choice.finish_reason == "error":
            self.finish = ""
            raise diagnose(200, chunk if chunk.error else choice)
        self.finish = choice.finish_reason or self.finish
        delta = Fields(**(choice.delta or choice.message or {}))
        self.refused |= bool(delta.refusal) or "refusal" in choice.values()
        if isinstance(delta.content, list):  # The parts that are not text are thinking.
            delta["parts"] = delta.content
            delta["content"] = "".join(part.get("text", "") for part in delta.parts)
        self.pieces.append(delta.content or "")
        return delta

    def show_progress(self, text: str) -> None:
        """A dot a second while the model thinks. The lesson shows the rest."""
        if self.quiet:
            return
        if text:
            self.quiet = True
            say("", end="\n" if self.dots else "")
        elif (waited := int(time.monotonic() - self.began)) > self.dots:
            say("." if self.dots else "thinking.", "dim", end="")
            self.dots = waited


def receive(client: Any, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Send the request through the SDK, and yield each chunk; a keep-alive is {}.

    The chunks are read as plain JSON because the SDK's own reader hides keep-alives and
    some servers' reasoning, and gives up on a chunk that lacks an optional field.
    """
    from openrouter.errors import OpenRouterError

    try:
        answer = client.chat.send(**request)
    except OpenRouterError as error:
        body = load_json(error.body)
        if error.status_code != 200 or not isinstance(body, dict):
            raise
        yield body  # an error inside a 200, or a good reply that the SDK was fussy about
        return
    if not hasattr(answer, "response"):  # a server that does not stream
        yield answer.model_dump()
        return
    with answer:
        rest = b""
        for block in chain(answer.response.iter_bytes(), [b"\n"]):
            *lines, rest = (rest + block).split(b"\n")
            for line in filter(None, lines):
                field, _, data = line.decode("utf-8-sig", "replace").strip().partition(":")
                if data.strip() == "[DONE]":
                    return
                chunk = load_json(data) if field == "data" and data else {}
                if not isinstance(chunk, dict):  # to skip it would leave a hole in the file
                    raise passing("Part of the reply arrived damaged.")
                yield chunk
            if len(rest) > 10 * MAX_REPLY:
                raise Failure(NOT_CHAT, NO_V1)
            yield {}
