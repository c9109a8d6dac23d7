import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["-n", "2"], ["eggs", "rice"]),
        ([], ["bread", "eggs", "rice"]),
        (["-n", "0"], []),
        (["-n", "7"], ["milk", "tea", "bread", "eggs", "rice"]),
    ],
)
def test_lines(flags, lines):
    command = [sys.executable, "solution.py", *flags, "notes.txt"]
    assert subprocess.check_output(command, text=True).rstrip().splitlines() == lines
