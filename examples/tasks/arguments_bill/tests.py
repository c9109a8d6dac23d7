import subprocess
import sys


def split(line):
    command = [sys.executable, "solution.py", *line.split()]
    return subprocess.run(command, capture_output=True, text=True)


def test_shares():
    assert split("100 4 --tip 10").stdout.strip() == "Each pays 27.50"
    assert split("59.97 3").stdout.strip() == "Each pays 19.99"
    assert split("80 1 --tip 25").stdout.strip() == "Each pays 100.00"


def test_nobody():
    assert split("10 0").returncode != 0
    assert split("10 -2").returncode != 0
