"""The user's files are written once, on approval, and an edit of the user's own survives that."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError, NoFile, Stop
from ..place import at
from ..state import Round, State, copies_of, files_of, note
from ..text import Files, digest
from ..turns import last_turn
from .diffs import merged
from .disk import keep, read_bytes, replace, restore, write_file
from .encoding import MAX_INPUT, lines_of
from .inputs import Own, blank, read_own
from .secrets import hide

CLASH = """\
Your own changes to {name} cannot be merged with the approved draft, so no file was written.
The approved draft is {copy}"""


@dataclass
class Workspace:
    state: State
    own: dict[str, Own]
    save: Callable[[], None]
    delivered: dict[str, tuple[str, str]] = field(default_factory=dict)  # each text, then and now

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

    def save_draft(self, this: Round) -> None:
        encoded = self.encode(files_of(self.state, this["candidate"]))
        for name, copy in copies_of(self.state, this):
            if name in encoded and read_bytes(copy) != encoded[name]:
                write_file(copy, encoded[name])

    def keep_original(self, name: str) -> None:
        if self.state["change"]:
            return  # git has it
        data = self.own[name].data
        known, self.state["left"][name] = self.state["left"].get(name), fingerprint(data)
        if data is not None:
            copy = self.keep_copy(name)
            if name == next(iter(self.own)):
                self.state["original"] = Path(copy).name
            if known not in (None, fingerprint(data)) and last_turn(self.state)["edited"]:
                note(self.state, f"Your edit to {name} is kept as {copy}")

    def keep_copy(self, name: str) -> str:
        return keep(at(name), self.folder).as_posix()

    def deliver(self, files: Files, approved_copy: str) -> None:
        """Write the approved files and store the run as approved: all of that, or none."""
        plans, news = {}, []
        for name in filter(files.get, files):
            try:
                plans[name] = self.plan(name, files[name])
            except (InputError, NoFile):  # They touch, or what the user saved is not fit for it.
                raise Stop(CLASH.format(name=name, copy=approved_copy)) from None
        with contextlib.ExitStack() as undo:
            for name, (now, text, data) in plans.items():
                if text != now.text and data != now.data:
                    if now.data is not None:
                        news.append(f"The earlier {name} is kept as {self.keep_copy(name)}")
                    replace(at(name), data)
                    undo.callback(restore, at(name), now.data)
            self.save()
            undo.pop_all()
        self.state["notes"] += news
        for name, (now, text, _) in plans.items():
            self.delivered[name] = now.text, text
            if text != files[name]:
                note(self.state, f"{name} holds your own edit too, which has not been checked.")
            was = now.form.encoding
            if now.text not in ("", text) and (codec := now.form.encoding_for(text)) != was:
                note(self.state, f"{name} was {was}. It is now {codec}, as Python will read it.")

    def plan(self, name: str, approved: str) -> tuple[Own, str, bytes]:
        """The file as it is now, and the text and the bytes that it is to hold."""
        own = self.original(name)
        now = began = own._replace(text=hide(own.form.text))
        if read_bytes(at(name)) != own.data:
            now = read_own(name, self.state["options"]["encoding"], MAX_INPUT)
        base = began.text if own.base is None or own.data is None else own.base
        text = approved
        if now.text != base:
            text = "".join(merged(lines_of(base), lines_of(approved), lines_of(now.text)))
        return now, text, now.form.encode(text)


def fingerprint(data: bytes | None) -> str:
    return "" if data is None else digest(data)
