"""Running git, which alone knows what is ignored and what has changed."""

import os
import subprocess
from pathlib import Path

from ..basics.errors import InputError

# A large file is streamed, and an index of our own leaves nothing in .git.
SETTINGS = "-c core.bigFileThreshold=10m -c core.splitIndex=false -c core.fsmonitor="
GIT = ["git", "--no-literal-pathspecs", *SETTINGS.split()]
NO_GIT = "--staged and --since need git, which is not installed."


def start(folder: Path, *words: str, index: str = "") -> subprocess.Popen[bytes]:
    """With `index`, git uses that file in place of the user's index."""
    environment = dict(os.environ)
    if "GIT_WORK_TREE" not in environment:
        # A worktree's hooks are given GIT_DIR alone, which makes any folder look like the top.
        environment.pop("GIT_DIR", None)
    if index:
        environment["GIT_INDEX_FILE"] = index
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            [*GIT, *words], cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
    except OSError:
        raise InputError(NO_GIT) from None


def git(folder: Path, *words: str, given: str = "", index: str = "", advice: str = "") -> str:
    """What git printed. If it fails, that is an InputError with `advice`, or else nothing."""
    with start(folder, *words, index=index) as process:
        output, errors = process.communicate(given.encode(errors="surrogateescape"))
    if process.returncode and advice:
        raise InputError(f"{advice}\n{errors.decode(errors='replace')}".strip())
    return output.decode(errors="surrogateescape").removesuffix("\n")


def fields(output: str) -> list[str]:
    """What a command lists under -z."""
    return output.split("\0")[:-1]
