"""What a whole-file reply lost, against the file that it would replace."""

import re
from collections import Counter

from ..basics.fences import without_blocks
from ..basics.text import first_few
from ..project.languages import PROGRAMS, language_of

SHARE_LOST = 0.3
LEAST_CODE_LOST = 800  # characters: a short function may shrink to one line
LEAST_TEXT_LOST = 200

DEFINITION = re.compile(
    # A keyword and a name, such as `pub fn area`, but not a Python function inside another.
    r"^(?![ \t]+(?:async )?def \w+\((?!self|cls|$))"
    r"[ \t]*(?:[a-z()]+ ){0,3}(?:def|class|struct|enum|interface|trait|function|func|fn|fun)"
    r" (?:\([^()\n]*\) )?(?:self\.)?([\w$]+)(?= ?[(:{<;\[]|$| (?:extends|implements|struct)\b)"
    # `const half = (n) => ...`, at the top level.
    r"|^(?:export )?(?:const|let|var) ([\w$]+) = (?:async )?(?:function|\w+ =>|\(.*\) =>)"
    # A constant, such as `LIMIT = 3`.
    r"|^([A-Z][A-Z_\d]+) = "
    # `int main(void) {`, a method in Java or JavaScript, or a shell function.
    r"|^[ \t]*(?:[\w<>\[\]*&:]+ ){0,6}\*?(?!(?:if|for|foreach|while|switch|catch|function)\b)"
    r"([\w$]+)\([^()\n]*\)[\w :<>\[\],]*\n?[ \t]{0,40}\{",
    re.M,
)
HEADING = re.compile(r"(?:^#{1,6} +|<h[1-6][^<>]{0,200}>)([^<\n]{1,200})", re.M)
# What opens an entry at the top level: `[section]`, `key:`, `selector {` or JSON's `"key":`.
ENTRY = re.compile(
    r'^(?:\[+|(?:  |    |\t)"|)(#?[^\s{}\[#/"-][^{}"=\n]{0,200}?)(?:\]+$|"?:(?=\s|(?<=":))| ?\{)',
    re.M,
)
PARTS_OF = dict.fromkeys(PROGRAMS, DEFINITION) | {
    **dict.fromkeys(["markdown", "html"], HEADING),
    **dict.fromkeys(["css", "json", "yaml", "makefile", "toml", "ini"], ENTRY),
}


def what_went(name: str, before: str, after: str) -> str:
    """A phrase such as "parse, clear" or "about 60% of its text", or ""."""
    if before in ("", after):
        return ""
    language = language_of(name)
    if pattern := PARTS_OF.get(language):
        old, new = (parts_in(without_blocks(text), pattern) for text in (before, after))
        gone = list(Counter(old) - Counter(new))
        # With as many titles as before, they were only reworded.
        if gone and (pattern is DEFINITION or len(new) < len(old)):
            return ", ".join(first_few(gone))
    had, has = (len("".join(text.split())) for text in (before, after))
    least = LEAST_CODE_LOST if language in PROGRAMS else LEAST_TEXT_LOST
    if had - has >= max(SHARE_LOST * had, least):
        return f"about {(had - has) / had:.0%} of its text"
    return ""


def parts_in(text: str, pattern: re.Pattern[str]) -> list[str]:
    return list(map("".join, pattern.findall(text)))


def own_names(code: str) -> list[str]:
    """What a block of code in any language defines, other than tests, as far as one can tell."""
    return [name for name in parts_in(code, DEFINITION) if not name.lower().startswith("test")]
