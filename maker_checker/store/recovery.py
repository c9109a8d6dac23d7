"""After kill -9 or a power cut: mark the run as interrupted, and count what it had used."""

from pathlib import Path
from typing import Any

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.place import at
from ..project.disk import fingerprint, read_bytes, replace
from ..state import State
from .replies import Log
from .storing import last_run, store


def recover() -> tuple[State, Log] | None:
    """Gives the last run in this folder, if it was killed."""
    try:
        state, log = last_run()
    except InputError:
        return None  # --resume will say what is wrong with it; a new run does not need it
    undo: Any = state.pop("undo", {})  # type: ignore[typeddict-item]
    if not undo and state["status"] != "running":
        return None
    folder = at(state["folder"])
    for name, backup in undo.get("files", {}).items():
        put_back(at(name), backup["copy"], undo["lent"].get(name), folder)
    # state.json is written once a round. Each reply, and each request, has left a later count.
    counts = [state["usage"], *(reply["usage"] for reply in log.replies)]
    usage = state["usage"] = max(counts, key=lambda each: (each["requests"], each["tokens"]))
    usage["requests"] = max(usage["requests"], len(list(folder.glob("prompts/*"))))
    state["status"], state["reason"] = "interrupted", "The process was killed."
    store(state, log)
    return state, log


def put_back(path: Path, copy: str, lent: str | None, folder: Path) -> None:
    """Up to format 3, a draft stood in the place of the user's file during a test."""
    now, before = read_bytes(path), read_bytes(folder / copy)
    if fingerprint(now) == lent and (before is not None or not copy):
        replace(path, before)
        say(f"The last run was killed. {path} is now as it was before that run.", "yellow")
    elif now != before:
        say(f"The last run was killed. {path} has changed, and was {folder / copy}", "yellow")
