"""What a command's output gives away. The control run decides, and these explain."""

import re
from pathlib import Path

from ...basics.text import digest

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
FILTERS = ("tail", "head", "tee", "cat", "sort")


def tally(output: str) -> tuple[int, int]:
    """How many tests ran, and how many were skipped."""
    total, skipped = (sum(map(int, re.findall(each, output))) for each in (TOTAL, SKIPPED))
    return total - skipped, skipped


def ends_in_a_filter(command: str) -> bool:
    """Such a command may well fail on a file that does not compile, and still tests nothing."""
    start, _, end = command.rpartition("| ")
    return bool(start) and end.startswith(FILTERS) and "&&" not in end and "pipefail" not in start


def without_noise(output: str, names: list[str]) -> str:
    """What is left of a failure's output when only its values can differ."""
    line_numbers = [rf"{re.escape(Path(name).name)}(\", line |:)\d+" for name in names]
    text = re.sub("|".join(line_numbers + NOISE), "", output, flags=re.I)
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


def complaints_in(gist: str) -> list[str]:
    """A fingerprint of each line, but for those that count the tests, as progress changes them."""
    lines = (line for line in gist.split("\n") if not (any(tally(line)) or line.endswith("%]")))
    return sorted({digest(line)[:8] for line in lines})
