import subprocess
import sys

import pytest


def split(line):
    command = [sys.executable, "solution.py", *line.split()]
    return subprocess.check_output(command, text=True).strip()


def test_shares():
    assert split("100 4 --tip 10") == "Each pays 27.50"
    assert split("59.97 3") == "Each pays 19.99"
    assert split("80 1 --tip 25") == "Each pays 100.00"


@pytest.mark.parametrize("line", ["10 0", "10 -2"])
def test_nobody(line):
    with pytest.raises(subprocess.CalledProcessError):
        split(line)
