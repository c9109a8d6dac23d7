"""Every option, declared once: its default, its flag, its help and what it may be."""

import argparse
import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..errors import InputError
from ..lesson import Lesson
from ..model.connection import check_url
from ..place import at
from ..project.encoding import check_encoding
from ..review.specialists import CHECKERS
from ..state import keys_of
from ..text import flag_of

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def option(default: Any, metavar: str, help: str) -> Any:
    """The metadata is for argparse."""
    how = {
        "metavar": metavar,
        "help": help,
        "action": "append" if isinstance(default, list) else None,
    }
    return field(default_factory=lambda: copy.copy(default), metadata=how)


def switch(help: str) -> Any:
    return field(default=False, metadata={"help": help, "action": "store_true"})


@dataclass
class WhatToMake:
    """what to make"""

    file: list[str] = option([], "PATH", "a file to write or improve (solution.py)")
    context: list[str] = option([], "PATH", "a read-only file, folder or glob")
    encoding: str = option("", "NAME", "for input files that are not Unicode")
    maker_prompt: str = option("", "PATH", "replace the Maker's prompt with this file")


@dataclass
class HowToCheck:
    """how to check it"""

    review: bool = switch("no Maker: judge --file as it is")
    staged: bool = switch("with --review: judge what is staged in git")
    since: str = option("", "REF", "with --review: judge the commits since REF")
    test: list[str] = option([], "CMD", "a shell command that must exit with 0")
    test_timeout: float = option(60, "S", "seconds for each command (60)")
    no_examples: bool = switch("do not run the examples in the task")
    no_run: bool = switch("run no examples and no checks by a Checker")
    no_sandbox: bool = switch("run a model's code with your own rights, still in a copy")
    write_tests: bool = switch("have a Tester write tests, as evidence")
    image: str = option("", "PATH", "show the Checkers a picture that a test wrote")
    checker: list[str] = option(
        ["review"], "NAME", f"review, {', '.join(CHECKERS)}, self, none, or a prompt file"
    )
    min_score: float = option(0, "N", "approval also needs N out of 100")


@dataclass
class WhichModels:
    """which models"""

    local: bool = switch("run a model on this computer, with no key")
    model: str = option("", "M", "the model (LOOP_MODEL, or MODEL in loop.py)")
    checker_model: str = option("", "M", "another model for the Checkers and the Tester")
    fallback_model: list[str] = option([], "M", "for when a model is gone or busy")
    base_url: str = option("", "URL", "any OpenAI-compatible server (LOOP_BASE_URL)")
    max_tokens: int | None = option(None, "N", "the longest reply, thinking included")
    effort: str = option("", "LEVEL", f"how hard to think: {', '.join(EFFORTS)}")
    timeout: float = option(0, "S", "the longest silence from the server")


@dataclass
class WhenToStop:
    """when to stop"""

    max_rounds: int = option(0, "N", "the round cap (4); 0 needs a budget")
    max_requests: int | None = option(None, "N", "a budget of requests, retries included")
    max_seconds: float | None = option(None, "S", "a budget of time")
    max_cost: float | None = option(None, "USD", "a budget of money")
    min_gain: float = option(0, "N", "stop when the score rises by less")
    min_change: float = option(0, "PERCENT", "stop when the file changes by less")
    no_guardrails: bool = switch("never stop as stuck")


@dataclass
class WhatToShow:
    """what to show"""

    show_prompts: bool = switch("print each request before it is sent")
    report: bool = switch("write REPORT.md; with no task, from STATE.md")


@dataclass
class Options(WhatToMake, HowToCheck, WhichModels, WhenToStop, WhatToShow):
    """The classes above are the sections of --help. loop.py has the defaults that are 0 there."""

    checks: Sequence[Any] = ()  # from Python only

    @property
    def of_a_change(self) -> bool:
        return self.staged or bool(self.since)

    def stored(self) -> dict[str, Any]:
        """As state.json has them. One file is a string, and two switches are for one sitting."""
        files = self.file if len(self.file) > 1 else "".join(self.file)
        return {name: getattr(self, name) for name in FIELDS} | {
            "file": files,
            "show_prompts": False,
            "no_sandbox": False,
        }


FIELDS = [each.name for each in fields(Options) if each.metadata]
NUMBERS: dict[Any, type] = {int: int, int | None: int, float: float, float | None: float}


def add_flags(parser: argparse.ArgumentParser) -> list[Any]:
    """Give the parser a flag for each option. Returns the sections, for flags of its own."""
    sections = []
    for group in Options.__bases__:
        sections.append(parser.add_argument_group(group.__doc__))
        for each in fields(group):
            flag = sections[-1].add_argument(flag_of(each.name), **each.metadata)
            flag.type = NUMBERS.get(each.type)
    return sections


def settle(lesson: Lesson, given: dict[str, Any]) -> Options:
    """Fill in the defaults, and refuse what makes no sense."""
    options = Options(timeout=lesson.TIMEOUT, max_rounds=lesson.MAX_ROUNDS)
    options.base_url = "" if given.get("local") else os.environ.get("LOOP_BASE_URL", "")
    for name, value in given.items():
        if name not in vars(options):
            raise TypeError(f"run_loop() has no option {name!r}")
        if value is not None:
            setattr(options, name, checked(name, value, keys_of(Options)[name]))
    # A file that is named twice counts once, however it is spelled.
    real = [os.path.normcase(os.path.realpath(at(name))) for name in options.file]
    options.file = [options.file[real.index(path)] for path in dict.fromkeys(real)]
    usual = os.environ.get("LOOP_MODEL", "").strip() or lesson.MODEL
    if options.local:
        from ..model.local import DEFAULT_MODEL as usual
    options.model = options.model.strip() or usual
    options.base_url = check_url(options.base_url)
    options.checker = options.checker or ["review"]
    options.effort = options.effort.strip().lower()
    options.max_rounds = 1 if options.review else options.max_rounds
    refuse_clashes(options)
    return options


def checked(name: str, value: Any, kind: Any) -> Any:
    """A Python program may give anything. A list may be given as its one item."""
    items = value if isinstance(value, (list, tuple)) else [value]
    if kind == list[str]:
        if name == "file" and value == "":  # as state.json has it when there is none
            return []
        items = [checked(name, item, str) for item in items]
        if not all(map(str.strip, items)):
            raise InputError(f"{flag_of(name)} is blank. Give it a value, or leave it out.")
        return list(dict.fromkeys(items))
    if name == "checks":
        if all(map(callable, items)):
            return items
        what = "a list of functions, each of (state, this, ask)"
    elif kind is bool:
        if isinstance(value, int):
            return bool(value)
        what = "True or False"
    elif kind is str:
        if isinstance(value, (str, os.PathLike)):
            return os.fspath(value)
        what = "text (a function goes in checks=[...])" if callable(value) else "text"
    else:
        whole, zero_is_off = NUMBERS[kind] is int, name.startswith(("min_", "max_rounds"))
        most = 100 if name.startswith("min_") else 1_000_000
        is_number = isinstance(value, int if whole else (int, float)) and type(value) is not bool
        if is_number and 0 <= value <= most and (value or zero_is_off):
            return value
        name, least = flag_of(name), "from" if zero_is_off else "above"
        what = f"a {'whole ' * whole}number {least} 0 and up to {most:,}"
    raise InputError(f"{name} must be {what}, not {value!r}.")


def refuse_clashes(options: Options) -> None:
    budgets = (options.max_requests, options.max_seconds, options.max_cost)
    if options.max_rounds == 0 and not any(budgets):
        raise InputError("--max-rounds 0 needs --max-requests, --max-seconds or --max-cost.")
    if options.local and options.base_url:
        raise InputError("--local starts a server of its own. Leave out --base-url, or --local.")
    if options.image and not options.test:
        raise InputError("--image needs a --test command that writes the picture.")
    if options.review and not (options.file or options.of_a_change):
        raise InputError("--review needs something to judge: --file, --staged or --since.")
    if options.of_a_change and not options.review:
        raise InputError("--staged and --since go with --review. Add that.")
    if options.effort not in ("", *EFFORTS):
        raise InputError(f"--effort must be one of: {', '.join(EFFORTS)}.")
    if options.encoding:
        check_encoding(options.encoding)
    if "none" in options.checker:
        if not (options.test or options.checks):
            raise InputError("--checker none needs --test, or nothing would check the file.")
        for_checkers = (options.min_score, options.min_gain, options.image, options.write_tests)
        if len(options.checker) > 1 or any(for_checkers):
            others = "another --checker, --min-score, --min-gain, --image or --write-tests"
            raise InputError(f"--checker none cannot go with {others}. Leave one out.")
