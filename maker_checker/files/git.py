"""Running git, which alone knows what is ignored and what has changed."""

import os
from pathlib import Path
from subprocess import PIPE, Popen


def start_git(folder: Path, *words: str) -> Popen[bytes]:
    """Raises OSError if git is not installed."""
    environment = dict(os.environ)
    if "GIT_WORK_TREE" not in environment:
        # A worktree's hooks are given GIT_DIR alone, which makes any folder look like the top.
        environment.pop("GIT_DIR", None)
    command = ["git", "--no-literal-pathspecs", "-c", "core.fsmonitor=", *words]
    return Popen(command, cwd=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)


def git(folder: Path, *words: str, given: bytes = b"") -> tuple[int, str]:
    """The exit code, and what git printed: its answer, or else its complaint."""
    process = start_git(folder, *words)
    answer, complaint = process.communicate(given)
    return process.returncode, os.fsdecode(complaint if process.returncode else answer)
