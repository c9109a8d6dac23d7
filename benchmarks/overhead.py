"""Measure what the loop adds to the model's own time and tokens, as ratios in one run.

    python benchmarks/overhead.py [--repeats 7] [--aider PATH]

Replies are scripted and come from loopback. It needs Linux or macOS, for peak memory.
"""

import argparse
import itertools
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "examples"))

from scripted_server import Request, ScriptedServer  # noqa: E402

TASK = "Make answer() in solution.py return the right number."
KINDS = ["facts", "rules", "logic", "format", "safety", "completeness"]
CHECK = "from solution import answer\nassert answer() == 4, answer()\n"
BARE_SDK = """\
import json, sys
from openrouter import OpenRouter
client = OpenRouter(api_key="none", server_url=sys.argv[1], retry_config=None, timeout_ms=120000)
for request in json.load(open("requests.json")):
    for chunk in client.chat.send(**request):
        if chunk.choices:
            print(chunk.choices[0].delta.content or "", end="", flush=True)
"""
# A child's peak memory starts from its parent's, so a small process does the measuring.
STOPWATCH = """\
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Sample(NamedTuple):
    seconds: float
    megabytes: float
    requests: list[Request]


def source(version: int, kilobytes: int) -> str:
    helpers = (
        f"\n\ndef helper_{n:05}(value):\n    return value * {n:5} + 1\n" for n in range(99999)
    )
    filler = "".join(itertools.islice(helpers, kilobytes * 1000 // 56))
    return f"def answer():\n    return {version}\n{filler}"


def measure(
    command: Callable[[str], list[str]],
    rounds: int,
    kilobytes: int = 2,
    delay: float = 0,
    files: dict[str, str] | None = None,
) -> Sample:
    """Run a command against a script whose Maker is right at the last of its rounds."""
    made = 0

    def script(request: Request) -> str:
        nonlocal made
        time.sleep(delay)
        if request["model"] == "checker":
            return "APPROVED" if made == rounds else f"REJECTED\n- major: it returns {made}."
        made += 1
        return f"solution.py\n```python\n{source(made, kilobytes)}```\n"

    with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as folder:
        start = {"solution.py": source(0, kilobytes), "check.py": CHECK, **(files or {})}
        for name, text in start.items():
            Path(folder, name).write_text(text)
        # No bytecode for solution.py: an edit of the same size would be served stale.
        env = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-S", "-c", STOPWATCH, *command(server.url)],
            cwd=folder,
            env={**env, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            input="",
            capture_output=True,
            text=True,
        )
        if done.returncode or made != rounds:
            sys.exit(f"The run failed after {made} of {rounds} rounds:\n{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split())
    return Sample(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), server.requests)


def loop(*options: str) -> Callable[[str], list[str]]:
    words = [sys.executable, str(ROOT / "loop.py"), TASK, "--file", "solution.py", *options]
    models = ["--model", "maker", "--checker-model", "checker", "--max-rounds", "999"]
    return lambda url: [*words, *models, "--base-url", url]


def aider(program: str, test: str) -> Sample:
    """The same fix, with all that aider does besides switched off, in its favour."""
    off = "git auto-lint check-update analytics show-model-warnings show-release-notes pretty"
    words = [program, "solution.py", "--message", TASK, "--auto-test", "--test-cmd", test]
    words += ["--yes-always", "--edit-format", "whole", *(f"--no-{what}" for what in off.split())]
    words += ["--model", "openai/maker", "--openai-api-key", "none"]
    # Without these facts it would try to download a price list.
    facts = {"max_input_tokens": 128000, "litellm_provider": "openai", "mode": "chat"}
    words += ["--model-metadata-file", "models.json"]
    files = {"models.json": json.dumps({"openai/maker": facts})}
    return measure(lambda url: [*words, "--openai-api-base", url], 4, files=files)


def medians(repeats: int, *runs: Callable[[], Sample]) -> list[Sample]:
    """Take turns, so that a busy moment on the machine hits every side alike."""
    turns = [[run() for run in runs] for _ in range(repeats)]
    return [
        Sample(
            statistics.median(sample.seconds for sample in side),
            statistics.median(sample.megabytes for sample in side),
            side[0].requests,
        )
        for side in zip(*turns, strict=True)
    ]


def row(figure: str, ours: float, other: float, unit: str, goal: float) -> None:
    values = f"{ours:,.2f} / {other:,.2f} {unit}".replace(".00 ", " ")
    missed = "" if ours / other <= goal else " (missed)"
    print(f"| {figure} | {values} | {ours / other:.2f} | {goal:g}{missed} |", flush=True)


def time_and_memory(figure: str, ours: Sample, other: Sample, goal: float) -> None:
    row(f"{figure}: time", ours.seconds, other.seconds, "s", goal)
    row(f"{figure}: peak memory", ours.megabytes, other.megabytes, "MB", goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--aider", metavar="PATH", help="aider, in an environment of its own")
    args = parser.parse_args()
    repeats = args.repeats
    print("| Figure | Measured | Ratio | Goal: at most |\n|---|---|---|---|")

    sent = measure(loop(), 4).requests
    calls = [{k: v for k, v in each.items() if k not in ("bytes", "key")} for each in sent]
    files = {"requests.json": json.dumps(calls), "bare.py": BARE_SDK}
    ours, bare = medians(
        3 * repeats,
        lambda: measure(loop(), 4),
        lambda: measure(lambda url: [sys.executable, "bare.py", url], 4, files=files),
    )
    row("Four rounds / the same eight calls in the bare SDK", ours.seconds, bare.seconds, "s", 1.15)

    short, long = medians(repeats, lambda: measure(loop(), 20), lambda: measure(loop(), 200))
    for late, early in [(40, 4), (39, 3)]:
        sizes = [short.requests[number - 1]["bytes"] for number in (late, early)]
        row(f"Request {late} / request {early}", sizes[0], sizes[1], "bytes", 1.25)

    panel = [word for kind in KINDS for word in ("--checker", kind)]
    six, one = medians(
        repeats, lambda: measure(loop(*panel), 1, delay=2), lambda: measure(loop(), 1, delay=2)
    )
    row("Six Checkers / one, each reply taking 2 s", six.seconds, one.seconds, "s", 1.3)

    time_and_memory("200 rounds / 20", long, short, 10)
    big, small = medians(repeats, lambda: measure(loop(), 4, 500), lambda: measure(loop(), 4, 50))
    time_and_memory("A 500 kB file / 50 kB", big, small, 10)

    if args.aider:
        test, program = f"{shlex.quote(sys.executable)} check.py", os.path.abspath(args.aider)
        ours, theirs = medians(
            repeats, lambda: measure(loop("--test", test), 4), lambda: aider(program, test)
        )
        totals = [sum(each["bytes"] for each in side.requests) for side in (ours, theirs)]
        row("A four-round fix with tests / aider: requests", totals[0], totals[1], "bytes", 0.5)
        time_and_memory("The same / aider", ours, theirs, 0.5)


if __name__ == "__main__":
    main()
