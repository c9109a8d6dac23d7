"""What loop.py gains when this folder stands beside it. Every module here is private."""

import argparse
import importlib
import os
import signal
import sys
from typing import Any

# All that the package uses of loop.py. You may change what they do, but not what they are called.
LESSON_NAMES = """
    __version__ MODEL OUTPUT_FILE MAX_ROUNDS TIMEOUT CHECKER_TEMPERATURE DEFAULT_TASK
    MAKER_SYSTEM_PROMPT CHECKER_SYSTEM_PROMPT VERDICT_RULES FILE_RULES QUESTION
    CUT_OFF NO_FILE DOUBTS CHECKS STOP_RULES Verdict Run Stop Hiccup BadInput
    ask_once call_agent connect say printable user fenced show make has_a_file parses read_verdict
    checker_approves approved out_of_rounds apply_stop_rules run_loop
    inline quote write_page save_state write_report
"""
COMMAND = "maker-checker"  # once it is installed


def meet_the_lesson(lesson: dict[str, Any]) -> None:
    """Make `import loop` mean the file whose globals these are, however it was started."""
    if gone := [name for name in LESSON_NAMES.split() if name not in lesson]:
        print(
            f"loop.py no longer has {', '.join(gone)}, which the folder maker_checker needs.\n"
            "Put the old name back, or copy your loop.py to another folder and run it alone.",
            file=sys.stderr,
        )
        sys.exit(2)
    # A file that was loaded by its path has no entry in sys.modules, so this stands in for it.
    stand_in: Any = argparse.Namespace()
    stand_in.__dict__ = lesson
    sys.modules.setdefault("loop", sys.modules.get(lesson["__name__"], stand_in))
    if lesson["__name__"] == "__main__" or os.path.basename(sys.argv[0]).startswith(COMMAND):
        # Loading the package takes a moment, and there is nothing to save yet. An exception
        # could be lost or disguised inside an import, so Ctrl-C ends the process outright.
        before = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
        importlib.import_module("maker_checker.seam")
        signal.signal(signal.SIGINT, before)
