"""Measure --local: its first use, a later run, and its speed beside the bare engine's.

    python benchmarks/local.py [--model NAME] [--only first later ready speed] [--repeats 3]

`first` clones this repository, installs it and downloads the model, all in a temporary
folder. The others use your own caches. Close other programs: the engine needs the cores.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
os.environ["RUST_LOG"] = "off"  # the bare engine reads this when it is imported

import loop  # noqa: E402
from maker_checker.lesson import lesson_of  # noqa: E402
from maker_checker.model import engine, local  # noqa: E402
from maker_checker.model.asking import answering  # noqa: E402
from maker_checker.model.budget import Meter  # noqa: E402
from maker_checker.model.connection import connected  # noqa: E402
from maker_checker.model.tries import Line  # noqa: E402
from maker_checker.options import LOCAL_MODEL  # noqa: E402
from maker_checker.state import Usage, blank  # noqa: E402

TASK = "Write to_fahrenheit(celsius). to_fahrenheit(37) == 98.6"
PROMPT = "You are a programmer."
QUESTION = [loop.user("Explain at length how a hash table works.")]
TOKENS = 48


def memory_of(process: psutil.Process) -> tuple[int, int]:
    """Of a process and its children: all that is resident, and that less any mapped files."""
    resident = files = 0
    with contextlib.suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            memory = each.memory_info()
            resident += memory.rss
            files += getattr(memory, "shared", 0)  # only Linux tells
    return resident, resident - files


def whole_run(python: str, clone: Path, model: str, folder: Path, env: dict[str, str]) -> None:
    """Run the task as a user would, and print how long that took and its peak memory."""
    command = [python, str(clone / "loop.py"), TASK, "--local", "--model", model]
    began, peaks = time.monotonic(), [(0, 0)]
    with subprocess.Popen(command, cwd=folder, env=os.environ | env, stdout=sys.stderr) as run:
        watched = psutil.Process(run.pid)
        with contextlib.suppress(KeyboardInterrupt):  # Ctrl-C ends the run, and keeps its figures
            while run.poll() is None:
                peaks.append(memory_of(watched))
                time.sleep(0.5)
    resident, own = (max(column) / 1e9 for column in zip(*peaks, strict=True))
    outcome = "approved" if run.returncode == 0 else f"NOT approved (exit code {run.returncode})"
    print(f"  the run: {time.monotonic() - began:.0f} s, {outcome}")
    print(f"  peak memory: {resident:.2f} GB, or {own:.2f} GB without mapped files")


def first(model: str, folder: Path, repeats: int) -> None:
    clone, venv, began = folder / "clone", folder / "venv", time.monotonic()
    python = str(venv / ("Scripts" if os.name == "nt" else "bin") / "python")
    subprocess.run(["git", "clone", "-q", str(ROOT), str(clone)], check=True)
    subprocess.run([sys.executable, "-m", "venv", str(venv)], check=True)
    install = [python, "-m", "pip", "install", "-q", "--no-cache-dir", "-r", "requirements.txt"]
    subprocess.run(install, cwd=clone, check=True)
    print(f"  clone and install: {time.monotonic() - began:.0f} s")
    empty = {"HF_HUB_CACHE": str(folder / "hub"), "LOOP_CACHE": str(folder / "cache")}
    whole_run(python, clone, model, clone, empty)
    print(f"  from the clone to the end: {time.monotonic() - began:.0f} s")


def later(model: str, folder: Path, repeats: int) -> None:
    local.prepared(model)
    whole_run(sys.executable, ROOT, model, folder, {"HF_HUB_OFFLINE": "1"})


def ready(model: str, folder: Path, repeats: int) -> None:
    local.prepared(model)
    for _ in range(repeats):
        began = time.monotonic()
        with local.serving(model):
            print(f"  ready after: {time.monotonic() - began:.1f} s", flush=True)


def bare_speed(runner: Any) -> float:
    """Tokens a second straight from the engine, in this process, with the prompt's time."""
    import mistralrs

    messages: Any = [{"role": "system", "content": PROMPT}, *QUESTION]
    request = mistralrs.ChatCompletionRequest(
        messages, "default", max_tokens=TOKENS, temperature=0.7, enable_thinking=False, stream=True
    )
    began = time.monotonic()
    usage = list(runner.send_chat_completion_request(request))[-1].usage
    assert usage.completion_tokens == TOKENS, "the reply ended early"
    return TOKENS / (time.monotonic() - began)


def our_speed(client: Any, model: str) -> float:
    """The same through the server, the SDK and call_agent, which prints each word."""
    line = Line(client, Meter(blank(Usage), {}), {"max_tokens": TOKENS}, lambda *_: None)
    answer = answering(lesson_of(vars(loop)), line, model, lambda _: [])
    began = time.monotonic()
    with contextlib.redirect_stdout(sys.stderr):
        reply, _ = answer("Maker", PROMPT, QUESTION, temperature=0.7)
    assert reply.endswith(loop.CUT_OFF), "the reply ended early"
    return TOKENS / (time.monotonic() - began)


def speed(model: str, folder: Path, repeats: int) -> None:
    path = local.prepared(model)
    with local.serving(model) as url:
        client = connected(lesson_of(vars(loop)), url)
        runner = engine.load(path)
        ratios = []
        for _ in range(repeats):
            bare, ours = bare_speed(runner), our_speed(client, model)
            print(f"  tokens a second: {ours:.2f}, and the bare engine {bare:.2f}", flush=True)
            ratios.append(ours / bare)
    print(f"  median ratio: {statistics.median(ratios):.2f}")


def main() -> None:
    steps = {"first": first, "later": later, "ready": ready, "speed": speed}
    parser = argparse.ArgumentParser(description="Measure --local.")
    parser.add_argument("--model", default=LOCAL_MODEL)
    parser.add_argument("--only", nargs="+", choices=steps, default=list(steps))
    parser.add_argument("--repeats", type=int, default=3, help="of `ready` and `speed`")
    args = parser.parse_args()
    for name in args.only:
        print(f"{name}:", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            steps[name](args.model, Path(folder), args.repeats)


if __name__ == "__main__":
    main()
