"""How each server wants a request spelled, and what to change when it refuses one."""

from typing import Any

from ..basics.text import paragraphs
from .connection import is_openrouter

Request = dict[str, Any]
# A request can do without each of these. The pattern is how a server objects to it.
DISPENSABLE = {
    r"^4(00|22).*temperature": "temperature",
    r"^4(00|22).*stream_options": "stream_options",
    r"^4(00|22).*(reasoning.effort|support (thinking|reasoning)|reasoning is mandatory)": (
        "reasoning"
    ),
}


def spelled_for(base_url: str, max_tokens: int | None, effort: str, session: str) -> Request:
    """What to add to each request. OpenAI answers 400 to the fields that are OpenRouter's."""
    openai = base_url.startswith("https://api.openai.com")
    cap = "max_completion_tokens" if openai else "max_tokens"
    fields: Request = {cap: max_tokens} if max_tokens else {}
    if not is_openrouter(base_url):
        return fields | ({"reasoning_effort": effort} if effort else {})
    # Without the plugin's switch, a small endpoint cuts the middle out of a prompt unseen.
    fields |= {"session_id": session, "plugins": [{"id": "context-compression", "enabled": False}]}
    return fields | ({"reasoning": {"effort": effort}} if effort else {})


def opening_with(text: str, message: dict[str, Any]) -> dict[str, Any]:
    content = message["content"]
    if isinstance(content, str):
        return {**message, "content": paragraphs(text, content)}
    return {**message, "content": parts_of(text) + content}


def parts_of(content: Any) -> Any:
    """A message holds a text or, if it has a picture, a list of parts."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
