"""A tree is git's word for all the files of a repository at one moment. A change is two trees."""

import os
import shutil
import tempfile
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from ..basics.console import say
from .git import fields, git
from .secrets import is_secret_file

FAILED = "git could not read the change."
UNSETTLED = "What is staged cannot be committed. Settle each merge conflict, and `git add` it."
# git would give away a secret that it tracks. Such a clone has the history, and no file's text.
NO_TEXTS = ["--no-local", "--filter=blob:none", "-ugit -c uploadpack.allowFilter=true upload-pack"]
NO_SUCH_START = (
    "--since {} is not a branch, tag or commit that shares its history with this one. "
    "Check the name. A shallow clone needs `git fetch --unshallow` first."
)


def ends_of_change(top: Path, staged: bool, since: str) -> tuple[str, str]:
    """The tree before the change, and the tree after it."""
    if not since and "PRE_COMMIT_TO_REF" in os.environ:  # `pre-commit run --from-ref A --to-ref B`
        tip = os.environ["PRE_COMMIT_TO_REF"]
        return branch_point(top, os.environ["PRE_COMMIT_FROM_REF"], tip), tip
    if staged:  # Before the first commit there is no HEAD, and so there were no files.
        before = branch_point(top, since) if since else git(top, "rev-parse", "--verify", "HEAD")
        return before or git(top, "mktree"), staged_tree(top)
    if git(top, "--no-optional-locks", "status", "--porcelain", "-uno"):
        say("--since judges commits, so your uncommitted edits are not reviewed.", "yellow")
    return branch_point(top, since), git(top, "rev-parse", "HEAD")


def branch_point(top: Path, since: str, tip: str = "HEAD") -> str:
    # After the two dashes, git cannot take a name for an option.
    return git(top, "merge-base", "--", since, tip, advice=NO_SUCH_START.format(since))


def staged_tree(top: Path) -> str:
    """From a copy of the index. In a hook, that may be one that git made for this commit alone."""
    index = top / git(top, "rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory() as scratch:
        if index.exists():
            shutil.copy2(index, f"{scratch}/index")
        return git(top, "write-tree", index=f"{scratch}/index", advice=UNSETTLED)


def check_out(top: Path, tree: str, folder: Path) -> None:
    """Write all but the files of secrets, as a clone would have them, with Git LFS and all."""
    paths = fields(git(top, "ls-tree", "-rz", "--name-only", tree, advice=FAILED))
    wanted = filterfalse(is_secret_file, paths)
    words = "checkout-index", "-fz", "--stdin", f"--prefix={folder.absolute().as_posix()}/"
    with tempfile.TemporaryDirectory() as scratch:
        git(top, "read-tree", tree, index=f"{scratch}/index", advice=FAILED)
        git(top, *words, given="\0".join(wanted), index=f"{scratch}/index", advice=FAILED)


def clone_for_tests(top: Path, folder: Path) -> str:
    """With the user's branch, tags and index, but no setting, hook or remote.

    Gives the folder of the user's from which it borrows the texts of the files, if it does.
    """
    if not shutil.which("git"):
        return ""
    index, objects = (top / git(top, "rev-parse", "--git-path", x) for x in ("index", "objects"))
    has_secrets = any(map(is_secret_file, fields(git(top, "ls-files", "-z"))))
    how = NO_TEXTS if has_secrets else ["--shared"]
    git(top, "clone", *how, "--no-checkout", "--template=", ".", str(folder))
    git(top, "config", f"--file={folder}/.git/config", "--remove-section", "remote.origin")
    with suppress(OSError):
        shutil.copy(index, folder / ".git/index")
    return "" if has_secrets else str(objects)


def ignored_in(top: Path) -> tuple[str, ...]:
    """The path of each file and folder that git ignores, with a slash at its end."""
    listed = git(top, "ls-files", "-zoi", "--exclude-standard", "--directory")
    return tuple(str(top / name) + os.sep for name in fields(listed))
