"""--staged and --since: a change as git holds it, whatever lies in the working folder."""

import posixpath
from pathlib import PurePosixPath
from typing import NamedTuple

from .. import place
from ..console import say
from ..errors import InputError
from ..text import Files, paragraphs, tidy
from .diffs import unified
from .encoding import check_size, decode, is_binary
from .git import git, start_git

MAX_CHANGE = 1_000_000  # bytes in the changed files and the diff together
MAX_FILES = 300
SECRETS = ("*.env", ".env.*", ".envrc", ".netrc", "id_*sa", "id_ed25519", "*.pem", "*.key")
# The whole repository, less the run's own files.
PATHS = ("--", ":/", ":!STATE.md", ":!REPORT.md", ":(top,exclude,glob)**/.loop/**")
LIST = ("-c", "diff.relative=false", "diff", "--raw", "-z", "-M", "--no-abbrev")
EVENTS = {"A": "added", "D": "deleted", "M": "changed", "T": "changed in type"}
KINDS = {"120000": "a link", "160000": "a submodule"}  # by git's mode
ABSENT = "000000"


class Change(NamedTuple):
    diff: str  # empty only if nothing has changed; a new file is named here, and is whole below
    files: Files  # each text file as it is after the change
    notes: list[str]  # renames, deletions, and whatever is named but not sent


def read_change(staged: bool, since: str, encoding: str) -> Change:
    """From HEAD, or from where this branch left `since`, to the index or else to HEAD."""
    here = "/" + ask_git("rev-parse", "--show-prefix").removesuffix("\n")
    ends = [branch_point(since)] if since else []
    ends.append("--cached" if staged else "HEAD")
    if not staged and ask_git(*LIST, "HEAD", *PATHS):
        say("--since judges commits, so your uncommitted edits are not reviewed.", "yellow")
    # Each entry is ":old_mode new_mode old_id new_id status" and a name. A rename has two names.
    listing = ask_git(*LIST, "--ignore-submodules=none", *ends, *PATHS)
    if listing.count("\0:") >= MAX_FILES:
        raise InputError(f"The change has over {MAX_FILES} files. Review a smaller part of it.")

    fields, size = iter(listing.split("\0")[:-1]), 0
    diffs, files, notes = [], {}, []
    for entry in fields:
        old_mode, mode, old_id, new_id, status = entry[1:].split()
        old_name = named(next(fields), here)
        name = named(next(fields), here) if status.startswith("R") else old_name
        if status == "U":
            raise InputError(f"{name} has a merge conflict. Settle it and `git add` it first.")
        note = f"{name} was {EVENTS.get(status, f'renamed from {old_name}')}."
        if status == "M" and old_mode != mode:
            note += f" Its mode went from {old_mode} to {mode}."
        if any(PurePosixPath(each).match(glob) for each in (old_name, name) for glob in SECRETS):
            before, after, kind = "", "", "named like a file of secrets"
        else:
            before, old_kind = text_of(old_name, old_mode, old_id, encoding)
            after, kind = text_of(name, mode, new_id, encoding)
            kind = old_kind if status == "D" else kind
        if kind:
            note += f" It is {kind}, and is not sent."
        elif status != "D":
            files[name] = after
        if kind or status not in ("A", "M") or old_id == new_id:
            notes.append(note)
        # The lines are compared here, as git would show UTF-16 as binary and keys as they are.
        diffs.append(f"{note}\n{unified(name, before, after)}")
        size += len((after + diffs[-1]).encode())
        check_size(size, f"The change, with {name},", MAX_CHANGE)
    return Change(paragraphs(*diffs), files, notes)


def ask_git(*words: str, advice: str = "--staged and --since need a git repository.") -> str:
    try:
        failed, said = git(place.at(), *words)
    except OSError:
        raise InputError("--staged and --since need git, which is not installed.") from None
    if failed:
        raise InputError(tidy(f"{advice}\n{said}").strip())
    return said


def branch_point(since: str) -> str:
    advice = (
        f"--since {since} is not a branch, tag or commit that shares its history with this one. "
        "Check the name. A shallow clone needs `git fetch --unshallow` first."
    )
    # After the two dashes, git cannot take the name for an option.
    return ask_git("merge-base", "--", since, "HEAD", advice=advice).strip()


def named(from_top: str, here: str) -> str:
    name = tidy(posixpath.relpath(f"/{from_top}", here))
    return f"./{name}" if name.startswith("-") else name


def text_of(name: str, mode: str, blob: str, encoding: str) -> tuple[str, str]:
    """One version of a file as text. If it is not a text file, the second value says what it is."""
    if mode == ABSENT or mode in KINDS:
        return "", KINDS.get(mode, "")
    with start_git(place.at(), "cat-file", "blob", blob) as process:
        assert process.stdout
        data = process.stdout.read(MAX_CHANGE + 1)
    if is_binary(data):
        return "", "binary"
    check_size(len(data), f"{name}, in this change,", MAX_CHANGE)
    if process.returncode:
        raise InputError(f"git could not read {name}. Check the repository with `git fsck`.")
    return decode(data, name, encoding, name)[0], ""
