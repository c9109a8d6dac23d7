"""How each server wants a request spelled, and what to change when it refuses one."""

import re
from typing import Any

from ..text import paragraphs
from .connection import is_openrouter

Request = dict[str, Any]
FEWEST_USEFUL_TOKENS = 256
# A request can do without each of these. The pattern is how a server objects to it.
DISPENSABLE = {
    "temperature": r"temperature",
    "reasoning_effort": r"reasoning.effort|support (thinking|reasoning)|reasoning is mandatory",
    "reasoning": r"reasoning is mandatory",
    "stream_options": r"stream_options",
}
NO_SYSTEM_ROLE = re.compile(
    r"system.{0,3}(role|message|prompt|instruction)|role.{0,60}\Wsystem\W|developer instruction",
    re.I,
)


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


def cure_for(complaint: str, request: Request) -> tuple[Request, str] | None:
    """Changes that answer the complaint (None leaves a field out), and how to tell the user."""
    cap = "max_completion_tokens" if "max_completion_tokens" in request else "max_tokens"
    if affordable := re.search(r"^402 .*can only afford (\d{1,9})", complaint):
        tokens = int(affordable[1])
        if FEWEST_USEFUL_TOKENS <= tokens < request.get(cap, tokens + 1):
            return {cap: tokens}, f"with a cap of {tokens} tokens, which the credit covers"
    if not complaint.startswith(("400", "422")):
        return None
    if "max_tokens" in request and "max_completion_tokens" in complaint:
        return {cap: None, "max_completion_tokens": request[cap]}, "with max_completion_tokens"
    for field, objection in DISPENSABLE.items():
        if field in request and re.search(objection, complaint, re.I):
            return {field: None}, f"without {field}"
    if request["messages"][0]["role"] == "system" and NO_SYSTEM_ROLE.search(complaint):
        return {"system": None}, "with the system prompt in the first message"
    return None


def cured(request: Request, changes: Request) -> Request:
    # The request's own None must stay: `retries=None` stops the SDK from retrying for an hour.
    request = {k: v for k, v in (request | changes).items() if changes.get(k, "") is not None}
    if "system" in changes and len(request["messages"]) > 1:
        system, first, *rest = request["messages"]
        request["messages"] = [opening_with(system["content"], first), *rest]
    return request


def opening_with(text: str, message: dict[str, Any]) -> dict[str, Any]:
    content = message["content"]
    if isinstance(content, str):
        return {**message, "content": paragraphs(text, content)}
    return {**message, "content": parts_of(text) + content}


def parts_of(content: Any) -> Any:
    """A message holds a text or, if it has a picture, a list of parts."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
