"""Make the environment .venv, and install into it what the loop needs.

python3 install.py                          to run the loop
python3 install.py requirements-dev.txt     to run its tests too
"""

import os
import subprocess
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
VENV = os.path.join(HERE, ".venv")
PYTHON = os.path.join(VENV, "Scripts/python.exe" if os.name == "nt" else "bin/python")

if sys.hexversion < 0x030A0000:
    sys.exit("This Python is too old: get 3.10 or later at python.org, and open a new terminal.")


def succeeds(*command: str) -> bool:
    return subprocess.run(command).returncode == 0


def can(code: str) -> bool:
    if not os.path.exists(PYTHON):
        return False
    return subprocess.run([PYTHON, "-c", code], stderr=subprocess.DEVNULL).returncode == 0


# An environment that works is kept, with all that you have installed in it. One that an older
# Python made is made anew.
if not can("import sys; assert sys.version_info >= (3, 10)"):
    if not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit(1)
elif not can("import pip"):  # uv leaves it out
    succeeds(PYTHON, "-m", "ensurepip")

needs = os.path.join(HERE, sys.argv[1] if sys.argv[1:] else "requirements.txt")
print("Installing into .venv...", flush=True)
pip = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
sys.exit(0 if succeeds(*pip, "--only-binary", ":all:", "-r", needs) else 1)
