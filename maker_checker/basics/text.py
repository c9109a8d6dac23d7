"""Small things done to text all over the package."""

import hashlib
import importlib.util
import json
import os
import re
import shlex
import subprocess
from typing import Any

from .keys import hide_keys

Files = dict[str, str]  # the text of each file, by the name that the user gave it
CUT_OFF = "\n\n[This reply was cut off before its end.]"  # ends such a reply, as in loop.py
COMMANDS = re.compile("(?!\r\n)[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def tidy(text: str) -> str:
    """Text on its way in: valid Unicode, plain line ends and no API key."""
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return hide_keys(text.replace("\r\n", "\n").replace("\r", "\n"))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part)


def printable(text: str) -> str:
    """With a mark in place of each character that a terminal would obey."""
    return COMMANDS.sub("\ufffd", text)


def fenced(text: str) -> str:
    """As a code block, inside a fence that is longer than any in the text."""
    fence = max(re.findall("```+", text), default="``") + "`"
    return f"{fence}\n{text.rstrip()}\n{fence}"


def show(title: str, text: str) -> str:
    """A paragraph that shows a model a text, or "" if there is none."""
    return text and f"{title}:\n{fenced(text)}"


def two_ends(text: str, limit: int) -> str:
    """The start of a long output says what ran; the end says what went wrong."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 3]}\n[... the middle is left out ...]\n{text[-2 * limit // 3 :]}"


def as_a_word(text: str) -> re.Pattern[str]:
    """Finds the text, but not inside a longer name. In Chinese, no space parts it from the rest."""
    return re.compile(rf"(?a)(?<!\w){re.escape(text)}(?!\w)")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def shell_words(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def digest(data: bytes | str) -> str:
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    return hashlib.sha256(raw).hexdigest()[:16]


def load_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def source_of(module: str) -> str:
    """The text of one of our modules, for another interpreter to run. A bundle has no files."""
    spec: Any = importlib.util.find_spec(module)
    return str(spec.loader.get_source(module))


def first_few(items: list[str], most: int = 8) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if items[most:] else items
