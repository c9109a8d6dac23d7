"""Lines like "# ... rest unchanged", which stand for text that was left out.

They come in any wording and any language, so they are known by their shape and their place.
"""

import re

from ..project.diffs import compared

LEAST_REPLACED = 3  # lines

STUB = "raise NotImplementedError"  # nothing is lost with such a line
COMMENT = r"(?:#(?![\w!\[])|//|\{?/\*|<!--|-- )"
DOTS = r"(?:\.\.\.|\u2026)"
# Honest comments have two of the shapes too: "# ... and then fall back" above a line of code,
# and the one in an empty hook. Where no lines went, only such words tell them apart. They come
# early in a placeholder, and late in a sentence such as "Subclasses may add their own code here".
LEFT_OUT = (
    r"(?i: ?unchanged|(?! ?subclass)(?:[^\w\n]+\w+){0,3}?[^\w\n]*\b"
    r"(?:same as|the same$|as before|rest of|so on|code here|todo"
    r"|(?:existing|previous) code|(?:body|code|implementation|rest|remains?) unchanged)\b)"
)
# A long string, or an example in a document, may show anything. And a long comment may trail off.
QUOTED = re.compile(
    r"(\"\"\"|'''|```)(?s:.*?)\1|(?:^[ \t]*#.*\n){2}[ \t#]*\.\.\.(?: ?and so on\.?)?$", re.M
)
OPENS_WITH_DOTS = rf"[^'\"`\n]{{0,200}}{COMMENT}[ (\[]*{DOTS}"
GAP = re.compile(
    # A comment that opens with dots, and has brackets, more dots or nothing after them,
    rf"^(?:{OPENS_WITH_DOTS}(?: *[(\[]|.*{DOTS}|(?<=[(\[]\.\.\.)|\W*$|{LEFT_OUT})"
    # or that has no code below it to speak of.
    rf"|[ \t]*{COMMENT} *{DOTS}(?!.*\n[ \t]*[^\s}}]| ?(?:and|but|or|then)\b)"
    # Dots with a remark after them (`...rest` is code), or the stray mark of an edit.
    rf"|[ \t]*(?:[(\[]{DOTS} \w|{DOTS} +[#(])|(?:<{{7}}|>{{7}})(?= \w|$)|@@ -\d"
    # A comment that is all of a function's body.
    rf"|(?:[ \t]*(?:async )?def .*:|(?!.*\bcatch\b).*\) \{{)\n[ \t]*{COMMENT}"
    rf"(?={LEFT_OUT}.*\n[ \t]*(?:pass|\.\.\.|\}})$)).*",
    re.M,
)
# A comment, dots or a remark in brackets, with nothing else on its line.
ASIDE = re.compile(rf"(?:pass +)?{COMMENT}.*(?:\npass)?|{DOTS}(?: .*)?|[*_]*[(\[][\w .]+[)\]][*_]*")


def placeholder_in(text: str, standing_text: str) -> str:
    """The first placeholder that the file did not have before, or ""."""
    suspects = GAP.findall(QUOTED.sub('""', text))
    # Lines went, and all that came in their place is one aside, perhaps with a `pass`.
    old, new = filled_lines(standing_text), filled_lines(text)
    for kind, a, b, c, d in compared(old, new).get_opcodes() if old else ():
        went = [line for line in old[a:b] if not (ASIDE.fullmatch(line) or STUB in line)]
        aside = "\n".join(new[c:d])
        least = 1 if "\npass" in aside or "..." in aside else LEAST_REPLACED
        if kind != "equal" and len(went) >= least and ASIDE.fullmatch(aside):
            suspects.append(new[c])
    return next((line for line in map(str.strip, suspects) if line not in standing_text), "")


def filled_lines(text: str) -> list[str]:
    """The lines that are not blank, without their indents."""
    return list(filter(None, map(str.strip, text.split("\n"))))
