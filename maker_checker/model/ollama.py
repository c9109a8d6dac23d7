"""Ollama answers 200 though it has dropped part of the prompt, or cannot see the picture."""

import re
from typing import Any

from ..console import say
from .dialects import Request, parts_of
from .failures import Failure

FINGERPRINT = "fp_ollama"
# No tokenizer joins these into one token, so their count is about the least a text can cost.
PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
CONTEXT_SIZES = [2**power for power in range(11, 19)]
ONLY_WARNED = ("Maker", "Summarizer")  # no approval rests on what these have read


def refuse_half_read(client: Any, role: str, request: Request, usage: dict[str, Any]) -> None:
    model = request["model"]
    parts = [part for message in request["messages"] for part in parts_of(message["content"])]
    text, context = "\n".join(part.get("text", "") for part in parts), context_of(client, model)
    prompt = usage.get("prompt_tokens", 0)
    used = prompt + usage.get("completion_tokens", 0)
    size = 2 ** max(len(text) // 2, int(used), 8192).bit_length()  # the next power of two
    cure = f"Restart Ollama with OLLAMA_CONTEXT_LENGTH set to {size}, or send less."
    if any("image_url" in part for part in parts) and is_blind(client, model):
        words = f"{model} cannot see pictures, and Ollama dropped the --image."
        cure = "Choose a --checker-model that can see pictures."
    elif prompt and was_cut(text, prompt, context):
        words = f"Ollama cut the prompt to {prompt:,} tokens, so part of it went unread."
    elif used > context > 0:
        words = (
            f"The prompt and the reply came to {used:,} tokens, and Ollama's context holds "
            f"{context:,}. So the start of the prompt was dropped while the model wrote."
        )
    else:
        return
    if role not in ONLY_WARNED:
        raise Failure(f"The {role}'s reply does not count. {words}", cure)
    say(f"{words} {cure}", "yellow")


def was_cut(text: str, tokens: int, context: int) -> bool:
    """Far fewer tokens than the text must have, or just what the context, or half of it, holds."""
    size = len(text.encode(errors="replace"))
    if size > 6000 and tokens < size / 4.5 and tokens < 0.9 * len(PIECE.findall(text)):
        return True
    return any(abs(tokens - full) <= 4 for full in CONTEXT_SIZES) and context < 3 * tokens


def context_of(client: Any, model: str) -> int:
    """The size of the context that the model is loaded with, or 0 if Ollama does not say."""
    for loaded in look_up(client, "GET", "/api/ps", "models"):
        if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
            return int(loaded.get("context_length", 0))
    return 0


def is_blind(client: Any, model: str) -> bool:
    """An Ollama too old to list a model's capabilities is given the benefit of the doubt."""
    capabilities = look_up(client, "POST", "/api/show", "capabilities", {"model": model})
    return bool(capabilities) and "vision" not in capabilities


def look_up(client: Any, method: str, path: str, field: str, body: Any = None) -> Any:
    """A list from Ollama's own API. It is empty if that cannot be reached."""
    import httpx

    settings = client.sdk_configuration
    url = settings.server_url.removesuffix("/v1") + path
    headers = {"Authorization": f"Bearer {settings.security.api_key}"}
    try:
        answer = settings.client.request(method, url, json=body, headers=headers, timeout=10)
        return list(answer.json()[field])
    except (httpx.HTTPError, LookupError, TypeError, ValueError):
        return []
