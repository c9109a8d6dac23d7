"""--context: from files, folders and globs to the text that the agents may read."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .. import place
from ..errors import InputError
from ..text import Files, tidy
from .encoding import MAX_INPUT, SNIFF, is_binary, read_text
from .git import fields, git
from .inputs import is_our_page, real_path
from .secrets import is_secret_file

MAX_CONTEXT = MAX_INPUT  # bytes in all the context files together
MOST_NAMED = 8
EVERYTHING = "**/*"
SECRETS = "a file of secrets"
NEEDS_GIT = (
    "--context needs git to tell what .gitignore leaves out, and git is missing or failed. "
    "Install git, or give each file its own --context."
)

Reasons = dict[str, str]  # by name: why it is left out, or "" if it is taken


class Context(NamedTuple):
    files: Files
    summary: str


def gather(patterns: Sequence[str], writable: Sequence[str], encoding: str = "") -> Context:
    """The files in the order of their patterns, and sorted by name within each."""
    seen = set(map(real_path, writable))  # A file counts once, and a --file is no context.
    sizes: dict[str, int] = {}
    left_out: Reasons = {}
    for pattern in patterns:
        found = names_for(pattern) if pattern else {}
        if all(found.values()):
            raise InputError(
                f"--context {pattern} gives no file. Check the path or the pattern. To send a "
                f"file that is left out, give its own path. Left out: {some_of(found)}."
            )
        for name in sorted(found):
            path = real_path(name)
            if found[name]:
                left_out[name] = found[name]
            elif path not in seen:
                seen.add(path)
                sizes[name] = path.stat().st_size if os.path.isfile(path) else 0

    total = sum(sizes.values())
    if total > MAX_CONTEXT:
        largest = dict(Counter(sizes).most_common())
        raise InputError(
            f"--context comes to {total:,} bytes, over the size limit of 10 MB in all. Give fewer "
            f"files. The largest: {some_of(largest)}."
        )
    files = {name: read_text(name, "--context", encoding)[0] for name in sizes}
    summary = f"Context: {total:,} bytes, about {total // 4:,} tokens: {some_of(sizes)}."
    if left_out := {name: why for name, why in left_out.items() if name not in files}:
        summary += f"\nLeft out: {some_of(left_out)}."
    return Context(files, summary if patterns else "")


def names_for(pattern: str) -> Reasons:
    path = Path(os.path.expanduser(pattern))
    base = next(each for each in [path, *path.parents] if os.path.isdir(place.at(each)))
    if base == path:
        return names_in(base, EVERYTHING)
    # A path that exists is never a glob, so `[id].tsx` is just a name.
    if os.path.lexists(place.at(path)) or not set(pattern) & set("*?["):
        return {path.as_posix(): ""}
    glob = path.relative_to(base).as_posix()
    if pattern.endswith(("**", "/", os.sep)):
        glob += f"/{EVERYTHING}"
    if any("**" in part and part != "**" for part in glob.split("/")):
        raise InputError(f"--context {pattern}: ** stands alone. Write it like src/**/*.py")
    return names_in(base, glob)


def names_in(base: Path, glob: str) -> Reasons:
    root = real_path(base)
    found = {}
    for name, reason in listing(root, glob).items():
        if hidden := hidden_part(Path(name)):
            found[(base / hidden).as_posix()] = "hidden"
        elif reason:
            found[(base / name).as_posix()] = reason
        elif name.endswith("/"):  # That is how git names a repository inside this one.
            found |= names_in(base / name, EVERYTHING)
        elif os.path.islink(root / name) or not os.path.isdir(root / name):
            found[(base / name).as_posix()] = reason_to_leave(root / name)
    return found


def hidden_part(path: Path) -> Path | None:
    """The path as far as its first name that begins with a dot."""
    return next((up for up in [*reversed(path.parents), path] if up.name.startswith(".")), None)


def listing(root: Path, glob: str) -> Reasons:
    """What matches. git is asked only where something may be ignored, as not everyone has it."""
    visible = (path for path in root.glob(glob) if not hidden_part(path.relative_to(root)))
    folders = (folder for path in visible for folder in path.parents)
    if not any(os.path.exists(each / name) for each in folders for name in (".git", ".gitignore")):
        return {path.relative_to(root).as_posix(): "" for path in root.glob(glob)}
    if not shutil.which("git"):
        raise InputError(NEEDS_GIT)
    with tempfile.TemporaryDirectory() as scratch:
        # To an empty index, every file is one of the "others".
        words = *repository_for(root, scratch), "ls-files", "-z", "--others", "--exclude-standard"
        ask = partial(git, root, *words, index=f"{scratch}/index", advice=NEEDS_GIT)
        wanted = f":(glob){glob}"
        ignored = dict.fromkeys(fields(ask("--ignored", "--directory", wanted)), "git-ignored")
        return ignored | dict.fromkeys(fields(ask(wanted)), "")


def repository_for(root: Path, scratch: str) -> list[str]:
    """The options under which git speaks for this folder.

    Outside a repository an empty one stands in, so that .gitignore files still count.
    A folder that the user named is taken even if it is ignored, and is then its own top.
    """
    home = real_path("")
    git(root, "init", "--bare", "--template=", scratch)
    stand_in = ["--git-dir", scratch, "--work-tree"]
    for options in [[], [*stand_in, str(home if home in root.parents else root)]]:
        if git(root, *options, "check-ignore", "--no-index", "-nv", ".").startswith("::"):
            return options  # No rule ignores it.
    return [*stand_in, str(root)]


def reason_to_leave(path: Path) -> str:
    try:
        if getattr(path.lstat(), "st_file_attributes", 0) & 2:  # how Windows hides a file
            return "hidden"
        if real_path(path) != path:  # In a folder that someone else wrote, it may lead to a secret.
            return "a link"
        if is_secret_file(path):
            return SECRETS
        if not path.is_file():
            return "not a regular file"
        if is_our_page(path):
            return "the loop's own"
        str(path).encode()  # A name that is not Unicode could be neither sent nor stored.
        with open(path, "rb") as file:
            return "binary" if is_binary(file.read(SNIFF)) else ""
    except (OSError, UnicodeError):
        return "unreadable"


def some_of(remarks: dict[str, Any]) -> str:
    """The first few names, each with its size or its reason. Files of secrets come first."""
    names = sorted(remarks, key=lambda name: remarks[name] != SECRETS)
    shown = [f"{name} ({remarks[name]})" for name in names]
    if len(shown) > MOST_NAMED:
        shown[MOST_NAMED:] = [f"and {len(shown) - MOST_NAMED:,} more"]
    return tidy(", ".join(shown)) or "nothing"
