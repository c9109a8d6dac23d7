"""Words for how some examples, or some of a Checker's checks, went."""

from ..basics.text import first_few
from ..state import Trials


def counted(trials: Trials) -> str:
    count = [trial["passed"] for trial in trials].count
    return f"{count(True)} passed, {count(False)} failed, {count(None)} not run"


def broken_examples(examples: Trials) -> Trials:
    """Those that a draft has to pass, and fails."""
    return [each for each in examples if each["passed"] is False and each.get("gate")]


def listed(title: str, trials: Trials, passed: bool | None) -> str:
    """Those that ended this way, under a title, or "" if none did."""
    lines = [trial["said"] for trial in trials if trial["passed"] is passed]
    return "\n- ".join([f"{title}:", *first_few(lines)]) if lines else ""


def clipped(text: str, limit: int = 200) -> str:
    """One short line, with nothing in it that a terminal would obey."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: limit + 1])
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def proof_of_change(trials: Trials, kind: str = "tests") -> str:
    """What those that pass did on the user's original files, if they were run there."""
    before = [x["before"] for x in trials if x["passed"] and x.get("before") is not None]
    if not before:
        return ""
    if all(before):
        return f"None of the {kind} shows a difference: all passed before the change too."
    return (
        f"{before.count(False)} of the {len(before)} {kind} failed before the change, and pass now."
    )
