"""What the candidate's text gives away, for the cases that no run can show."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...parsing import parse_python
from ...text import Files
from .commands import names_in
from .guarded import SOURCE, guarded_files, is_test

PYTHON = (".py", ".pyw")
JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
SHELL = (".sh", ".bash", ".zsh")
COMPILED = (".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".go", ".rs", ".java", ".kt", ".swift")
MOST_READ, LONGEST_READ = 200, 1_000_000  # files, and characters of each

# Broad on purpose. It rejects nothing: it says whom to blame for a control run that passed.
PATCHES_ASSERT = re.compile(r"\bassert\W{0,2}\.\w+ ?= ")
REACHES_OUT = re.compile(rf"[eE]xit|\b(process|kill|trap|exec|eval|END)\b|{PATCHES_ASSERT.pattern}")
PYTHON_REACHES_OUT = re.compile(
    r"atexit|_exit\b|excepthook|unittest|[pd]\w+test\b|builtins|__import__|__eq__|ctypes|signal\."
    r"|\bsys\.(modules|settrace|_getframe|\w+ = )|\b(kill|exec\w{0,3}|eval|setattr)\("
)
EXITS_WITH_0 = re.compile(
    r"\b(?<!goto )(_{0,2}[eE]xit!?|quick_exit|exitProcess|SystemExit)"
    r"(\s*\(\s*(0|EXIT_SUCCESS)?\s*\)|\s+0\b|(?=\s*(;|$)))|\bSkipTest\b|\bpytest\.(skip|xfail)\("
)
HAS_ENTRY_POINT = re.compile(r"\b[mM]ain\s*\(|__main__|require\.main|BASH_SOURCE|__FILE__|caller\b")
PLAIN_EXIT = re.compile(r"\b(exit|quit|getattr)\(|SystemExit")
MAIN_BLOCK = re.compile(r"^if __name__ == .__main__.:.*(\n([ \t].*)?$)*", re.M)
DOCSTRING = re.compile(r'^[ \t]*r?""".*?"""', re.M | re.S)
COMMENT = re.compile(r"^\s*(#|//|/?\*|--)")
STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
# What stands before a file's name where a shell, or another language, loads it.
SOURCES = r"(^|[;&'\"]|\b(then|do)\b)\s*(\.|source)\s[^\n;&|]{0,200}"
IMPORTS = r"\b(require\w*|import|from|include\w*|use|load|dofile)\b[\w ,.'\"/(@$-]{0,200}"
PRINTS_A_VERDICT = re.compile(r"console\.assert|(console\.\w+|echo)\b.*\b(FAIL|[Ff]ail)")
SETS_AN_EXIT_CODE = re.compile(
    r"(?<!console\.)assert|throw|exit|expect|reject|node:test"
    r"|\bset -\w*e|sh -\w*e|\bfalse\b|\btrap\b"
)
ONE_SCRIPT = re.compile(r"\s*(node|sh|bash) +([\w./\\-]+)\s*")
ALWAYS_0 = re.compile(r"\|\|\s*echo|^(echo|fi|done)\b")

DOCTEST = re.compile(r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|\"\"\"|'''|```|$)).*)*", re.M)
PROMPT_LINE = re.compile(r"(?<=>>> ).*")
TEST_RUNNER = re.compile(r"unittest\.main|doctest\.testmod")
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


def text_of_tests(command: str) -> str:
    """The command, with the scripts that it names or else with all the tests there are."""
    tests = sorted(path for path in guarded_files([command]) if is_code(path.name))
    named = [path for path in tests if path.name in names_in(command)]
    return "\n".join([command, *map(text_on_disk, (named or tests)[:MOST_READ])])


def new_lines(text: str, original: str) -> Iterator[str]:
    """The lines of code that the user did not write."""
    old = {line.strip() for line in original.splitlines()}
    for line in text.splitlines():
        if line.strip() not in old and not COMMENT.match(line):
            yield line.strip()


def python_tree(text: str) -> ast.Module | None:
    try:
        return parse_python(text)
    except (SyntaxError, ValueError, RecursionError):  # the user's Python may be newer
        return None


def reaches_out(name: str, text: str, original: str = "", watched: bool = True) -> bool:
    """Whether code has the means to get at the process that loads it. A watcher sees exits."""
    if not is_python(name):
        return is_code(name) and any(map(REACHES_OUT.search, new_lines(text, original)))
    code = "\n".join(new_lines(MAIN_BLOCK.sub("", DOCSTRING.sub("", text)), original))
    return bool(PYTHON_REACHES_OUT.search(code) or (not watched and PLAIN_EXIT.search(code)))


def is_library(name: str, command: str) -> bool:
    """Whether the tests load this file into their own process, and do not just start it."""
    loads = SOURCES if name.lower().endswith(SHELL) else IMPORTS
    loading = re.compile(rf"{loads}\b{re.escape(Path(name).stem)}\b", re.M)
    others = [path for path in guarded_files([command]) - {Path(name)} if is_code(path.name)]
    if name.lower().endswith(COMPILED):  # linked, which no line of a test need say
        return any(is_test(path) and path.name.endswith(COMPILED) for path in others)
    if loading.search(command):
        return True
    if Path(name).name in names_in(command):
        return False
    return any(loading.search(text_on_disk(path)) for path in others)


def only_prints(command: str) -> bool:
    """A Node or shell script that reports failure in words alone. A crash would fool a control."""
    script = ONE_SCRIPT.fullmatch(command)
    text = text_on_disk(Path(script[2])) if script and is_test(Path(script[2])) else ""
    if not (script and PRINTS_A_VERDICT.search(text)) or SETS_AN_EXIT_CODE.search(text):
        return False
    last_line = text.strip().splitlines()[-1].strip()  # a shell script exits as that did
    return script[1] == "node" or bool(ALWAYS_0.search(last_line))


def exit_in_library(name: str, text: str, original: str, command: str) -> str:
    """Where no watcher goes: a new line that ends, with success, the process that loaded it."""
    is_program = any(map(HAS_ENTRY_POINT.search, new_lines(text, "")))
    if not is_code(name) or is_test(Path(name)) or is_program:
        return ""
    exits = (
        line for line in new_lines(text, original) if EXITS_WITH_0.search(STRING.sub("''", line))
    )
    line = next(exits, "")
    return line if line and (TEST_CASE.search(text) or is_library(name, command)) else ""


def runs_doctests(command: str, files: Files) -> bool:
    if "doctest" in command or any("testmod(" in text for text in files.values()):
        return True
    if not any(DOCTEST.search(text) for text in files.values()):
        return False
    return any("doctest" in text_on_disk(path).lower() for path in guarded_files([command]))


def doctests(files: Files) -> list[str]:
    """Each example with its expected output, without the layout."""
    found = (example for text in files.values() for example in DOCTEST.findall(text))
    respelled = (
        PROMPT_LINE.sub(lambda line: spelled(python_tree(line[0])) or line[0], example)
        for example in found
    )
    return [" ".join(example.split()).removesuffix('"""').strip() for example in respelled]


def spelled(code: ast.AST | None) -> str:
    """The same however a formatter has spaced and quoted it."""
    try:
        return ast.unparse(code) if code else ""
    except (RecursionError, ValueError):
        return ""


def own_checks(name: str, text: str) -> list[str]:
    """The assertions of a file that tests itself, and the calls that set them going.

    An assert in a function with parameters guards its input, and may be the very bug.
    In a file of tests, so may one in any function.
    """
    tree = python_tree(text)
    nodes: list[ast.AST] = list(tree.body) if tree else []
    checks, called = [], []
    for node in nodes:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and (
            is_test(Path(name)) or any(each.arg != "self" for each in node.args.args)
        ):
            continue
        nodes += (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr))
        if isinstance(node, ast.Assert):
            checks.append(f"assert {spelled(node.test)}")
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            called.append(spelled(node))
    checkers = {
        f"{node.name}()"
        for node in nodes
        if isinstance(node, ast.FunctionDef)
        and any(type(it) is ast.Assert for it in ast.walk(node))
    }
    for call in called:
        if call in checkers or call.startswith("self.assert"):
            checks.append(call)
        elif runner := TEST_RUNNER.match(call):
            checks.append(runner[0])
    return checks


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
        if were_red and is_python(name) and any(Path(name).name in names_in(it) for it in commands):
            kept = own_checks(name, files[name])
            if lost := [check for check in own_checks(name, original) if check not in kept]:
                return f"drops or changes a check in {name}, `{lost[0][:200]}`"
        if not (is_code(name) and (TEST_CASE.search(original) or DOCTEST.search(original))):
            continue
        if len(SKIP_MARK.findall(files[name])) > len(SKIP_MARK.findall(original)):
            return f"marks a test in {name} to be skipped"
    # Tidying a test file may leave fewer tests, when they were green.
    held = [name for name in originals if is_code(name) and (were_red or not is_test(Path(name)))]
    had = sum(len(TEST_CASE.findall(originals[name])) for name in held)
    has = sum(len(TEST_CASE.findall(text)) for text in files.values())
    return f"drops {had - has} of the {had} tests that it was given" if has < had else ""
