"""The only questions that the program asks, and only of a person: a key, and a hint."""

import contextlib
import getpass
import os
import subprocess
import sys
from pathlib import Path

import loop

from ..console import say
from ..errors import InputError
from ..keys import DOTENV, PASTED_WITH
from ..place import at
from ..project.disk import read_bytes, write_file
from ..state import State
from ..store.storing import last_state
from ..turns import GAVE_UP

KEY_INTRO = """\
No API key is set. You can get a free one at https://openrouter.ai/keys
Free endpoints may log what they are sent, and train on it."""


def has_a_person() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def ask_for_hint(state: State) -> str:
    if state["status"] not in GAVE_UP or state["options"]["review"]:
        return ""
    what = "Your answer to the Maker" if state["status"] == "blocked" else "A hint for the Maker"
    try:
        hint = input(f"\n{what}, or Enter to stop: ").strip()
    except (EOFError, KeyboardInterrupt):
        say("")
        return ""
    if hint and last_state()["folder"] != state["folder"]:
        raise InputError("Another run has started here since, so the hint was not used.")
    return hint


def ask_for_key() -> bool:
    """Whether one was given. It is then in the environment, and in .env if that is wanted."""
    say(KEY_INTRO)
    key = ""
    with contextlib.suppress(EOFError):
        key = getpass.getpass("Paste your key (it stays unseen), or press Enter for the demo: ")
        os.environ["OPENROUTER_API_KEY"] = key = key.strip(PASTED_WITH)
        if key and key.isascii() and " " not in key:  # anything else is refused in a moment
            answer = input(f"Keep it in {DOTENV}, in this folder and ignored by git? [Y/n] ")
            if answer.strip().lower() in ("", "y", "yes"):
                keep_key(key)
    return bool(key)


def keep_key(key: str) -> None:
    ignore = at(".gitignore")
    if not {b".env", b"/.env"} & set((read_bytes(ignore) or b"").split()):
        add_line(ignore, ".env", None)
    add_line(at(DOTENV), f"OPENROUTER_API_KEY={key}", 0o600)


def add_line(path: Path, line: str, mode: int | None) -> None:
    data = read_bytes(path) or b""
    encoding = "utf-16" if b"\0" in data else "utf-8"  # as Windows PowerShell saves it
    text = data.decode(encoding, "surrogateescape")
    text += "\n" if text and not text.endswith("\n") else ""
    write_file(path, f"{text}{line}\n".encode(encoding, "surrogateescape"), mode)


def play_demo() -> int | None:
    """Its exit code, or None where there is no demo: it comes with a clone."""
    demo = Path(loop.__file__).resolve().with_name("examples") / "demo.py"
    if not demo.with_name("demo_replies.py").is_file():
        return None
    return subprocess.run([sys.executable, str(demo)]).returncode
