"""Runs a script as Python would, but without those prompts of input() that an example leaves out.

The argument is the script, and LOOP_EXPECTED holds what it should print.
"""

import builtins
import os
import runpy
import sys

if __name__ == "__main__":
    script, expected, ask = sys.argv[1], os.environ["LOOP_EXPECTED"], input
    vars(builtins)["input"] = lambda prompt="": ask(prompt if str(prompt) in expected else "")
    sys.argv, sys.path[0] = [script], os.path.dirname(os.path.abspath(script))
    runpy.run_path(script, run_name="__main__")
