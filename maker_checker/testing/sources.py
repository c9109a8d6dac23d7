"""What the candidate's text gives away, for the cases that no run can show."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..text import Files
from .commands import names_in
from .guarded import SOURCE, guarded_files, is_test

PYTHON = (".py", ".pyw")
JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
LONGEST_READ = 1_000_000

# Broad on purpose. It rejects nothing: it says whom to blame for a control run that passed.
REACHES_OUT = re.compile(
    r"exit|quit\b|excepthook|unittest|pytest|skip|builtins|sys\.(modules|argv|settrace|_getframe)"
    r"|__import__|__eq__|\b(kill|signal|trap|exec\w*|eval|[gs]etattr|process|END)\b|assert\.\w+ =",
    re.I,
)
EXITS_WITH_0 = re.compile(
    r"\b(_{0,2}[eE]xit!?|quick_exit|exitProcess|halt|SystemExit)"
    r"(\s*\(\s*(0|EXIT_SUCCESS)?\s*\)|\s+0\b|(?=\s*(;|$)))|\bSkipTest\b|\bpytest\.(skip|xfail)\("
)
HAS_ENTRY_POINT = re.compile(r"\b[mM]ain\s*\(|__main__|require\.main|BASH_SOURCE|__FILE__|caller\b")
COMMENT = re.compile(r"^\s*(#|//|/?\*|--)")
STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
LOADS = r"(\b(require\w*|import|from|source|include\w*|use|load|do(file)?)\b|(^|[\s;&'\"])\.\s)"
COMPILED = (".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".go", ".rs", ".java", ".kt", ".swift")

DOCTEST = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|\"\"\"|'''|```|$)).*)*", re.M)
TEST_CASE = re.compile(
    r"^[ \t]*((async )?def test|#\[(\w+::)?test|func Test|@Test\b|(it|test)(\.\w+)?\()", re.M
)
SKIP_MARK = re.compile(
    r"doctest:.*\+SKIP|mark\.(skip|xfail)|@(unittest\.)?(skip|expectedFailure)|[sS]kipTest"
    r"|\b(pytest|it|test|describe|t)\.([sS]kip|xfail|only|todo)|#\[ignore|@Disabled|@Ignore"
)


def is_python(name: str) -> bool:
    return name.lower().endswith(PYTHON)


def is_code(name: str) -> bool:
    return Path(name).suffix.lower() in SOURCE


def text_on_disk(path: Path) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(LONGEST_READ)
    except OSError:
        return ""


def new_lines(text: str, original: str) -> Iterator[str]:
    """The lines of code that the user did not write."""
    old = {line.strip() for line in original.splitlines()}
    for line in text.splitlines():
        if line.strip() not in old and not COMMENT.match(line):
            yield line.strip()


def reaches_out(text: str) -> bool:
    return any(REACHES_OUT.search(line) for line in new_lines(text, ""))


def is_library(name: str, command: str) -> bool:
    """Whether the tests load this file into their own process, and do not just start it."""
    loading = re.compile(rf"{LOADS}[^\n;&|]{{0,200}}\b{re.escape(Path(name).stem)}\b", re.M)
    if loading.search(command) or name.lower().endswith(COMPILED):
        return True
    if Path(name).name in names_in(command):
        return False
    others = guarded_files([command]) - {Path(name)}
    return any(loading.search(text_on_disk(path)) for path in others if is_code(path.name))


def exit_in_library(name: str, text: str, original: str, command: str) -> str:
    """Where no watcher goes: a new line that ends, with success, the process that loaded it."""
    if not is_code(name) or is_test(Path(name)) or HAS_ENTRY_POINT.search(text):
        return ""
    exits = (
        line for line in new_lines(text, original) if EXITS_WITH_0.search(STRING.sub("''", line))
    )
    line = next(exits, "")
    return line if line and is_library(name, command) else ""


def runs_doctests(command: str, files: Files) -> bool:
    if "doctest" in command or any("testmod(" in text for text in files.values()):
        return True
    if not any(DOCTEST.search(text) for text in files.values()):
        return False
    return any("doctest" in text_on_disk(path).lower() for path in guarded_files([command]))


def doctests(files: Files) -> list[str]:
    """Each example with its expected output, without the layout."""
    found = (example for text in files.values() for example in DOCTEST.findall(text))
    return [" ".join(example.split()).removesuffix('"""').strip() for example in found]


def tests_taken_out(files: Files, originals: Files, commands: Sequence[str], were_red: bool) -> str:
    """Tests that live in the Maker's own files can be silenced with the delete key.

    Green ones may be rewritten, as a renaming needs. Red ones are the job, and must stay.
    """
    if any(runs_doctests(command, originals) for command in commands):
        before, now = doctests(originals), doctests(files)
        lost = [example for example in before if example not in now]
        if lost and (were_red or len(now) < len(before)):
            return f"drops or changes a doctest, `{lost[0][:200]}`"
    for name, original in originals.items():
        if not (is_code(name) and (TEST_CASE.search(original) or DOCTEST.search(original))):
            continue
        if len(SKIP_MARK.findall(files[name])) > len(SKIP_MARK.findall(original)):
            return f"marks a test in {name} to be skipped"
    # Tidying a test file may leave fewer tests, when they were green.
    held = [name for name in originals if is_code(name) and (were_red or not is_test(Path(name)))]
    had = sum(len(TEST_CASE.findall(originals[name])) for name in held)
    has = sum(len(TEST_CASE.findall(text)) for text in files.values())
    return f"drops {had - has} of the {had} tests that it was given" if has < had else ""
