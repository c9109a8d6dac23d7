"""Which language a file name or a fence tag stands for."""

import os
import re
from pathlib import PurePath

# A language's first name is its fence tag, and its second is its suffix. The rest are other
# tags and suffixes for it.
PROGRAMMING = [
    "python py pyw pyi python3 py3", "javascript js mjs cjs jsx node nodejs",
    "typescript ts tsx mts cts", "rust rs", "ruby rb", "go go golang", "c c h",
    "cpp cpp c++ cc cxx hpp", "csharp cs c#", "kotlin kt kts", "java java", "swift swift",
    "php php", "perl pl pm", "lua lua", "r r", "scala scala", "haskell hs", "dart dart",
    "julia jl", "elixir ex exs", "erlang erl", "clojure clj", "ocaml ml", "zig zig",
    "fsharp fs f#", "fortran f90", "groovy groovy", "sql sql sqlite postgresql mysql",
    "html html htm", "css css",
]  # fmt: skip
OTHERS = [
    "bash sh zsh shell console terminal shell-session", "powershell ps1 pwsh psm1",
    "batch bat cmd", "markdown md mdx gfm", "text txt plaintext plain readme license",
    "rst rst restructuredtext", "asciidoc adoc", "yaml yaml yml", "json json jsonc ipynb",
    "toml toml", "xml xml", "svg svg", "csv csv", "latex tex", "diff diff patch udiff",
    "makefile mk make", "dockerfile dockerfile docker", "ini ini cfg",
]  # fmt: skip
LANGUAGE_NAMED = {name: row.split()[0] for row in PROGRAMMING + OTHERS for name in row.split()}
SUFFIX_OF = {row.split()[0]: f".{row.split()[1]}" for row in PROGRAMMING + OTHERS}
PROGRAMMING_LANGUAGES = {row.split()[0] for row in PROGRAMMING}
PROSE = ("markdown", "text", "rst", "asciidoc")
SHELLS = ("bash", "powershell", "batch")
PROGRAMS = PROGRAMMING_LANGUAGES.union(SHELLS)
SOURCE = tuple(
    """.py .pyw .js .mjs .cjs .jsx .ts .mts .cts .tsx .sh .bash .zsh .bats .ps1 .bat .cmd .rb
    .pl .pm .t .php .lua .r .jl .go .rs .c .h .cc .cpp .hpp .cs .fs .java .kt .scala .groovy .swift
    .dart .ex .exs .erl .hs .ml .clj .zig .nim .feature .robot .awk .tcl .mk""".split()  # noqa: SIM905
)
# Where test runners look, and the names that they look for.
TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|t|e2e|features)/(?!.*snapshots)"
    r"|(^|/)((?i:tests?)[._\d-]|test\w*\.py$|Test[A-Z])[^/]*$"
    r"|([._-](tests?|spec)|[a-z\d](Tests?|Spec))\.[^/]*$"
)


def is_test(name: str) -> bool:
    """Source code that is named as a test is, or lies where tests lie."""
    place = os.path.basename(name) if os.path.isabs(name) else name.replace(os.sep, "/")
    return is_code(name) and bool(TEST_PATH.search(place))


def is_code(name: str) -> bool:
    return name.lower().endswith(SOURCE)


def language_of(name_or_tag: str) -> str:
    """The language that a path, a suffix or a fence tag stands for."""
    name = name_or_tag.lower().replace("\\", "/").rpartition("/")[2]
    word = name.rpartition(".")[2]
    return LANGUAGE_NAMED.get(word, word)


def runs_as(name: str, text: str) -> str:
    """The language of a file, or "" for a dialect that bash or Node would misread."""
    word = PurePath(name).suffix[1:]
    if word in ("", "sh") and text.startswith("#!"):  # such as #!/usr/bin/env python3
        command = text.partition("\n")[0].rpartition("/")[2]
        word = command.removeprefix("env ").split(".")[0].strip().partition(" ")[0]
    return "" if word in ("zsh", "jsx") else language_of(word)
