import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("numbers", "second"),
    [("4 9 2 9 7", "7"), ("3 3 3", "NONE"), ("8", "NONE"), ("-5 -1 -10", "-5"), ("10 9 100", "10")],
)
def test_second(numbers, second):
    text = f"{len(numbers.split())}\n{numbers}\n"
    printed = subprocess.check_output([sys.executable, "solution.py"], input=text, text=True)
    assert printed.strip() == second
