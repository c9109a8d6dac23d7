"""A repository as git holds it at one moment, whatever lies in the working folder."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..console import say
from ..errors import InputError
from .git import fields, git, start
from .secrets import is_secret_file

SUBMODULE = "160000"  # git's mode for one
FAILED = "git could not read the change."
NO_SUCH_START = (
    "{} is not a branch, tag or commit that shares its history with this one. "
    "Check the name. A shallow clone needs `git fetch --unshallow` first."
)


class Snapshot(NamedTuple):
    top: Path  # of the working folder
    tree: str  # git's name for the files

    @contextlib.contextmanager
    def as_an_index(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as scratch:
            git(self.top, "read-tree", self.tree, index=f"{scratch}/index", advice=FAILED)
            yield f"{scratch}/index"

    def attributes(self, paths: list[str], *names: str) -> dict[tuple[str, str], str]:
        """What .gitattributes says of each path: "set", "unset", "unspecified" or a value."""
        with self.as_an_index() as index:
            words = "check-attr", "--cached", "-z", "--stdin", *names
            said = fields(git(self.top, *words, given="\0".join(paths), index=index, advice=FAILED))
        return {(said[at], said[at + 1]): said[at + 2] for at in range(0, len(said), 3)}

    def read(self, limit: int, *blob: str) -> bytes:
        """A file's first bytes. The rest is never read, however large it is."""
        with start(self.top, "cat-file", *blob) as process:
            assert process.stdout
            data = process.stdout.read(limit)
            if len(data) < limit and process.wait():
                raise InputError(FAILED)
        return data

    def check_out(self, folder: Path) -> None:
        """Write all but the files of secrets, as a clone would have them, with Git LFS and all."""
        wanted = []
        for entry in fields(git(self.top, "ls-tree", "-rz", self.tree, advice=FAILED)):
            mode, _, commit, path = entry.replace("\t", " ", 1).split(" ", 3)
            if mode == SUBMODULE and (self.top / path / ".git").exists():
                Snapshot(self.top / path, commit).check_out(folder / path)
            elif not is_secret_file(path):
                wanted.append(path)
        with self.as_an_index() as index:
            words = "checkout-index", "-fz", "--stdin", f"--prefix={folder.absolute().as_posix()}/"
            git(self.top, *words, given="\0".join(wanted), index=index, advice=FAILED)


def ends_of_change(top: Path, staged: bool, since: str) -> tuple[Snapshot, Snapshot]:
    """Before and after."""
    tip = "HEAD"
    if not since and "PRE_COMMIT_TO_REF" in os.environ:  # `pre-commit run --from-ref A --to-ref B`
        since, tip = os.environ.get("PRE_COMMIT_FROM_REF", tip), os.environ["PRE_COMMIT_TO_REF"]
        staged = False
    if since:
        # After the two dashes, git cannot take the name for an option.
        advice = NO_SUCH_START.format(f"--since {since}")
        old = git(top, "merge-base", "--", since, tip, advice=advice)
    else:
        old = merged_by_git(top) or commit_of(top, "HEAD") or git(top, "mktree", advice=FAILED)
    if not staged and git(top, "--no-optional-locks", "status", "--porcelain", "-uno"):
        say("--since judges commits, so your uncommitted edits are not reviewed.", "yellow")
    return Snapshot(top, old), Snapshot(top, staged_tree(top) if staged else commit_of(top, tip))


def commit_of(top: Path, name: str) -> str:
    return git(top, "rev-parse", "--quiet", "--verify", name)


def merged_by_git(top: Path) -> str:
    """During a merge: what git made of it, conflict markers and all. The user did the rest."""
    theirs = commit_of(top, "MERGE_HEAD")
    return theirs and git(top, "merge-tree", "--write-tree", "HEAD", theirs).partition("\n")[0]


def staged_tree(top: Path) -> str:
    """From a copy of the index. In a hook, that may be one that git made for this commit alone."""
    index = top / git(top, "rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory() as scratch:
        if index.exists():
            shutil.copy2(index, f"{scratch}/index")
        advice = "What is staged cannot be committed. Settle each merge conflict, and `git add` it."
        return git(top, "write-tree", index=f"{scratch}/index", advice=advice)
