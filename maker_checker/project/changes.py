"""--staged and --since: what a change does, and how much of it a Checker needs to read."""

import json
import posixpath
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from .. import place
from ..console import say
from ..errors import InputError
from ..text import Files, paragraphs, tidy
from .encoding import MAX_INPUT, Form, form_of, is_binary
from .git import fields, git, start
from .inputs import Own, is_our_page
from .secrets import hide, is_secret_file
from .trees import FAILED, SUBMODULE, check_out, ends_of_change

MAX_FILES = 300  # but for those that were only moved
MAX_DIFF = 1_000_000  # characters
LONG = 20_000  # characters, past which a file is shown by its changed parts
ALL_WHOLE = 100_000  # characters in all the files that are shown whole
GENERATED = (
    "*.lock",
    "*-lock.json",
    "*-lock.yaml",
    "*.lock.json",
    "npm-shrinkwrap.json",
    "go.sum",
    "*.min.js",
    "*.min.css",
)
EVENTS = {"A": "added", "D": "deleted", "M": "changed", "T": "changed in type"}
KINDS = {"120000": "a link", SUBMODULE: "a submodule"}  # by git's mode
DIFF = ("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "-U8")
PICTURE = "[a picture, left out]"
TOO_LARGE = (
    "The change, with {}, is over the size limit of 1 MB for its diff, or 10 MB for its files. "
    "Review a smaller part of it, or leave a file out by marking it -diff in .gitattributes."
)


class Entry(NamedTuple):
    """What git lists for one changed file. Where there is no file, its blob is all zeros."""

    old_mode: str
    mode: str
    old_blob: str
    blob: str
    status: str
    old_path: str  # from the top of the repository
    path: str
    attributes: list[str]  # diff, linguist-generated and filter, as .gitattributes gives them


class LeftOut(Exception):
    """A file is named and not sent. The message says what it is."""


class Change:
    def __init__(self, top: Path, tree: str, encoding: str) -> None:
        self.top, self.tree, self.encoding = top, tree, encoding
        self.here = git(place.at(), "rev-parse", "--show-prefix")
        self.diff = ""
        self.own: dict[str, Own] = {}  # the changed text files, as git holds them
        self.before: Files = {}  # by their new names; a new file has no entry
        self.shown: Files = {}  # those that a Checker gets whole

    def check_out(self, folder: Path) -> None:
        check_out(self.top, self.tree, folder)

    def add(self, file: Entry) -> None:
        name = self.name_of(file.path)
        event = EVENTS.get(file.status) or f"renamed from {self.name_of(file.old_path)}"
        note, parts = f"{name} was {event}.", ""
        if file.status not in "ADT" and file.old_mode != file.mode:
            note += f" Its mode went from {file.old_mode} to {file.mode}."
        try:
            check_kind(file)
            if file.old_blob != file.blob:
                parts = self.compare(name, file)
        except LeftOut as kind:
            note += f" It is {kind}, and is not sent."
            say(note, "yellow")
        self.diff = paragraphs(self.diff, f"{note}\n{parts}")

    def name_of(self, path: str) -> str:
        name = tidy(posixpath.relpath(f"/{path}", f"/{self.here}"))
        return f"./{name}" if name.startswith("-") else name

    def compare(self, name: str, file: Entry) -> str:
        """Take a text file into the change, and give its part of the diff."""
        old, form = self.read(name, file, file.old_blob), self.read(name, file, file.blob)
        parts = diff_of(name, old.text, form.text)
        total = sum(len(own.text) for own in self.own.values()) + len(form.text)
        if len(self.diff + parts) > MAX_DIFF or total > MAX_INPUT:
            raise InputError(TOO_LARGE.format(name))
        before, text = hide(old.text), hide(form.text)
        if (before, text) != (old.text, form.text):  # A part may hold just the middle of a key.
            parts = diff_of(name, before, text)
        if f'"{PICTURE}"' in text:
            say(f"The pictures in {name} are not sent.", "yellow")
        if not text.strip():
            return parts
        self.own[name] = Own(text, form, None)
        if before and "\n<<<<<<< " not in f"\n{before}":  # A conflict is nobody's original.
            self.before[name] = before
        room = ALL_WHOLE - sum(map(len, self.shown.values()))
        if file.status in "AM" and len(text) <= min(LONG, room):
            self.shown[name] = text
            return before and parts  # The diff of a new file would say it all again.
        return parts

    def read(self, name: str, file: Entry, blob: str) -> Form:
        if not blob.strip("0"):
            return Form(name)
        data = self.bytes_of("blob", blob)
        if is_binary(data):
            raise LeftOut("binary")
        if file.status == "D" and len(data) > LONG:
            raise LeftOut("long")
        if len(data) > MAX_INPUT:
            raise InputError(TOO_LARGE.format(name))
        form = form_of(data, name, self.encoding, name)
        if name.endswith(".ipynb"):
            form = form._replace(text=without_pictures(form.text))
        if file.attributes[2] != "unspecified":  # Tests need what the filter makes of it.
            form = form._replace(data=self.bytes_of("--filters", f"--path={file.path}", blob))
        return form

    def bytes_of(self, *blob: str) -> bytes:
        """What lies past the limit is never read, however much it is."""
        with start(self.top, "cat-file", *blob) as process:
            assert process.stdout
            data = process.stdout.read(MAX_INPUT + 1)
            if len(data) <= MAX_INPUT and process.wait():
                raise InputError(FAILED)
        return data


def read_change(staged: bool, since: str, encoding: str) -> Change:
    """From HEAD, or from where this branch left `since`, to the index or else to HEAD."""
    advice = "--staged and --since need a git repository."
    top = Path(git(place.at(), "rev-parse", "--show-toplevel", advice=advice))
    before, after = ends_of_change(top, staged, since)
    files = changed_files(top, before, after)
    if sum(file.old_blob != file.blob for file in files) > MAX_FILES:
        raise InputError(f"The change has over {MAX_FILES} files. Review a smaller part of it.")
    change = Change(top, after, encoding)
    for file in files:
        change.add(file)
    return change


def changed_files(top: Path, before: str, after: str) -> list[Entry]:
    """Less the loop's own."""
    listing = git(top, "diff-tree", "-r", "-z", "-M", before, after, "--", advice=FAILED)
    files, words = [], iter(fields(listing))
    for facts in words:  # ":old_mode mode old_blob blob status", then a path, or two for a rename
        path = old_path = next(words)
        if "R" in facts:
            path = next(words)
        if not ("/.loop/" in f"/{path}" or is_our_page(top / path)):
            files.append(Entry._make([*facts[1:].split(), old_path, path, []]))
    asked = "check-attr", "-z", "--stdin", "diff", "linguist-generated", "filter"
    said = fields(git(top, *asked, given="\0".join(file.path for file in files), advice=FAILED))
    for number, value in enumerate(said[2::3]):  # Each answer is a path, a name and a value.
        files[number // 3].attributes.append(value)
    return files


def check_kind(file: Entry) -> None:
    """What can be told without reading a file."""
    diff, generated, its_filter = file.attributes
    if is_secret_file(file.old_path) or is_secret_file(file.path):
        raise LeftOut("named like a file of secrets")
    if kind := KINDS.get(file.mode) or KINDS.get(file.old_mode):
        raise LeftOut(kind)
    if its_filter == "lfs":
        raise LeftOut("kept in Git LFS")
    if diff == "unset":
        raise LeftOut("marked -diff in .gitattributes")
    is_a_lock = generated == "unspecified" and any(map(PurePosixPath(file.path).match, GENERATED))
    if is_a_lock or generated in ("set", "true"):
        raise LeftOut("generated")


def diff_of(name: str, before: str, after: str) -> str:
    """Of the texts, as the blobs may be UTF-16, or hold secrets or pictures."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a").write_bytes(before.encode())
        Path(scratch, "b").write_bytes(after.encode())
        parts = git(Path(scratch), *DIFF, "a", "b").partition("\n@@")[2]
    if before != after and not parts:
        raise InputError(FAILED)
    return parts and f"--- a/{name}\n+++ b/{name}\n@@{tidy(parts)}"


def without_pictures(notebook: str) -> str:
    def bare(data: dict[str, Any]) -> dict[str, Any]:
        return data | {kind: PICTURE for kind in data if kind.startswith("image/")}

    try:
        cells = json.loads(notebook, object_hook=bare)
    except (ValueError, RecursionError):
        return notebook
    return tidy(json.dumps(cells, indent=1, ensure_ascii=False)) + "\n"
