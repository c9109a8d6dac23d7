"""Every option, declared once: its default, its flag, its help and what it may be."""

import argparse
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
    return dataclasses.field(default=default, metadata=about)


@dataclasses.dataclass(frozen=True)
class Options:
    file: Sequence[str] = option((), MAKE, "PATH", "a file to write or improve (solution.py)")
    context: Sequence[str] = option((), MAKE, "PATH", "a read-only file, folder or glob")
    encoding: str = option("", MAKE, "NAME", "for input files that are not Unicode")
    maker_prompt: str = option("", MAKE, "PATH", "replace the Maker's prompt with this file")

    review: bool = option(False, CHECK, "", "no Maker: judge --file as it is")
    staged: bool = option(False, CHECK, "", "with --review: judge what is staged in git")
    since: str = option("", CHECK, "REF", "with --review: judge the commits since REF")
    test: Sequence[str] = option((), CHECK, "CMD", "a shell command that must exit with 0")
    test_timeout: float = option(60, CHECK, "S", "seconds for each command (60)")
    no_examples: bool = option(False, CHECK, "", "do not run the examples in the task")
    no_run: bool = option(False, CHECK, "", "run nothing in the sandbox")
    write_tests: bool = option(False, CHECK, "", "have a Tester write tests, as evidence")
    image: str = option("", CHECK, "PATH", "show the Checkers a picture that a test wrote")
    checker: Sequence[str] = option(
        ("review",), CHECK, "NAME", f"review, {', '.join(CHECKERS)}, self, none, or a prompt file"
    )
    min_score: float = option(0, CHECK, "N", "approval also needs N out of 100")

    model: str = option("", MODELS, "M", "the model (LOOP_MODEL, or MODEL in loop.py)")
    checker_model: str = option("", MODELS, "M", "another model for the Checkers and the Tester")
    fallback_model: Sequence[str] = option((), MODELS, "M", "for when a model is gone or busy")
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
        files = list(self.file) if len(self.file) > 1 else "".join(self.file)
        stored = {name: getattr(self, name) for name in FIELDS}
        lists = {name: list(value) for name, value in stored.items() if isinstance(value, tuple)}
        return {**stored, **lists, "file": files, "show_prompts": False}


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
        elif field.type == Sequence[str]:
            how["action"] = "append"
        elif field.type is not str:
            how["type"] = int if field.type in WHOLE_NUMBER else float
        group = groups[field.metadata["group"]]
        group.add_argument(flag_of(name), help=field.metadata["help"], **how)
    return groups


def settle(given: dict[str, Any]) -> Options:
    """Fill in the defaults, and refuse what makes no sense."""
    values: dict[str, Any] = {"base_url": os.environ.get("LOOP_BASE_URL", "")}
    values.update({name: value for name, value in given.items() if value is not None})
    checks: Any = values.pop("checks", [])
    checks = checks if isinstance(checks, (list, tuple)) else [checks]
    if not all(map(callable, checks)):
        raise InputError("checks must be a list of functions, each of (state, this, ask).")
    if unknown := set(values) - set(FIELDS):
        raise TypeError(f"run_loop() has no option {min(unknown)!r}")
    values = {name: checked(name, value, FIELDS[name].type) for name, value in values.items()}
    options = Options(**values, checks=checks)
    by_real_path = {
        os.path.normcase(os.path.realpath(at(name))): name for name in options.file[::-1]
    }
    options = dataclasses.replace(
        options,
        file=[name for name in options.file if name in by_real_path.values()],
        model=options.model.strip() or os.environ.get("LOOP_MODEL", "").strip() or loop.MODEL,
        base_url=check_url(options.base_url),
        checker=options.checker or ["review"],
        effort=options.effort.strip().lower(),
        max_rounds=1 if options.review else options.max_rounds,
    )
    refuse_clashes(options)
    return options


def checked(name: str, value: Any, kind: Any) -> Any:
    flag = flag_of(name)
    if kind is bool:
        if not isinstance(value, int):
            raise InputError(f"{name} must be True or False, not {value!r}.")
        return bool(value)
    if kind is str:
        if not isinstance(value, (str, os.PathLike)):
            advice = " A function goes in checks=[...]." if callable(value) else ""
            raise InputError(f"{name} must be text, not {value!r}.{advice}")
        return os.fspath(value)
    if kind == Sequence[str]:
        if name == "file" and value == "":  # as state.json has it when there is none
            return []
        items = value if isinstance(value, (list, tuple)) else [value]
        items = [checked(name, item, str) for item in items]
        if not all(item.strip() for item in items):
            raise InputError(f"{flag} is blank. Give it a value, or leave it out.")
        return list(dict.fromkeys(items))
    whole = kind in WHOLE_NUMBER
    zero_is_off = name.startswith("min_") or name == "max_rounds"
    most = 100 if name.startswith("min_") else 1_000_000
    is_number = isinstance(value, int if whole else (int, float)) and not isinstance(value, bool)
    if not (is_number and (0 < value <= most or (value == 0 and zero_is_off))):
        what, least = "a whole number" if whole else "a number", "from" if zero_is_off else "above"
        raise InputError(f"{flag} must be {what} {least} 0 and up to {most:,}, not {value!r}.")
    return value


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
