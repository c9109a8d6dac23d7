"""After kill -9 or a power cut: undo what the dead run had no time to undo."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..console import say
from ..errors import InputError
from ..gates.tests.guarded import guarded_files
from ..place import as_named, at
from ..project.disk import keep
from ..project.locks import file_lock
from ..project.workspace import ABSENT, HEARTBEAT, Backup, changed_at, fingerprint_of, restore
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
    state.update({"undo": {}, "status": "interrupted", "reason": "The process was killed."})
    store(state)
    return state


def take_back(state: State, name: str, path: Path) -> None:
    """A candidate goes. Anything else in its place is the user's, and stays."""
    was, lent = state["undo"]["files"].pop(name), state["undo"]["lent"].pop(name)
    put_right(path, was, at(state["folder"]), fingerprint_of(path) == lent)


def put_right(path: Path, was: Backup, folder: Path, by_the_run: bool) -> None:
    """Whichever text does not stay in place is kept."""
    if fingerprint_of(path) == was["was"]:
        return
    killed = f"The last run was killed. {path}"
    if not (folder / was["copy"]).exists():
        say(f"{killed} has changed, and its copy is gone. Look in {folder / 'kept'}", "yellow")
    elif by_the_run:
        other = f" The changed one is {keep(path, folder)}" if path.is_file() else ""
        restore(path, was, folder)
        say(f"{killed} is now as it was before that run.{other}", "yellow")
    elif was["copy"]:
        copy = keep(folder / was["copy"], folder, path.name)
        say(f"{killed} has changed since. It was {copy}", "yellow")


def undo_tampering(state: State) -> None:
    """What changed while the run still lived is put back. What was saved later stays."""
    folder, files = at(state["folder"]), state["undo"]["files"]
    began = changed_at(folder / "state.json")
    alive_until = changed_at(folder / HEARTBEAT) if (folder / HEARTBEAT).exists() else 0
    known = {at(name).resolve() for name in [*files, *state["left"]]}
    planted = [
        as_named(path)
        for path in guarded_files(state["options"].get("test", []))
        if path.resolve() not in known and began <= changed_at(path) < alive_until
    ]
    # The times are read first, because putting one file back changes its folder's time.
    times = {n: changed_at(at(n)) for n in [*files, *planted] if n not in state["undo"]["lent"]}
    for name in sorted(times):
        put_right(at(name), files.get(name, ABSENT), folder, times[name] < alive_until)


@contextlib.contextmanager
def only_run_on(name: str) -> Iterator[None]:
    """Lock a file. If a run from another folder was killed while testing it, put it right."""
    with file_lock(name) as elsewhere:
        with contextlib.suppress(InputError, ValueError):
            if elsewhere:
                state = last_state(Path(elsewhere) / HOME)
                for theirs in list(state["undo"].get("lent", ())):
                    if Path(elsewhere, theirs).resolve() == at(name).resolve():
                        take_back(state, theirs, at(name))
                        store(state)
        yield
