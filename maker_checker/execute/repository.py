"""What git adds to the copy: a .git for tests that ask it, and the files as they are staged."""

import os
import shutil
from pathlib import Path

from ..project.git import fields, git
from .contents import Item, is_secret, tree

# git would give away a secret that it tracks. Such a clone has the history, and no file's text.
NO_TEXTS = ["--no-local", "--filter=blob:none", "-ugit -c uploadpack.allowFilter=true upload-pack"]


def stand_in_for_git(top: Path, folder: Path) -> dict[str, Item]:
    """A .git with the user's branch, tags and index, but no setting, hook or remote."""
    if not shutil.which("git"):
        return {}
    index, objects = (top / git(top, "rev-parse", "--git-path", x) for x in ("index", "objects"))
    has_secrets = any(map(is_secret, fields(git(top, "ls-files", "-z"))))
    how = NO_TEXTS if has_secrets else ["--shared"]
    git(top, "clone", *how, "--no-checkout", "--template=", ".", str(folder))
    if not (folder / ".git").is_dir():
        return {}
    git(folder, "config", "--file=.git/config", "--remove-section", "remote.origin")
    if index.is_file():
        shutil.copy(index, folder / ".git/index")
    borrowed = {} if has_secrets else {str(top / ".git/borrowed"): Item("shared", str(objects))}
    return moved(folder / ".git", top / ".git") | borrowed


def as_staged(found: dict[str, Item], top: Path, checkout: Path) -> dict[str, Item]:
    """What git holds, and beside it only what git ignores, such as .venv and generated files."""
    listed = git(
        top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    ignored = tuple(os.path.normpath(top / name) + os.sep for name in fields(listed))
    kept = {path: item for path, item in found.items() if (path + os.sep).startswith(ignored)}
    return kept | moved(checkout, top)


def moved(old: Path, new: Path) -> dict[str, Item]:
    """The items of one folder, as if they lay in another."""
    change = str(old), str(new)
    return {
        path.replace(*change): Item("link", item.source.replace(*change))
        if item.kind == "link"
        else item
        for path, item in tree(str(old))
    }
