import subprocess
import sys


def printed(text):
    return subprocess.check_output([sys.executable, "solution.py"], input=text, text=True).strip()


def test_the_example():
    assert printed("bo 7\nal 4\nbo 8\n") == "al 4.0\nbo 7.5"


def test_blank_lines_and_rounding():
    assert printed("cy 1\n\ncy 1\nal 10\n\ncy 2\n") == "al 10.0\ncy 1.3"
