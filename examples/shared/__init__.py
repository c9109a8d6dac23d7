"""What the scripts in examples/ share. There is nothing to run in here."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))  # where loop.py is
