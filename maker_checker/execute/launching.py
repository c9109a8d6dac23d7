"""Handing one command to launcher.py, and waiting for it with a clock and a bounded ear."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from subprocess import PIPE
from typing import Any

from ..basics.place import in_a_thread

KEPT_BYTES = 100_000  # at each end of the output


class NoSandbox(Exception):
    """Why a command could not be confined. It was not started."""


def launch(
    folder: Path, plan: dict[str, Any], seconds: float, tick: Callable[[], object]
) -> tuple[int | None, str]:
    """The exit code, which is None if time ran out, and all that was printed."""
    problem, kept = folder / "problem", bytearray()
    problem.write_text("")
    launcher: Any = subprocess.Popen(
        [sys.executable, "launcher.py"],
        cwd=folder,
        stdin=PIPE,
        stdout=PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,  # Ctrl-C is for the loop, and the launcher must live to clean up
    )

    def drain() -> None:
        while block := launcher.stdout.read(KEPT_BYTES):
            kept.extend(block)
            del kept[KEPT_BYTES:-KEPT_BYTES]

    reader, deadline = in_a_thread(drain), time.monotonic() + seconds
    try:
        launcher.stdin.write(f"{json.dumps(plan, default=str)}\n".encode())
        while (code := launcher.poll()) is None and time.monotonic() < deadline:
            tick()
            time.sleep(0.005)
    finally:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            launcher.stdin.close()
            launcher.wait(10)
    wait([reader], 1)
    if why := problem.read_text():
        raise NoSandbox(why)
    return code, kept.decode(errors="replace")
