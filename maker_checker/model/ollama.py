"""Ollama answers 200 though it has dropped part of the prompt, or cannot see the picture."""

import contextlib
import re
from typing import Any

FINGERPRINT = "fp_ollama"
# No tokenizer joins these into one token, so their count is about the least a text can cost.
PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
CONTEXT_SIZES = [2**power for power in range(11, 19)]


def unseen(client: Any, request: dict[str, Any], usage: dict[str, Any]) -> tuple[str, str] | None:
    """What the model did not see of this request, and the cure."""
    model = request["model"]
    parts: list[dict[str, Any]] = []
    for message in request["messages"]:
        content = message["content"]
        parts += [{"text": content}] if isinstance(content, str) else content
    if any("image_url" in part for part in parts) and is_blind(client, model):
        words = f"{model} cannot see pictures, and Ollama dropped the --image."
        return words, "Choose a --checker-model that can see pictures."
    text, context = "\n".join(part.get("text", "") for part in parts), context_of(client, model)
    prompt = usage.get("prompt_tokens", 0)
    used = prompt + usage.get("completion_tokens", 0)
    if prompt and was_cut(text, prompt, context):
        words = f"Ollama cut the prompt to {prompt:,} tokens, so part of it went unread."
    elif used > context > 0:
        words = (
            f"The prompt and the reply came to {used:,} tokens, and Ollama's context holds "
            f"{context:,}. So the start of the prompt was dropped while the model wrote."
        )
    else:
        return None
    size = 2 ** int(max(len(text) / 2, used, 8192)).bit_length()  # the next power of two
    return words, f"Restart Ollama with OLLAMA_CONTEXT_LENGTH set to {size}, or send less."


def was_cut(text: str, tokens: int, context: int) -> bool:
    """Far fewer tokens than the text must have, or just what the context, or half of it, holds."""
    size = len(text.encode(errors="replace"))
    if size > 6000 and tokens < size / 4.5 and tokens < 0.9 * len(PIECE.findall(text)):
        return True
    return any(abs(tokens - full) <= 4 for full in CONTEXT_SIZES) and context < 3 * tokens


def context_of(client: Any, model: str) -> int:
    """The size of the context that the model is loaded with, or 0 if Ollama does not say."""
    with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
        for loaded in look_up(client, "GET", "/api/ps")["models"]:
            if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                return int(loaded["context_length"])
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
