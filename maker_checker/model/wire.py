"""A server's stream, read as plain JSON.

The SDK's own reader hides keep-alives and some servers' reasoning, and gives up on a chunk that
lacks an optional field.
"""

import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ..basics.text import load_json
from .dialects import Request
from .failures import NO_V1, NOT_CHAT, SLOW_ADVICE, Failure, diagnose, passing

PATIENCE = 5  # keep-alives alone are taken for thinking for this many times --timeout
MAX_REPLY = 3_000_000  # characters, reasoning included: room for the largest file and more


class Fields(dict[str, Any]):
    """JSON that reads as the SDK's objects do: chunk.choices[0].delta."""

    def __getattr__(self, name: str) -> Any:
        return Fields(self[name]) if isinstance(self.get(name), dict) else self.get(name)


def deltas(sdk: Any, request: Request, facts: Fields) -> Iterator[Fields]:
    """What each chunk adds to the reply. `facts` gets the latest of each field, such as `usage`."""
    patience = PATIENCE * request.get("timeout_ms", 120_000) / 1000
    size, heard = 0, time.monotonic()
    try:
        for chunk in receive(sdk, request):
            choice = (chunk.get("choices") or [{}])[0]
            delta = Fields(**choice.get("delta") or {})
            facts |= {name: value for name, value in (chunk | choice | delta).items() if value}
            if facts.error or facts.finish_reason == "error":
                facts["finish_reason"] = ""  # whatever came before, the reply is not whole
                raise diagnose(200, {"error": facts.error})
            yield delta
            # Reasoning, under whatever name, is progress too. A keep-alive is not.
            if news := [part for name, part in delta.items() if part and name != "role"]:
                size, heard = size + len(str(delta.content or news[0])), time.monotonic()
            if size > MAX_REPLY:
                facts["finish_reason"] = "length"
                return
            if time.monotonic() - heard > patience:
                raise passing("Timed out: only keep-alives came.", SLOW_ADVICE)
    except Exception:
        if not facts.finish_reason:  # once the reply is whole, trouble with the last bytes is free
            raise


def receive(sdk: Any, request: Request) -> Iterator[Any]:
    """Send the request through the SDK, and yield each chunk. A keep-alive is {}."""
    with sdk.chat.send(**request) as answer:
        rest = b""
        for block in chain(answer.response.iter_bytes(), [b"\n"]):
            *lines, rest = (rest + block).split(b"\n")
            for line in lines:
                field, _, data = line.decode("utf-8-sig", "replace").strip().partition(":")
                if data.strip() == "[DONE]":
                    return
                if field == "data" and data:
                    if not isinstance(chunk := load_json(data), dict):  # to skip it leaves a hole
                        raise passing("Part of the reply arrived damaged.")
                    yield chunk
            if len(rest) > 10 * MAX_REPLY:
                raise Failure(NOT_CHAT, NO_V1)
            yield {}
