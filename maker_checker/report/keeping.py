"""Copies in the run's folder: of the user's files as they were, and of each draft."""

from ..basics.place import at
from ..parts import Run
from ..project.disk import fingerprint, keep, read_bytes, write_file
from ..state import Round, copies_of, files_of


def keep_original(run: Run, name: str) -> None:
    state, data = run.state, run.own[name].data
    state["left"][name] = fingerprint(data)
    if data is not None:
        copy = keep(at(name), state["folder"])
        state["original"] = state["original"] or copy.name


def save_draft(run: Run, this: Round) -> None:
    copies = copies_of(run.state, this)
    for name, data in run.encode(files_of(run.state, this["candidate"])).items():
        if read_bytes(at(copies[name])) != data:
            write_file(at(copies[name]), data)
