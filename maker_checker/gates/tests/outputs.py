"""What a command's output gives away. The control run decides, and these explain."""

import re
import shutil
import sys
from pathlib import Path

from .guarded import words_of

# What differs between two runs of one failure: timings, addresses and temporary paths.
# In quotes, a thing that looks like a time is a value, and stays.
SECONDS = r" ?([mn\xb5]?s|sec\w*)\b(?!['\"])"
NOISE = [
    rf"(\b(in|took|after|time|elapsed)\W{{1,3}}|[(\[])[\d.]+{SECONDS}",  # in 3s, (12 ms)
    rf"\b\d+\.\d+{SECONDS}|duration\w*\W{{1,3}}[\d.]+",
    r"(?<!['\"\d])(\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d([.,]\d+)?(?!['\"\d])",  # the time of day
    r"\bat 0x[0-9a-f]+|\b0x[0-9a-f]{9,}|[0-9a-f]{6,16}>",  # an object's address
    r"(localhost|127\.0\.0\.1):\d+|\bpid\W{1,2}\d+",
    r"(\$LOOP_SCRATCH|/tmp|/var/folders|[/\\]Temp)[/\\][^\s'\":]*",
    r"=+",  # pytest pads its timings with these
]
# The summaries of pytest, jest, mocha and cargo; of unittest; and of node --test.
TOTAL = r"(?m)(?:^Ran |^\W tests |\b(?=\d+ (?:pass|fail|skip|xfail|pend)))(\d{1,9})"
SKIPPED = r"(?:skipped[= ]|\b(?=\d+ (?:skipped|xfailed|pending)))(\d{1,9})\b"
PRINTED_FAILURE = re.compile(r"^\W*(FAIL|Assertion failed|Test Failed)(?!\w*\W+0\b)", re.M)
# How sh, Python and pytest say that a name on the command line does not exist.
NOT_FOUND = re.compile(
    r"^\S*sh: .*?([^\s:]+): (?:not found|command not found|No such file)"
    r"|python.*: No module named ([\w.]+)"
    r"|can't open file '(?:[^'\n]*[/\\])?([^'\n]+)'"
    r"|file or directory not found: (\S+)",
    re.M,
)
CMD_BUILTINS = """call cd chdir cls copy del dir echo erase exit for if md mkdir move path popd
    pushd rd rem ren rename rmdir set setlocal start type ver"""
FILTERS = ("tail", "head", "tee", "cat", "sort")


def tally(output: str) -> tuple[int, int]:
    """How many tests ran, and how many were skipped."""
    total, skipped = (sum(map(int, re.findall(each, output))) for each in (TOTAL, SKIPPED))
    return total - skipped, skipped


def missing_programs(command: str, output: str) -> set[str]:
    """The words of the command that its output says do not exist."""
    missing = {Path("".join(found)).name for found in NOT_FOUND.findall(output[:1000])}
    if sys.platform == "win32":  # cmd complains in the user's language, but quotes the name
        for step in command.replace(">&", ">").replace("|", "&").split("&"):
            program = step.strip().partition(" ")[0]
            is_program = program.lower() in CMD_BUILTINS.split() or shutil.which(program)
            if f'"{program}"' in output[:300].replace("'", '"') and not is_program:
                missing.add(Path(program).name)
    return missing & {Path(word).name for word in words_of(command)}


def may_mask(command: str) -> bool:
    """Whether the command itself may lose a failure. Only a hint: `a | grep -q ok` is honest."""
    unquoted = "".join(command.split('"')[::2])
    return "|" in unquoted or ";" in unquoted


def ends_in_a_filter(command: str) -> bool:
    """Such a command may well fail on a file that does not compile, and still tests nothing."""
    start, _, end = command.rpartition("| ")
    return bool(start) and end.startswith(FILTERS) and "&&" not in end and "pipefail" not in start


def without_noise(output: str, names: list[str]) -> str:
    """What is left of a failure's output when only its values can differ."""
    line_numbers = [rf"{re.escape(Path(name).name)}(\", line |:)\d+" for name in names]
    return " ".join(re.sub("|".join(line_numbers + NOISE), "", output, flags=re.I).split())
