"""Handing one command to launcher.py, and waiting for it with a clock and a bounded ear."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

KEPT_BYTES = 100_000  # at each end of the output


class NoSandbox(Exception):
    """Why a command could not be confined. It was not started."""


def launch(
    folder: Path, plan: dict[str, Any], seconds: float, tick: Callable[[], object]
) -> tuple[int | None, str]:
    """The exit code, which is None if time ran out, and all that was printed."""
    problem, kept = folder / "problem", bytearray()
    problem.write_text("")
    launcher = subprocess.Popen(
        [sys.executable, "launcher.py"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # Ctrl-C is for the loop, and the launcher must live to clean up
    )
    assert launcher.stdin
    reader = threading.Thread(target=drain, args=[launcher.stdout, kept], daemon=True)
    deadline = time.monotonic() + seconds
    try:
        reader.start()
        launcher.stdin.write(json.dumps(plan, default=str).encode() + b"\n")
        launcher.stdin.flush()
        while (code := launcher.poll()) is None and time.monotonic() < deadline:
            tick()
            time.sleep(0.005)
    finally:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            launcher.stdin.close()
            launcher.wait(10)
    reader.join(1)
    if problem.read_text():
        raise NoSandbox(problem.read_text())
    return code, kept.decode(errors="replace")


def drain(pipe: IO[bytes], kept: bytearray) -> None:
    with pipe:
        while block := pipe.read1():  # type: ignore[attr-defined]
            kept.extend(block)
            del kept[KEPT_BYTES:-KEPT_BYTES]
