"""What git adds to the copy: a .git for tests that ask it, and the files as they are staged."""

import os
import shutil
from pathlib import Path

from ..project.git import fields, git
from .contents import Item, is_secret, tree


def names(top: Path, *words: str) -> list[str]:
    return [os.path.normpath(top / name) for name in fields(git(top, "ls-files", "-z", *words))]


def stand_in_for_git(top: Path, folder: Path) -> dict[str, Item]:
    """A .git with the user's branch, tags and index, but none of their settings or hooks."""
    if not shutil.which("git") or any(map(is_secret, names(top))):  # git would give that away
        return {}
    index, objects = (
        top / git(top, "rev-parse", "--git-path", each) for each in ("index", "objects")
    )
    git(top, "clone", "--shared", "--no-checkout", "--template=", ".", str(folder))
    if not (folder / ".git").is_dir():
        return {}
    if index.is_file():
        shutil.copy(index, folder / ".git/index")
    made = moved(str(folder / ".git"), str(top / ".git"))
    return made | {str(top / ".git/borrowed"): Item("shared", str(objects))}


def as_staged(found: dict[str, Item], top: Path, checkout: Path) -> dict[str, Item]:
    """What git holds, and beside it only what git ignores, such as .venv and generated files."""
    ignored = names(top, "--others", "--ignored", "--exclude-standard", "--directory")
    starts = tuple(path + os.sep for path in ignored)
    kept = {path: item for path, item in found.items() if (path + os.sep).startswith(starts)}
    staged = moved(str(checkout), str(top))
    return kept | {path: item for path, item in staged.items() if not is_secret(path)}


def moved(old: str, new: str) -> dict[str, Item]:
    """The items of one folder, as if they lay in another."""
    return {
        path.replace(old, new): Item("link", item.source.replace(old, new))
        if item.kind == "link"
        else item
        for path, item in tree(old)
    }
