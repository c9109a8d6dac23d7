"""After kill -9 or a power cut: undo what the dead run had no time to undo."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..checks.testing.guarded import guarded_files
from ..console import say
from ..errors import InputError
from ..files.disk import keep, read_bytes
from ..files.locks import file_lock
from ..files.workspace import ABSENT, HEARTBEAT, fingerprint, restore
from ..place import as_named, at
from ..state import HOME, State
from .storing import last_state, store


def recover() -> State | None:
    """Put this folder right. Gives the state of the run that was killed, if one was."""
    try:
        state = last_state()
    except InputError:
        return None  # --resume will say what is wrong with it; a new run does not need it
    undo = state["undo"]
    if not undo and state["status"] != "running":
        return None
    if undo:
        undo_tampering(state)
        for name in list(undo["lent"]):
            with contextlib.suppress(InputError), file_lock(name):  # unless another run has it
                take_back(state, name, at(name))
    state.update(undo={}, status="interrupted", reason="The process was killed.")
    store(state)
    return state


def take_back(state: State, name: str, path: Path) -> None:
    """A candidate goes. Anything else in its place is the user's, and stays."""
    folder, lent, was = at(state["folder"]), state["undo"]["lent"], state["undo"]["files"][name]
    found = fingerprint(read_bytes(path))
    if found == lent[name]:
        restore(path, was, folder)
        say(
            f"The last run was killed. {as_named(path)} is now as it was before that run.", "yellow"
        )
    elif was["copy"] and found != was["was"]:
        tell_changed(path, was, folder)
    del lent[name], state["undo"]["files"][name]


def tell_changed(path: Path, was: dict[str, Any], folder: Path) -> None:
    copy = was["copy"] and f" It was {as_named(keep(folder / was['copy'], folder, path.name))}"
    say(f"The last run was killed, and {as_named(path)} has changed since.{copy}", "yellow")


def undo_tampering(state: State) -> None:
    """What changed while the run still lived is put back. What was saved later stays."""
    folder, undo = at(state["folder"]), state["undo"]
    pulse = folder / HEARTBEAT
    alive_until = pulse.stat().st_mtime_ns if pulse.exists() else 0
    names = set(undo["files"]) - set(undo["lent"])
    times = {name: changed_at(at(name)) for name in [*names, *planted(state, alive_until)]}
    for name in sorted(times):
        path, was = at(name), undo["files"].get(name, ABSENT)
        if fingerprint(read_bytes(path)) == was["was"]:
            continue
        if times[name] >= alive_until:
            tell_changed(path, was, folder)
            continue
        other = (
            f" The changed one is kept as {as_named(keep(path, folder))}" if path.is_file() else ""
        )
        restore(path, was, folder)
        say(f"{name} changed during the last run's tests, and was put back.{other}", "yellow")


def planted(state: State, alive_until: int) -> Iterator[str]:
    began = (at(state["folder"]) / "state.json").stat().st_mtime_ns
    known = {at(name).resolve() for name in [*state["undo"]["files"], *state["left"]]}
    for path in guarded_files(state["options"].get("test", [])):
        if (
            path.resolve() not in known
            and path.is_file()
            and began <= changed_at(path) < alive_until
        ):
            yield as_named(path)


def changed_at(path: Path) -> int:
    """For a file that is gone, the latest that it can have gone."""
    info = next(each for each in [path, *path.absolute().parents] if each.exists()).stat()
    return max(info.st_mtime_ns, info.st_ctime_ns)


@contextlib.contextmanager
def only_run_on(name: str) -> Iterator[None]:
    """Lock a file. If a run from another folder was killed while testing it, put it right."""
    with file_lock(name) as elsewhere:
        with contextlib.suppress(InputError, ValueError):
            state = last_state(Path(elsewhere) / HOME) if elsewhere else {}
            for theirs in list(state.get("undo", {}).get("lent", ())):
                if Path(elsewhere, theirs).resolve() == at(name).resolve():
                    take_back(state, theirs, at(name))
                    store(state)
        yield
