"""What a command's text and output give away. The control run decides; these explain."""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

# What differs between two runs of one failure: timings, addresses and temporary paths.
# In quotes, a thing that looks like a time is a value, and stays.
SECONDS = r" ?([mn\xb5]?s|sec\w*)\b(?!['\"])"
NOISE = [
    rf"(\b(in|took|after|time|elapsed)\W{{1,3}}|[(\[])[\d.]+{SECONDS}",  # in 3s, (12 ms)
    rf"\b\d+\.\d+{SECONDS}|duration\w*\W{{1,3}}[\d.]+",
    r"(?<!['\"\d])(\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d([.,]\d+)?(?!['\"\d])",  # the time of day
    r"\bat 0x[0-9a-f]+|\b0x[0-9a-f]{9,}|[0-9a-f]{6,16}>",  # an object's address
    r"(localhost|127\.0\.0\.1):\d+|\bpid\W{1,2}\d+",
    r"(/tmp|/var/folders|\\Temp)[/\\][^\s'\":]*",
    r"=+",  # pytest pads its timings with these
]

# The summaries of pytest, jest, mocha and cargo; of unittest; and of node --test.
RAN = re.compile(
    r"\b(\d{1,9}) (?:passed|failed|passing|failing)\b|^(?:#|\u2139) (?:pass|fail) (\d{1,9})$", re.M
)
SKIPPED = re.compile(
    r"\b(\d{1,9}) (?:skipped|xfailed|ignored|pending)\b|^(?:#|\u2139) skipped (\d{1,9})$", re.M
)
UNITTEST_TOTAL = re.compile(r"^Ran (\d{1,9}) tests? in ", re.M)
UNITTEST_SKIPPED = re.compile(r"^(?:OK|FAILED|NO TESTS RAN) \(.*\bskipped=(\d{1,9})", re.M)
FOUND_NONE = re.compile(
    r"^Ran 0 tests in |\bno tests ran in |^No tests found|^(#|\u2139) tests 0$|^running 0 tests"
    r"|^ *0 passing\b|\[no test files\]",
    re.M,
)
OTHER_SIGN_OF_TESTS = re.compile(r"^ok\s|^running [1-9]", re.M)
COMPLAINT = re.compile(r"\bFAIL|Error\b|^Traceback|\b[1-9]\d* failed", re.M)

QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
ENDS_IN_A_FILTER = re.compile(r"[^|]\|\s*(tail|head|tee|cat|sort|more|less|wc)\b[^|&;]*$")
FORBIDS = re.compile(r"(^|[;&|(])\s*! +\w?grep\b")
PIPE = "a pipe gives the exit code of its last command only"
MASKS = {
    "`||` hides the exit code of what stands before it": r"\|\|\s*(true|:|echo|exit( /b)? 0|ver)",
    PIPE: r"(?<!\|)\|(?!\|)",
    "only the last of the commands between `;` gives the exit code": r"[;\n]\s*\S",
    "`&` does not pass on the exit code of what stands before it": r"(?<![&>|])&(?![&>])",
    "that option turns failure into success": r"--exit-zero|--passWithNoTests",
    "it does not run any test": r"^\s*(true|:|exit 0|echo\b[^&]*)\s*$",
}


class Tally(NamedTuple):
    ran: int
    skipped: int


def tally(output: str) -> Tally:
    def total(pattern: re.Pattern[str]) -> int:
        return sum(int(found[found.lastindex or 0]) for found in pattern.finditer(output))

    if UNITTEST_TOTAL.search(output):
        skipped = total(UNITTEST_SKIPPED)
        return Tally(max(0, total(UNITTEST_TOTAL) - skipped), skipped)
    return Tally(total(RAN), total(SKIPPED))


def found_no_tests(output: str) -> bool:
    some = any(tally(output)) or OTHER_SIGN_OF_TESTS.search(output)
    return bool(FOUND_NONE.search(output)) and not some


def mask_in(command: str) -> str:
    """How the command itself may lose a failure. Only a guess: `a | grep -q ok` is honest."""
    bare = QUOTED.sub("''", command)
    return next((cause for cause, pattern in MASKS.items() if re.search(pattern, bare)), "")


def ends_in_a_filter(command: str) -> bool:
    return "pipefail" not in command and bool(ENDS_IN_A_FILTER.search(QUOTED.sub("''", command)))


def without_noise(output: str, names: list[str]) -> str:
    """What is left of a failure's output when only its values can differ."""
    for name in names:
        line_number = rf"({re.escape(Path(name).name)})(\", line |:)\d+"  # moves with each edit
        output = re.sub(line_number, r"\1", output)
    output = re.sub(re.escape(tempfile.gettempdir()) + r"[^\s'\":]*", "", output)
    return " ".join(re.sub("|".join(NOISE), "", output, flags=re.I).split())
