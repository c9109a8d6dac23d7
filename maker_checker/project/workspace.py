"""The user's files hold the user's own text, except during a test and after an approval."""

import contextlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..place import as_named, at
from ..state import State, note
from ..text import Files, digest
from ..turns import last_turn
from .disk import forget_bytecode, keep, mode_of, read_bytes, replace, write_file
from .inputs import Own, blank

T = TypeVar("T")
Changes = dict[str, str]  # by name: a copy of what was found there, if anything
IsOutput = Callable[[str, bool], bool]  # may the job write this file? Given: is the file new?
Backup = dict[str, Any]  # a file's fingerprint, where its copy is, and its mode
ABSENT: Backup = {"was": "", "copy": "", "mode": None}
HEARTBEAT = "heartbeat"  # its time says until when a killed run's test was being watched


@dataclass
class Workspace:
    state: State
    own: dict[str, Own]
    save: Callable[[], None]
    guarded: Callable[[], set[Path]]  # the files that a test run must not change or add to

    @property
    def folder(self) -> Path:
        return at(self.state["folder"])

    def original(self, name: str) -> Own:
        if name not in self.own:  # solution.js, say: known only from the Maker's reply
            self.own[name] = blank(name)
            self.keep_original(name)
        return self.own[name]

    def encode(self, files: Files) -> dict[str, bytes]:
        """The bytes of each file. One that is still empty is not made, or is left alone."""
        return {n: self.original(n).form.encode(text) for n, text in files.items() if text}

    def keep_original(self, name: str) -> None:
        data = self.own[name].data
        known, self.state["left"][name] = self.state["left"].get(name), fingerprint(data)
        if data is not None:
            copy = self.keep_copy(name)
            if name == next(iter(self.own)):
                self.state["original"] = Path(copy).name
            if self.state["options"]["review"]:
                return  # the copy only records what was judged
            if known is None:
                note(self.state, f"The earlier {name} is kept as {copy}")
            elif known != fingerprint(data) and last_turn(self.state)["edited"]:
                note(self.state, f"Your edit to {name} is kept as {copy}")

    def keep_copy(self, name: str) -> str:
        return keep(at(name), self.folder).as_posix()

    def deliver(self, files: Files) -> None:
        """Write the approved files and store the run as approved: all of that, or none."""
        with contextlib.ExitStack() as undo:
            for name, data in self.encode(files).items():
                path, now = at(name), read_bytes(at(name))
                if now not in (self.own[name].data, data, None):
                    copy = self.keep_copy(name)
                    note(
                        self.state, f"{name} was edited during the run. That edit is kept as {copy}"
                    )
                if now != data:
                    undo.callback(put_back, path, now, mode_of(path))
                    replace(path, data)
            self.save()
            undo.pop_all()

    def lend(
        self, files: Files, job: Callable[[], T], is_output: IsOutput = lambda *_: False
    ) -> tuple[T, list[str]]:
        """Do a job with these texts in place. Also gives the files that it tampered with.

        A file that changes during one try, and not during a second, was saved by the user.
        """
        first: Changes = {}
        second: Changes = {}
        try:
            result = self.lend_once(files, job, is_output, first)
            if first:
                result = self.lend_once(files, job, is_output, second)
        except BaseException:
            # Nothing tells whose doing it was. The user is likelier to have saved their own file.
            first |= second
            second = {name: first[name] for name in first if name not in self.own}
            raise
        finally:
            for name, copy in {**first, **second}.items():
                if name in second:
                    other = f" The changed one is kept as {copy}" if copy else ""
                    fate = "put back" if at(name).exists() else "taken away"
                    note(self.state, f"{name} changed while the tests ran, and was {fate}.{other}")
                elif copy:
                    if at(name).is_file():
                        self.keep_copy(name)
                    replace(at(name), Path(copy).read_bytes(), mode_of(Path(copy)))
        return result, sorted(second)

    def lend_once(
        self, files: Files, job: Callable[[], T], is_output: IsOutput, changes: Changes
    ) -> T:
        lent, guarded = self.encode(files), self.guarded()
        ours = [] if self.state["options"]["review"] else self.own  # a review never writes them
        before = {name: self.back_up(name) for name in [*ours, *map(as_named, guarded)]}
        stamps = {path: changed_at(path) for path in guarded}
        due = {name: was["was"] for name, was in before.items()}
        self.state["undo"] = {"files": before, "lent": {n: digest(d) for n, d in lent.items()}}
        self.save()
        self.beat()
        try:
            for name, data in lent.items():
                put_back(at(name), data)
                due[name] = digest(data)
            for name in self.own:
                forget_bytecode(at(name))
            return job()
        finally:
            for path in self.guarded():
                name = as_named(path)
                if changed_at(path) != stamps.get(path) and is_output(name, name not in before):
                    due.pop(name, None)
                else:
                    due.setdefault(name, "")
            for name in due:
                path, was, found = at(name), before.get(name, ABSENT), fingerprint_of(at(name))
                if found != due[name]:
                    changes[name] = found and self.keep_copy(name)
                if name not in before and path.is_symlink():
                    path.unlink()  # a planted link, and not the file that it leads to
                elif found != was["was"]:
                    restore(path, was, self.folder)
            self.state["undo"] = {}
            self.save()

    def back_up(self, name: str) -> Backup:
        """Copies are named after their content, so that each is written once."""
        data = read_bytes(at(name))
        if data is None:
            return ABSENT
        copy, mode = f"guarded/{digest(data)}", mode_of(at(name))
        if not (self.folder / copy).exists():
            write_file(self.folder / copy, data, 0o600)
        return {"was": digest(data), "copy": copy, "mode": mode}

    def finish_taking_back(self) -> None:
        """A signal or a full disk may have left a draft in the place of the user's file."""
        undo = self.state["undo"]
        for name, lent in undo.get("lent", {}).items():
            if fingerprint_of(at(name)) == lent:
                restore(at(name), undo["files"][name], self.folder)

    def clear_copies(self) -> None:
        if not self.state["undo"]:
            shutil.rmtree(self.folder / "guarded", ignore_errors=True)

    def beat(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / HEARTBEAT).touch()


def changed_at(path: Path) -> int:
    """For a file that is gone, the latest that it can have gone."""
    if not path.exists():
        return changed_at(path.absolute().parent)
    return max(path.stat().st_mtime_ns, path.stat().st_ctime_ns)


def fingerprint(data: bytes | None) -> str:
    return "" if data is None else digest(data)


def fingerprint_of(path: Path) -> str:
    return fingerprint(read_bytes(path))


def restore(path: Path, was: Backup, folder: Path) -> None:
    put_back(path, (folder / was["copy"]).read_bytes() if was["copy"] else None, was["mode"])


def put_back(path: Path, data: bytes | None, mode: int | None = None) -> None:
    if read_bytes(path) == data:
        return
    try:
        replace(path, data, mode)
    except OSError:  # a full disk may still have room for the original where it was
        if data is None:
            raise
        path.write_bytes(data)
        forget_bytecode(path)
