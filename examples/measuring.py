"""What the measuring tools share: runs in scratch folders, a reply cache, and intervals."""

import argparse
import collections
import contextlib
import hashlib
import itertools
import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import scratch

import loop

HOME = Path(".loop")
CARRY_ON = "Run the same command again to carry on."
State = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")


# ---- One run of the loop, with its replies cached ------------------------------------


class Run(NamedTuple):
    state: State
    replies: list[str]  # one for each request that a user would have made, cached or not
    problem: str  # why the run is no result ("" if it is one)


class Replies:
    """Stands in for loop.call_agent during one run, and asks only what is not cached."""

    def __init__(self, folder: Path, options: Mapping[str, Any], offline: bool) -> None:
        self.folder, self.offline = folder, offline
        self.call_agent = loop.call_agent
        # These shape a reply, but are not among call_agent's arguments.
        self.settings = [options.get(name) for name in ("base_url", "max_tokens", "effort")]
        self.times_asked: collections.Counter[str] = collections.Counter()
        self.given: list[str] = []
        self.missing = False

    def ask(self, client: Any, role: str, system_prompt: str, messages: Any, **how: Any) -> str:
        model, temperature = how.get("model"), how.get("temperature")
        request = [self.settings, model, temperature, system_prompt, list(messages)]
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]
        # A run that repeats a request, as a fresh start does, wants a new reply and not the
        # first one again. So each time has its own file.
        self.times_asked[key] += 1
        path = self.folder / f"{key}-{self.times_asked[key]}.json"
        self.missing = True  # stays so, whatever is raised below
        reply = read_reply(path)
        if reply is None:
            if self.offline:
                raise RuntimeError("The reply is not in the cache.")
            reply = self.call_agent(client, role, system_prompt, messages, **how)
            write_reply(path, reply)
        else:
            print(f"\n[{role}, from the cache]:\n{reply}")
        self.missing = False
        self.given.append(reply)
        return reply


def read_reply(path: Path) -> str | None:
    try:
        return str(json.loads(path.read_bytes())["reply"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):  # damaged: ask again
        return None


def write_reply(path: Path, reply: str) -> None:
    partial = path.with_suffix(f".{os.getpid()}.tmp")
    partial.write_text(json.dumps({"reply": reply}), "utf-8")
    partial.replace(path)


def cache_folder(name: str) -> Path:
    """A folder under .loop/, by a path that still holds inside a scratch folder."""
    folder = (HOME / name).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n", "utf-8")
    return folder


@contextlib.contextmanager
def scratch_folder(files: Mapping[str, str | bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="maker-checker-", ignore_cleanup_errors=True) as name:
        for file, content in files.items():
            data = content.encode("utf-8", "replace") if isinstance(content, str) else content
            Path(name, file).write_bytes(data)
        yield Path(name)


def run_cached(
    task: str,
    options: Mapping[str, Any],
    cache: Path,
    *,
    files: Mapping[str, str | bytes] | None = None,
    log: Path | None = None,
    offline: bool = False,
    maker_only: bool = False,
    checker_prompt: str = "",
) -> Run:
    """Run the loop in a scratch folder that holds `files`. What it prints goes to `log`.

    `offline` makes no request. `maker_only` approves in the Checker's place.
    `checker_prompt` is sent in place of loop.py's own.
    A run owns the current folder, so a process can do only one at a time.
    """
    replies = Replies(cache, options, offline)

    def ask(client: Any, role: str, prompt: str, messages: Any, **how: Any) -> str:
        if maker_only and role != "Maker":
            return "APPROVED"
        if checker_prompt and role.startswith("Checker"):
            prompt = prompt.replace(loop.CHECKER_SYSTEM_PROMPT, checker_prompt, 1)
        return replies.ask(client, role, prompt, messages, **how)

    os.environ.update(scratch.saved_keys())  # the scratch folder has no .env
    with contextlib.ExitStack() as undo:
        output = undo.enter_context(open(log or os.devnull, "w", 1, "utf-8", "replace"))
        undo.enter_context(contextlib.redirect_stdout(output))
        undo.enter_context(contextlib.redirect_stderr(output))
        folder = undo.enter_context(scratch_folder(files or {}))
        undo.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        undo.callback(setattr, loop, "call_agent", loop.call_agent)
        vars(loop)["call_agent"] = ask
        state = loop.run_loop(task, **options)
    if state["status"] == "interrupted":
        raise KeyboardInterrupt
    # A Checker that is unclear twice ends the run with "error" too, but that is a result.
    unclear = None in verdicts(state)
    failed = replies.missing or (state["status"] == "error" and not unclear)
    unfinished = failed or state["status"] == "out_of_budget"
    return Run(state, replies.given, state["reason"] if unfinished else "")


def rounds_of(state: State) -> list[State]:
    """Every round, and the one under way at the end if it got as far as a file."""
    pending = state.get("pending") or {}
    return [*state["rounds"], *([pending] if pending.get("candidate") else [])]


def verdicts(state: State) -> list[bool | None]:
    """What the Checkers said in the last round. None is unclear."""
    last = rounds_of(state)[-1:]
    return [verdict["passed"] for this in last for verdict in this.get("verdicts", {}).values()]


# ---- Many runs side by side ----------------------------------------------------------


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[tuple[Item, Result]]:
    """Do the work in processes, and give each result as it comes.

    An item is taken only when a process is free, so `items` can react to the results.
    """
    waiting = iter(items)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), start_worker) as pool:
        try:
            running = {pool.submit(work, item): item for item in itertools.islice(waiting, jobs)}
            while running:
                # The timeout lets Ctrl-C through on Windows.
                for done in wait(running, 1, FIRST_COMPLETED).done:
                    yield running.pop(done), done.result()
                    for item in itertools.islice(waiting, 1):
                        running[pool.submit(work, item)] = item
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()  # a run takes a gentler signal for Ctrl-C, and its worker lives on
            raise


def start_worker() -> None:
    """Leave Ctrl-C to the parent, and never outlive it: that would spend requests unseen."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


class Unfinished(Exception):
    """The server failed, so this item has no result yet."""


def gather(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, line: Callable[[Result], str]
) -> list[Result]:
    """The results that could be had, in the order of the items, with progress on the way.

    One failure may be the item's own, such as a prompt that is too long. After two in a
    row, the server is taken to be down, and nothing more is started.
    """
    results: dict[int, Result] = {}
    failures = 0
    numbered = ((work, number, item) for number, item in enumerate(items))
    started = itertools.takewhile(lambda _: failures < 2, numbered)
    try:
        for (_, number, _), result in side_by_side(attempt, started, jobs):
            if isinstance(result, Unfinished):
                failures += 1
                say(f"Unfinished: {result}")
            else:
                failures, results[number] = 0, result
                say(f"[{len(results)}/{len(items)}] {line(result)}")
    except KeyboardInterrupt:
        say("Interrupted.")
    return [results[number] for number in sorted(results)]


def attempt(job: tuple[Callable[[Any], Any], int, Any]) -> Any:
    work, _, item = job
    try:
        return work(item)
    except Unfinished as failure:
        return failure


# ---- Running code to learn whether it is right ---------------------------------------


def run_python(arguments: Sequence[str], folder: Path, seconds: float) -> bool:
    """Run Python with no keyboard, no output and no API key. False if time ran out.

    This is no sandbox. The code can do whatever the user can.
    """
    env = {name: value for name, value in os.environ.items() if "API_KEY" not in name.upper()}
    nowhere = subprocess.DEVNULL
    try:
        subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env={**env, "PYTHONHASHSEED": "0"},
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return False
    return True


# ---- Figures and the command line ----------------------------------------------------


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval for a share. It stays sensible with few cases, and at 0 and 1."""
    z = 1.96
    spread = z * math.sqrt(count * (total - count) / total + z * z / 4)
    centre = count + z * z / 2
    return max(0, (centre - spread) / (total + z * z)), min(1, (centre + spread) / (total + z * z))


def share(count: int, total: int) -> str:
    return "{}/{} ({:.0%}-{:.0%})".format(count, total, *wilson(count, total)) if total else "-"


def markdown(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def say(text: str) -> None:
    """Progress goes to standard error, so that standard output is the result alone."""
    print(text, file=sys.stderr, flush=True)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def new_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the flags that every tool takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--base-url", default=os.environ.get("LOOP_BASE_URL", "").strip(), help="as for loop.py")
    add("--timeout", type=float, help="as for loop.py")
    add("--max-tokens", type=positive, help="as for loop.py")
    add("--effort", help="as for loop.py")
    add("--jobs", type=positive, default=1, help="how many runs go side by side; default 1")
    add("--json", action="store_true", help="print the rows as JSON, and nothing else")
    return parser


def loop_options(args: argparse.Namespace, model: str | None) -> dict[str, Any]:
    """Those flags, as run_loop takes them."""
    given = {name: getattr(args, name) for name in ("base_url", "timeout", "max_tokens", "effort")}
    given["model"] = model or os.environ.get("LOOP_MODEL", "").strip() or loop.MODEL
    return {name: value for name, value in given.items() if value not in (None, "")}


def exit_code(main: Callable[[], int]) -> int:
    """Run a tool. Bad input is 2 and unfinished work is 3, each with a message."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        return main()
    except ValueError as error:
        say(str(error))
        return 2
    except OSError as error:
        say(f"A file could not be read or written: {error}")
    except KeyboardInterrupt:
        say(f"Interrupted. {CARRY_ON}")
    return 3
