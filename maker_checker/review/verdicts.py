"""A Checker's reply holds a verdict, and perhaps checks and a score. The rest is remarks.

Nothing here tries to tell whether a remark is a compliment or a defect. An approval that has
any is unclear, so loop.py asks for one word.
"""

import re

from ..basics.fences import Block, blocks_in, without_blocks
from ..basics.parsing import is_a_call, mended
from ..basics.text import CUT_OFF, load_json
from ..checks.reading import asserts, is_test
from ..lesson import Lesson
from ..project.languages import language_of

# A score opens its line, or follows the verdict: "Score: 95", "APPROVED (9/10)". One that
# stands in a sentence, as in "it returns score 0", is about the file's own scores.
SCORE = re.compile(
    r"""(?:^|(?<=^APPROVED)|(?<=^REJECTED)) [^\w\n]{0,9}
    (?: (?:\w+[ ](?=score.{1,12}/))? score[*:=" ]{1,5} | (?<=[ (])(?<!^-[ ])(?=[\d.]+/\d+\W*$) )
    (?P<mark>\d+\.?\d*) (?: [ ]?(?:/|out[ ]of)[ ]?(?P<scale>[1-9]\d*) [*)]* | [*).]*[ ]*$ )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# The titles that a model may put over those parts.
TITLE = re.compile(r"^[#* ]*(verdict|decision|checks)[* ]*(:[* ]*|$)", re.IGNORECASE | re.MULTILINE)


def verdict_in(lesson: Lesson, reply: str) -> bool | None:
    """loop.py reads the reply as it came, and then without what else it was asked to hold."""
    passed = lesson.read_verdict(reply)
    if passed is None:
        passed = lesson.read_verdict(words_of(reply))
    return None if passed and CUT_OFF in reply else passed


def word_in(lesson: Lesson, reply: str) -> bool | None:
    """Where one word was asked for, a first line that is that word decides, whatever follows."""
    passed = verdict_in(lesson, reply)
    if passed is None and CUT_OFF not in reply:
        return verdict_in(lesson, reply.strip().partition("\n")[0])
    return passed


def is_script(block: Block) -> bool:
    return language_of(block.language) == "bash"


def holds_checks(block: Block) -> bool:
    """A block that only quotes or rewrites the file does not."""
    body = mended(block.text)[1] if language_of(block.language) in ("python", "") else []
    only_asks = any(map(is_a_call, body)) and "def " not in block.text
    return is_script(block) or only_asks or any(asserts(x) or is_test(x) for x in body)


def blocks_of_checks(reply: str) -> list[Block]:
    return list(filter(holds_checks, blocks_in(reply)))


def words_of(reply: str) -> str:
    """The verdict and the remarks."""
    for block in reversed(blocks_of_checks(reply)):
        reply = reply[: block.start] + reply[block.end :]
    return SCORE.sub("", TITLE.sub("", reply)).strip()


def score_in(reply: str) -> float | None:
    """The lowest score given, out of 100."""
    review = load_json(reply.strip("`\n ").removeprefix("json"))
    text = f"score: {review.get('score')}" if isinstance(review, dict) else without_blocks(reply)
    scores = [float(mark) * 100 / float(scale or 100) for mark, scale in SCORE.findall(text)]
    return min(scores) if scores and max(scores) <= 100 else None
