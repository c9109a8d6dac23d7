"""What the tests of the runner share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from maker_checker.execute.runner import Runner
from maker_checker.execute.supplies import Supplies

posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell and links")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
both_ways = pytest.mark.usefixtures("namespace_or_none")


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def runner_for(*named, has_tests=False, mentioned=(), **options):
    def encode(files):
        return {name: text.encode() for name, text in files.items()}

    return Runner(Supplies(named, mentioned, has_tests), encode, **options)


def python(runner, code, draft=None, seconds=60, **options):
    return runner.run([runner.python, "-c", code], draft or {}, seconds, **options)


def lay_out(files, start_in="."):
    """Files by their names; a string of names makes each with its own name as its text."""
    if isinstance(files, str):
        files = {name: f"# {name}\n" for name in files.split()}
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    os.chdir(start_in)


def git(*words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    return subprocess.check_output(["git", *identity, *words], text=True).strip()
