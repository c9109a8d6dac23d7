"""Measure what the loop adds to the model's own time and tokens, as ratios in one run.

    python benchmarks/overhead.py [--repeats 7] [--aider PATH] [--only NAME ...]

Replies are scripted and come from loopback. It needs Linux or macOS, for peak memory.
"""

import argparse
import ast
import inspect
import itertools
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "examples")]

from shared.scripted_server import Request, ScriptedServer  # noqa: E402

from maker_checker.basics.place import Place, working_in  # noqa: E402
from maker_checker.execute.runner import Runner  # noqa: E402
from maker_checker.execute.supplies import Supplies  # noqa: E402

TASK = "Make answer() in solution.py return the right number."
EXAMPLES = f"{TASK}\nanswer() == 1\nhelper_00002(3) == 7\nhelper_00003(0) == 1"
CHECKS = "\n```python\nassert answer() == 1\nassert answer() > 0\nassert helper_00002(3) == 7\n```"
KINDS = ["facts", "rules", "logic", "format", "safety", "completeness"]
CHECK = "from solution import answer\nassert answer() == 4, answer()\n"
# Without these facts, aider would try to download a price list.
MODEL_FACTS = {"max_input_tokens": 128000, "litellm_provider": "openai", "mode": "chat"}
AIDER_FILES = {"models.json": json.dumps({"openai/maker": MODEL_FACTS})}
EDIT = """\
solution.py
```python
<<<<<<< SEARCH
def answer():
    return 0
=======
def answer():
    return 1
>>>>>>> REPLACE
```
"""
BARE_SDK = """\
import sys
from openrouter import OpenRouter
client = OpenRouter(api_key="none", server_url=sys.argv[1], retry_config=None, timeout_ms=120000)
for model in ["maker", "checker"] * 4:
    messages = [{"role": "user", "content": "Hello"}]
    for chunk in client.chat.send(model=model, messages=messages, stream=True):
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


Command = Callable[[str], list[str]]  # the server's URL -> the words to run
Versions = Callable[[int], str]  # a round -> the file after it. Round 0 is the start.


class Sample(NamedTuple):
    seconds: float
    megabytes: float
    requests: list[Request]
    said: str = ""


def answer(version: int) -> str:
    return f"def answer():\n    return {version}\n"


def helpers(kilobytes: int, argument: str = "value") -> str:
    helper = "\n\ndef helper_{0:05}({1}):\n    return {1} * {0:5} + 1\n"
    count = kilobytes * 1000 // len(helper.format(0, argument))
    return "".join(helper.format(number, argument) for number in range(count))


def one_line_changes(kilobytes: int) -> Versions:
    return lambda version: answer(version) + helpers(kilobytes)


def every_line_changes(kilobytes: int) -> Versions:
    return lambda version: answer(version) + helpers(kilobytes, f"item{version}")


def gains(text: str) -> Versions:
    return lambda version: answer(version) + (text if version else "")


def real_code(lines: int) -> Versions:
    """Statements of a standard module, as the length of the lines sways a ratio of bytes."""
    text = inspect.getsource(inspect)
    whole, room = text.splitlines(keepends=True), lines - 4
    ends = [0, *(statement.end_lineno or 0 for statement in ast.parse(text).body)]
    kept: list[str] = []
    for start, end in itertools.pairwise(ends):
        if len(kept) + end - start <= room:
            kept += whole[start:end]
    return lambda version: "".join(kept) + "\n" * (room - len(kept) + 2) + answer(version)


SMALL = one_line_changes(2)


def measure(
    command: Command,
    rounds: int,
    versions: Versions = SMALL,
    delay: float = 0,
    files: dict[str, str] | None = None,
    reply: str = "",
    saves: bool = True,
    checks: str = "",
) -> Sample:
    """Run a command against a script whose Maker is right at the last of its rounds.

    The Maker sends the whole file, unless it is given a `reply`. An approval ends with `checks`.
    """
    made = 0

    def script(request: Request) -> str:
        nonlocal made
        time.sleep(delay)
        if request["model"] == "checker":
            rejection = f"REJECTED\n- major: it returns {made}."
            return f"APPROVED{checks}" if made == rounds else rejection
        made += 1
        return reply or f"solution.py\n```python\n{versions(made)}```\n"

    with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as folder:
        start = {"solution.py": versions(0), "check.py": CHECK, **(files or {})}
        for name, text in start.items():
            Path(folder, name).write_text(text, "utf-8")
        # No bytecode for aider's solution.py: an edit of the same size would be served stale.
        env = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-S", "-c", STOPWATCH, *command(server.url)],
            cwd=folder,
            env={**env, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            input="",
            capture_output=True,
            text=True,
        )
        saved = Path(folder, "solution.py").read_text("utf-8") == versions(rounds)
        if done.returncode or made != rounds or saved != saves:
            sys.exit(f"The run failed after {made} of {rounds} rounds:\n{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split())
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Sample(seconds, megabytes, server.requests, done.stderr)


def loop(*options: str, task: str = TASK, is_new: bool = False) -> Command:
    file = [] if is_new else ["--file", "solution.py"]
    words = [sys.executable, str(ROOT / "loop.py"), task, *file, *options]
    models = ["--model", "maker", "--checker-model", "checker", "--max-rounds", "999"]
    return lambda url: [*words, *models, "--base-url", url]


def aider(program: str, *options: str) -> Command:
    """The same fix, with all that aider does besides switched off, in its favour."""
    off = "git auto-lint check-update analytics show-model-warnings show-release-notes pretty"
    words = [program, "solution.py", "--message", TASK, "--yes-always", *options]
    words += [f"--no-{what}" for what in off.split()]
    words += ["--model", "openai/maker", "--openai-api-key", "none"]
    words += ["--model-metadata-file", *AIDER_FILES]
    return lambda url: [*words, "--openai-api-base", url]


def medians(repeats: int, *runs: Callable[[], Sample]) -> list[Sample]:
    """Take turns, so that a busy moment on the machine hits every side alike."""
    turns = [[run() for run in runs] for _ in range(repeats)]
    return [
        Sample(
            statistics.median(sample.seconds for sample in side),
            statistics.median(sample.megabytes for sample in side),
            side[0].requests,
            side[0].said,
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


def against_the_sdk(args: argparse.Namespace) -> None:
    files = {"bare.py": BARE_SDK}
    ours, bare = medians(
        args.repeats,
        lambda: measure(loop(), 4),
        lambda: measure(lambda url: [sys.executable, "bare.py", url], 4, files=files, saves=False),
    )
    row("Four rounds / eight one-word calls in the bare SDK", ours.seconds, bare.seconds, "s", 1.1)


def in_the_sandbox(args: argparse.Namespace) -> None:
    """What the sandbox adds to a run of one round, its own start included."""
    examples, with_original, checks, neither = medians(
        args.repeats,
        lambda: measure(loop(task=EXAMPLES.replace(" in solution.py", ""), is_new=True), 1),
        lambda: measure(loop(task=EXAMPLES), 1),
        lambda: measure(loop(), 1, checks=CHECKS),
        lambda: measure(loop("--no-run", task=EXAMPLES), 1, checks=CHECKS),
    )
    for what, sample, limit in [
        ("examples", examples, 0.6),
        ("examples, on the original too", with_original, 1),
        ("checks by a Checker, on the original too", checks, 1),
    ]:
        if "3 passed" not in sample.said:
            sys.exit(f"The {what} were not run:\n{sample.said[-2000:]}")
        row(f"Three {what} / their limit", sample.seconds - neither.seconds, limit, "s", 1)


def commands_in_a_copy(folder: Path) -> list[float]:
    """The seconds of a run's first command, which makes the copy, and of a second one."""
    seconds = []
    with working_in(Place(folder)):
        runner = Runner(
            Supplies(["solution.py"], [], has_tests=True),
            lambda files: {name: text.encode() for name, text in files.items()},
        )
        with runner:
            for version in (1, 2):
                start = time.perf_counter()
                outcome = runner.run("exit 0", {"solution.py": answer(version)}, 60)
                seconds.append(time.perf_counter() - start)
                if not outcome.passed:
                    sys.exit(f"The command was not run: {outcome.problem}")
    return seconds


def copy_of_a_project(args: argparse.Namespace) -> None:
    """Each figure includes starting a command in the sandbox, and the first one the probe."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(5000):
            path = Path(folder, f"package_{number // 25}", f"module_{number}.py")
            path.parent.mkdir(exist_ok=True)
            path.write_text(answer(number) + helpers(4))
        turns = [commands_in_a_copy(Path(folder)) for _ in range(args.repeats)]
    first, later = map(statistics.median, zip(*turns, strict=True))
    row("The first command in a project of 5,000 files / its limit", first, 1, "s", 1)
    row("Each later command / its limit", later, 0.2, "s", 1)


def many_rounds(args: argparse.Namespace) -> None:
    short, long = medians(args.repeats, lambda: measure(loop(), 20), lambda: measure(loop(), 200))
    for late, early in [(40, 4), (39, 3)]:
        sizes = [short.requests[number - 1]["bytes"] for number in (late, early)]
        row(f"Request {late} / request {early}", sizes[0], sizes[1], "bytes", 1.25)
    time_and_memory("200 rounds / 20", long, short, 10)


def many_checkers(args: argparse.Namespace) -> None:
    panel = [word for kind in KINDS for word in ("--checker", kind)]
    six, one = medians(
        args.repeats,
        lambda: measure(loop(*panel), 1, delay=2),
        lambda: measure(loop(), 1, delay=2),
    )
    row("Six Checkers / one, each reply taking 2 s", six.seconds, one.seconds, "s", 1.3)


def large_file(args: argparse.Namespace) -> None:
    big, small = medians(
        args.repeats,
        lambda: measure(loop(), 4, one_line_changes(500)),
        lambda: measure(loop(), 4, one_line_changes(50)),
    )
    time_and_memory("A 500 kB file / 50 kB", big, small, 10)


def large_rewrite(args: argparse.Namespace) -> None:
    command = loop("--min-change", "0.01")  # so that the stop rule compares the drafts too
    big, small = medians(
        args.repeats,
        lambda: measure(command, 4, every_line_changes(500)),
        lambda: measure(command, 4, every_line_changes(50)),
    )
    row("500 kB / 50 kB, when every line changes", big.seconds, small.seconds, "s", 10)


def long_literal(args: argparse.Namespace) -> None:
    literal = f'\n\nDATA = "{random.Random(0).randbytes(25000).hex()}"\n'
    odd, plain = medians(
        args.repeats,
        lambda: measure(loop(), 1, gains(literal)),
        lambda: measure(loop(), 1, gains(helpers(50))),
    )
    row("50 kB of hex in one literal / an ordinary reply", odd.seconds, plain.seconds, "s", 1.25)


def against_aider(args: argparse.Namespace) -> None:
    test = f"{shlex.quote(sys.executable)} check.py"
    other = aider(args.aider, "--edit-format", "whole", "--auto-test", "--test-cmd", test)
    ours, theirs = medians(
        args.repeats,
        lambda: measure(loop("--test", test), 4),
        lambda: measure(other, 4, files=AIDER_FILES),
    )
    totals = [sum(each["bytes"] for each in side.requests) for side in (ours, theirs)]
    row("A four-round fix with tests / aider: requests", totals[0], totals[1], "bytes", 0.5)
    time_and_memory("The same / aider", ours, theirs, 0.5)


def against_aiders_diff(args: argparse.Namespace) -> None:
    """Both get the same edit as their reply. The loop's bytes are the Maker's and the Checker's."""
    versions, totals = real_code(1000), []
    for command in (loop(), aider(args.aider, "--edit-format", "diff")):
        sent = measure(command, 1, versions, files=AIDER_FILES, reply=EDIT).requests
        totals.append(sum(each["bytes"] for each in sent))
    size = f"{len(versions(0).splitlines()):,} lines, {len(versions(0)) / 1000:.0f} kB"
    figure = f"A one-line fix ({size}) / aider's diff mode: all requests"
    row(figure, totals[0], totals[1], "bytes", 0.95)


GROUPS = {
    "sdk": against_the_sdk,
    "sandbox": in_the_sandbox,
    "copy": copy_of_a_project,
    "rounds": many_rounds,
    "checkers": many_checkers,
    "size": large_file,
    "rewrite": large_rewrite,
    "hex": long_literal,
    "aider": against_aider,
    "aider-diff": against_aiders_diff,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--repeats", type=int, default=7)
    add("--aider", metavar="PATH", help="aider, in an environment of its own")
    add("--only", nargs="+", action="extend", choices=GROUPS, help="these rows alone")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")
    names = args.only or [name for name in GROUPS if args.aider or "aider" not in name]
    if any("aider" in name for name in names):
        if not (program := shutil.which(args.aider or "")):
            parser.error("the rows against aider need --aider with the path of that program")
        args.aider = os.path.abspath(program)
    print("| Figure | Measured | Ratio | Goal: at most |\n|---|---|---|---|")
    for name in names:
        GROUPS[name](args)


if __name__ == "__main__":
    main()
