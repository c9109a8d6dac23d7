"""Find the examples of a whole program, in any language: commands, and what is typed into it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from textwrap import dedent

from ..text import Files, shell_words
from .sentences import Example

# A shell's prompt, its command with any further lines, and then its output.
COMMAND = re.compile(
    r"""^(?P<indent>[ \t]*)\$[ ]
    (?P<command>.*<<[ ]?['"]?(?P<end>\w+).*\n(?:.*\n){0,200}?[ \t]*(?P=end)$|(?:.*\\\n)*.+)
    (?P<output>(?:\n(?![ \t]*(?:\$[ ]|\$?$|```|\"\"\")).+)*)""",
    re.MULTILINE | re.VERBOSE,
)
STARTED_BY = {".py": "python", ".js": "node", ".mjs": "node", ".sh": "bash", ".rb": "ruby"}
MUST_WORK = ", must_work=True"
READS_INPUT = ("input(", "stdin", "standard input", "open(0", "Sync(0")


def runs(command: str, names: Iterable[str]) -> bool:
    """Whether a command names one of these files."""
    words = [PurePath(word).name for word in command.split()]
    return any(x.name in words or ("-m" in words and x.stem in words) for x in map(PurePath, names))


def installs(script: str, names: Iterable[str]) -> bool:
    """The loop never installs anything. But the draft may have a command of that name."""
    lines = script.replace("&&", "\n").split("\n")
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
            file = f"Path({command[4:].strip()!r})"
            setup.append(
                f"if not {file}.exists():\n    {file}.write_text({output + chr(10)!r}, 'utf-8')"
            )
        # A traceback tells what went wrong, and is nobody's wish.
        elif has_run and output and "Traceback (most" not in output:
            if "$?" in command:  # then the command before it may be meant to fail
                setup = [line.replace(MUST_WORK, "") for line in setup]
            example = {"call": command, "command": command, "run": f"terminal.run({command!r})"}
            yield example | {"prints": tidied(output), "setup": setup, "files": names}
            setup = []
        elif has_run or not output:
            must_work = runs(command, names) and not output
            setup.append(f"terminal.run({command!r}{MUST_WORK * must_work})")


def tidied(output: str) -> str:
    return "\n".join(map(str.rstrip, output.strip("\n").split("\n")))


def for_a_program(pair: re.Match[str], files: Files) -> Example:
    """What `Input:` and `Output:` say of the one file that reads its input, or {}."""
    given, output = pair["input"], pair["line"] or pair["lines"]
    programs = [name for name in files if PurePath(name).suffix in STARTED_BY]
    if not (given and output and len(programs) == 1) or is_description(pair, given, output):
        return {}
    [name] = programs
    reads = any(sign in pair.string + files[name] for sign in READS_INPUT)
    if not reads and any(word in files[name] for word in ("def ", "function", "=>")):
        return {}
    typed, prints = "\n".join(map(str.strip, given.split("\n"))), tidied(dedent(output))
    command, keys = f"{STARTED_BY[PurePath(name).suffix]} {shell_words(name)}", f"{typed}\n"
    run = f"terminal.run({command!r}, {keys!r})"
    return {
        "call": f"The program, given the input {typed!r},",
        "command": command,
        "run": f"terminal.start([sys.executable, '-c', UNPROMPTED, {name!r}, {prints!r}], {keys!r})"
        if name.endswith(".py")
        else run,
        "typed": keys,
        "prints": prints,
        "setup": [],
        "files": [name],
    }


def is_description(pair: re.Match[str], given: str, output: str) -> bool:
    """As in "Input: two whole numbers. Output: their sum": words, and other words."""
    before, after = ({x for x in side.lower().split() if x.isalpha()} for side in (given, output))
    is_announced = "ample" in pair.string[: pair.start()]  # by Example or Sample
    return len(before) > 1 and len(after - before) > 0 and not (is_announced or before <= after)
