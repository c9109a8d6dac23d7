"""Ollama answers 200 though it has dropped part of the prompt, or cannot see the picture."""

import contextlib
import re
from collections.abc import Callable
from functools import partial
from typing import Any

FINGERPRINT = "fp_ollama"
# No tokenizer joins these into one token, so their count is about the least a text can cost.
PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
CONTEXT_SIZES = [2**power for power in range(11, 19)]


def unseen(client: Any, request: dict[str, Any], prompt_tokens: Any) -> tuple[str, str] | None:
    """What the model did not see of this request, and the cure."""
    parts = [
        part
        for message in request["messages"]
        for part in (
            [{"text": message["content"]}]
            if isinstance(message["content"], str)
            else message["content"]
        )
    ]
    if any("image_url" in part for part in parts) and is_blind(client, request["model"]):
        words = f"{request['model']} cannot see pictures, and Ollama dropped the --image."
        return words, "Choose a --checker-model that can see pictures."
    text = "\n".join(part.get("text", "") for part in parts)
    context = partial(context_of, client, request["model"])
    if isinstance(prompt_tokens, int) and prompt_tokens and was_cut(text, prompt_tokens, context):
        size = next((size for size in CONTEXT_SIZES[3:] if size > len(text) / 2), CONTEXT_SIZES[-1])
        words = f"Ollama cut the prompt to {prompt_tokens:,} tokens, so part of it went unread."
        return words, f"Restart Ollama with OLLAMA_CONTEXT_LENGTH set to {size}, or send less."
    return None


def was_cut(text: str, tokens: int, context: Callable[[], int]) -> bool:
    """Far fewer tokens than the text must have, or just what the context, or half of it, holds."""
    least, size = sum(1 for _ in PIECE.finditer(text)), len(text.encode(errors="replace"))
    if size > 6000 and tokens < 0.9 * least and tokens < size / 4.5:
        return True
    return any(abs(tokens - full) <= 4 for full in CONTEXT_SIZES) and context() < 3 * tokens


def context_of(client: Any, model: str) -> int:
    """The size of the context that the model is loaded with, or 0 if Ollama does not say."""
    with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
        loaded = look_up(client, "GET", "/api/ps")["models"]
        sizes = {each["name"].removesuffix(":latest"): each["context_length"] for each in loaded}
        return int(sizes[model.removesuffix(":latest")])
    return 0


def is_blind(client: Any, model: str) -> bool:
    """An Ollama too old to list a model's capabilities is given the benefit of the doubt."""
    capabilities = look_up(client, "POST", "/api/show", {"model": model}).get("capabilities")
    return isinstance(capabilities, list) and "vision" not in capabilities


def look_up(client: Any, method: str, path: str, body: Any = None) -> dict[str, Any]:
    import httpx

    settings = client.sdk_configuration
    url = settings.get_server_details()[0].removesuffix("/v1") + path
    headers = {"Authorization": f"Bearer {settings.security.api_key}"}
    try:
        answer = settings.client.request(method, url, json=body, headers=headers, timeout=10).json()
    except (httpx.HTTPError, ValueError):
        return {}
    return answer if isinstance(answer, dict) else {}
