"""Find the examples of a whole program, in any language: commands, and what is typed into it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePath
from textwrap import dedent

from ...execute.trials import PACKAGE
from ...text import Files, shell_words
from .sentences import Example

# A shell's prompt, its command with any further lines, and then its output.
COMMAND = re.compile(
    r"""^(?P<indent>[ \t]*)\$[ ]
    (?P<command>.*<<[ ]?['"]?(?P<end>\w+).*\n(?:.*\n){0,200}?[ \t]*(?P=end)$|(?:.*\\\n)*.+)
    (?P<output>(?:\n(?![ \t]*(?:\$[ ]|\$?$|```|\"\"\")).+)*)""",
    re.MULTILINE | re.VERBOSE,
)
UNPROMPTED = f"python -m {PACKAGE}.gates.examples.unprompted"
STARTED_BY = {".py": UNPROMPTED, ".js": "node", ".mjs": "node", ".sh": "bash", ".rb": "ruby"}
READS_INPUT = ("input(", "stdin", "standard input", "open(0", "Sync(0")


def in_shell(text: str, names: list[str]) -> Iterator[Example]:
    """A command is an example if its output is shown, and it or one before it runs the draft."""
    files = [PurePath(name) for name in names]
    setup: list[str] = []
    has_run = False
    for found in COMMAND.finditer(text):
        command, output = (
            found[part].replace(f"\n{found['indent']}", "\n").strip("\n")
            for part in ("command", "output")
        )
        match command.split():
            case [_, *words] if "install" in words[:3]:
                pass  # the loop never installs anything
            case ["cat", file] if not has_run and output:  # this is how a task shows its input
                setup.append(f"[ -e {file} ] || printf '%s\\n' {shlex.quote(output)} > {file}")
            case words:
                last = [PurePath(word).name for word in words]
                has_run |= any(x.name in last or ("-m" in words and x.stem in last) for x in files)
                # A traceback tells what went wrong, and is nobody's wish.
                if has_run and output and "Traceback (most" not in output:
                    yield {"call": command, "command": command, "prints": output, "setup": setup}
                    setup = []
                elif has_run or not output:
                    setup.append(command)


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
    typed = "\n".join(map(str.strip, given.split("\n")))
    return {
        "call": f"The program, given the input {typed!r},",
        "command": f"{STARTED_BY[PurePath(name).suffix]} {shell_words(name)}",
        "typed": f"{typed}\n",
        "prints": dedent(output).strip("\n"),
        "setup": [],
    }


def is_description(pair: re.Match[str], given: str, output: str) -> bool:
    """As in "Input: two whole numbers. Output: their sum": words, and other words."""
    before, after = ({x for x in side.lower().split() if x.isalpha()} for side in (given, output))
    is_announced = "ample" in pair.string[: pair.start()]  # by Example or Sample
    return len(before) > 1 and len(after - before) > 0 and not (is_announced or before <= after)
