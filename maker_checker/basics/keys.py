"""API keys: where they come from, and how they are kept out of everything else."""

import contextlib
import io
import os
import re
from contextvars import ContextVar
from pathlib import Path

from .place import at

VARIABLES = ("OPENROUTER_API_KEY", "LOOP_API_KEY")
HIDDEN = "[hidden key]"
DOTENV = Path(".env")
PASTED_WITH = "\"'`\u2018\u2019\u201c\u201d\ufeff \t\r\n"
# "lm-studio", "not-needed", "sk-no-key-required", "EMPTY": words, where a key is noise.
WORD = r"([A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
STAND_IN = re.compile(rf"{WORD}([-_.]{WORD}){{0,5}}([-_]?\d{{1,4}})?|.{{0,7}}")

FROM_DOTENV: ContextVar[dict[str, str]] = ContextVar("from_dotenv")


def text_in(path: str) -> str:
    """Windows PowerShell saves UTF-16, and a secret is ASCII."""
    with contextlib.suppress(OSError), open(at(path), "rb") as file:
        return file.read(1_000_000).decode("utf-8-sig", "ignore").replace("\0", "")
    return ""


def settings_in(text: str) -> list[tuple[str, str, str]]:
    """Each name and value in a .env file, and its line as far as the equals sign."""
    from dotenv.parser import parse_stream

    lines = (line for line in parse_stream(io.StringIO(text)) if line.key)
    return [(str(x.key), x.value or "", x.original.string.strip()) for x in lines]


def load_dotenv() -> None:
    """Take the two keys and nothing else: a stranger's folder must not say where they go."""
    paths = filter(os.path.isfile, map(os.path.abspath, (DOTENV, at(DOTENV))))  # the second wins
    found = (setting for path in paths for setting in settings_in(text_in(path)))
    FROM_DOTENV.set({k: v.strip(PASTED_WITH) for k, v, _ in found if k in VARIABLES and v})


def read_key(variable: str) -> str:
    """A key, without the quotes and line ends that pasting adds. The environment wins."""
    return os.environ.get(variable, "").strip(PASTED_WITH) or FROM_DOTENV.get({}).get(variable, "")


def hide_keys(text: str) -> str:
    for key in (*map(read_key, VARIABLES), *FROM_DOTENV.get({}).values()):
        if not STAND_IN.fullmatch(key):
            text = text.replace(key, HIDDEN)
    return text
