"""Strings and comments that span lines. A fence or a placeholder inside one is only text."""

import re

# Each pattern's group opens such a literal. What it matches outside the group is skipped.
ONE_LINE_STRING = r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"""
TRIPLE_QUOTES = re.compile(rf"""#[^\n]*|(\"\"\"|''')|{ONE_LINE_STRING}""", re.S)
HERE_DOCUMENT = re.compile(r"""^[ \t]*#.*|((?<!<)<<<?[-~]? ?['"\\]?[A-Z][A-Z_]{1,30}\b)""", re.M)
MARKUP = re.compile(r"(<!--|<!\[CDATA\[|<(?:pre|textarea|script)\b)")
C_LIKE = re.compile(rf"""//.*|(/\*|\"\"\"|\br#"|\bR"\()|{ONE_LINE_STRING}""")
OPENERS_IN = {
    **dict.fromkeys(["python", "toml", "elixir", "julia"], TRIPLE_QUOTES),
    **dict.fromkeys(["bash", "ruby", "perl", "php", "dockerfile", "tf"], HERE_DOCUMENT),
    **dict.fromkeys(["html", "xml", "svg", "vue", "svelte"], MARKUP),
    **dict.fromkeys(["c", "cpp", "csharp", "java", "kotlin", "scala", "swift", "dart"], C_LIKE),
    **dict.fromkeys(["javascript", "typescript", "go", "rust", "css", "groovy"], C_LIKE),
}
CLOSER_OF = {"/*": "*/", "<!--": "-->", "<![CDATA[": "]]>", 'r#"': '"#', 'R"(': ')"'}


class Literals:
    """Walks forward through a text once, so any number of questions cost one reading."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.lost = False  # after a literal that never ends, nothing more can be told

    def restart(self, offset: int) -> None:
        self.at = offset

    def cover(self, offset: int, language: str) -> bool:
        """Whether the line that starts at an offset starts inside a literal."""
        openers = OPENERS_IN.get(language)
        while openers and not self.lost and self.at < offset:
            token = openers.search(self.text, self.at, offset)
            if not token:
                self.at = offset
            else:
                self.at = self.end_of(token[1], token.end()) if token[1] else token.end()
        return self.at > offset

    def end_of(self, opener: str, start: int) -> int:
        for token in re.compile(closer_pattern(opener), re.M | re.S).finditer(self.text, start):
            if token[1]:
                return token.end()
        self.lost = True
        return start


def closer_pattern(opener: str) -> str:
    if opener in CLOSER_OF:
        return f"({re.escape(CLOSER_OF[opener])})"
    if opener.startswith("<<"):
        word = opener.lstrip("<-~ '\"\\")
        return rf"^[ \t]*({word})\b"
    return f"(</{opener[1:]})" if opener.startswith("<") else rf"\\.|({opener})"
