"""Find the examples of a whole program, in any language: commands, and what is typed into it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from textwrap import dedent

from ..basics.text import Files
from .sentences import Example

# A shell's prompt, its command with any further lines, and then its output.
COMMAND = re.compile(
    r"""^(?P<indent>[ \t]*)\$[ ]
    (?P<command>.*<<[ ]?['"]?(?P<end>\w+).*\n(?:.*\n){0,200}?[ \t]*(?P=end)$|(?:.*\\\n)*.+)
    (?P<output>(?:\n(?![ \t]*(?:\$[ ]|\$?$|```|\"\"\")).+)*)""",
    re.MULTILINE | re.VERBOSE,
)
STARTED_BY = {  # the words of a command, as a test has them
    ".py": "sys.executable, '-c', UNPROMPTED, {!r}, {!r}",
    ".js": "'node', {!r}",
    ".mjs": "'node', {!r}",
    ".sh": "'bash', {!r}",
    ".rb": "'ruby', {!r}",
}
CAT = "if not Path({0!r}).exists():\n    Path({0!r}).write_text({1!r}, 'utf-8')"
READS_INPUT = ("input(", "stdin", "standard input", "open(0", "Sync(0")


def runs(command: str, names: Iterable[str]) -> bool:
    """Whether a command names one of these files."""
    words = {PurePath(word).name for word in command.split()}
    return any(x.name in words or {"-m", x.stem} <= words for x in map(PurePath, names))


def installs(script: str, names: Iterable[str]) -> bool:
    """The loop never installs anything. But the draft may have a command of that name."""
    lines = script.replace("&&", "\n").splitlines()
    return any("install" in line.split()[1:4] and not runs(line, names) for line in lines)


def in_shell(text: str, names: list[str]) -> Iterator[Example]:
    """A command is an example if its output is shown, and it or one before it runs the draft."""
    setup: list[str] = []  # as lines of a test
    has_run = False
    for found in COMMAND.finditer(text):
        command, output = (
            found[part].replace(f"\n{found['indent']}", "\n").strip("\n")
            for part in ("command", "output")
        )
        has_run |= runs(command, names)
        if installs(command, names):
            continue
        if command.startswith("cat ") and output and not has_run:  # a task shows its input so
            setup.append(CAT.format(command[4:].strip(), f"{output}\n"))
        # A traceback tells what went wrong, and is nobody's wish.
        elif has_run and output and "Traceback (most" not in output:
            run = f"terminal.run({command!r})"
            yield {"call": command, "run": run, "prints": output, "setup": setup}
            setup = []
        elif has_run or not output:
            must_work = runs(command, names) and not output and "$?" not in text
            setup.append(f"terminal.run({command!r}, must_work={must_work})")


def for_a_program(pair: re.Match[str], files: Files) -> Example:
    """What `Input:` and `Output:` say of the one file that reads its input, or {}."""
    given, output = pair["input"], pair["line"] or pair["lines"]
    programs = [name for name in files if PurePath(name).suffix in STARTED_BY]
    if not (given and output and len(programs) == 1) or is_description(pair, given, output):
        return {}
    [name] = programs
    reads = any(map((pair.string + files[name]).count, READS_INPUT))
    if not reads and any(map(files[name].count, ("def ", "function", "=>"))):
        return {}
    typed, prints = "\n".join(map(str.strip, given.splitlines())), dedent(output).strip("\n")
    command = STARTED_BY[PurePath(name).suffix].format(name, prints)
    run = f"terminal.start([{command}], {typed + chr(10)!r})"
    return {
        "call": f"The program, given the input {typed!r},",
        "run": run,
        "prints": prints,
        "setup": [],
    }


def is_description(pair: re.Match[str], given: str, output: str) -> bool:
    """As in "Input: two whole numbers. Output: their sum": words, and other words."""
    before, after = (set(filter(str.isalpha, side.lower().split())) for side in (given, output))
    return len(before) > 1 and bool(after - before) and "ample" not in pair.string[: pair.start()]
