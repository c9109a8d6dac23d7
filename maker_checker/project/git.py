"""Running git, which alone knows what is ignored and what has changed."""

import os
import subprocess
from pathlib import Path


def git(folder: Path, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Raises OSError if git is not installed."""
    environment = dict(os.environ)
    if "GIT_WORK_TREE" not in environment:
        # A worktree's hooks are given GIT_DIR alone, which makes any folder look like the top.
        environment.pop("GIT_DIR", None)
    command = ["git", "--no-literal-pathspecs", "-c", "core.fsmonitor=", *words]
    return subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True)
