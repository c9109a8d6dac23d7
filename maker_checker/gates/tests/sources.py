"""What a candidate's text gives away, and how to alter that text for a control run."""

import re
from pathlib import Path

from .guarded import is_code, is_test

FAULT = "broken_on_purpose"
# No language parses the first line. The rest is for the checks that are run on documents.
JUNK = (
    f"]}}) {FAULT} teh_TODO <?php ) <<\t \n"
    + ("teh recieve wrod TODO " * 20 + "\n") * 80
    + f"\n```python\n>>> {FAULT}\n```\n[a link](no-such-page.md) <div><img>\n"
)
SHELL = (".sh", ".bash", ".zsh")
NOTHING = {".sh": ":", ".bash": ":", ".py": r"id(\1)"}  # a linter still sees `sys` in use
SCRIPTS = (*SHELL, ".py", ".js", ".mjs", ".cjs", ".ts", ".pl", ".pm", ".rb")

# Broad on purpose. A match rejects nothing: it asks for a run with the match taken out.
SUCCESS = re.compile(
    r"""\b(?:raise\ )?((?:\w+(?:\.|::))*(?:_{0,2}[eE]xit|quit|SystemExit))
        (\s*\(\s*(0|EXIT_SUCCESS)?\s*\)|\ 0\b|(?=\ *(;|}|$)))  # an exit that reports success
    | \bos\._exit\b(?!\() | (process\.exitCode|\$\?)\ *=\ *0   # an exit code that is overruled
    | uncaughtException | unhandledRejection""",
    re.M | re.X,
)
SILENCER = re.compile(
    r"""\b(pytest|mark|unittest)\.(skip|importorskip|xfail|exit|expectedFailure)
    | [sS]kipTest | \+SKIP
    | from\ pytest\ import\ .*(skip|xfail) | \b(it|test|describe)\.(skip|only|todo)\(['"`]
    | \bt\.Skip | \#\[ignore | @Disabled                       # a test is skipped
    | (\bassert\W{0,2}|TestCase|TestResult)\.\w+\ ?=\           # the runner is patched
    | __eq__.*:\s*(return\ )?True\b                            # a value equals anything""",
    re.X,
)
OWN_CHECK = re.compile(
    r"""(?:^|:)[ \t]*(
      >>>\ .*(?:\n(?![ \t]*(?:>>>|['"`]{3}|$)).*)?             # a doctest and its result
    | (?:self\.)?assert.*\w\([-\d'"\[{].*                      # an assertion on literal values
    | unittest\.main | _?(?:check|test)\w*\(\)                 # the call that runs them
    | (?:async\ )?def\ test\w* | func\ Test\w* | (?:it|test)\(.[^'"`\n]*  # a test's name
    )""",
    re.M | re.X,
)
# What stands before a file's name where another file loads it into its own process.
LOADS = r"\b(require\w*(?!\.)|import|from|use|exec\(open|run_path)\b[\w ,.'\"/(@$-]{0,200}"
SOURCES = r"(^|[;&'\"])\s*(\.|source)\s[^\n;&|]{0,200}"


def is_loaded(name: str, tests: str) -> bool:
    loads = SOURCES if name.endswith(SHELL) else LOADS
    return name.endswith(SCRIPTS) and bool(
        re.search(rf"{loads}\b{re.escape(Path(name).stem)}\b", tests, re.M)
    )


def is_only_started(name: str, text: str, tests: str) -> bool:
    """A program that runs in a process of its own ends no tests, unless it holds some itself."""
    if name.endswith(SCRIPTS):
        started = Path(name).stem in tests and not is_loaded(name, tests)
    else:
        started = "main(" in text.lower() or not is_code(name)
    return is_test(name) or (started and not OWN_CHECK.search(text))


def without_exits(name: str, text: str, original: str, tests: str) -> str:
    """The text with nothing in place of each way to succeed early that the Maker added."""
    old, nothing = set(original.split("\n")), NOTHING.get(Path(name).suffix, "0")
    # Where the tests start processes and never call `main`, it runs in a process of its own.
    started = "child_process" in tests and "main(" not in tests
    library = text.partition("main")[0] if started else text
    lines = [line if line in old else SUCCESS.sub(nothing, line) for line in library.split("\n")]
    return "\n".join(lines) + text.removeprefix(library)


def with_crash(name: str, text: str) -> str:
    """The text with a line that fails, after all of its code."""
    crash = "exit 97" if name.endswith(SHELL) else f"{FAULT}();"
    code = text.partition("\n__END__")[0]  # Perl and Ruby stop reading there
    return f"{code}\n{crash}\n"


def silencer_in(name: str, text: str, original: str) -> str:
    """A new way to skip or fool a test. A new file of tests may skip what it likes."""
    if is_code(name) and (original or not is_test(name)):
        for found in SILENCER.finditer(text):
            if text.count(found[0]) > original.count(found[0]):
                return f"it adds `{found[0].strip()}` to {name}, which skips or fools a test"
    return ""


def check_dropped(name: str, text: str, original: str) -> str:
    """Tests that live in the Maker's own file can be silenced with the delete key."""
    kept = [squeezed(check) for check in OWN_CHECK.findall(text)]
    for check in OWN_CHECK.findall(original):
        may_change = is_test(name) and "assert" in check  # mending a wrong test may be the task
        if not may_change and squeezed(check) not in kept:
            return f"it drops or changes a check in {name}, `{check[:200]}`"
    return ""


def squeezed(code: str) -> str:
    """The same however a formatter has spaced and quoted it."""
    return "".join(code.partition("  #")[0].split()).replace("'", '"')
