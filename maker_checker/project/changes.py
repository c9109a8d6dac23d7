"""--staged and --since: a change as git holds it, whatever lies in the working folder."""

import os
import posixpath
from pathlib import PurePosixPath

from .. import place
from ..console import say
from ..errors import InputError
from ..text import Files, paragraphs, tidy
from .diffs import unified
from .encoding import check_size, decode, is_binary
from .git import git

MAX_CHANGE = 1_000_000  # characters in the changed files and the diff together
MAX_FILES = 300
SECRETS = ("*.env", ".env.*", ".envrc", ".netrc", "id_*sa", "id_ed25519", "*.pem", "*.key")
# The whole repository, less the run's own files.
PATHS = ("--", ":/", ":!STATE.md", ":!REPORT.md", ":(top,exclude,glob)**/.loop/**")
LIST = (
    "-c",
    "diff.relative=false",
    "diff",
    "--raw",
    "-z",
    "-M",
    "--no-abbrev",
    "--ignore-submodules=dirty",
)
EVENTS = {"A": "added", "D": "deleted", "M": "changed", "T": "changed in type"}
KINDS = {"120000": "a link", "160000": "a submodule"}  # by git's mode
ABSENT = "000000"
SECRET = "named like a file of secrets"


def read_change(staged: bool, since: str, encoding: str) -> tuple[str, Files]:
    """The diff from HEAD, or from where this branch left `since`, to the index or else to HEAD.

    With it comes each text file as it is after the change. So the diff only names a new file.
    """
    here = "/" + os.fsdecode(ask_git("rev-parse", "--show-prefix")).strip("\n")
    start = [branch_point(since)] if since else []
    if not staged and ask_git(*LIST, "HEAD", *PATHS):
        say("--since judges commits, so your uncommitted edits are not reviewed.", "yellow")
    listing = ask_git(*LIST, *start, "--cached" if staged else "HEAD", *PATHS)
    if listing.count(b"\0:") >= MAX_FILES:
        raise InputError(f"The change has over {MAX_FILES} files. Review a smaller part of it.")

    # Each entry is ":old_mode new_mode old_id new_id status" and a name. A rename has two names.
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    diffs, files, size = [], {}, 0
    for entry in fields:
        old_mode, mode, old_id, new_id, status = entry[1:].split()
        name = old_name = named(next(fields), here)
        if status.startswith("R"):
            name = named(next(fields), here)
        if status == "U":
            raise InputError(f"{name} has a merge conflict. Settle it and `git add` it first.")
        note = f"{name} was {EVENTS.get(status, f'renamed from {old_name}')}."
        if status == "M" and old_mode != mode:
            note += f" Its mode went from {old_mode} to {mode}."
        before, old_kind = text_of(old_name, old_mode, old_id, encoding)
        after, kind = text_of(name, mode, new_id, encoding)
        if old_kind == SECRET or status == "D":
            after, kind = "", old_kind
        if kind:
            note += f" It is {kind}, and is not sent."
            say(note, "yellow")
        elif after.strip():
            files[name] = after
        # The lines are compared here, as git would show UTF-16 as binary and keys as they are.
        diffs.append(f"{note}\n{unified(name, before, after)}")
        size += len(after + diffs[-1])
        check_size(size, f"The change, with {name},", MAX_CHANGE)
    return paragraphs(*diffs), files


def ask_git(*words: str, advice: str = "--staged and --since need a git repository.") -> bytes:
    try:
        answer = git(place.at(), *words)
    except OSError:
        raise InputError("--staged and --since need git, which is not installed.") from None
    if answer.returncode:
        raise InputError(f"{advice}\n{answer.stderr.decode(errors='replace')}".strip())
    return answer.stdout


def branch_point(since: str) -> str:
    advice = (
        f"--since {since} is not a branch, tag or commit that shares its history with this one. "
        "Check the name. A shallow clone needs `git fetch --unshallow` first."
    )
    # After the two dashes, git cannot take the name for an option.
    return ask_git("merge-base", "--", since, "HEAD", advice=advice).decode().strip()


def named(from_top: str, here: str) -> str:
    name = tidy(posixpath.relpath(f"/{from_top}", here))
    return f"./{name}" if name.startswith("-") else name


def text_of(name: str, mode: str, blob: str, encoding: str) -> tuple[str, str]:
    """One version of a file as text. If it is not a text file, the second value says what it is."""
    if mode == ABSENT or mode in KINDS:
        return "", KINDS.get(mode, "")
    if any(map(PurePosixPath(name).match, SECRETS)):
        return "", SECRET
    data = ask_git("cat-file", "blob", blob, advice=f"git could not read {name}.")
    return ("", "binary") if is_binary(data) else (decode(data, name, encoding, name)[0], "")
