"""--context: from files, folders and globs to the text that the agents may read."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import place
from ..errors import InputError
from ..text import Files, tidy
from .encoding import MAX_INPUT, SNIFF, is_binary, read_text
from .git import git
from .inputs import real_path
from .locks import LOCK

MAX_CONTEXT = MAX_INPUT  # bytes in all the context files together
LOGS = ("STATE.md", "REPORT.md")
MOST_NAMED = 8
CHECK_IGNORE = ("check-ignore", "--no-index")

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
                f"hidden or ignored file, give its own path. Left out: {some_of(found)}."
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
        return names_in(base, lambda _: True)
    # A path that exists is never a glob, so `[id].tsx` is just a name.
    if os.path.lexists(place.at(path)) or not set(pattern) & set("*?["):
        return {path.as_posix(): ""}
    below = path.relative_to(base).as_posix()
    if pattern.endswith(("**", "/", os.sep)):
        below += "/**/*"
    try:
        wanted = {each for match in real_path(base).glob(below) for each in [match, *match.parents]}
    except ValueError as error:
        raise InputError(f"--context {pattern}: {error}. Write it like src/**/*.py") from None
    return names_in(base, lambda each: each in wanted)


def names_in(base: Path, is_wanted: Callable[[Path], bool]) -> Reasons:
    root, found = real_path(base), {}
    with tempfile.TemporaryDirectory() as scratch:
        repository = repository_for(root, scratch)
        folders = [root]
        while folders:  # One level at a time, so that nothing inside an ignored folder is read.
            level = [each for folder in folders for each in folder.glob("*") if is_wanted(each)]
            ignored, folders = ignored_among(level, root, repository), []
            for each in level:
                name = (base / each.relative_to(root)).as_posix()
                reason = "git-ignored" if each in ignored else reason_to_leave(each)
                if not reason and each.is_dir():
                    folders.append(each)
                elif not name.endswith(LOCK):  # The run's own lock is not worth a word.
                    found[name] = reason
    return found


def repository_for(root: Path, scratch: str) -> list[str] | None:
    """The options under which git speaks for this folder, or None if there is no git.

    Outside a repository an empty one stands in, so that .gitignore files still count.
    A folder that the user named is taken even if it is ignored, and is then its own top.
    """
    home = real_path("")
    stand_in = ["--git-dir", scratch, "--work-tree"]
    try:
        git(root, "init", "--bare", "--template=", scratch)
    except OSError:
        return None
    for options in [[], [*stand_in, str(home if home in root.parents else root)]]:
        if git(root, *options, *CHECK_IGNORE, ".").returncode == 1:  # 1 means "not ignored".
            return options
    return [*stand_in, str(root)]


def ignored_among(paths: list[Path], root: Path, repository: list[str] | None) -> set[Path]:
    if repository is not None:
        names = b"\0".join(b"./" + bytes(path.relative_to(root)) for path in paths)
        answer = git(root, *repository, *CHECK_IGNORE, "-z", "--stdin", given=names)
        if answer.returncode in (0, 1):
            return {root / name for name in os.fsdecode(answer.stdout).split("\0")}
    elif not any((up / ".gitignore").exists() for path in paths for up in path.parents):
        return set()
    raise InputError(
        "--context needs git to tell what .gitignore leaves out, and git is missing or failed. "
        "Install git, or give each file its own --context."
    )


def reason_to_leave(path: Path) -> str:
    try:
        # Windows hides a file by an attribute, and not by its name.
        if path.name.startswith(".") or getattr(path.lstat(), "st_file_attributes", 0) & 2:
            return "hidden"
        if path.name in LOGS and (path.parent == real_path("") or path.with_name(".loop").exists()):
            return "the loop's own"
        if real_path(path) != path:  # In a folder that someone else wrote, it may lead to a secret.
            return "a link"
        path.name.encode()  # A name that is not Unicode could be neither sent nor stored.
        if path.is_dir():
            return "" if os.access(path, os.R_OK | os.X_OK) else "unreadable"
        if not path.is_file():
            return "not a regular file"
        with open(path, "rb") as file:
            return "binary" if is_binary(file.read(SNIFF)) else ""
    except (OSError, UnicodeError):
        return "unreadable"


def some_of(remarks: dict[str, Any]) -> str:
    """The first few names, each with its size or its reason."""
    shown = [f"{name} ({remark})" for name, remark in remarks.items()]
    if len(shown) > MOST_NAMED:
        shown[MOST_NAMED:] = [f"and {len(shown) - MOST_NAMED:,} more"]
    return tidy(", ".join(shown)) or "nothing"
