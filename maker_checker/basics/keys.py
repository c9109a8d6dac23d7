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


def load_dotenv() -> None:
    """Take the two keys and nothing else: a stranger's folder must not say where they go."""
    found: dict[str, str] = {}
    for path in filter(Path.is_file, (DOTENV, at(DOTENV))):  # the one in --folder wins
        from dotenv import parser

        with contextlib.suppress(OSError):
            # A key is plain ASCII, so the other bytes that an editor may add can go.
            text = path.read_text("ascii", "ignore").replace("\0", "")
            lines = parser.parse_stream(io.StringIO(text))
            found |= {
                x.key: x.value.strip(PASTED_WITH) for x in lines if x.key in VARIABLES and x.value
            }
    FROM_DOTENV.set(found)


def read_key(variable: str) -> str:
    """A key, without the quotes and line ends that pasting adds. The environment wins."""
    return os.environ.get(variable, "").strip(PASTED_WITH) or FROM_DOTENV.get({}).get(variable, "")


def real_keys() -> set[str]:
    keys = {*map(read_key, VARIABLES), *FROM_DOTENV.get({}).values()}
    return {key for key in keys if key and not STAND_IN.fullmatch(key)}


def hide_keys(text: str) -> str:
    for key in real_keys():
        text = text.replace(key, HIDDEN)
    return text
