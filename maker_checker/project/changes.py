"""--staged and --since: what a change does, and which of its files a Checker may read."""

import posixpath
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.place import at
from ..basics.text import Files, paragraphs, tidy
from .diffs import AROUND, unified
from .encoding import MAX_INPUT, Form, form_of, is_binary
from .git import fields, git, start
from .inputs import Own, is_our_page
from .secrets import hide, is_secret_file
from .trees import FAILED, ends_of_change

MAX_FILES = 300  # but for those that were only moved
MAX_DIFF = 1_000_000  # characters, with the new files
LONGEST_DELETED = 20_000  # bytes
GENERATED = (
    "*.lock *-lock.json *-lock.yaml *.lock.json npm-shrinkwrap.json go.sum *.min.js *.min.css"
)
EVENTS = {"A": "added", "D": "deleted", "M": "changed", "T": "changed in type"}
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


class LeftOut(Exception):
    """A file is named and not sent. The message says what it is."""


class Change:
    """From HEAD, or from where this branch left `since`, to the index or else to HEAD."""

    def __init__(self, staged: bool, since: str, encoding: str) -> None:
        advice = "--staged and --since need a git repository."
        self.top = Path(git(at(), "rev-parse", "--show-toplevel", advice=advice))
        before, self.tree = ends_of_change(self.top, staged, since)
        self.encoding, self.diff = encoding, ""
        self.own: dict[str, Own] = {}  # the changed text files, as git holds them
        self.before: Files = {}  # by their new names; a new file has no entry
        files = changed_files(self.top, before, self.tree)
        if sum(file.old_blob != file.blob for file in files) > MAX_FILES:
            raise InputError(f"The change has over {MAX_FILES} files. Review a smaller part of it.")
        here = git(at(), "rev-parse", "--show-prefix")
        for file in files:
            old, new = (tidy(posixpath.relpath(f"/{path}", f"/{here}")) for path in file[-2:])
            self.add(f"./{new}" if new.startswith("-") else new, old, file)

    def add(self, name: str, old_name: str, file: Entry) -> None:
        note, parts = f"{name} was {EVENTS.get(file.status, f'renamed from {old_name}')}.", ""
        try:
            if file.old_blob != file.blob:
                parts = self.compare(name, file)
        except LeftOut as kind:
            note += f" It is {kind}, and is not sent."
            say(note, "yellow")
        self.diff = paragraphs(self.diff, f"{note}\n{parts}")
        sizes = {each: len(own.text) for each, own in self.own.items()}
        new = sum(sizes[each] for each in sizes.keys() - self.before)
        if len(self.diff) + new > MAX_DIFF or sum(sizes.values()) > MAX_INPUT:
            raise InputError(TOO_LARGE.format(name))

    def compare(self, name: str, file: Entry) -> str:
        """Take a text file into the change, and give its part of the diff."""
        check_kind(self.top, file)
        old, new = self.read(name, file, file.old_blob), self.read(name, file, file.blob)
        before, text = hide(old.text), hide(new.text)
        if text.strip():
            self.own[name] = Own(text, new, None)
            if not before:
                return ""  # The diff of a new file would say it all again.
            self.before[name] = before
        return unified(name, before, text, AROUND)

    def read(self, name: str, file: Entry, blob: str) -> Form:
        """What lies past the limit is never read, however much it is."""
        if not blob.strip("0"):
            return Form(name)
        with start(self.top, "cat-file", "blob", blob) as process:
            assert process.stdout
            data = process.stdout.read(MAX_INPUT + 1)
            if is_binary(data):
                raise LeftOut("binary")
            if file.status == "D" and len(data) > LONGEST_DELETED:
                raise LeftOut("long")
            if len(data) > MAX_INPUT:
                raise InputError(TOO_LARGE.format(name))
            if process.wait():
                raise InputError(FAILED)
        return form_of(data, name, self.encoding, name)


def changed_files(top: Path, before: str, after: str) -> list[Entry]:
    """Less the loop's own."""
    listing = git(top, "diff-tree", "-r", "-z", "-M", before, after, "--", advice=FAILED)
    files, words = [], iter(fields(listing))
    for facts in words:  # ":old_mode mode old_blob blob status", then a path, or two for a rename
        old_path = next(words)
        path = next(words) if "R" in facts else old_path
        if not ("/.loop/" in f"/{path}" or is_our_page(top / path)):
            files.append(Entry._make([*facts[1:].split(), old_path, path]))
    return files


def check_kind(top: Path, file: Entry) -> None:
    """Leave out what shows without reading a file."""
    said = git(top, "check-attr", "-z", "diff", "linguist-generated", "filter", "--", file.path)
    diff, generated, its_filter = fields(said)[2::3]  # Each answer is a path, a name and a value.
    is_a_lock = any(map(PurePosixPath(file.path).match, GENERATED.split()))
    kinds = {
        "named like a file of secrets": any(map(is_secret_file, file[-2:])),
        "a link": "120000" in file[:2],  # git's modes for these two
        "a submodule": "160000" in file[:2],
        "kept in Git LFS": its_filter == "lfs",
        "marked -diff in .gitattributes": diff == "unset",
        "generated": generated in ("set", "true") or (is_a_lock and generated == "unspecified"),
    }
    for kind in filter(kinds.get, kinds):
        raise LeftOut(kind)
