"""A Checker's reply: a plain yes, a plain no, or a reason to ask again.

Only the opening of a reply can decide. The words after it can do no more than raise a
doubt, and a doubt costs one short request.
"""

import contextlib
import functools
import json
import re
from collections.abc import Callable
from typing import Any

from ..model.thinking import without_reasoning
from ..text import CUT_OFF, tidy, two_ends

Reader = Callable[[str], bool | None]
VERDICT_KEYS = ("decision", "verdict", "approved")
MAX_FEEDBACK = 11_950
MAX_REVIEW = 100_000  # no review is that long: the model is going round and round

# ---- Who reads a review ----------------------------------------------------------------


def lesson_first(read_verdict: Reader) -> Reader:
    """loop.py's read_verdict, with help where it gives up and a guard on its yes."""

    def reading(review: str) -> bool | None:
        text = review.removesuffix(CUT_OFF)
        cut_off = review[len(text) :]
        answer = without_reasoning(text)
        passed = read_verdict(answer + cut_off)
        opening, remarks = verdict_and_remarks(answer)

        # A verdict that stands where the lesson looks for it was declined on purpose.
        first_line = answer.strip().partition("\n")[0].strip("*#. \r")
        if passed is None and first_line != "APPROVED" and not first_line.startswith("REJECTED"):
            if opening and any(doubt in remarks for doubt in lesson.DOUBTS):
                return None
            passed = opening

        # Whoever empties DOUBTS wants a yes taken at its word.
        if passed and (cut_off or (lesson.DOUBTS and gives_doubt(remarks))):
            return None
        return passed

    return reading


# ---- The opening -----------------------------------------------------------------------

BLOCK = re.compile(r"^ *(```|~~~).*?(^ *\1|\Z)", re.S | re.M)
MARKUP = re.compile(
    r"^ *(```\w*$|#+|[-+] |\d{1,2}[.)] )|\*|\b_{1,3}|_{1,3}\b"
    r"|</?verdict>|[\u2705\u2714\u2713\ufe0f]",  # a tag, or a tick
    re.M,
)
# "Verdict:", "Final decision:" or a heading such as "Code Review"
LABEL = r"(\w+ ){0,2}(verdict|decision|status|review|assessment|approval)( *: *\n?|\n)"
YES = r"approved?|approved: true|(?<=\[\[)finished|(?<=verdict: )pass|(?<=decision: )pass"
NO = r"reject(ed)?|(not[\s_]|un)approved|approved: false|changes[ _]requested|revise|fail"
# A yes has to end its sentence: "APPROVED once..." and "APPROVED with..." are not plain.
OPENING = re.compile(
    rf"({LABEL}){{0,3}}(\u274c ?)?[`\[]{{0,2}}"
    rf"((?P<yes>{YES})[`\]]{{0,2}}( ?$|[.!]|(?=\W+(score|[\d.]+/)))"
    rf"|({NO})[`\]]{{0,2}}( ?$|[.!,]|:(?! none)| [-\u2013\u2014]))",
    re.I | re.M,
)


def verdict_and_remarks(reply: str) -> tuple[bool | None, str]:
    """The verdict that a reply opens with, if it does, and the prose that follows."""
    words = prose_of(reply)
    if opening := OPENING.match(words):
        return bool(opening["yes"]), words[opening.end() :]
    return None, words.partition("\n")[2]


def prose_of(reply: str) -> str:
    """The Checker's own words, in plain lines, none of them empty."""
    lines = MARKUP.sub("", BLOCK.sub(unless_code, spelled_out(reply))).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def unless_code(block: re.Match[str]) -> str:
    """Checks are there to be run, so their words are neither a verdict nor a doubt."""
    text = block[0]
    is_code = "(" in text or "=" in text or "assert" in text
    return "(code)" if is_code and "```json" not in text else text


# ---- Cause for doubt, after a yes ------------------------------------------------------

SENTENCE_END = re.compile(r"\n(?!none\b)|[.!?;](?:\s|$)|,? but ", re.I)
SECOND_THOUGHTS = re.compile(
    r"(?-i:\b(REJECT(ED)?|REVISE|FAIL(ED)?)\b|^if\b)"
    r"|(^|: ?\"?)(reject(ed)?|revise|fail(ed)?|no)($|[\":,])|approved\"?: false"
    r"|^(but|however|unfortunately|once|provided|wait|actually)\b|\b(to|be) reject"
    r"|(not|n['\u2019]t) (approve|correct|handle|work|meet|match)\b"
    r"|\b(must|needs? to|should) be (fixed|corrected|addressed)|\bneeds work|severity\W+high"
    r"|\b(if|once|after) you\b|\bbefore (merg|ship|releas)",
    re.I,
)
FAULT = re.compile(
    r"\b(critical|major|blocking|bug|defect|flaw|off.by.one|vulnerability|infinite loop"
    r"|wrong|incorrect(ly)?|broken|incomplete|violates|crashes|leaks|hangs|fails"
    r"|tests? failed)(\b|_)",
    re.I,
)
# What takes the sting out of a fault: "no crashes", "Critical: none"
DENIAL = re.compile(r"(?<!is )\b(no|not|nothing|never|without)\b|\b(none|non|nor)\b", re.I)
QUOTED_OR_WORD = re.compile(r"`[^`]*`|\"[^\"]*\"|\B'[^']*'|\b[a-z]+\.[a-z]+|\b([^\W\d_]{2,})\b")


def gives_doubt(remarks: str) -> bool:
    return len(remarks) > MAX_REVIEW or any(
        SECOND_THOUGHTS.search(sentence.strip())
        or (FAULT.search(sentence) and not DENIAL.search(sentence))
        or is_foreign(sentence)
        for sentence in SENTENCE_END.split(remarks)
    )


def is_foreign(sentence: str) -> bool:
    """Doubt is noticed in English alone, so a sentence in another language may hide a defect.

    It is foreign if three of its words, and most of them, are strange. A word with letters
    beyond ASCII counts as three, as some languages put no spaces between their words.
    """
    words = list(filter(None, QUOTED_OR_WORD.findall(sentence.lower())))
    strange = sum(1 if word.isascii() else 3 for word in words if word not in english())
    return strange >= 3 and strange > len(words) / 2


@functools.cache
def english() -> set[str]:
    """The words of the manual that comes with Python, and those that the Checker is told."""
    from pydoc_data.topics import topics

    text = " ".join([lesson.CHECKER_SYSTEM_PROMPT, *topics.values()])
    return {word.strip(".,:;()") for word in text.lower().split()}


# ---- The review, for the Maker ---------------------------------------------------------


AT_MOST_A_SCORE = re.compile(r"(score|confidence|out of|[\W\d])*", re.I)


def as_feedback(reply: str) -> str:
    """The review as the Maker gets it."""
    return two_ends(spelled_out(reply), MAX_FEEDBACK)


def gives_no_reason(reply: str) -> bool:
    """Whether the reply is a verdict and at most a score, which leaves nothing to act on."""
    words = prose_of(reply)
    opening = OPENING.match(words)
    return bool(AT_MOST_A_SCORE.fullmatch(words, opening.end() if opening else 0))


def spelled_out(reply: str) -> str:
    """The review without thinking. One that opens with a JSON object is put in plain lines."""
    answer = without_reasoning(reply).lstrip("\ufeff")
    body = answer.removeprefix("```json").lstrip()
    if body.startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            # Pairs are kept in place of dicts, so that a key that is given twice is seen twice.
            pairs, end = json.JSONDecoder(object_pairs_hook=tuple).raw_decode(body)
            verdict_first = sorted(pairs, key=lambda pair: pair[0] not in VERDICT_KEYS)
            answer = in_words(tuple(verdict_first), "\n") + body[end:].removeprefix("\n```")
    return tidy(answer)


def in_words(item: Any, between: str = "; ") -> str:
    """JSON as lines of `key: value`, less the empty lists."""
    if isinstance(item, tuple):
        return between.join(f"{key}: {in_words(value)}" for key, value in item if value != [])
    if isinstance(item, list):
        return "".join(f"\n- {in_words(each)}" for each in item)
    return str(item)
