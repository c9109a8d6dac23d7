"""What the command line asks of a person: a way to reach a model, and a hint."""

import contextlib
import getpass
import os
from pathlib import Path

from ..basics.console import agrees, say
from ..basics.errors import InputError
from ..basics.keys import DOTENV, PASTED_WITH
from ..basics.place import at
from ..project.disk import read_bytes, write_file
from ..report.basis import old_failure
from ..state import State
from ..store.storing import last_run
from ..store.turns import GAVE_UP

WAYS = """\
No API key is set. There are three ways forward:
  1. A key. You can get a free one at https://openrouter.ai/keys
     Free endpoints may log what they are sent, and train on it.
  2. SmolLM3-3B, a small model on this computer. It downloads 6.2 GB, once.
  3. The demo, whose replies are scripted."""
KEEP_IT = "Keep it in .env, in this folder and ignored by git? [Y/n]"
CHOICES = {"1": "key", "2": "local", "3": "demo", "": "demo"}


def ask_for_hint(state: State) -> str:
    if state["status"] not in GAVE_UP or state["options"]["review"] or old_failure(state):
        return ""
    try:
        hint = input("\nA hint or an answer for the Maker, or Enter to stop: ").strip()
    except (EOFError, KeyboardInterrupt):
        say("")
        return ""
    if hint and last_run()[0]["folder"] != state["folder"]:
        raise InputError("Another run has started here since, so the hint was not used.")
    return hint


def ask_for_a_way() -> str:
    """One of CHOICES, or "". The answer stays unseen, since it may be a key that is pasted."""
    say(WAYS)
    with contextlib.suppress(EOFError):
        key = unseen("Paste a key, or type 2 or 3, and press Enter (it stays unseen): ")
        if key == "1":
            key = unseen("Paste your key: ")
        if len(key) < 8:
            return CHOICES.get(key, "")
        os.environ["OPENROUTER_API_KEY"] = key
        # Anything that is no key is refused in a moment.
        if key.isascii() and " " not in key and agrees(KEEP_IT, "yes"):
            if not {b".env", b"/.env"} & set((read_bytes(at(".gitignore")) or b"").split()):
                add_line(at(".gitignore"), ".env", None)
            add_line(at(DOTENV), f"OPENROUTER_API_KEY={key}", 0o600)
        return "key"
    return ""


def unseen(question: str) -> str:
    """Windows' classic console sends Ctrl+V as a control character, and pastes nothing."""
    typed = getpass.getpass(question)
    answer = "".join(filter(str.isprintable, typed)).strip(PASTED_WITH)
    if typed.strip() and not answer:
        return unseen("Nothing was pasted. Paste with a right click, and press Enter: ")
    return answer


def add_line(path: Path, line: str, mode: int | None) -> None:
    data = read_bytes(path) or b""
    encoding = "utf-16" if b"\0" in data else "utf-8"  # as Windows PowerShell saves it
    text = data.decode(encoding, "surrogateescape")
    text += "\n" if text and not text.endswith("\n") else ""
    write_file(path, f"{text}{line}\n".encode(encoding, "surrogateescape"), mode)
