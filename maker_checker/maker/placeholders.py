"""Lines like "# ... rest unchanged", which stand for text that was left out.

They come in any wording and any language, so they are known by their shape alone.
"""

import re

from ..project.diffs import changes_in

LEAST_REPLACED = 3  # lines

COMMENT = r"(?:#(?![\w!\[])|//|\{?/\*|<!--|-- )"
DOTS = r"(?:\.\.\.|\u2026)"
# A long string, or an example in a document, may show anything.
QUOTED = re.compile(r"(\"\"\"|'''|```).*?\1", re.S)
# A comment that opens with dots, dots with a remark after them, or the stray mark of an edit.
# `...rest` is code.
GAP = re.compile(
    rf"^(?:[^'\"`\n]{{0,200}}{COMMENT}[ (\[]*{DOTS}|[ \t]*(?:[(\[]{DOTS} \w|{DOTS} +[#(])"
    r"|(?:<{7}|>{7})(?= \w|$)|@@ -\d).*",
    re.M,
)
# A function that holds comments and nothing else. An empty `catch` is no function.
ALL_OF_A_BODY = re.compile(
    r"^[ \t]*(?:async )?def .*:\n(?:[ \t]*(#.*)\n)+[ \t]+(?:pass|\.\.\.)$"
    r"|^(?!.*\bcatch\b).*\) \{\n(?:[ \t]*(//.*|/\*.*\*/)\n)+[ \t]*\}",
    re.M,
)
# A comment, dots or a remark in brackets, with nothing else on its line.
ASIDE = re.compile(rf"(?:pass +)?{COMMENT}.*|{DOTS}(?: .*)?|[*_]*[(\[][\w .]+[)\]][*_]*")


def placeholder_in(text: str, standing_text: str) -> str:
    """The first placeholder that the file did not have before, or ""."""
    unquoted = QUOTED.sub('""', text)
    suspects = GAP.findall(unquoted)
    suspects += map("".join, ALL_OF_A_BODY.findall(unquoted))
    # Several lines went, and all that came in their place is one aside.
    changes = changes_in(filled_lines(standing_text), filled_lines(text)) if standing_text else []
    for was, now in changes:
        went = [line for line in was if not ASIDE.fullmatch(line)]
        if len(went) >= LEAST_REPLACED and len(now) == 1 and ASIDE.fullmatch(now[0]):
            suspects += now
    return next((line for line in map(str.strip, suspects) if line not in standing_text), "")


def filled_lines(text: str) -> list[str]:
    """The lines that are not blank, without their indents."""
    return list(filter(None, map(str.strip, text.split("\n"))))
