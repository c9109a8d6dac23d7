"""Each request as text: kept in the run's folder, and printed for --show-prompts."""

import re
from typing import Any

from ..basics.console import say
from ..basics.keys import hide_keys
from ..basics.place import at
from ..basics.text import paragraphs
from ..model.dialects import parts_of
from ..parts import Run


def log_request(run: Run, number: int, role: str, request: dict[str, Any]) -> None:
    text = f"--- Request {number}: {role}, {request['model']} ---"
    for message in request["messages"]:
        parts = (part.get("text", "(a picture)") for part in parts_of(message["content"]))
        text += f"\n\n--- {message['role']} ---\n{paragraphs(*parts)}"
    name = re.sub(r"\W", "-", role.lower()[:40])
    path = at(run.state["folder"], "prompts", f"{number:03}-{name}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{hide_keys(text)}\n", "utf-8", "replace")
    if run.options.show_prompts:
        say(f"\n{text}", "dim")
