"""Whether a file parses. Nothing in the file is ever run."""

import json
import os
import re
import shutil
import subprocess
import sys
import warnings
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..files.languages import language_of

JSON_WITH_COMMENTS = re.compile(
    r"(\.jsonc|(^|/)([tj]sconfig[^/]*|\.?devcontainer|\.eslintrc|\.babelrc|tslint|deno|typedoc"
    r"|turbo|biome|nx|cspell|api-extractor|language-configuration|appsettings[^/]*|launchsettings"
    r"|pyrightconfig|\.vscode/[^/]*|\.zed/[^/]*)\.json)$"
)
JSON_COMMENT = r"//[^\n]*$|/\*(?:(?!\*/).)*\*/"
# A string, which stays, or else a comment or a comma at the end of a list.
JSON_EXTRA = re.compile(
    rf'("[^"\\\n]*(?:\\.[^"\\\n]*)*"?)|{JSON_COMMENT}|,(?=(?:\s|{JSON_COMMENT})*[\]}}])',
    re.S | re.M,
)
SHEBANG = re.compile(r"#! ?\S*?(?:env (?:-S )?)?([a-z]+)[\d.]*(?:\s|$)")
BASH_ERROR = re.compile(r": line (\d+): ((?:syntax error|unexpected|cond).*)")
NODE_ERROR = re.compile(r"\[stdin\]:(\d+)\s.*?^(SyntaxError: [^\r\n]*)", re.S | re.M)
# JSX, Flow and decorators live in .js files too, and are compiled before Node sees them.
NEEDS_COMPILING = re.compile(r"(?:</[\w.]*>|/>)[ );,]*$|@flow\b|^[ \t]*@\w", re.M)
# All that a checker gets of the environment: NODE_OPTIONS or BASH_ENV could make it run code.
HARMLESS_VARIABLES = ("PATH", "HOME", "SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA")
MODULE_KINDS = {".mjs": ["module"], ".cjs": ["commonjs"]}
SHOWN_WIDTH = 200


class Fault(NamedTuple):
    message: str
    line: int = 0
    column: int = 0


def syntax_problem(name: str, text: str, data: bytes | None = None, seconds: float = 10) -> str:
    """What a parser objects to, with the line, or "". `data` is what will be written."""
    path = PurePosixPath(name.lower().replace("\\", "/"))
    shebang = SHEBANG.match(text[:200])
    runs_with = shebang[1] if shebang else ""
    language = language_of(path.suffix or runs_with)
    fault = None
    if language == "python":
        fault = python_fault(data or text)
    elif language == "json":
        fault = json_fault(text, bool(JSON_WITH_COMMENTS.search(str(path))))
    elif language == "toml":
        fault = toml_fault(text)
    elif language == "bash" and path.suffix != ".zsh" and runs_with in ("", "sh", "bash"):
        fault = bash_fault(text, seconds)
    elif language == "javascript" and path.suffix != ".jsx":
        fault = node_fault(text, path.suffix, seconds)
    return describe_fault(fault, text) if fault else ""


def describe_fault(fault: Fault, text: str) -> str:
    if not fault.line:
        return fault.message
    lines = text.rstrip("\n").split("\n")
    number = min(fault.line, len(lines))
    shown = lines[number - 1][max(0, fault.column - SHOWN_WIDTH // 2) :][:SHOWN_WIDTH]
    return f"{fault.message[: 2 * SHOWN_WIDTH]}, on line {number}:\n{shown}"


@lru_cache(maxsize=16)  # several steps ask about the same file
def python_fault(text: str | bytes) -> Fault | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Compiling, unlike parsing alone, finds a stray `return`. Python quotes lines
            # from a file of this name if there is one, so it is a name that no file has.
            compile(text, "<candidate>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return Fault(f"{type(error).__name__}: {error.msg}", error.lineno or 0, error.offset or 0)
    except (ValueError, OverflowError, RecursionError, MemoryError) as error:
        return Fault(str(error) or "it is nested too deeply for Python")
    return None


def json_fault(text: str, with_comments: bool) -> Fault | None:
    if with_comments:  # what is taken out leaves its line ends, so that lines keep their numbers
        text = JSON_EXTRA.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        # Python's limit on digits is not JSON's. And JSON has no NaN, which `int` refuses too.
        json.loads(text, parse_int=str, parse_constant=int)
    except json.JSONDecodeError as error:
        return Fault(f"Invalid JSON: {error.msg.removesuffix(' at')}", error.lineno, error.colno)
    except (ValueError, RecursionError):
        return Fault("Invalid JSON: it holds NaN or Infinity, or is nested too deeply")
    return None


def toml_fault(text: str) -> Fault | None:
    if sys.version_info >= (3, 11):
        import tomllib

        try:
            tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            return Fault(f"Invalid TOML: {error}")
    return None


def bash_fault(text: str, seconds: float) -> Fault | None:
    # A script may switch extglob on, but under -n that line is not run.
    options = ["--norc", "--noprofile", "-O", "extglob", "-n"]
    error = BASH_ERROR.search(complaint("bash", options, text, seconds))
    # macOS has bash 3, which stumbles on sound scripts. It is believed only if it knows `|&`.
    if not error or complaint("bash", options, "true |& true\n", seconds):
        return None
    return Fault(error[2], int(error[1]))


def node_fault(text: str, suffix: str, seconds: float) -> Fault | None:
    faults = []
    # A .js file may be either kind of module, so it passes if it is sound as one of them.
    for kind in MODULE_KINDS.get(suffix, ["module", "commonjs"]):
        said = complaint("node", ["--check", f"--input-type={kind}"], text, seconds)
        if not (error := NODE_ERROR.search(said)):
            return None
        faults.append(Fault(error[2], int(error[1])))
    if NEEDS_COMPILING.search(text):
        return None
    return max(faults, key=lambda fault: fault.line)  # the right kind gets further


def complaint(name: str, options: list[str], text: str, seconds: float) -> str:
    """What bash or Node says against a text. One that is missing or too slow says nothing."""
    # Windows looks in the current folder first, and has a `bash` that only starts WSL.
    program = Path(shutil.which(name) or "")
    if not program.is_absolute() or program.parent.name.lower() in ("system32", "windowsapps"):
        return ""
    try:
        return subprocess.run(
            [program, *options],
            input=text.encode(errors="replace"),
            capture_output=True,
            cwd=program.parent,
            env={key: os.environ[key] for key in HARMLESS_VARIABLES if key in os.environ},
            timeout=seconds,
        ).stderr.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return ""
