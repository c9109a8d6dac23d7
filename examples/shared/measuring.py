"""What the measuring tools share: runs in scratch folders, a reply cache, and intervals."""

import argparse
import collections
import contextlib
import functools
import hashlib
import io
import itertools
import json
import math
import os
import random
import shutil
import statistics
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import loop

HOME = Path(".loop")
CARRY_ON = "Run the same command again to carry on."
ASKS_FOR_CHECKS = "\n\nEnd your review with"  # the last paragraph of a request to a Checker
State = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")


# ---- One run of the loop, with its replies cached ------------------------------------


CALL_AGENT: Callable[..., str] = loop.call_agent
STAND_IN = ContextVar("stand_in", default=CALL_AGENT)


@functools.wraps(CALL_AGENT)
def call_stand_in(*request: Any, **how: Any) -> str:
    """All threads share loop.call_agent, so it hands each request to that run's own stand-in."""
    return STAND_IN.get()(*request, **how)


vars(loop)["call_agent"] = call_stand_in


class Run(NamedTuple):
    state: State
    replies: list[str]  # one for each request that a user would have made, cached or not
    problem: str  # why the run is no result ("" if it is one)
    best: str = ""  # without an approval: the draft that the last message names as the best


class Replies:
    """Stands in for loop.call_agent during one run, and asks only what is not cached."""

    def __init__(self, folder: Path, options: Mapping[str, Any], offline: bool) -> None:
        self.folder, self.offline = folder, offline
        # These shape a reply, but are not among call_agent's arguments.
        self.settings = [options.get(name) for name in ("base_url", "max_tokens", "effort")]
        if options.get("local"):
            self.settings[0] = "local"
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
            reply = CALL_AGENT(client, role, system_prompt, messages, **how)
            write_reply(path, reply)
        self.missing = False
        self.given.append(reply)
        return reply


def read_reply(path: Path) -> str | None:
    try:
        return str(json.loads(path.read_bytes())["reply"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):  # damaged: ask again
        return None


def write_reply(path: Path, reply: str) -> None:
    partial = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    partial.write_text(json.dumps({"reply": reply}), "utf-8")
    partial.replace(path)


def cache_folder(name: str, chosen: Path | None = None) -> Path:
    """The folder that the user chose, or else one under .loop/ that git ignores."""
    folder = (chosen or HOME / name).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if not chosen:
        (folder / ".gitignore").write_text("*\n", "utf-8")
    return folder


@contextlib.contextmanager
def scratch_folder(files: Mapping[str, str | bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="maker-checker-", ignore_cleanup_errors=True) as name:
        for file, content in files.items():
            data = content.encode("utf-8", "replace") if isinstance(content, str) else content
            Path(name, file).parent.mkdir(parents=True, exist_ok=True)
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
    no_checks: bool = False,
) -> Run:
    """Run the loop in a scratch folder that holds `files`. Its STATE.md is kept as `log`.

    `offline` makes no request. `maker_only` approves in the Checker's place.
    `checker_prompt` is sent in place of loop.py's own.
    `no_checks` cuts the request for checks out on its way to a Checker, as no option does that.
    """
    replies = Replies(cache, options, offline)

    def ask(client: Any, role: str, prompt: str, messages: Any, **how: Any) -> str:
        if maker_only and role != "Maker":
            return "APPROVED"
        if checker_prompt and role.startswith("Checker"):
            prompt = prompt.replace(loop.CHECKER_SYSTEM_PROMPT, checker_prompt, 1)
        if no_checks and role.startswith("Checker"):
            first = loop.user(messages[0]["content"].partition(ASKS_FOR_CHECKS)[0])
            review = replies.ask(client, role, prompt, [first, *messages[1:]], **how)
            return "".join(review.split("```")[::2])  # less any checks that it wrote even so
        return replies.ask(client, role, prompt, messages, **how)

    with scratch_folder(files or {}) as folder, contextlib.ExitStack() as undo:
        undo.callback(STAND_IN.reset, STAND_IN.set(ask))
        state = loop.run_loop(task, **options, folder=folder, quiet=True)
        if log:
            shutil.copyfile(folder / "STATE.md", log)
        named = folder / state["best_candidate"]
        best = named.read_text("utf-8", "replace") if named.is_file() else ""
    if state["status"] == "interrupted":
        raise KeyboardInterrupt
    # A Checker that is unclear twice ends the run with "error" too, but that is a result.
    unclear = None in verdicts(state)
    failed = replies.missing or (state["status"] == "error" and not unclear)
    unfinished = failed or state["status"] == "out_of_budget"
    return Run(state, replies.given, state["reason"] if unfinished else "", best)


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
    """Do the work in threads, and give each result as it comes.

    An item is taken only when a thread is free, so `items` can react to the results.
    """
    waiting = iter(items)
    with hushed():
        running = {start(work, item): item for item in itertools.islice(waiting, jobs)}
        while running:
            # The timeout lets Ctrl-C through on Windows.
            for done in wait(running, 1, FIRST_COMPLETED).done:
                yield running.pop(done), done.result()
                for item in itertools.islice(waiting, 1):
                    running[start(work, item)] = item


def start(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    """A thread that ends with the program. A pool's would go on spending requests after Ctrl-C."""
    future: Future[Result] = Future()

    def do() -> None:
        try:
            future.set_result(work(item))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=do, daemon=True).start()
    return future


def hushed() -> contextlib.AbstractContextManager[Any]:
    """Even a quiet run prints its errors. A tool reports them itself, with advice that fits."""
    return contextlib.redirect_stderr(io.StringIO())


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


# ---- Figures and the command line ----------------------------------------------------


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval for a share. It stays sensible with few cases, and at 0 and 1."""
    z = 1.96
    spread = z * math.sqrt(count * (total - count) / total + z * z / 4)
    centre = count + z * z / 2
    return max(0, (centre - spread) / (total + z * z)), min(1, (centre + spread) / (total + z * z))


def share(count: int, total: int) -> str:
    return "{}/{} ({:.0%}-{:.0%})".format(count, total, *wilson(count, total)) if total else "-"


def mean(values: Sequence[int]) -> str:
    """With its 95% interval, found by drawing from the values again and again."""
    if len(set(values)) == 1:  # every draw would be the same, which says nothing
        return f"{values[0]:.1f}"
    draw = random.Random(0).choices
    means = sorted(statistics.fmean(draw(values, k=len(values))) for _ in range(2000))
    return f"{statistics.fmean(values):.1f} ({means[50]:.1f}-{means[-51]:.1f})"


def sign_test(higher: int, lower: int) -> float:
    """How often a fair coin splits this unevenly or more so: the exact two-sided p."""
    tosses = higher + lower
    as_uneven = sum(math.comb(tosses, heads) for heads in range(min(higher, lower) + 1))
    return min(1, 2 * as_uneven / (1 << tosses))


def markdown(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def say(text: str) -> None:
    """Progress goes to standard error, so that standard output is the result alone.

    It is shown while the runs are hushed, too.
    """
    print(text, file=sys.__stderr__, flush=True)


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
    where = parser.add_mutually_exclusive_group().add_argument
    where("--base-url", default=os.environ.get("LOOP_BASE_URL", "").strip(), help="as for loop.py")
    where("--local", action="store_true", help="as for loop.py")
    add("--timeout", type=float, help="as for loop.py")
    add("--max-tokens", type=positive, help="as for loop.py")
    add("--effort", help="as for loop.py")
    add("--jobs", type=positive, default=1, help="how many runs go side by side; default 1")
    add("--json", action="store_true", help="print the rows as JSON, and nothing else")
    return parser


def add_no_sandbox(parser: argparse.ArgumentParser) -> None:
    words = "run the code that a model wrote with your own rights"
    parser.add_argument("--no-sandbox", action="store_true", help=words)


def loop_options(args: argparse.Namespace, model: str | None) -> dict[str, Any]:
    """Those flags, as run_loop takes them."""
    given = {name: getattr(args, name) for name in ("base_url", "timeout", "max_tokens", "effort")}
    given["model"] = model or os.environ.get("LOOP_MODEL", "").strip() or loop.MODEL
    if args.local:
        from maker_checker.options import LOCAL_MODEL

        given.update(local=True, base_url="", model=model or LOCAL_MODEL)
    return {name: value for name, value in given.items() if value not in (None, "")}


def serving(args: argparse.Namespace, *models: str) -> contextlib.AbstractContextManager[object]:
    """Under --local, the models stay loaded from one run to the next."""
    if not args.local:
        return contextlib.nullcontext()
    from maker_checker.model import local

    return local.serving(*filter(None, models))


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
