"""loop.py runs copied alone and from a wheel."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import GOOD, ROOT, read

import loop


def test_every_place_names_the_same_sdk_range():
    files = ["requirements.txt", "pyproject.toml", "loop.py"]
    ranges = [re.findall(r"openrouter[><=][\d.,<>=]+", read(ROOT / name)) for name in files]
    assert len(ranges[0]) == 1 and ranges[0] == ranges[1] == ranges[2]


def test_it_runs_copied_alone():
    shutil.copy(ROOT / "loop.py", ".")
    subprocess.run([sys.executable, "loop.py", "t"], check=True)
    assert read("solution.py") == GOOD


def test_it_runs_from_a_wheel(monkeypatch):
    Path("source").mkdir()
    for name in ("loop.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "./source"], check=True)
    monkeypatch.setenv("PYTHONPATH", "site")
    command = [next(Path("site").glob("*/maker-checker*")), "t", "--max-requests", "1"]
    done = subprocess.run(command, capture_output=True)
    assert b"To carry on: maker-checker --resume" in done.stdout


@pytest.mark.parametrize(
    ("word", "code", "words"),
    [("--version", 0, loop.__version__), ("--help", 0, "--resume"), ("t", 2, "pip install")],
)
def test_without_the_sdk_help_works_and_a_run_says_what_to_install(word, code, words):
    done = subprocess.run([sys.executable, "-I", "-S", ROOT / "loop.py", word], capture_output=True)
    assert done.returncode == code and words.encode() in done.stdout + done.stderr
