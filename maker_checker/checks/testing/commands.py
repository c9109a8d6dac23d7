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
from .environment import environment
from .environment import in_private_python as in_private_python

KEPT_BYTES = 100_000  # at each end of the output
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
WORD = re.compile(r"[^\s\"';&|()<>]+")
FIRST_WORD = re.compile(r"""\s*(?:\w+=[^\s"'$`]*\s+)*(?:"([^"$%`]+)"|([\w./\\:+-]+))(\s|$)""")
EACH_PROGRAM = re.compile(r"(?:^|[&|])\s*([\w.-]+)")
CMD_BUILTINS = "call cd chdir copy del dir echo exit for if md mkdir pushd rem set start type"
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

    @property
    def timed_out(self) -> bool:
        return self.problem.startswith("timed out")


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
        cwd=folder,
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
    return Outcome(readable(bytes(kept)), problem)


def readable(output: bytes) -> str:
    text = hide_keys(COLOUR.sub("", output.decode(errors="replace"))).replace("\r\n", "\n")
    return CONTROL_CHARACTER.sub(lambda found: ascii(found[0])[1:-1], text).strip()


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


def names_in(command: str) -> set[str]:
    """The last part of each word, so that `./a/b.py` and `b.py` compare equal."""
    return {Path(word).name for word in WORD.findall(command)}


def is_makers(word: str, names: list[str]) -> bool:
    """A word that names what the Maker is to write: as a module, or with another suffix."""
    parts = Path(word).name.split(".")
    stems = {Path(name).name.split(".")[0] for name in names}
    return parts[0] in stems or parts[-1] in stems


def check_program(command: str, names: list[str]) -> None:
    """Look for a command's first word, before any request is spent."""
    first = FIRST_WORD.match(command)
    program = first and (first[1] or first[2])
    if not program or "PATH=" in command or is_makers(program, names):
        return
    env = environment()
    if sys.platform == "win32":
        known = program.lower() in CMD_BUILTINS.split() or Path(program).exists()
        found = known or bool(shutil.which(program, path=env.get("PATH")))
    else:
        ask_shell = ["/bin/sh", "-c", 'command -v "$0"', program]
        found = subprocess.run(ask_shell, capture_output=True, env=env).returncode == 0
    if not found:
        raise no_such_program(program, command)


def refuse_missing_program(command: str, output: str, names: list[str]) -> None:
    """No edit by the Maker can install a program, so that error goes to the user."""
    for found in NOT_FOUND.finditer(output[:1000]):
        missing = Path(found[found.lastindex or 0]).name
        if missing in names_in(command) and not is_makers(missing, names):
            raise no_such_program(missing, command)
    if sys.platform == "win32":  # cmd complains in the user's language, but quotes the name
        for program in EACH_PROGRAM.findall(command):
            quoted = f"'{program}'" in output or f'"{program}"' in output
            found_on_path = shutil.which(program, path=environment().get("PATH"))
            if quoted and not found_on_path and not is_makers(program, names):
                raise no_such_program(program, command)


def no_such_program(program: str, command: str) -> InputError:
    message = f"--test `{command}`: {program} was not found. Install it, or mend the command."
    return InputError(hide_keys(message))
