"""Each request as text: kept in the run's folder, and printed for --show-prompts."""

from pathlib import Path
from typing import Any

from ..console import say
from ..keys import hide_keys
from ..text import paragraphs


def log_request(folder: Path, show: bool, number: int, role: str, request: dict[str, Any]) -> None:
    parts = [f"--- Request {number}: {role}, {request['model']} ---"]
    parts += [f"--- {each['role']} ---\n{as_text(each['content'])}" for each in request["messages"]]
    text = paragraphs(*parts)
    name = "".join(letter if letter.isalnum() else "-" for letter in role.lower()[:40])
    path = folder / "prompts" / f"{number:03}-{name}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{hide_keys(text)}\n".encode(errors="replace"))
    if show:
        say(f"\n{text}", "dim")


def as_text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return paragraphs(*(part.get("text", "(a picture)") for part in content))
