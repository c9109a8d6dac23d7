"""--local: a model on this computer, behind an address like any other server's."""

import json
import os
import platform
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.text import source_of, two_ends
from . import weights

NO_ENGINE = """--local needs the package mistralrs, which this Python lacks.
It is made for Linux, Apple silicon and Windows on Intel or AMD. There, run:
  python -m pip install -r requirements.txt
Elsewhere, use a free key from OpenRouter, or Ollama with --base-url."""
OLD_MAC = "--local needs macOS 15 or later. Use a free key from OpenRouter, or Ollama."
STARTING = threading.Lock()
ENGINES: list["Engine"] = []  # one entry for each user of an engine


@contextmanager
def serving(*models: str) -> Iterator[str]:
    """The base URL at which these models answer. Runs in threads share one engine."""
    # The engine's wheel installs on older Macs too, and would fail only after the download.
    # A Python that was built for an old macOS calls each later one 10.16, so the kernel is asked.
    if platform.system() == "Darwin" and int(platform.release().split(".")[0]) < 24:
        raise InputError(OLD_MAC)
    if not find_spec("mistralrs"):
        raise InputError(NO_ENGINE)
    with STARTING:
        paths = {name: prepared(name) for name in models if name}
        running = [each for each in ENGINES if paths.items() <= each.paths.items()]
        engine = running[0] if running else Engine(paths)
        ENGINES.append(engine)
    try:
        yield engine.url
    finally:
        with STARTING:
            ENGINES.remove(engine)
            if engine not in ENGINES:
                engine.stop()


def prepared(name: str) -> Path:
    try:
        return weights.prepared(name)
    except InputError:
        raise
    except Exception as error:  # the network, the disk, or files that are no model
        cure = f"Check the name, your network, its proxy settings and your disk.\n{weights.NAMES}"
        raise InputError(f"{name} could not be made ready: {error}\n{cure}") from None


class Engine:
    """engine.py, in a process of its own: its log, its crashes and its memory stay there."""

    def __init__(self, paths: dict[str, Path]) -> None:
        self.paths = paths
        files = [file for path in paths.values() for file in (path, *path.glob("*"))]
        weights.check_memory(sum(map(os.path.getsize, files)))
        say(f"Loading {', '.join(paths)}...", "dim")
        program = source_of("maker_checker.model.engine")
        self.process: Any = subprocess.Popen(
            [sys.executable, "-c", program, json.dumps(paths, default=str)],
            cwd=sys.prefix,  # so that no file of the user's is taken for a module
            env=os.environ | {"RUST_LOG": "off", "HF_HUB_OFFLINE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        try:
            self.url = self.address()
        except BaseException:
            self.stop()
            raise

    def address(self) -> str:
        said = ""
        for line in self.process.stdout:
            if line.startswith("http://127.0.0.1:"):
                return str(line.strip())
            said += line
        cause = two_ends(said.strip(), 600) or "It ended without a word, as when memory runs out."
        raise InputError(f"The local model could not be loaded. {cause}\n{weights.NAMES}")

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
