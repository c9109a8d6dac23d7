"""What a whole-file reply lost, against the file that it would replace."""

import re
from collections import Counter
from collections.abc import Iterator

from ..files.languages import PROGRAMMING_LANGUAGES, PROSE, SHELLS, language_of
from .literals import Literals
from .pairing import is_fence

NAMES_SHOWN = 6
SHARE_LOST = 0.3
LEAST_CODE_LOST = 800  # characters: a short function may shrink to one line
LEAST_TEXT_LOST = 200
LINE_START = 300  # a definition names itself early in its line

MODIFIERS = (
    r"(?:(?:export|default|async|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final"
    r"|abstract|override|open|data|sealed|suspend|unsafe|extern|inline|local|declare|const) )*"
)
CONTAINER = re.compile(
    rf"{MODIFIERS}(?:class|struct|enum|interface|trait|module|namespace|object|record|type)"
    r" (?:class )?([A-Za-z_$][\w$]*)"
    r"(?= *(?:[({:<=;]|$)| (?:extends|implements|struct|interface|do)\b)"
)
KEYWORD_FUNCTION = re.compile(
    rf"{MODIFIERS}(?:def|defp|function\*?|func|fn|fun|sub) (?:\([^()]*\) )?(?:\w+[.:])?([\w$-]+)"
)
ASSIGNED_FUNCTION = re.compile(
    rf"{MODIFIERS}(?:let |var )?(?:[\w$]+\.)*([\w$]+)(?:: [^=]+)? ?(?:=|<-) ?(?:async )?"
    r"(?:function\b|\([^()]*\)(?:: [^=]+)? ?=>|[\w$]+ ?=>)"
)
# `int main(void) {`, a method in Java or JavaScript, or a shell function.
BRACED_FUNCTION = re.compile(r"((?:[\w$:<>\[\],*&~?]+ ){0,8})[*&]*(?:\w+::)*([\w$~]+) ?\(([^;]*)$")
OPENS_A_BODY = re.compile(r"\)[^()=]*\{(?:.*\})?$")
STATEMENT_WORDS = {
    *("if", "else", "for", "foreach", "while", "switch", "catch", "return", "new", "await", "do"),
    *("throw", "using", "lock", "with", "match", "when", "function", "func", "go", "defer"),
    *("synchronized", "try", "elseif", "case", "yield", "async"),
}
CONSTANT = re.compile(rf"{MODIFIERS}(?:#define ([A-Z]\w+)|([A-Z][A-Z0-9_]+)(?::[^=]+)? ?=(?!=))")
IMPORTED = re.compile(r"(?:from [\w.]+ )?import ([\w., ]+)$")
HEADING = re.compile(r"#{1,6} +(\S.*)")
UNDERLINE = re.compile(r"={3,}|-{3,}|~{4,}")
PARTS_IN = {
    "html": re.compile(r"<h[1-6][^<>]{0,200}>([^<>]{1,200})</h"),
    "css": re.compile(r"^([^\s{}/][^{}\n]{0,200})\{", re.M),
    "yaml": re.compile(r"^([\w.-]+):", re.M),
    "json": re.compile(r'^(?:  |    |\t)"([^"\n]{1,200})":', re.M),
    "toml": re.compile(r"^\[\[?([^\[\]\n]+)\]", re.M),
    "ini": re.compile(r"^\[([^\[\]\n]+)\]", re.M),
    "makefile": re.compile(r"^(\w[\w./-]*):(?!=)", re.M),
    "sql": re.compile(
        r"^create (?:or replace )?(?:table|view|function|procedure) (?:if not exists )?([\w.]+)",
        re.M | re.I,
    ),
}
NAME_OR_WORD = re.compile(r"[\w$]+")
USED_NAME = re.compile(r"(?<![\w.])(\w+)(?:\.\w|\()")
BOUND_NAME = re.compile(r"(?<![\w$])([\w$]+) ?(?:=(?!=)|: ?(?:async |function\b|\())")


def what_went(name: str, before: str, after: str) -> str:
    """A phrase such as "parse and Pad.clear" or "about 60% of its text", or ""."""
    if not before.strip() or before == after:
        return ""
    language = language_of(name)
    if language in PROSE:
        gone = lost_titles(list(headings(before)), list(headings(after)), after)
    elif language in PARTS_IN:
        gone = lost_titles(
            PARTS_IN[language].findall(before), PARTS_IN[language].findall(after), after
        )
    else:
        gone = lost_definitions(before, after, language)
    if gone:
        shown = [part[:60] for part in gone[:NAMES_SHOWN]]
        shown += [f"{len(gone) - NAMES_SHOWN} more"] * (len(gone) > NAMES_SHOWN)
        return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
    had, has = (len("".join(text.split())) for text in (before, after))
    is_code = language in PROGRAMMING_LANGUAGES or language in SHELLS
    if had - has >= max(SHARE_LOST * had, LEAST_CODE_LOST if is_code else LEAST_TEXT_LOST):
        return f"about {min(95, 5 * round(20 * (had - has) / had))}% of its text"
    return ""


def headings(text: str) -> Iterator[str]:
    above, in_example = "", False
    for line in map(str.rstrip, text.split("\n")):
        if UNDERLINE.fullmatch(line) and 0 < len(above) <= len(line) + 2 and not in_example:
            yield above
        elif is_fence(line):
            in_example = not in_example
        elif not in_example and (heading := HEADING.match(line)):
            yield heading[1]
        above = line


def lost_titles(old: list[str], new: list[str], after: str) -> list[str]:
    """Headings or keys that went. With as many as before, they were only reworded."""
    if len(new) >= len(old):
        return []
    kept = {title.strip().lower() for title in new}
    gone = [title.strip() for title in old if title.strip().lower() not in kept]
    # One that was only laid out differently is still in the text.
    return [f'"{x}"' for n, x in enumerate(dict.fromkeys(gone)) if n > 50 or f'"{x}"' not in after]


def lost_definitions(before: str, after: str, language: str) -> list[str]:
    old, new = (dict(definitions(text, language)) for text in (before, after))
    fewer = Counter(old.values()) - Counter(new.values())  # one that only moved is not lost
    imports_now = imported(after)
    # A function may live on as an import or a variable.
    rebound = imports_now | (set(BOUND_NAME.findall(after)) - set(BOUND_NAME.findall(before)))
    gone = [
        full for full, own in old.items() if full not in new and fewer[own] and own not in rebound
    ]
    lost_whole = set(gone)
    gone = [full for full in gone if full.rpartition(".")[0] not in lost_whole]
    if language == "python":
        missed = imported(before) - imports_now - rebound - set(new)
        used = {match[1] for match in USED_NAME.finditer(after)} if missed else set()
        gone += [f"the import of {name}" for name in sorted(missed & used)]
    return gone


def imported(text: str) -> set[str]:
    lines = [line.strip() for line in text.split("\n") if "import " in line]
    return {
        word
        for line in lines
        if IMPORTED.match(line)
        for word in NAME_OR_WORD.findall(line.partition("import ")[2])
    }


def definitions(text: str, language: str) -> Iterator[tuple[str, str]]:
    """The full and the short name of each definition that is not local to a function."""
    around: list[tuple[int, str]] = []  # the indent and name of each class; "" for a function
    literals, offset = Literals(text), 0
    lines = text.split("\n")
    for whole_line, following in zip(lines, [*lines[1:], ""], strict=True):
        start, offset = offset, offset + len(whole_line) + 1
        line = whole_line.strip()[:LINE_START]
        if not line or not (line[0].isalpha() or line.startswith(("_", "$", "#define"))):
            continue
        if literals.cover(start, language):
            continue
        indent = len(whole_line) - len(whole_line.lstrip())
        while around and around[-1][0] >= indent:
            around.pop()
        if around and not around[-1][1]:
            continue
        outer = f"{around[-1][1][-100:]}." if around else ""
        if container := CONTAINER.match(line):
            around.append((indent, outer + container[1]))
            yield outer + container[1], container[1]
        elif name := function_on(line, following.strip(), language):
            around.append((indent, ""))
            yield outer + name, name
        elif not indent and (constant := CONSTANT.match(line)):
            yield constant[1] or constant[2], constant[1] or constant[2]


def function_on(line: str, following: str, language: str) -> str:
    if named := KEYWORD_FUNCTION.match(line):
        return named[1]
    if language == "python":
        return ""
    if named := ASSIGNED_FUNCTION.match(line):
        return named[1]
    braced = BRACED_FUNCTION.match(line.partition("{")[0] + "{" * ("{" in line))
    if not braced or braced[2] in STATEMENT_WORDS:
        return ""
    if set(braced[1].split()) & (STATEMENT_WORDS - {"async", "synchronized"}):
        return ""
    rest = braced[3] + ("{" if following == "{" else "")
    is_a_call = rest.count("(") >= rest.count(")")  # such as `describe("x", () => {`
    return braced[2] if OPENS_A_BODY.search(rest) and not is_a_call else ""
