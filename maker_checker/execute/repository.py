"""What git adds to the copy: a .git for tests that ask it, and the files as they are staged."""

import os
from pathlib import Path

from ..project.trees import clone_for_tests, ignored_in
from .contents import Contents, Item, tree


def stand_in_for_git(top: Path, folder: Path) -> Contents:
    objects = clone_for_tests(top, folder)
    borrowed = {str(top / ".git/borrowed"): Item("shared", objects)} if objects else {}
    return moved(folder / ".git", top / ".git") | borrowed


def as_staged(found: Contents, top: Path, checkout: Path) -> Contents:
    """What git holds, and beside it only what git ignores, such as .venv and generated files."""
    ignored = ignored_in(top)
    kept = {path: item for path, item in found.items() if (path + os.sep).startswith(ignored)}
    return kept | moved(checkout, top)


def moved(old: Path, new: Path) -> Contents:
    """The items of one folder, as if they lay in another."""
    change = str(old), str(new)
    return {
        path.replace(*change): Item("link", item.source.replace(*change))
        if item.kind == "link"
        else item
        for path, item in tree(str(old))
    }
