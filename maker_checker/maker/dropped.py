"""What a whole-file reply lost, against the file that it would replace."""

import ast
import re
from collections.abc import Iterator

from ..fences import without_blocks
from ..gates.syntax import python_fault
from ..parsing import parse_python
from ..project.languages import PROGRAMMING_LANGUAGES, SHELLS, language_of

NAMES_SHOWN = 6
SHARE_LOST = 0.3
LEAST_CODE_LOST = 800  # characters: a short function may shrink to one line
LEAST_TEXT_LOST = 200

DEFINITION = re.compile(
    # A keyword and a name, such as `pub fn area` or `func (p *Pad) Save`.
    r"^[ \t]*(?:[a-z()]+ ){0,3}(?:def|class|struct|enum|interface|trait|function|func|fn|fun)"
    r" (?:\([^()\n]*\) )?(?:self\.)?([\w$]+)(?= ?[(:{<;\[]|$| (?:extends|implements|struct)\b)"
    # `const half = (n) => ...`, at the top level.
    r"|^(?:export )?(?:const|let|var) ([\w$]+) = (?:async )?(?:function|\w+ =>|\(.*\) =>)"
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
TITLES_IN = {
    **dict.fromkeys(["markdown", "html"], HEADING),
    **dict.fromkeys(["css", "json", "yaml", "makefile", "toml", "ini"], ENTRY),
}


def what_went(name: str, before: str, after: str) -> str:
    """A phrase such as "parse, Pad.clear" or "about 60% of its text", or ""."""
    language = language_of(name)
    is_code = language in PROGRAMMING_LANGUAGES or language in SHELLS
    gone: list[str] = []
    if before in ("", after):
        return ""
    if titles := TITLES_IN.get(language):
        old, new = (titles.findall(without_blocks(text)) for text in (before, after))
        # With as many titles as before, they were only reworded.
        if len(new) < len(old):
            gone = [f'"{title}"' for title in missing(old, new)]
    elif language == "python" and not (python_fault(before) or python_fault(after)):
        gone = missing(*(list(python_names(parse_python(text).body)) for text in (before, after)))
    elif is_code:
        gone = missing(definitions(before), definitions(after))
    if gone:
        more = len(gone) - NAMES_SHOWN
        return ", ".join(gone[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    had, has = (len("".join(text.split())) for text in (before, after))
    if had - has >= max(SHARE_LOST * had, LEAST_CODE_LOST if is_code else LEAST_TEXT_LOST):
        return f"about {(had - has) / had:.0%} of its text"
    return ""


def python_names(statements: list[ast.stmt], owner: str = "") -> Iterator[str]:
    """The functions, classes and constants that other code can reach."""
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield owner + node.name
        if isinstance(node, ast.ClassDef):
            yield from python_names(node.body, f"{owner}{node.name}.")
        if isinstance(node, ast.Assign):
            yield from filter(str.isupper, map(ast.unparse, node.targets))


def definitions(code: str) -> list[str]:
    """The names of the functions and classes in code of any language, as far as one can tell."""
    return list(map("".join, DEFINITION.findall(code)))


def own_names(code: str) -> list[str]:
    """What a block defines, other than tests."""
    return [name for name in definitions(code) if not name.lower().startswith("test")]


def missing(old: list[str], new: list[str]) -> list[str]:
    """Where a class went, its methods need no mention."""
    gone = set(old) - set(new)
    return [x for x in dict.fromkeys(old) if x in gone and x.rpartition(".")[0] not in gone]
