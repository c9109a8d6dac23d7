"""Read what follows a call: "-> 3", "should raise ValueError", the next line of a transcript."""

import re
from typing import NamedTuple

from .literals import LONGEST, read_value


class Outcome(NamedTuple):
    """What a call is said to give.

    The notes are "returns" (it is a result, and not something printed), "about" (a rounded
    number), "truth" (any true or false value will do) and "as text" (it is shown by print).
    """

    form: str  # a key of LINKS, or "assert", "transcript" or "pasted"
    end: int
    value: str = ""
    raises: str = ""
    notes: frozenset[str] = frozenset()


# Blanks, and Markdown's code and bold marks. It takes all of them, so that nothing backtracks.
GAP = r"(?:[ \t`]|(?<![ ])\*\*(?![\w(])|(?<=[ ])\*\*(?![ ])){0,80}(?![ \t`])"
WRAP = rf"{GAP}(?:\n{GAP})?"
ARROW = r"(?:-{1,3}>|={1,3}>|[\u2192\u21d2\u21a6\u2794\u279c\u279d\u279e\u27a1\u27f6\u27f9]\ufe0f?)"
GIVE = (
    r"(?:return|give(?: back)?|yield|produce|output|be(?: equal to)?|equal|evaluate to|result in"
    r"|come to|raise|throw|fail with|==)"
)
GIVES = (
    r"(?:(?:return|give|yield|produce|output|equal|raise|throw)s|(?:evaluates|is equal) to"
    rf"|results in|is|(?:will|would|to) {GIVE}|returning|return)"
)
SHOULD = (
    r"(?:(?:should|must|shall|(?:ought|needs|has|is (?:supposed|expected|meant)) to)"
    rf"(?: (?:now|still|always|instead|also|then|just|really))?\s{GIVE}"
    r"|expect(?:ed|s)?(?: (?:output|result|value))?(?: is)?)"
)
OBSERVED = (
    r"(?:(?:currently|now|still|actually|wrongly|incorrectly|just|only) \w+|returned|gave|raised"
    r"|threw|was|got|get|actual|is (?:returning|giving)|gives me"
    r"|prints|crashes|fails|hangs|is wrong)"
)
ASIDE = rf"{WRAP}(?:(?:#|//|,|\(|{ARROW}){GAP})?(?:(?:it|I|the (?:result|output|answer)) )?"
LINKS = {
    form: re.compile(link, re.IGNORECASE)
    for form, link in {
        "should": rf"{ASIDE}{SHOULD}:?",
        "observed": rf"{ASIDE}{OBSERVED}(?: with)?:?",
        "says": rf"{ASIDE}(?:{GIVES}|result|output):?",
        "arrow": rf"{WRAP}(?:(?:#|//) *)?{ARROW}",
        "equals": rf"{GAP}(?:# *)?===?",
        "beside": rf"{GAP}(?:[=:\u2248]|~=|#|//|\|(?=[^|\n]*\|? *(?:\n|\Z)))",
    }.items()
}
IN_ASSERT = re.compile(r" *(?:==|is\b)")
RETURNS = re.compile(r"return|==|equal|evaluate", re.IGNORECASE)
ABOUT = r"(?:about|approximately|approx\.?|roughly|around|close to|[~\u2248])"
BEFORE_VALUE = re.compile(
    rf"{WRAP}(?P<about>{ABOUT})?(?:exactly|the (?:string|list|tuple|number|integer|value))?{GAP}",
    re.IGNORECASE,
)
EMPTY = re.compile(r"(?:an|the) empty (?P<kind>list|string|dict|tuple|set)(?:ionary)?\b")
EMPTIES = {"list": "[]", "string": "''", "dict": "{}", "tuple": "()", "set": "set()"}
ERROR = re.compile(
    rf"(?:an? )?{GAP}(?P<name>(?:[A-Z]\w*)?(?:Error|Exception)|StopIteration|error|exception)\b"
    r"(?:\([^\n()]*\)|: [^\n]*|`? (?:exception|error)\b)?"
    r"(?:`? with (?:an?|the) (?:\w+ )?message[^.\n]*)?"
)
RAISE = re.compile(r"raise|throw|threw|fail|crash|>|[^\x00-\x7f]|#", re.IGNORECASE)
MORE_DIGITS = re.compile(r"(?<=\d)(?:\.\.\.|\u2026)")

STARTS_VALUE = r"""[`*]*(?:[-+]?\.?\d|["'\[({\u2018\u201c]|(?:True|False|None)\b)"""
QUALIFIES = r"(?:or|if|when|unless|depending|otherwise|then|plus|minus|times|for|only|etc)\b"
# What may follow a value. Anything else could be more of it: "3 * x", "1 or 2", "5 items".
ENDS = re.compile(
    rf"""(?![\s,(`]{{0,80}}or\b){GAP}(?:
        \Z | \n | \# | // | \|(?=[ ]*(?:\n|\Z)) | \"\"\" | [\u2713\u2714\u2705\u274c\u2717]
        | (?:\.|(?<!\d)!|\)[.,;]?)["'\u201d`*]*(?:\s|\Z)
        | ["\u201d][.,]?(?:\s|\Z)
        | (?:[,;]|,?[ ]?and\b)(?![ ]*(?:and[ ])?(?:{STARTS_VALUE}|{QUALIFIES}))(?=\s|\Z)
        | (?<=[ ])(?:\((?!{QUALIFIES})|[-\u2013\u2014]{{1,2}}[ ][^\W\d]{{2,}}[ ]|<-)
        | \u2014 | (?<=[ `])\w+\(
        | (?:because|since|as|but|while|whereas|not|instead|rather|which|so|too|now|currently
            |(?:should|must)[ ](?:hold|pass|be[ ]true)|holds
            |for[ ](?:example|instance)|when[ ]it[ ]should)\b
    )""",
    re.VERBOSE,
)
ENDS_ASSERT = re.compile(r", *f?[\"']")
ENDS_LINE = re.compile(rf"{GAP}(?:\||\.|\([^\n]*\))?[ ]*(?:\n|\Z)")

FILLER = (
    r"(?:but|and|yet|when|while|where(?:as)?|though|however|which|that|this|it|is|'s|wrong|I|we"
    r"|incorrect|a|bug|the|result|answer|correct|right|now|currently|today|instead|so|please|fix)"
)
CORRECTION = re.compile(
    rf"(?:[\s`*,;:.!()#<\u2013\u2014-]|{FILLER}\b){{0,40}}?"
    rf"(?:{SHOULD}|instead of|rather than|want(?:ed)?|make it {GIVE}|(?<=correct )answer is):?",
    re.IGNORECASE,
)
CONTRAST = re.compile(r"[ `,]{0,5}(?:instead of|rather than|not)\b", re.IGNORECASE)
NEXT_LINE = re.compile(r"[ \t]*(?:#.*)?\n[ \t]*(?:Out\[\d+\]: *)?")
FENCE = r"(?:\"\"\"|'''|```)"
OUTPUT_ENDS = re.compile(rf"[ \t]*(?:#|<-|\Z|{FENCE}|\n(?![ \t]*(?!{FENCE}){STARTS_VALUE}))")
TRACEBACK = re.compile(
    r"Traceback \(.*\n(?P<frames>(?:(?![ \t]*>>>)[ \t]*\S.*\n){0,20}?)"
    r"[ \t]*(?:\w+\.)*(?P<name>\w*(?:Error|Exception)|StopIteration)\b.*"
)
SHOWS_FALSE = re.compile(r"[ \t]*\n[ \t]*False\b")


def read_result(text: str, link: re.Match[str], form: str) -> Outcome | None:
    """The value or the error that comes after the linking words."""
    lead = BEFORE_VALUE.match(text, link.end(), link.end() + LONGEST)
    assert lead  # every part of it is optional
    start = lead.end()
    if form == "beside" and "\n" in lead[0]:
        return None
    if error := ERROR.match(text, start, start + LONGEST):
        name = "Exception" if error["name"].islower() else error["name"]
        return Outcome(form, error.end(), raises=name) if RAISE.search(link[0]) else None
    empty = EMPTY.match(text, start)
    value, end = (EMPTIES[empty["kind"]], empty.end()) if empty else read_value(text, start)
    dots = MORE_DIGITS.match(text, end) if "." in value else None
    notes = {"returns"} if RETURNS.search(link[0]) else set()
    if dots or lead["about"] or link[0].endswith(("\u2248", "~=")):
        notes.add("about")
    return (
        Outcome(form, dots.end() if dots else end, value, "", frozenset(notes)) if value else None
    )


def ends_well(text: str, outcome: Outcome) -> bool:
    return bool(ENDS.match(text, outcome.end, outcome.end + LONGEST))


def read_outcome(text: str, start: int, asserted: bool = False) -> Outcome | None:
    """What the words from `start` on say of the call that ends there."""
    for form, pattern in ({"assert": IN_ASSERT} if asserted else LINKS).items():
        link = pattern.match(text, start, start + LONGEST)
        outcome = read_result(text, link, form) if link else None
        if link and outcome:
            # "f(1)  # 2 is the smallest" and "f(1): 2, the base case" are only remarks.
            if link[0].endswith(("#", "//", ":", "|")) and form == "beside":
                whole = ENDS_LINE.match(text, outcome.end, outcome.end + LONGEST)
                return outcome if whole or correction(text, outcome.end) else None
            with_message = asserted and ENDS_ASSERT.match(text, outcome.end)
            return outcome if with_message or ends_well(text, outcome) else None
        if link and form == "observed":
            return Outcome(form, link.end())  # "f(2) crashes, and should return 3"
    return None


def correction(text: str, start: int) -> Outcome | None:
    """The 3 in "f(2) returns -1, but it should return 3"."""
    link = CORRECTION.match(text, start, start + LONGEST)
    outcome = read_result(text, link, "should") if link else None
    return outcome if outcome and ends_well(text, outcome) else None


def read_transcript(text: str, start: int) -> Outcome | None:
    """What a call at a `>>>` prompt is shown to give."""
    line = NEXT_LINE.match(text, start, start + LONGEST)
    if line:
        if error := TRACEBACK.match(text, line.end(), line.end() + LONGEST):
            # Whoever writes a specification leaves the frames out.
            form = "pasted" if 'File "' in error["frames"] else "transcript"
            return Outcome(form, error.end(), raises=error["name"])
        value, end = read_value(text, line.end())
        if value and OUTPUT_ENDS.match(text, end, end + LONGEST):
            return correction(text, start) or Outcome("transcript", end, value)
    outcome = read_outcome(text, start)
    return None if not outcome or SHOWS_FALSE.match(text, outcome.end) else outcome
