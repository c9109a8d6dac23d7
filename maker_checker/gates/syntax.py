"""Whether a file parses. Nothing in the file is ever run."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

from ..basics.parsing import quietly
from ..basics.text import two_ends
from ..project.languages import runs_as

# The JSON files whose readers take comments have one of these in their path, and are not checked.
WITH_COMMENTS = """.jsonc tsconfig jsconfig devcontainer .eslintrc .babelrc tslint deno.json typedoc
turbo.json biome.json nx.json cspell api-extractor language-configuration appsettings
launchsettings pyrightconfig .vscode .zed"""
# JSX, Flow and decorators live in .js files too, and are compiled before Node sees them.
NEEDS_COMPILING = re.compile(r"(?:</[\w.]*>|/>)[ );,]*$|@flow\b|^[ \t]*@\w", re.M)
# All that a checker gets of the environment: NODE_OPTIONS or BASH_ENV could make it run code.
HARMLESS_VARIABLES = ("PATH", "HOME", "SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA")
BASH = "bash --norc --noprofile -O extglob -n"  # under -n, a line that turns extglob on is not run
NODE = "node --check --input-type="
SHOWN_WIDTH = 200
SECONDS = 10


def syntax_problem(name: str, text: str) -> str:
    """What a parser objects to, with the line, or ""."""
    try:
        match runs_as(name, text):
            case "python":
                return python_fault(text)
            case "json" if not any(map(name.lower().count, WITH_COMMENTS.split())):
                # Python's limit on digits is not JSON's. And JSON has no NaN, which `int` refuses.
                json.loads(text, parse_int=str, parse_constant=int)
            case "toml" if sys.version_info >= (3, 11):
                __import__("tomllib").loads(text)
            case "bash" if not complaint(BASH, "true |& true\n"):  # macOS has bash 3, which errs
                return complaint(BASH, text)
            case "javascript" if not NEEDS_COMPILING.search(text):  # either kind of module will do
                return complaint(f"{NODE}commonjs", text) and complaint(f"{NODE}module", text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return ""


@lru_cache(maxsize=16)  # several steps ask about the same file
def python_fault(text: str) -> str:
    try:
        with quietly():
            # Compiling, unlike parsing alone, finds a stray `return`.
            compile(text, "<candidate>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line = text.rstrip("\n").split("\n")[: error.lineno or 1][-1]
        return f"{error.msg}, on line {error.lineno}:\n{line[:SHOWN_WIDTH]}"
    except (ValueError, OverflowError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply for Python"
    return ""


def complaint(command: str, text: str) -> str:
    """What bash or Node says against a text. One that is missing or too slow says nothing."""
    name, *options = command.split()
    # Windows looks in the current folder first, and has a `bash` that only starts WSL.
    program = Path(shutil.which(name) or "")
    if not program.is_absolute() or program.parent.name.lower() in ("system32", "windowsapps"):
        return ""
    try:
        said = subprocess.run(
            [program, *options],
            input=text.encode(errors="replace"),
            capture_output=True,
            cwd=program.parent,
            env={key: os.environ[key] for key in HARMLESS_VARIABLES if key in os.environ},
            timeout=SECONDS,
        ).stderr.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return ""
    is_a_fault = "syntax" in said.lower() or "unexpected" in said  # or else the program is broken
    return two_ends(said.partition("\n    at ")[0], 600) if is_a_fault else ""
