"""Lines like "# ... rest unchanged ...", which stand for text that was left out."""

import re

from ..files.languages import PROSE
from .literals import Literals
from .pairing import is_fence

LONGEST_PLACEHOLDER = 200
# An aside is a comment, or a line that opens with a bracket or with dots. `...rest` is code.
BRACKETED = r"^[*_]*(?:\[(?!.*\][(\[:])|\(|<(?=\.\.\.)|(?:\.\.\.|\u2026)(?![\w$\[{]|\([^ ]*\))).*"
ASIDE_IN_CODE = re.compile(rf"(?:^|\s)(?:#|//|\{{?/\*|<!--|--\s|\{{#).*|^[;%] .*|{BRACKETED}")
ASIDE_IN_PROSE = re.compile(rf"^<!--.*|{BRACKETED}")
BRACKETED_WORDS = re.compile(r"[\[(][A-Za-z.\u2026 ]+ [A-Za-z.\u2026 ]+[\])]")
DOTS_AT_AN_END = re.compile(r"^\W*(?:\.\.\.|\u2026)|(?:\.\.\.|\u2026)\W*$")
WORD = re.compile(r"[a-z_][a-z_0-9]*")

# A placeholder names a PART of the file, as what is LEFT of it or as one that STAYS the same.
# These are matched against an aside's words alone.
PART = (
    r"(?:code|file|implementations?|functions?|methods?|class(?:es)?|module|script|logic|imports"
    r"|tests|document|report|sections?|contents?|styles|constants|helpers|parts|body|definitions"
    r"|routes|handlers|components?|config|configuration|markup|html|css|chapters|program|readme)"
)
LEFT = r"(?:(?:rest|remainder)(?: of)?|remaining|existing|previous|other|unchanged|original)"
EARLIER = (
    r"(?:before|above|previously|(?:in )?(?:the |your )?(?:original|previous|earlier)(?: \w+)?)"
)
STAYS = (
    r"(?:unchanged|unmodified|untouched|omitted|elided|not shown|left out|as is|as it was"
    r"|(?:do(?:es)? not|don t|doesn t) change|not changed"
    rf"|as they were|(?:the )?same(?: as {EARLIER})?|as {EARLIER})"
)
IS = r"(?: (?:remains?|stays?|is|are|goes|go|left|kept|continues?|exactly|all))*"
THE = r"(?:(?:keep|leave|insert|paste|and|the|all|your) )*"
SOME_PART = rf"(?:{LEFT}(?: \w+){{0,3}} {PART}(?: and(?: \w+){{1,2}})?|rest|everything else)"
PLACEHOLDER = re.compile(
    rf"{THE}{SOME_PART}(?: (?:above|below))?{IS} (?:{STAYS}|here)"
    r"(?: (?:here|below|above|from \w+))?"
    rf"|{THE}(?:(?:function|method|class) )?{PART}{IS} {STAYS}"
    r"|(?:the )?rest of (?:the |your )?(?:\w+ )?(?:code|file|implementation)|.* for brevity"
    rf"|keep {THE}(?:existing|original|current|previous)(?: \w+)? {PART}(?: here)?"
    r"|(?:\w+ ){1,4}(?:stays?|remains?) as (?:it was|they were|before)"
    r"|same as before|no changes? (?:below|above|to the rest)(?: .*)?"
    r"|(?:your )?(?:code|implementation) (?:goes )?here"
)
# With dots at one end, fewer words are needed.
ELISION = re.compile(
    rf"{THE}(?:{LEFT}|current|same)(?: \w+){{0,3}} {PART}(?: (?:and|from|as|here|go|goes)\b.*)?"
    rf"|{THE}rest(?: of(?: \w+){{1,3}})?|snip|truncated"
    rf"|(?:\w+ ){{0,6}}(?:unchanged|omitted|as {EARLIER}|(?:stays?|remains?) the same)"
    r"(?: \w+){0,2}"
)


def placeholder_in(text: str, original: str, language: str) -> str:
    """The first placeholder that is not the user's own line, or ""."""
    known = {line.strip() for line in original.split("\n")}
    literals, offset, in_example = Literals(text), 0, False
    for whole_line in text.split("\n"):
        line, start, offset = whole_line.strip(), offset, offset + len(whole_line) + 1
        in_example ^= language in PROSE and is_fence(line)
        if in_example or len(line) > LONGEST_PLACEHOLDER or line in known:
            continue
        # In a page, a script's comments are not quotations.
        if is_placeholder(line, language) and (
            language == "html" or not literals.cover(start, language)
        ):
            return line
    return ""


def is_placeholder(line: str, language: str) -> bool:
    aside = (ASIDE_IN_PROSE if language in PROSE else ASIDE_IN_CODE).search(line)
    if not aside:
        return False
    code = line[: aside.start()]
    if code.count('"') % 2 or code.count("'") % 2 or code.count("`") % 2:
        return False  # it is in a string
    if language not in PROSE and aside[0][0] in "[(" and not BRACKETED_WORDS.fullmatch(line):
        return False  # it is a list
    words = " ".join(WORD.findall(aside[0].lower()))
    has_dots = DOTS_AT_AN_END.search(aside[0]) or code.endswith("...")
    if has_dots and ELISION.fullmatch(words):
        return True
    # After a statement, "same as before" is a remark about that statement.
    stands_for_code = code.strip(" {}(),;") in ("", "pass", "...") or code.endswith("{")
    return stands_for_code and bool(PLACEHOLDER.fullmatch(words))
