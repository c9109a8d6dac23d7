"""After kill -9 or a power cut: mark the run as interrupted, and count what it had used.

Up to format 3 a draft stood in the place of the user's file during a test, and `undo` said how
to put it back. So the rest of this file is the migration of a run that was killed just then.
"""

import contextlib
import os
from pathlib import Path
from typing import Any

from ..console import say
from ..errors import InputError
from ..place import PLACE, at, working_in
from ..project.disk import keep, read_bytes, write_file
from ..state import State
from ..text import digest
from .replies import Log
from .storing import Store, last_run


def recover() -> tuple[State, Log] | None:
    """Gives the last run in this folder, if it was killed."""
    try:
        state, log = last_run()
    except InputError:
        return None  # --resume will say what is wrong with it; a new run does not need it
    stored: Any = state
    undo, folder = stored.pop("undo", {}), at(state["folder"])
    if not undo and state["status"] != "running":
        return None
    for name, backup in undo.get("files", {}).items():
        put_back(at(name), backup, undo["lent"].get(name), folder)
    # state.json is written once a round. Each reply, and each request, has left a later count.
    counts = [state["usage"], *(reply["usage"] for reply in log.replies)]
    usage = state["usage"] = max(counts, key=lambda each: (each["requests"], each["tokens"]))
    usage["requests"] = max(usage["requests"], len(list(folder.glob("prompts/*"))))
    state.update({"status": "interrupted", "reason": "The process was killed."})
    Store(state, log)()
    return state, log


def put_back(path: Path, backup: dict[str, Any], lent: str | None, folder: Path) -> None:
    """What the run did is undone, and what the user saved since stays. Both texts are kept."""
    data, copy, heartbeat = read_bytes(path), folder / backup["copy"], folder / "heartbeat"
    now, killed = "" if data is None else digest(data), f"The last run was killed. {path}"
    if now == backup["was"]:
        return
    by_the_run = now == lent
    if not lent and heartbeat.exists():  # a test was changed, but perhaps after the run had died
        changed = (path if now else path.parent).stat().st_ctime_ns
        by_the_run = changed < heartbeat.stat().st_mtime_ns
    if not copy.exists():
        say(f"{killed} has changed, and its copy is gone. Look in {folder / 'kept'}", "yellow")
    elif by_the_run:
        other = now and f" The changed one is {keep(path, folder)}"
        if backup["copy"]:
            write_file(path, copy.read_bytes(), backup["mode"])
        else:
            path.unlink()
        say(f"{killed} is now as it was before that run.{other}", "yellow")
    elif backup["copy"]:
        say(f"{killed} has changed since. It was {keep(copy, folder, path.name)}", "yellow")


def recover_file(name: str) -> None:
    """Such a run also left a lock beside the file, which names the folder that it worked in."""
    real = at(name).resolve()
    lock = real.with_name(f".{real.name}.loop-lock")
    with contextlib.suppress(OSError, ValueError):
        elsewhere = Path(os.fsdecode(lock.read_bytes()))
        with working_in(PLACE.get()._replace(folder=elsewhere)):
            if "undo" in last_run()[0]:  # or else a newer run has been there since
                recover()
        lock.unlink()
