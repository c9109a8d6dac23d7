"""A server's answer, however it is sent, as the well-formed chunks that loop.py reads."""

import codecs
import time
from collections.abc import Callable, Iterator
from typing import Any

from ..console import say
from ..text import load_json, tidy
from .failures import SLOW_ADVICE, Failure, diagnose, not_chat

PATIENCE = 5  # keep-alives alone are taken for thinking for this many times --timeout
MAX_REPLY = 3_000_000  # characters, reasoning included: room for the largest file and more
NATURAL_ENDS = ("stop", "eos", "end_turn", "stop_sequence")


class Fields(dict[str, Any]):
    """JSON that reads as the SDK's objects do: chunk.choices[0].delta."""

    def __getattr__(self, name: str) -> Any:
        return Fields(self[name]) if isinstance(self.get(name), dict) else self.get(name)


class Wire:
    """Stands in for the client during one try, and notes what the reply says of itself."""

    def __init__(self, client: Any, check_clock: Callable[[], None], quiet: bool) -> None:
        self.client, self.check_clock, self.quiet = client, check_clock, quiet
        self.chat = self
        self.usage: dict[str, Any] = {}
        self.model = self.fingerprint = self.finish = ""
        self.thought = self.spoke = self.refused = False
        self.dots, self.began = 0, time.monotonic()

    def send(self, **request: Any) -> Iterator[Fields]:
        patience = PATIENCE * request.get("timeout_ms", 120_000) / 1000
        size, heard, held = 0, time.monotonic(), ""
        try:
            for chunk in receive(self.client, request):
                self.check_clock()
                delta = self.note(chunk)
                text = delta.get("content") or ""
                # Reasoning, under whatever name, is progress too. A keep-alive is not.
                if news := [
                    len(str(part)) for key, part in delta.items() if part and key != "role"
                ]:
                    size, heard = size + max(news), time.monotonic()
                    self.thought |= not text
                self.show_progress(text)
                # Whole words only, so that a key that comes in two chunks is still hidden.
                cut = max(text.rfind(" "), text.rfind("\n")) + 1
                words, held = (held + text[:cut], text[cut:]) if cut else ("", held + text)
                if words or chunk.get("usage") or (news and not text):
                    yield well_formed(chunk, {**delta, "content": tidy(words)})
                if size > MAX_REPLY:
                    self.finish = "length"
                    break
                if time.monotonic() - heard > patience:
                    raise Failure("Timed out: only keep-alives came.", SLOW_ADVICE, None, True)
        except (AttributeError, LookupError, TypeError):
            raise not_chat() from None
        except Exception:
            if not self.finish:  # once the reply is whole, trouble with the last bytes is free
                raise
        finish = "stop" if self.finish in NATURAL_ENDS else self.finish or None
        yield well_formed({}, {"content": tidy(held)}, finish)

    def note(self, chunk: dict[str, Any]) -> dict[str, Any]:
        """Keep the chunk's facts, and return its delta."""
        if isinstance(chunk.get("usage"), dict):
            self.usage = chunk["usage"]
        self.model = str(chunk.get("model") or self.model)
        self.fingerprint = str(chunk.get("system_fingerprint") or self.fingerprint)
        choice = (chunk.get("choices") or [{}])[0]
        self.finish = choice.get("finish_reason") or self.finish
        if chunk.get("error") or choice.get("error") or self.finish == "error":
            self.finish = ""
            raise diagnose(200, chunk if chunk.get("error") else choice, {})
        delta = dict(choice.get("delta") or choice.get("message") or {})
        if delta.get("refusal") or "refusal" in (self.finish, choice.get("native_finish_reason")):
            self.refused = True
        if isinstance(delta.get("content"), list):  # The parts that are not text are thinking.
            parts = delta["parts"] = delta["content"]
            delta["content"] = "".join(part["text"] for part in parts if part["type"] == "text")
        return delta

    def show_progress(self, text: str) -> None:
        """A dot a second while the model thinks."""
        if self.quiet or self.spoke:
            return
        if text:
            self.spoke = True
            say("", end="\n" if self.dots else "")
        elif (waited := int(time.monotonic() - self.began)) > self.dots:
            say("." if self.dots else "thinking.", "dim", end="")
            self.dots = waited


def well_formed(chunk: dict[str, Any], delta: dict[str, Any], finish: str | None = None) -> Fields:
    return Fields(chunk, choices=[Fields(index=0, delta=delta, finish_reason=finish)])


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
        for block in answer.response.iter_bytes():
            *lines, rest = (rest + block).split(b"\n")
            for line in filter(None, lines):
                if line.strip() in (b"data: [DONE]", b"data:[DONE]"):
                    return
                yield parse_chunk(line)
            if len(rest) > 10 * MAX_REPLY:
                raise not_chat()
            yield {}
        yield parse_chunk(rest)


def parse_chunk(line: bytes) -> dict[str, Any]:
    data = line.removeprefix(codecs.BOM_UTF8)
    if not data.startswith(b"data:") or data[5:].strip() in (b"", b"[DONE]"):
        return {}
    chunk = load_json(data[5:].decode(errors="replace"))
    if not isinstance(chunk, dict):  # to skip it would leave a hole in the file
        raise Failure("Part of the reply arrived damaged.", the_models=True)
    return chunk
