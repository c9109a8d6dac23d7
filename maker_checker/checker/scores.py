"""The score that a Checker gives, for --min-score and the stop rules."""

import re

from ..model.thinking import THINKING
from .verdicts import MAX_REVIEW, spelled_out, without_markup

NOT_ITS_OWN_WORDS = [
    re.compile(THINKING, re.S | re.I),
    re.compile(r"^ *(```|~~~).*?(^ *\1|\Z)", re.S | re.M),  # a block of code
    re.compile(r"`[^`\n]+`"),
]
FENCE_ROUND_IT_ALL = re.compile(r"```(?:text|markdown)?\n([^`]*)```")
SCORE = re.compile(
    r'(?:\bscore[ :="]{1,4}|^APPROVED\W{1,9}(?=[\d.]{1,9}/))'
    r"(-?\d+\.?\d*)(?: ?(?:/|out of) ?(\d+))?",
    re.I | re.M,
)


def score_in(reply: str) -> float | None:
    """The lowest score given, out of 100."""
    review = spelled_out(reply)
    if len(review) > MAX_REVIEW:
        return None
    if fenced := FENCE_ROUND_IT_ALL.fullmatch(review):
        review = fenced[1]
    for pattern in NOT_ITS_OWN_WORDS:
        review = pattern.sub("(quoted)", review)
    found = SCORE.findall(without_markup(review))
    scores = [float(points) * 100 / (float(scale or 100) or 100) for points, scale in found]
    return min(scores) if scores and all(0 <= score <= 100 for score in scores) else None
