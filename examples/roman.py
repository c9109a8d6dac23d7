"""Take a failing pytest suite to green. Options are passed on to loop.py."""

import sys

from shared import scratch

TASK = "Fix numerals.py so that it converts 1 to 3999 to and from standard Roman numerals."


def main(extra: list[str]) -> int:
    files = ["--file", "numerals.py", "--context", "test_numerals.py"]
    return scratch.exit_code(scratch.run("roman", [TASK, *files, "--test", scratch.PYTEST], extra))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
