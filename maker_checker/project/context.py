"""--context: from files, folders and globs to the text that the agents may read."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.place import at
from ..basics.text import Files, first_few, tidy
from ..state import HOME
from .encoding import MAX_INPUT, SNIFF, is_binary, read_text
from .git import fields, git
from .inputs import is_our_page, real_path
from .secrets import is_secret_file

NEEDS_GIT = (
    "--context needs git to tell what .gitignore leaves out, and git is missing or failed. "
    "Install git, or give each file its own --context."
)

Reasons = dict[str, str]  # by name: why it is left out, or "" if it is taken


def gather(patterns: Sequence[str], writable: Sequence[str], encoding: str = "") -> Files:
    """The files in the order of their patterns, and sorted by name within each."""
    seen = set(map(real_path, writable))  # A file counts once, and a --file is no context.
    sizes: Counter[str] = Counter()
    left_out: Reasons = {}
    for pattern in patterns:
        found = names_for(pattern)
        if all(found.values()):
            raise InputError(
                f"--context {pattern} gives no file. Check the path or the pattern. To send a "
                f"file that is left out, give its own path. Left out: {some_of(found)}."
            )
        for name, reason in sorted(found.items()):
            if reason:
                if HOME not in Path(name).parts:
                    left_out[name] = reason
            elif (path := real_path(name)) not in seen:
                seen.add(path)
                sizes[name] = path.stat().st_size if os.path.isfile(path) else 0
    total = sizes.total()
    if total > MAX_INPUT:
        raise InputError(
            f"--context comes to {total:,} bytes, over the size limit of 10 MB in all. Give fewer "
            f"files. The largest: {some_of(dict(sizes.most_common()))}."
        )
    files = {name: read_text(name, "--context", encoding)[0] for name in sizes}
    if patterns:
        say(f"Context: {total:,} bytes, about {total // 4:,} tokens: {some_of(sizes)}.", "dim")
    if left_out := {name: why for name, why in left_out.items() if name not in files}:
        say(f"Left out: {some_of(left_out)}.", "dim")
    return files


def names_for(pattern: str) -> Reasons:
    path = Path(os.path.expanduser(pattern))
    base = next(each for each in [path, *path.parents] if os.path.isdir(at(each)))
    # A path that exists is never a glob, so `[id].tsx` is just a name.
    if base != path and (os.path.lexists(at(path)) or not set(pattern) & set("*?[")):
        return {path.as_posix(): ""}
    glob, root = path.relative_to(base), real_path(base)
    if base == path or pattern.endswith(("**", "/", os.sep)):
        glob /= "**/*"
    if any("**" in part and part != "**" for part in glob.parts):
        raise InputError(f"--context {pattern}: ** stands alone. Write it like src/**/*.py")
    found = listing(root, glob.as_posix())
    return {(base / x).as_posix(): why or reason_to_leave(root, x) for x, why in found.items()}


def listing(root: Path, glob: str) -> Reasons:
    """What matches. git is asked only where something may be ignored, as not everyone has it."""
    visible = (path for path in root.glob(glob) if f"{os.sep}." not in str(path)[len(str(root)) :])
    folders = (folder for path in visible for folder in path.parents)
    if not any(os.path.exists(each / name) for each in folders for name in (".git", ".gitignore")):
        files = (path for path in root.glob(glob) if path.is_symlink() or not path.is_dir())
        return {str(path.relative_to(root)): "" for path in files}
    if not shutil.which("git"):
        raise InputError(NEEDS_GIT)
    with tempfile.TemporaryDirectory() as scratch:
        # An empty repository stands in where there is none, so that .gitignore files still count,
        # and also for a folder that is ignored itself, since the user has named it.
        git(root, "init", "--bare", "--template=", scratch)
        stand_in = ["--git-dir", scratch, "--work-tree"]
        for words in [], [*stand_in, str(real_path(""))], [*stand_in, "."]:
            if git(root, *words, "check-ignore", "--no-index", "-nv", ".").startswith("::"):
                break
        # To an empty index, every file is one of the "others".
        words += ["ls-files", "-z", "--others", "--exclude-standard", f":(glob){glob}"]
        ask = partial(git, root, *words, index=f"{scratch}/index", advice=NEEDS_GIT)
        ignored = dict.fromkeys(fields(ask("--ignored", "--directory")), "git-ignored")
        return ignored | dict.fromkeys(fields(ask()), "")


def reason_to_leave(root: Path, name: str) -> str:
    path = root / name
    try:
        is_hidden_by_windows = getattr(path.lstat(), "st_file_attributes", 0) & 2
        if is_hidden_by_windows or any(part.startswith(".") for part in Path(name).parts):
            return "hidden"
        if real_path(path) != path:  # In a folder that someone else wrote, it may lead to a secret.
            return "a link"
        if is_secret_file(path):
            return "a file of secrets"
        if not path.is_file():  # as is a repository inside this one
            return "not a regular file"
        if is_our_page(path):
            return "the loop's own"
        name.encode()  # A name that is not Unicode could be neither sent nor stored.
        with open(path, "rb") as file:
            return "binary" if is_binary(file.read(SNIFF)) else ""
    except (OSError, UnicodeError):
        return "unreadable"


def some_of(remarks: dict[str, Any]) -> str:
    """The first few names, each with its size or its reason."""
    shown = [f"{name} ({remark})" for name, remark in remarks.items()]
    return tidy(", ".join(first_few(shown))) or "nothing"
