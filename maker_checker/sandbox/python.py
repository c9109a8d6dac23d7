"""Runs Python that nobody has vouched for, in CPython on WebAssembly, in a worker process."""

import atexit
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from ..console import say
from ..text import Files, digest, load_json, source_of

PACKAGES = ("componentize-py", "wasmtime", "pytest")
MAX_WRITTEN = 32 << 20  # bytes of files, output and reports together
# Of the environment, a worker gets only what Python and wasmtime need in order to start.
PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "LANG", "SYSTEMROOT", "TMP", "PROCESSOR_ARCHITECTURE")
START = "import json, sys; sys.path += sys.argv[1:]; exec(json.loads(input()))"

Worker = Any  # a process that runs worker.py
IDLE: list[Worker] = []  # a worker is used again, since starting one takes longer than most jobs
FAULTS: list[str] = []  # why the sandbox could not start: a failed build is not tried each round
LOCK = threading.Lock()


class Outcome(NamedTuple):
    reports: list[Any]
    problem: str = ""  # empty if main returned
    lacking: bool = False  # the problem is the sandbox's, and says nothing of the code


@functools.cache
def installation() -> tuple[Path, str, list[str]]:
    """Where the compiled guest belongs, its source, and the folders of the packages it needs."""
    from importlib.metadata import distribution

    from platformdirs import user_cache_dir

    packages, guest = list(map(distribution, PACKAGES)), source_of(f"{__package__}.guest")
    name = digest(f"{[package.version for package in packages]} {guest}")
    cache = Path(os.environ.get("LOOP_CACHE") or user_cache_dir("maker-checker", False)).resolve()
    compiled = cache / f"python-{name}.cwasm"
    if not os.path.exists(compiled):
        say("Setting up the Python sandbox in the background. This is done once.", "dim")
        try:
            cache.mkdir(0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache).close()
        except OSError:
            say(f"It cannot be kept in {cache}. Set LOOP_CACHE to another folder.", "yellow")
            compiled = Path(tempfile.mkdtemp(), compiled.name)
            atexit.register(shutil.rmtree, compiled.parent, ignore_errors=True)
    return compiled, guest, [str(package.locate_file("")) for package in packages]


def take_worker() -> Worker:
    with LOCK:
        if FAULTS:
            raise OSError(FAULTS[0])
        while IDLE:
            if (idle := IDLE.pop()).poll() is None:
                return idle
        compiled, guest, libraries = installation()
    # With -I it imports nothing from the user's folder. It is out of Ctrl-C's reach, so that a
    # build goes on to its end, and serves the next run.
    log = tempfile.TemporaryFile()  # noqa: SIM115
    worker: Worker = subprocess.Popen(
        [sys.executable, "-I", "-c", START, *libraries],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        cwd=compiled.parent,
        env={name: os.environ[name] for name in PASSED_ON if name in os.environ},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    worker.log = log
    send(worker, f"{source_of(f'{__package__}.worker')}\nserve({str(compiled)!r}, {guest!r})")
    return worker


def send(worker: Worker, text: str) -> None:
    worker.stdin.write(f"{json.dumps(text)}\n".encode())


def prepare() -> None:
    """If the guest is not built yet, start a worker that builds it, and do not wait for that."""
    with contextlib.suppress(ImportError, OSError):  # run() gives the reason
        with LOCK:
            is_built = installation()[0].exists()
        if not is_built:
            IDLE.append(take_worker())


def inside(name: str) -> str:
    """Where a file of this name lies in the scratch folder. No name leads out of it."""
    path = PureWindowsPath(name)  # it knows both kinds of slash, and drives
    return "/".join(part for part in path.parts if part not in (path.anchor, ".."))


def lay_out(root: Path, files: Files) -> None:
    for folder in ("work", "tmp", "dev"):
        (root / folder).mkdir(parents=True)
    (root / "dev/null").touch()
    for name, text in files.items():
        path = root / "work" / inside(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))


def size_of(folder: Path) -> int:
    """An empty file takes room too, so each counts for one block more than it holds."""
    size = 0
    with contextlib.suppress(OSError, RecursionError):  # the guest changes it as it is counted
        for path in folder.rglob("*"):
            size += 4096 + path.lstat().st_size
    return size


def text_of(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.exists() else ""


def attend(worker: Worker, folder: Path, seconds: float, tick: Callable[[], None]) -> str:
    """Wait for a job to end, or to pass a limit, and say what went wrong with it."""
    room = size_of(folder) + MAX_WRITTEN
    send(worker, str(folder))
    while not (folder / "output").exists():  # the guest is being built or loaded
        if worker.poll() is not None:
            worker.log.seek(0)
            words = worker.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            FAULTS.append(words or "its build was stopped")
            raise OSError(FAULTS[0])
        tick()
        time.sleep(0.005)
    deadline = time.monotonic() + seconds
    while not (folder / "done").exists():
        tick()
        if worker.poll() is not None:
            return "ended Python abruptly"
        if time.monotonic() > deadline:
            return f"ran for more than {seconds:g} s"
        if size_of(folder) > room:
            return f"wrote more than {MAX_WRITTEN >> 20} MB"
        time.sleep(0.005)
    return text_of(folder / "problem")


def dismiss(worker: Worker, folder: Path) -> None:
    if (folder / "done").exists():
        return IDLE.append(worker)
    worker.stdin.close()  # a worker that is still building ends when it has finished that
    if (folder / "output").exists():
        worker.kill()
        worker.wait()


def run(
    program: str, files: Files, given: Any, seconds: float, tick: Callable[[], None]
) -> Outcome:
    """Call `main(given, report)` of the source `program`, in a folder that holds `files`."""
    with contextlib.ExitStack() as cleanup:
        try:
            worker = take_worker()
            folder = Path(tempfile.mkdtemp(prefix="loop-sandbox-"))
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            lay_out(folder / "root", files)
            (folder / "job").write_text(json.dumps([program, given]))
            cleanup.callback(dismiss, worker, folder)
            problem = attend(worker, folder, seconds, tick)
        except (ImportError, OSError) as error:
            return Outcome([], f"the sandbox could not start ({error})", lacking=True)
        lines = text_of(folder / "reports").split("\n")[:-1]  # the last may be cut short
        reports = [load_json(line[7:]) for line in lines if line.startswith("report ")]
    if problem == "stack":
        return Outcome(reports, "needs a deeper stack than the sandbox has", lacking=True)
    return Outcome(reports, problem)
