"""Run examples against a candidate, in pydantic-monty and nowhere else.

The sandbox is a Python interpreter of its own, in a worker process. It is given no folder, no
environment and no function of ours, so the code has no way out.
"""

import builtins
import importlib
import string
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..text import Files
from .comparing import matches
from .differences import differences_in, is_real
from .examples import Example, clipped, demand
from .literals import UNREADABLE, parse, value_of
from .program import Program, defines, prelude, program_for

SECONDS_A_CALL = 2.0
GRACE = 0.2  # after a call's time is up, before its worker is killed
MEMORY = 256 * 2**20
MOST_PRINTED = 2**20
LARGEST_FILE = 100_000  # characters; the time to parse a file counts too
EXACT = frozenset({"rounds"})
BOUNDS = {"TimeoutError": "time", "MemoryError": "memory", "RecursionError": "recursion"}
# Asking for the time or for chance comes to us, like asking for a file, and is refused.
POLICY = {"datetime": "call_host", "random_start": "call_host", "sleep": "zero"}
# The sandbox has no `string` module. Its constants are what small programs want from it.
STRING = {name: text for name, text in vars(string).items() if isinstance(text, str)}


class Trial(NamedTuple):
    example: Example
    passed: bool | None  # None: not run, or not judged
    said: str


class NotRun(Exception):
    """The example can be neither passed nor failed. The message says why."""


class Result(NamedTuple):
    shown: str  # the value's repr, or the error with its message
    value: Any = None
    error: type[BaseException] | None = None
    loaded: bool = True
    printed: bool = False
    met_sets: bool = False

    def agrees_with(self, other: "Result") -> bool:
        same_value = self.shown == other.shown or matches(self.value, other.value, EXACT)
        return self.error is other.error and bool(same_value)


class Sandbox:
    def __init__(self, monty: Any, pool: Any, deadline: float) -> None:
        self.monty, self.pool, self.deadline = monty, pool, deadline
        self.prelude = prelude()

    def time_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise NotRun("the time for examples was used up")
        return left

    def run(self, program: Program, call: str, order: int = 0, after: Sequence[str] = ()) -> Result:
        """One call in a fresh interpreter, with sets in the given order, after other calls."""
        printed, asked = self.monty.CollectString(MOST_PRINTED), []

        def refuse(*, name: str, **_: Any) -> Any:
            asked.append(name)
            return self.monty.NOT_HANDLED

        def feed(code: str) -> Any:
            self.time_left()
            return session.feed_run(code, print_callback=printed, os=refuse)

        seconds = min(SECONDS_A_CALL, self.time_left() / 2)  # to load the file, and to call it
        limits = {"max_feed_duration_secs": seconds, "max_memory": MEMORY}
        with self.pool.checkout(
            limits=limits,
            os_policy=POLICY,
            assert_message_annotations=False,
            external_modules={"string": self.monty.ExternalModule(STRING)},
        ) as session:
            feed(f"_order_ = {order}\n{self.prelude}")
            loaded, failure = False, []
            try:
                feed(f"{program.source}\nNone")
                loaded, quiet = True, len(printed.output)
                shown, value = feed("\n".join([*after, f"_result_({call})"]))
                result = Result(shown, value, printed=len(printed.output) > quiet)
            except self.monty.MontyRuntimeError as fault:
                error = fault.exception()
                kind, message = type(error).__name__, fault.display("msg")
                if kind in BOUNDS:
                    raise NotRun(f"it reached the sandbox's {BOUNDS[kind]} limit") from None
                failure = [(kind, message)]
                result = Result(fault.display("type-msg"), error=type(error), loaded=loaded)
            caught, raised, doubts, lost = feed("_caught_, _raised_, _doubts_, _unrecorded_[0]")

        if lost:
            raise NotRun("it reached the sandbox's recursion limit")
        for kind, message in [*sorted(caught), *failure]:
            if (kind, message) not in raised and not is_real(kind, message, program.functions):
                raise NotRun(f"the sandbox may lack something that it needs ({kind}: {message})")
        if asked:
            raise NotRun(f"it uses files, the clock, chance or the environment ({asked[0]})")
        if others := doubts - {"sets"}:
            raise NotRun(f"the sandbox cannot judge {min(others)}")
        return result._replace(met_sets="sets" in doubts)


def find_program(name: str, called: set[str], files: Files) -> Program:
    homes, why = [], f"no file defines {name} at its top level"
    for path, code in files.items():
        if name not in code:
            continue
        if len(code) > LARGEST_FILE:
            why = f"{path} is too large for the sandbox"
            continue
        code = code.removeprefix("\ufeff")
        try:
            if defines(parse(code, strictly=True), name):
                homes.append(program_for(called, code))
        except UNREADABLE:
            why = f"{path} could not be read as Python"
    if len(homes) != 1:
        raise NotRun(f"several files define {name}" if homes else why)
    return homes[0]


def judge(example: Example, result: Result) -> bool:
    if result.error:
        wanted = getattr(builtins, example.raises, None)
        return result.loaded and isinstance(wanted, type) and issubclass(result.error, wanted)
    if example.raises:
        return False
    verdict = matches(result.value, value_of(example.value), example.notes)
    if verdict is None:
        raise NotRun(f"it gave {clipped(result.shown)}, which may or may not be what is meant")
    if not verdict and result.value is None and "returns" not in example.notes:
        if result.printed:
            raise NotRun("it prints, and only what a call returns is judged")
        if "in place" in example.notes:
            raise NotRun("it may work in place, and only what a call returns is judged")
    return verdict


def try_example(sandbox: Sandbox, program: Program, example: Example, earlier: list[str]) -> Trial:
    for difference in differences_in(program.tree, example.call):
        raise NotRun(f"the sandbox may run {difference} differently from CPython")
    result = sandbox.run(program, example.call)
    if result.met_sets:
        for order in (1, -1):
            if not result.agrees_with(sandbox.run(program, example.call, order)):
                raise NotRun("its result depends on the order of a set")
    passed = judge(example, result)
    # Examples may tell a story, in which each call builds on those before.
    retold = result if passed or not earlier else sandbox.run(program, example.call, after=earlier)
    if not result.agrees_with(retold):
        raise NotRun("its result depends on the calls before it")

    verb = "raised" if result.error else "gave"
    said = f"{clipped(example.call)} {verb} {clipped(result.shown)}"
    if not result.loaded:
        said = (
            f"{clipped(example.call)} could not start, as the file raised {clipped(result.shown)}"
        )
    if not passed:
        said += f", and should {demand(example.value, example.raises, example.notes)}"
    if not result.error:
        earlier.append(example.call)
    return Trial(example, passed, said)


def not_run(example: Example, why: object) -> Trial:
    return Trial(example, None, f"{clipped(example.call)} was not run: {clipped(str(why))}")


def try_all(sandbox: Sandbox, examples: Sequence[Example], files: Files) -> list[Trial]:
    trials: list[Trial] = []
    programs: dict[str, Program] = {}
    earlier: dict[str, list[str]] = {}  # the calls made so far, for each program
    called = {example.call.partition("(")[0] for example in examples}
    for example in examples:
        name = example.call.partition("(")[0]
        try:
            sandbox.time_left()
            if name not in programs:
                programs[name] = find_program(name, called, files)
            calls = earlier.setdefault(programs[name].source, [])
            trials.append(try_example(sandbox, programs[name], example, calls))
        except NotRun as why:
            trials.append(not_run(example, why))
        except Exception as fault:  # a fault of the sandbox says nothing about the candidate
            trials.append(not_run(example, f"the sandbox stopped ({fault})"))
    return trials


def run_examples(examples: Sequence[Example], files: Files, seconds: float = 10) -> list[Trial]:
    """One trial for each example, in order, all within `seconds`."""
    if not examples:
        return []
    deadline = time.monotonic() + seconds - min(GRACE, seconds / 2)
    try:
        monty = importlib.import_module("pydantic_monty")
    except ImportError:
        cure = "pip install pydantic-monty"
        cure = cure if sys.version_info >= (3, 11) else "it needs Python 3.11 or later"
        return [not_run(example, f"the sandbox is not installed ({cure})") for example in examples]
    try:
        with monty.Monty(
            min_processes=0,  # or a killed worker is replaced just as the pool closes
            max_processes=1,
            checkout_timeout=seconds,
            request_timeout=min(seconds, SECONDS_A_CALL + 1),
            feed_duration_limit_grace=GRACE,
        ) as pool:
            return try_all(Sandbox(monty, pool, deadline), examples, files)
    except Exception as fault:
        return [not_run(example, f"the sandbox did not start ({fault})") for example in examples]
