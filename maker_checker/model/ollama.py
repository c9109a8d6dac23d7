"""Ollama answers 200 though it has dropped part of the prompt, or cannot see the picture."""

import re
from collections import Counter
from typing import Any

from ..basics.console import say
from .connection import look_up
from .dialects import Request, parts_of
from .failures import Failure

# No tokenizer joins these into one token, so their count is about the least a text can cost.
PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
CONTEXT_SIZES = [2**power for power in range(11, 19)]
CUT = "Ollama cut the prompt, as it and the reply did not fit. So part of it went unread."
MORE_CONTEXT = "Restart Ollama with OLLAMA_CONTEXT_LENGTH set to 32768 or more, or send less."


def refuse_half_read(client: Any, role: str, request: Request, usage: Counter[str]) -> None:
    model, api = request["model"], client.sdk_configuration.server_url.removesuffix("v1") + "api"
    parts = [part for message in request["messages"] for part in parts_of(message["content"])]
    # An Ollama too old to list a model's capabilities is given the benefit of the doubt.
    if any("image_url" in part for part in parts):
        can = look_up(client, f"{api}/show", "capabilities", {"model": model})
        if can and "vision" not in can:
            words = f"{model} cannot see pictures, and Ollama dropped the --image."
            raise Failure(words, "Choose a --checker-model that can see pictures.")

    loaded = {
        x["name"].lower(): x.get("context_length") for x in look_up(client, f"{api}/ps", "models")
    }
    context = loaded.get(model.lower()) or loaded.get(f"{model.lower()}:latest") or 0
    text, prompt = "\n".join(part.get("text", "") for part in parts), usage["prompt_tokens"]
    size = len(text.encode(errors="replace"))
    is_too_few = size > 6000 and 0 < prompt < min(size / 4.5, 0.9 * len(PIECE.findall(text)))
    # A cut prompt has just what the context holds, or half of that.
    is_full = any(abs(prompt - full) <= 4 for full in CONTEXT_SIZES) and context < 3 * prompt
    if is_too_few or is_full or prompt + usage["completion_tokens"] > context > 0:
        if role not in ("Maker", "Summarizer"):  # no approval rests on what these have read
            raise Failure(f"The {role}'s reply does not count. {CUT}", MORE_CONTEXT)
        say(f"{CUT} {MORE_CONTEXT}", "yellow")
