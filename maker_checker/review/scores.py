"""The score that a Checker gives, for --min-score and the stop rules."""

import re

from .verdicts import prose_of

# The first choice passes over what is in backticks, which is the file's and not the Checker's.
SCORE = re.compile(
    r'`[^`\n]+`|(?:\bscore[ :="]{1,4}|^APPROVED\W{1,9}(?=[\d.]{1,9}/))'
    r"(-?\d+\.?\d*)(?: ?(?:/|out of) ?(\d+))?",
    re.I | re.M,
)


def score_in(reply: str) -> float | None:
    """The lowest score given, out of 100."""
    found = SCORE.findall(prose_of(reply))
    scores = [float(mark) * 100 / (float(scale or 100) or 100) for mark, scale in found if mark]
    return min(scores) if scores and all(0 <= score <= 100 for score in scores) else None
