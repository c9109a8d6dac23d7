"""A repository in the current folder, as a user would make one."""

import subprocess
from pathlib import Path

GUARD = "    if not b:\n        return None\n"
SAFE = f"def divide(a, b):\n{GUARD}    return a / b\n"
UNSAFE = SAFE.replace(GUARD, "")
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def git(*words, check=True):
    return subprocess.run(["git", *words], check=check, capture_output=True, text=True).stdout


def save(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def stage(files):
    save(files)
    git("add", "-A")


def commit(files):
    stage(files)
    git("commit", "-m", "A commit")
