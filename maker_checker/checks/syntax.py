"""Whether a file parses. Nothing in the file is ever run."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..files.languages import language_of

if sys.version_info >= (3, 11):
    import tomllib

JSON_WITH_COMMENTS = re.compile(
    r"(\.jsonc|(^|/)([tj]sconfig[^/]*|\.?devcontainer|\.eslintrc|\.babelrc|tslint|deno|typedoc"
    r"|turbo|biome|nx|cspell|api-extractor|language-configuration|appsettings[^/]*|launchsettings"
    r"|pyrightconfig|\.vscode/[^/]*|\.zed/[^/]*)\.json)$"
)
JSON_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
JSON_COMMENT = re.compile(rf"{JSON_STRING}|(//[^\n]*|/\*.*?\*/)|/\*.*", re.S)
TRAILING_COMMA = re.compile(rf"{JSON_STRING}|[\[{{,]\s*,|(,)(?=\s*[\]}}])")
NOT_A_JSON_NUMBER = re.compile(rf"{JSON_STRING}|(NaN|Infinity)")
TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
SHEBANG = re.compile(r"#! ?\S*?(?:env (?:-S )?)?([a-z]+)[\d.]*(?:\s|$)")
BASH_ERROR = re.compile(r"^candidate\.sh: line (\d+): ((?:syntax error|unexpected|cond).*)", re.M)
NODE_PLACE = re.compile(r"candidate\.[cm]js:(\d+)$", re.M)
NODE_ERROR = re.compile(r"^SyntaxError: .*", re.M)
# JSX, Flow and decorators live in .js files too, and are compiled before Node sees them.
NEEDS_COMPILING = re.compile(r"</[\w.]*>|/>|@flow\b|^[ \t]*@\w", re.M)
# All that a checker gets of the environment: NODE_OPTIONS or BASH_ENV could make it run code.
HARMLESS_VARIABLES = ("PATH", "HOME", "SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA")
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
        fault = python_fault(text) or (None if data is None else encoding_fault(text, data))
    elif language == "json":
        fault = json_fault(text, bool(JSON_WITH_COMMENTS.search(str(path))))
    elif language == "toml":
        fault = toml_fault(text)
    elif language == "bash" and path.suffix != ".zsh" and runs_with in ("", "sh", "bash"):
        fault = outside_fault(".sh", text, seconds)
    elif language == "javascript" and path.suffix != ".jsx":
        fault = outside_fault(path.suffix, text, seconds)
    return describe_fault(fault, text) if fault else ""


def describe_fault(fault: Fault, text: str) -> str:
    if not fault.line:
        return fault.message
    lines = text.rstrip("\n").split("\n")
    number = min(fault.line, len(lines))
    start = max(0, fault.column - SHOWN_WIDTH // 2) if len(lines[number - 1]) > SHOWN_WIDTH else 0
    shown = lines[number - 1][start : start + SHOWN_WIDTH]
    return f"{fault.message[: 2 * SHOWN_WIDTH]}, on line {number}:\n{shown}"


@lru_cache(maxsize=16)  # several steps ask about the same file
def python_fault(text: str) -> Fault | None:
    if "\0" in text:
        return Fault("SyntaxError: a null character", text.count("\n", 0, text.index("\0")) + 1)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Compiling, unlike parsing alone, finds a stray `return`. Python quotes lines
            # from a file of this name if there is one, so it is a name that no file has.
            compile(text, "<candidate>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return Fault(f"{type(error).__name__}: {error.msg}", error.lineno or 0, error.offset or 0)
    except (RecursionError, MemoryError):
        return Fault("it is nested too deeply for Python")
    except (ValueError, OverflowError) as error:
        return Fault(str(error))
    return None


def encoding_fault(text: str, data: bytes) -> Fault | None:
    """Python goes by the `# coding:` line, whatever the file was really saved as."""
    try:
        if decode_source(data).rstrip("\n") == text.rstrip("\n"):
            return None
        cause = "as other characters"
    except (SyntaxError, ValueError, LookupError) as error:
        cause = f"and fail ({error})"
    declared = [n for n, line in enumerate(text.split("\n", 2)[:2], 1) if "coding" in line]
    return Fault(
        f"Python would read the saved file {cause}. Its `# coding:` line must name the"
        " encoding that it is saved in, and without one that must be UTF-8",
        declared[0] if declared else 0,
    )


@lru_cache(maxsize=4)
def json_fault(text: str, with_comments: bool) -> Fault | None:
    if with_comments:
        text = TRAILING_COMMA.sub(blanked, JSON_COMMENT.sub(blanked, text))
    try:
        json.loads(text, parse_int=str)  # Python's limit on digits is not JSON's
        for token in NOT_A_JSON_NUMBER.finditer(text):
            if token[1]:
                raise json.JSONDecodeError(f"{token[1]} is not allowed", text, token.start())
    except json.JSONDecodeError as error:
        return Fault(f"Invalid JSON: {error.msg.removesuffix(' at')}", error.lineno, error.colno)
    except RecursionError:
        return Fault("it is nested too deeply")
    return None


def blanked(token: re.Match[str]) -> str:
    """Spaces in place of a captured token, so that all else keeps its line and column."""
    return "\n".join(" " * len(line) for line in token[1].split("\n")) if token[1] else token[0]


@lru_cache(maxsize=4)
def toml_fault(text: str) -> Fault | None:
    # tomllib's time grows with the square of a dotted key's length.
    if any(line.partition("=")[0].count(".") > 200 for line in text.split("\n")):
        return None
    if sys.version_info >= (3, 11):
        try:
            tomllib.loads(text)
        except RecursionError:
            return Fault("it is nested too deeply")
        except ValueError as error:
            message = f"Invalid TOML: {TOML_PLACE.sub('', str(error))}"
            place = TOML_PLACE.search(str(error))
            if place and place[1]:
                return Fault(message, int(place[1]), int(place[2]))
            return Fault(message, text.count("\n") + 1 if place else 0)
    return None


def outside_fault(suffix: str, text: str, seconds: float) -> Fault | None:
    """Ask bash or Node. One that is missing, crashes or is too slow rejects nothing."""
    program = find_checker("bash" if suffix == ".sh" else "node")
    if not program or seconds <= 0:
        return None
    deadline = time.monotonic() + seconds
    try:
        if suffix == ".sh":
            return bash_fault(program, text, deadline)
        return node_fault(program, suffix, text, deadline)
    except (OSError, subprocess.SubprocessError):
        return None


def find_checker(name: str) -> str:
    """Windows looks in the current folder first, and has a `bash` that only starts WSL."""
    found = shutil.which(name) or ""
    folder = os.path.basename(os.path.dirname(found)).lower()
    return found if os.path.isabs(found) and folder not in ("system32", "windowsapps") else ""


def bash_fault(bash: str, text: str, deadline: float) -> Fault | None:
    # A script may switch extglob on, but under -n that line is not run.
    command = [bash, "--norc", "--noprofile", "-O", "extglob", "-n"]
    error = BASH_ERROR.search(complaint(command, "candidate.sh", text, deadline))
    # macOS has bash 3, which stumbles on sound scripts. It is believed only if it knows `|&`.
    if not error or complaint(command, "candidate.sh", "true |& true\n", deadline):
        return None
    return Fault(error[2], int(error[1]))


def node_fault(node: str, suffix: str, text: str, deadline: float) -> Fault | None:
    faults = []
    # A .js file may be either kind of module, so it passes if it is sound as one of them.
    for kind in [suffix] if suffix in (".cjs", ".mjs") else [".cjs", ".mjs"]:
        output = complaint([node, "--check"], f"candidate{kind}", text, deadline)
        place, error = NODE_PLACE.search(output), NODE_ERROR.search(output)
        if not (place and error):
            return None
        faults.append(Fault(error[0], int(place[1])))
    fault = max(reversed(faults), key=lambda fault: fault.line)  # the right kind gets further
    line = "".join(text.split("\n")[fault.line - 1 : fault.line])
    at_an_extension = "<" in line or line.lstrip().startswith("@") or "@flow" in text[:1000]
    return None if at_an_extension and NEEDS_COMPILING.search(text) else fault


def complaint(command: list[str], name: str, text: str, deadline: float) -> str:
    """What a checker says against a text, which it reads in a folder of its own."""
    variables = {key: os.environ[key] for key in HARMLESS_VARIABLES if key in os.environ}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, name).write_bytes(text.encode(errors="replace"))
        # A file, not a pipe: a wrapper's child could hold a pipe open past the deadline.
        with Path(folder, "said").open("w+b") as said:
            code = subprocess.call(
                [*command, name],
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
                timeout=max(0, deadline - time.monotonic()),
            )
            said.seek(0)
            return said.read().decode(errors="replace").replace("\r", "") if code > 0 else ""
