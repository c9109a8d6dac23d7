"""Running one command, so that it cannot hang, flood, outlive the run or read a key."""

import contextlib
import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...keys import hide_keys
from ...place import at
from .environment import environment
from .guarded import WORD, tests_of

KEPT_BYTES = 100_000  # at each end of the output
NOT_TEXT = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # colours, too
WINDOWS = os.name == "nt"
CMD_BUILTINS = """call cd chdir cls copy del dir echo erase exit for if md mkdir move path popd
    pushd rd rem ren rename rmdir set setlocal start type ver"""
# How sh, Python and pytest say that a name on the command line does not exist.
NOT_FOUND = re.compile(
    r"^\S*sh: .*?([^\s:]+): (?:not found|command not found|No such file)"
    r"|python.*: No module named ([\w.]+)"
    r"|can't open file '(?:[^'\n]*[/\\])?([^'\n]+)'"
    r"|file or directory not found: (\S+)",
    re.M,
)


class Outcome(NamedTuple):
    """What a command printed, and why that was not a pass ("" if it was)."""

    output: str
    problem: str


def execute(
    command: str | list[str],
    seconds: float,
    tick: Callable[[], None],
    env: dict[str, str] | None = None,
    folder: Path | None = None,
) -> Outcome:
    """Run a command with no keyboard, a time limit and bounded memory for its output."""
    tick()
    process = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        env=environment() if env is None else env,
        cwd=folder or at(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,  # a group of its own, so that its children can be ended
    )
    kept = bytearray()

    def drain() -> None:
        assert process.stdout
        with process.stdout as pipe:
            while block := pipe.read(65_536):
                kept.extend(block)
                del kept[KEPT_BYTES:-KEPT_BYTES]

    reader = threading.Thread(target=drain, daemon=True)
    deadline = time.monotonic() + seconds
    with ending_with_its_children(process):
        reader.start()
        while (code := process.poll()) is None and time.monotonic() < deadline:
            tick()
            time.sleep(0.01)
    reader.join(1)
    problem = f"failed with exit code {code}" if code else ""
    if code is None:
        problem = f"timed out after {seconds:g} s"
    return Outcome(hide_keys(NOT_TEXT.sub("", kept.decode(errors="replace"))).strip(), problem)


@contextlib.contextmanager
def ending_with_its_children(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Leave nothing running. On Windows a job does what a process group does elsewhere."""
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        job = kernel.CreateJobObjectW(None, None)
        kernel.AssignProcessToJobObject(job, int(vars(process)["_handle"]))
    try:
        yield
    finally:
        if sys.platform == "win32":
            kernel.TerminateJobObject(job, 1)
            kernel.CloseHandle(job)
        else:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        # A signal that lands inside poll() leaves a lock held that a bare wait() needs.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)


def check_program(command: str, names: list[str]) -> None:
    """Before any request: the tests can be read, and the command's first word is a program."""
    tests_of(command)
    program = command.strip().partition(" ")[0]
    if program.replace("-", "").isalnum() and not is_program(program):  # a run judges the rest
        refuse(program, command, names)


def is_program(word: str) -> bool:
    if WINDOWS:  # cmd also looks in the folder that it runs in
        path = os.pathsep.join([str(at()), environment().get("PATH", "")])
        return word.lower() in CMD_BUILTINS.split() or bool(shutil.which(word, path=path))
    return not execute(["/bin/sh", "-c", 'command -v "$0"', word], 60, lambda: None).problem


def refuse_missing_program(command: str, output: str, names: list[str]) -> None:
    """No edit by the Maker can install a program, so that error goes to the user."""
    words = [Path(word).name for word in WORD.findall(command)]
    for found in NOT_FOUND.findall(output[:1000]):
        if (missing := Path("".join(found)).name) in words:
            refuse(missing, command, names)
    if WINDOWS:  # cmd complains in the user's language, but quotes the name
        for step in command.replace(">&", ">").replace("|", "&").split("&"):
            program = step.strip().partition(" ")[0]
            if f'"{program}"' in output[-300:].replace("'", '"') and not is_program(program):
                refuse(program, command, names)


def refuse(program: str, command: str, names: list[str]) -> None:
    """Unless it is what the Maker is to write: as a module, or with another suffix."""
    if not any(Path(name).stem in program.split(".") for name in names):
        message = f"--test `{command}`: {program} was not found. Install it, or mend the command."
        raise InputError(hide_keys(message))
