"""--staged and --since: what a change does, and how much of it a Checker needs to read."""

import json
import posixpath
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from .. import place
from ..console import say
from ..errors import InputError
from ..text import Files, paragraphs, tidy
from .encoding import MAX_INPUT, SNIFF, Form, form_of, is_binary
from .git import fields, git
from .inputs import Own, is_our_page
from .secrets import hide, is_secret_file
from .snapshots import FAILED, SUBMODULE, Snapshot, ends_of_change

MAX_FILES = 300  # but for those that were only moved
MAX_DIFF = 1_000_000  # characters
LONG = 20_000  # characters, past which a file is shown by its changed parts
ALL_WHOLE = 100_000  # characters in all the files that are shown whole
GENERATED = ("*.lock", "*[.-]lock.*", "npm-shrinkwrap.json", "go.sum", "*.min.js", "*.min.css")
EVENTS = {"A": "added", "D": "deleted", "M": "changed", "T": "changed in type"}
KINDS = {"120000": "a link", SUBMODULE: "a submodule"}  # by git's mode
DIFF = ("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text")
PICTURE = "[a picture, left out]"
TOO_LARGE = (
    "The change, with {}, is over the size limit of {}. Review a smaller part of it, "
    "or leave a file out by marking it -diff in .gitattributes."
)
Attributes = dict[tuple[str, str], str]


class Version(NamedTuple):
    """A file on one side of the change."""

    path: str  # from the top of the repository
    mode: str
    blob: str  # all zeros if there is no such file


class LeftOut(Exception):
    """A file is named and not sent. The message says what it is."""


@dataclass
class Change:
    after: Snapshot
    diff: str = ""
    own: dict[str, Own] = field(default_factory=dict)  # the changed text files, as git holds them
    before: Files = field(default_factory=dict)  # by their new names; a new file has no entry
    shown: Files = field(default_factory=dict)  # those that a Checker gets whole

    def check_out(self, folder: Path) -> None:
        self.after.check_out(folder)


def read_change(staged: bool, since: str, encoding: str) -> Change:
    """From HEAD, or from where this branch left `since`, to the index or else to HEAD."""
    advice = "--staged and --since need a git repository."
    top = Path(git(place.at(), "rev-parse", "--show-toplevel", advice=advice))
    before, after = ends_of_change(top, staged, since)
    entries = changed_files(before, after)
    if sum(old.blob != new.blob for _, old, new in entries) > MAX_FILES:
        raise InputError(f"The change has over {MAX_FILES} files. Review a smaller part of it.")
    paths = [new.path for _, _, new in entries]
    attributes = after.attributes(paths, "diff", "filter", "linguist-generated")
    reader = Reader(
        Change(after), attributes, encoding, git(place.at(), "rev-parse", "--show-prefix")
    )
    for entry in entries:
        reader.add(*entry)
    return reader.change


def changed_files(before: Snapshot, after: Snapshot) -> list[tuple[str, Version, Version]]:
    listing = git(after.top, "diff-tree", "-rzM", before.tree, after.tree, advice=FAILED)
    entries, words = [], iter(fields(listing))
    # Each is ":old_mode new_mode old_blob new_blob status" and a path. A rename has two paths.
    for entry in words:
        old_mode, mode, old_blob, blob, status = entry[1:].split()
        old = Version(next(words), old_mode, old_blob)
        new = Version(next(words) if status.startswith("R") else old.path, mode, blob)
        if not (".loop/" in new.path or is_our_page(after.top / new.path)):
            entries.append((status, old, new))
    return entries


@dataclass
class Reader:
    change: Change
    attributes: Attributes
    encoding: str
    here: str  # the run's folder, from the top

    def add(self, status: str, old: Version, new: Version) -> None:
        name = self.name_of(new)
        note = f"{name} was {EVENTS.get(status) or f'renamed from {self.name_of(old)}'}."
        if status not in "ADT" and old.mode != new.mode:
            note += f" Its mode went from {old.mode} to {new.mode}."
        try:
            self.check_kind(old, new)
            lines = "" if old.blob == new.blob else self.compare(name, status, old, new)
        except LeftOut as kind:
            note, lines = f"{note} It is {kind}, and is not sent.", ""
        if name in self.change.own and PICTURE in self.change.own[name].text:
            note += " Its pictures are not sent."
        if note.endswith("not sent."):
            say(note, "yellow")
        self.change.diff = paragraphs(self.change.diff, f"{note}\n{lines}")

    def name_of(self, version: Version) -> str:
        name = tidy(posixpath.relpath(f"/{version.path}", f"/{self.here}"))
        return f"./{name}" if name.startswith("-") else name

    def check_kind(self, old: Version, new: Version) -> None:
        """What can be told without reading the file."""
        if is_secret_file(old.path) or is_secret_file(new.path):
            raise LeftOut("named like a file of secrets")
        if kind := KINDS.get(new.mode) or KINDS.get(old.mode):
            raise LeftOut(kind)
        if self.attributes[new.path, "filter"] == "lfs":
            raise LeftOut("kept in Git LFS")
        if self.attributes[new.path, "diff"] == "unset":
            raise LeftOut("marked -diff in .gitattributes")
        generated = self.attributes[new.path, "linguist-generated"]
        is_a_lock = generated == "unspecified" and any(
            map(PurePosixPath(new.path).match, GENERATED)
        )
        if is_a_lock or generated in ("set", "true"):
            raise LeftOut("generated")

    def compare(self, name: str, status: str, old: Version, new: Version) -> str:
        """Take the file into the change, and give its part of the diff."""
        change, is_gone = self.change, status == "D"
        was, form = self.read(name, old, is_gone), self.read(name, new, is_gone)
        room = min(LONG, ALL_WHOLE - sum(map(len, change.shown.values())))
        is_whole = status in "AM" and len(form.text) <= room
        margin = 3 if is_whole else 12  # lines on each side of a changed part
        lines = self.diff(name, was.text, form.text, margin)  # Too much is refused unscanned.
        before, text = hide(was.text), hide(form.text)
        if (before, text) != (was.text, form.text):  # A part may hold just the middle of a key.
            lines = self.diff(name, before, text, margin)
        if text.strip():
            change.own[name] = Own(text, form, None)
            if is_whole:
                change.shown[name] = text
            if before and "\n<<<<<<< " not in f"\n{before}":  # A conflict is nobody's original.
                change.before[name] = before
        if sum(len(own.text) for own in change.own.values()) > MAX_INPUT:
            raise InputError(TOO_LARGE.format(name, "10 MB of files"))
        return "" if is_whole and status == "A" else lines

    def read(self, name: str, version: Version, is_gone: bool) -> Form:
        if not version.blob.strip("0"):
            return Form(name)
        snapshot = self.change.after
        data = snapshot.read(MAX_INPUT + 1, "blob", version.blob)
        if is_binary(data[:SNIFF]) or is_binary(data):
            raise LeftOut("binary")
        if is_gone and len(data) > LONG:
            raise LeftOut("long")
        if len(data) > MAX_INPUT:
            raise InputError(TOO_LARGE.format(name, "10 MB of files"))
        form = form_of(data, name, self.encoding, name)
        if name.endswith(".ipynb"):
            form = form._replace(text=without_pictures(form.text))
        if self.attributes.get((version.path, "filter"), "unset") not in ("unset", "unspecified"):
            words = "--filters", f"--path={version.path}", version.blob  # as tests expect it
            form = form._replace(data=snapshot.read(10 * MAX_INPUT, *words))
        return form

    def diff(self, name: str, before: str, after: str, margin: int) -> str:
        """Of the texts and not the blobs, which may be UTF-16, or hold secrets and pictures."""
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "a").write_bytes(before.encode())
            Path(scratch, "b").write_bytes(after.encode())
            git(Path(scratch), *DIFF, f"-U{margin}", "--output=diff", "a", "b")
            parts = Path(scratch, "diff").read_bytes().decode(errors="replace").partition("\n@@")[2]
        if before != after and not parts:
            raise InputError(FAILED)
        if len(self.change.diff) + len(parts) > MAX_DIFF:
            raise InputError(TOO_LARGE.format(name, "1 MB of diff"))
        return parts and f"--- a/{name}\n+++ b/{name}\n@@{parts}"


def without_pictures(notebook: str) -> str:
    def bare(data: dict[str, Any]) -> dict[str, Any]:
        return data | {kind: PICTURE for kind in data if kind.startswith("image/")}

    try:
        cells = json.loads(notebook, object_hook=bare)
    except (ValueError, RecursionError):
        return notebook
    return tidy(json.dumps(cells, indent=1, ensure_ascii=False)) + "\n"
