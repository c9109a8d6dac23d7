"""Every option, declared once: its default, its flag, its help and what it may be."""

import argparse
import copy
import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import loop

from .checker.specialists import CHECKERS
from .errors import InputError
from .files.encoding import check_encoding
from .model.connection import check_url
from .place import at
from .state import keys_of

MAKE, CHECK, MODELS, STOP, SHOW = GROUPS = (
    "what to make",
    "how to check it",
    "which models",
    "when to stop",
    "what to show",
)
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def option(default: Any, group: str, metavar: str, help: str) -> Any:
    about = {"group": group, "metavar": metavar, "help": help}
    return dataclasses.field(default_factory=lambda: copy.copy(default), metadata=about)


@dataclasses.dataclass
class Options:
    file: list[str] = option([], MAKE, "PATH", "a file to write or improve (solution.py)")
    context: list[str] = option([], MAKE, "PATH", "a read-only file, folder or glob")
    encoding: str = option("", MAKE, "NAME", "for input files that are not Unicode")
    maker_prompt: str = option("", MAKE, "PATH", "replace the Maker's prompt with this file")

    review: bool = option(False, CHECK, "", "no Maker: judge --file as it is")
    staged: bool = option(False, CHECK, "", "with --review: judge what is staged in git")
    since: str = option("", CHECK, "REF", "with --review: judge the commits since REF")
    test: list[str] = option([], CHECK, "CMD", "a shell command that must exit with 0")
    test_timeout: float = option(60, CHECK, "S", "seconds for each command (60)")
    no_examples: bool = option(False, CHECK, "", "do not run the examples in the task")
    no_run: bool = option(False, CHECK, "", "run nothing in the sandbox")
    write_tests: bool = option(False, CHECK, "", "have a Tester write tests, as evidence")
    image: str = option("", CHECK, "PATH", "show the Checkers a picture that a test wrote")
    checker: list[str] = option(
        ["review"], CHECK, "NAME", f"review, {', '.join(CHECKERS)}, self, none, or a prompt file"
    )
    min_score: float = option(0, CHECK, "N", "approval also needs N out of 100")

    model: str = option("", MODELS, "M", "the model (LOOP_MODEL, or MODEL in loop.py)")
    checker_model: str = option("", MODELS, "M", "another model for the Checkers and the Tester")
    fallback_model: list[str] = option([], MODELS, "M", "for when a model is gone or busy")
    base_url: str = option("", MODELS, "URL", "any OpenAI-compatible server (LOOP_BASE_URL)")
    max_tokens: int | None = option(None, MODELS, "N", "the longest reply, thinking included")
    effort: str = option("", MODELS, "LEVEL", f"how hard to think: {', '.join(EFFORTS)}")
    timeout: float = option(loop.TIMEOUT, MODELS, "S", "the longest silence from the server")

    max_rounds: int = option(loop.MAX_ROUNDS, STOP, "N", "the round cap (4); 0 needs a budget")
    max_requests: int | None = option(None, STOP, "N", "a budget of requests, retries included")
    max_seconds: float | None = option(None, STOP, "S", "a budget of time")
    max_cost: float | None = option(None, STOP, "USD", "a budget of money")
    min_gain: float = option(0, STOP, "N", "stop when the score rises by less")
    min_change: float = option(0, STOP, "PERCENT", "stop when the file changes by less")
    no_guardrails: bool = option(False, STOP, "", "never stop as stuck")

    show_prompts: bool = option(False, SHOW, "", "print each request before it is sent")
    report: bool = option(False, SHOW, "", "write REPORT.md; with no task, from STATE.md")

    checks: Sequence[Any] = ()  # from Python only

    @property
    def of_a_change(self) -> bool:
        return self.staged or bool(self.since)

    def stored(self) -> dict[str, Any]:
        """As state.json has them. One file is a string; --show-prompts is for one sitting."""
        files = self.file if len(self.file) > 1 else "".join(self.file)
        return {name: getattr(self, name) for name in FIELDS} | {
            "file": files,
            "show_prompts": False,
        }


FIELDS = {field.name: field for field in dataclasses.fields(Options) if field.metadata}
WHOLE_NUMBER = (int, int | None)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_flags(parser: argparse.ArgumentParser) -> dict[str, Any]:
    """Give the parser a flag for each option. Returns the groups, for flags of its own."""
    groups = {title: parser.add_argument_group(title) for title in GROUPS}
    for name, field in FIELDS.items():
        how: dict[str, Any] = {"metavar": field.metadata["metavar"]}
        if field.type is bool:
            how = {"action": "store_true"}
        elif field.type == list[str]:
            how["action"] = "append"
        elif field.type is not str:
            how["type"] = int if field.type in WHOLE_NUMBER else float
        group = groups[field.metadata["group"]]
        group.add_argument(flag_of(name), help=field.metadata["help"], **how)
    return groups


def settle(given: dict[str, Any]) -> Options:
    """Fill in the defaults, and refuse what makes no sense."""
    options = Options(base_url=os.environ.get("LOOP_BASE_URL", ""))
    for name, value in given.items():
        if name not in vars(options):
            raise TypeError(f"run_loop() has no option {name!r}")
        if value is not None:
            setattr(options, name, checked(name, value, keys_of(Options)[name]))
    # A file that is named twice counts once, however it is spelled.
    real = [os.path.normcase(os.path.realpath(at(name))) for name in options.file]
    options.file = [options.file[real.index(path)] for path in dict.fromkeys(real)]
    options.model = options.model.strip() or os.environ.get("LOOP_MODEL", "").strip() or loop.MODEL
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
        whole, zero_is_off = kind in WHOLE_NUMBER, name.startswith(("min_", "max_rounds"))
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
