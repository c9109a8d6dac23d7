"""Which language a file name, a fence tag or a task stands for."""

import re

from ..fences import blocks_in, without_blocks
from ..text import two_ends

# A language's first name is its fence tag, and its second is its suffix. The rest are other
# tags and suffixes for it.
PROGRAMMING = [
    "python py pyw pyi python3 py3", "javascript js mjs cjs jsx node nodejs",
    "typescript ts tsx mts cts", "rust rs", "ruby rb", "go go golang", "c c h",
    "cpp cpp c++ cc cxx hpp", "csharp cs c#", "kotlin kt kts", "java java", "swift swift",
    "php php", "perl pl pm", "lua lua", "r r", "scala scala", "haskell hs", "dart dart",
    "julia jl", "elixir ex exs", "erlang erl", "clojure clj", "ocaml ml", "zig zig",
    "fsharp fs f#", "fortran f90", "groovy groovy", "sql sql sqlite postgresql mysql",
    "html html htm web landing", "css css",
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
DATA_FORMATS = ("html", "css", "sql", "markdown", "yaml", "json", "toml", "xml", "svg", "latex")

# Names that are also words or variables count only with their capital.
SPOKEN = (
    r"(python|javascript|typescript|node(?:\.?js)?(?-i:(?<!node))|js|rust|ruby|golang"
    r"|c\+\+|c#|f#|kotlin|java|php|perl|lua|scala|haskell|elixir|erlang|clojure|ocaml|fortran"
    r"|bash|zsh|powershell|(?:shell|sh|batch)(?= script)|(?:web|landing)(?= ?page)|dockerfile"
    r"|makefile|(?-i:Go|C|R|TS|Swift|Dart|Julia|Zig|Groovy)|go(?=[.,:]|$)"
    rf"|{'|'.join(DATA_FORMATS)})(?![\w+#'-])"
)
WORK = (
    r"(?:script|program|function|class|module|method|library|app|application|server|tool|cli"
    r"|code|implementation|version|component|package|struct|quer(?:y|ies)|page|file|document"
    r"|stylesheet|config|image|one-liner)s?\b"
)
# What follows a name tells "an HTML page for..." from "an HTML page parser".
PHRASE_END = (
    r"(?= ?[^\w ]|$| (?:\w+ing|\w+ed|that|which|who|where|to|for|with|without|and|or|of|in|on"
    r"|from|about|as|by|so|it|a|an|the|this|only|please|\d+)\b)"
)
A_WORK_IN = rf"{SPOKEN}(?: [\w-]+)?? ?(?:{WORK}|(?<=[er]file))"
TRANSLATED = re.compile(
    rf"\b(?:port|translate|convert|rewrite|migrate)\b.{{0,80}}? (?:to|into|in) {SPOKEN}", re.I
)
WRITTEN_IN = re.compile(
    rf"\b(?:in|using|use|language:) (?:(?:plain|pure|modern|vanilla) )?{SPOKEN}"
    rf"(?:{PHRASE_END}| (?:write|create|implement|make|build)\b)",
    re.I,
)
# The object of the task's first verb: "Write a small HTML page".
ORDERED = re.compile(
    r"^(?:(?:please|can you|could you|i need|i want|write|create|make|build|implement|generate"
    rf"|design|give|me) )*(?:an? (?:(?!{WORK})[\w,-]+ ){{0,2}})?{A_WORK_IN}"
    rf"(?:{PHRASE_END}| \w+\()",
    re.I,
)
MENTIONED = re.compile(rf"(?<![\w-]){SPOKEN}", re.I)
COMPARISON = re.compile(r"\b(?:like|unlike|similar to|as|equivalent of)(?: \S+){0,3} in \S+", re.I)


def language_of(name_or_tag: str) -> str:
    """The language that a path, a suffix or a fence tag stands for."""
    name = name_or_tag.lower().replace("\\", "/").rpartition("/")[2]
    word = name.rpartition(".")[2]
    return LANGUAGE_NAMED.get(word, word)


def suffix_for(task: str, reply: str, tested: bool) -> str:
    """The suffix for a file that the user did not name."""
    # Pasted code asks for nothing. A long task is mostly material, with its orders at an end.
    words = two_ends(" ".join(without_blocks(task).split()), 4000)
    tags = [language_of(block.language) for block in blocks_in(reply)]
    # A command or an output beside the file must not outvote the file.
    tags.sort(key=lambda tag: tag not in PROGRAMMING_LANGUAGES)
    demanded = languages_demanded(COMPARISON.sub("", words))
    mentioned = {language_of(name) for name in MENTIONED.findall(words)}
    if demanded:
        # The reply settles a tie. A script that was asked for may also come inside its page.
        agreed = [tag for tag in tags if tag in demanded]
        in_a_page = ["html"] * ("javascript" in demanded and "html" in tags)
        return SUFFIX_OF[(agreed or in_a_page or demanded)[0]]
    if "python" in tags or "python" in mentioned:
        return ".py"
    if agreed := [tag for tag in tags if tag in mentioned]:
        return SUFFIX_OF[agreed[0]]
    written = PROGRAMMING_LANGUAGES.intersection(tags)
    return SUFFIX_OF[written.pop()] if len(written) == 1 and not tested else ".py"


def languages_demanded(words: str) -> list[str]:
    """The languages that a task says to write in, the likeliest first."""
    ported, ordered, written_in = (
        list(map(language_of, pattern.findall(words)))
        for pattern in (TRANSLATED, ORDERED, WRITTEN_IN)
    )
    # "To JSON" and "in HTML" are far more often about a program's data than about the program.
    ported, written_in = ([x for x in xs if x not in DATA_FORMATS] for xs in (ported, written_in))
    return ordered + written_in if ordered else ported or written_in
