"""Whether a file parses. Nothing in the file is ever run."""

import json
import os
import re
import shutil
import subprocess
import sys
import warnings
from functools import lru_cache
from pathlib import Path

from ..project.languages import runs_as

# The JSON files whose readers take comments have one of these in their path.
WITH_COMMENTS = """.jsonc tsconfig jsconfig devcontainer .eslintrc .babelrc tslint deno.json typedoc
turbo.json biome.json nx.json cspell api-extractor language-configuration appsettings
launchsettings pyrightconfig .vscode .zed"""
JSON_COMMENT = r"//[^\n]*$|/\*(?:(?!\*/).)*\*/"
# A string, which stays, or else a comment or a comma at the end of a list.
JSON_EXTRA = re.compile(
    rf'("[^"\\\n]*(?:\\.[^"\\\n]*)*"?)|{JSON_COMMENT}|,(?=(?:\s|{JSON_COMMENT})*[\]}}])',
    re.S | re.M,
)
# How bash and Node give the line of a fault, and the fault.
COMPLAINT = re.compile(
    r"(?:: line |\[stdin\]:)(\d+)(?:: |\s(?s:.*?)\n)"
    r"((?:[Ss]yntax ?[Ee]rror|unexpected E|cond)[^\r\n]*)"
)
# JSX, Flow and decorators live in .js files too, and are compiled before Node sees them.
NEEDS_COMPILING = re.compile(r"(?:</[\w.]*>|/>)[ );,]*$|@flow\b|^[ \t]*@\w", re.M)
# All that a checker gets of the environment: NODE_OPTIONS or BASH_ENV could make it run code.
HARMLESS_VARIABLES = ("PATH", "HOME", "SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA")
MODULE_KINDS = {".mjs": ["module"], ".cjs": ["commonjs"]}
SHOWN_WIDTH = 200
SECONDS = 10


def syntax_problem(name: str, text: str, data: bytes | None = None) -> str:
    """What a parser objects to, with the line, or "". `data` is what will be written."""
    match runs_as(name, text):
        case "python":
            return python_fault(text, data)
        case "json":
            return json_fault(text, any(part in name.lower() for part in WITH_COMMENTS.split()))
        case "toml":
            return toml_fault(text)
        case "bash":
            return bash_fault(text)
        case "javascript":
            return node_fault(text, Path(name).suffix)
    return ""


def with_line(message: str, text: str, number: int) -> str:
    line = text.rstrip("\n").split("\n")[:number][-1]
    return f"{message[:SHOWN_WIDTH]}, on line {number}:\n{line[:SHOWN_WIDTH]}"


@lru_cache(maxsize=16)  # several steps ask about the same file
def python_fault(text: str, data: bytes | None = None) -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Compiling, unlike parsing alone, finds a stray `return`. Python quotes lines
            # from a file of this name if there is one, so it is a name that no file has.
            compile(data or text, "<candidate>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return with_line(f"{type(error).__name__}: {error.msg}", text, error.lineno or 1)
    except (ValueError, OverflowError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply for Python"
    return ""


def json_fault(text: str, with_comments: bool) -> str:
    plain = text
    if with_comments:  # what is taken out leaves its line ends, so that lines keep their numbers
        plain = JSON_EXTRA.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        # Python's limit on digits is not JSON's. And JSON has no NaN, which `int` refuses too.
        json.loads(plain, parse_int=str, parse_constant=int)
    except json.JSONDecodeError as error:
        return with_line(f"Invalid JSON: {error.msg} (column {error.colno})", text, error.lineno)
    except (ValueError, RecursionError):
        return "Invalid JSON: it holds NaN or Infinity, or is nested too deeply"
    return ""


def toml_fault(text: str) -> str:
    if sys.version_info >= (3, 11):
        import tomllib

        try:
            tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            return f"Invalid TOML: {error}"
    return ""


def bash_fault(text: str) -> str:
    # A script may switch extglob on, but under -n that line is not run.
    command = "bash --norc --noprofile -O extglob -n"
    fault = complaint(command, text)
    # macOS has bash 3, which stumbles on sound scripts. It is believed only if it knows `|&`.
    return "" if not fault or complaint(command, "true |& true\n") else fault


def node_fault(text: str, suffix: str) -> str:
    # A .js file may be either kind of module, so it passes if it is sound as one of them.
    for kind in MODULE_KINDS.get(suffix, ["commonjs", "module"]):
        fault = complaint(f"node --check --input-type={kind}", text)
        if not fault or NEEDS_COMPILING.search(text):
            return ""
    return fault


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
    found = COMPLAINT.search(said)
    return with_line(found[2], text, int(found[1])) if found else ""
