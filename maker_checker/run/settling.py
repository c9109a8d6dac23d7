"""From what was given to the options of a run: fill in the defaults, and refuse what is wrong."""

import os
from typing import Any

from ..basics.errors import InputError
from ..basics.text import flag_of
from ..lesson import Lesson
from ..model.connection import check_url
from ..options import EFFORTS, LOCAL_MODEL, NUMBERS, Options
from ..project.encoding import check_encoding
from ..project.inputs import real_path
from ..state import keys_of

KINDS = {bool: "True or False", str: "text (a function goes in checks=[...])"}


def settle(lesson: Lesson, given: dict[str, Any]) -> Options:
    options = Options(timeout=lesson.TIMEOUT, max_rounds=lesson.MAX_ROUNDS)
    options.base_url = "" if given.get("local") else os.getenv("LOOP_BASE_URL", "")
    for name, value in given.items():
        if name not in vars(options):
            raise TypeError(f"run_loop() has no option {name!r}")
        if value is not None:
            setattr(options, name, checked(name, value, keys_of(Options)[name]))
    usual = os.getenv("LOOP_MODEL", "").strip() or lesson.MODEL
    options.model = options.model.strip() or (LOCAL_MODEL if options.local else usual)
    options.base_url = check_url(options.base_url)
    options.checker = options.checker or ["review"]
    options.effort = options.effort.lower()
    if options.review:
        options.max_rounds = 1
    check_encoding(options.encoding)
    refuse_clashes(options)
    return options


def checked(name: str, value: Any, kind: Any) -> Any:
    """A Python program may give anything. A list may be given as its one item."""
    items = value if isinstance(value, list | tuple) else [value]
    if kind == list[str]:
        if (name, value) == ("file", ""):  # as state.json has it when there is none
            return []
        items = [checked(name, item, str) for item in items]
        if not all(map(str.strip, items)):
            raise InputError(f"{flag_of(name)} is blank. Give it a value, or leave it out.")
        return list(dict.fromkeys(items))
    if kind in NUMBERS:
        most = 100 if name.startswith("min_") else 1_000_000
        zero_is_off = name.startswith(("min_", "max_rounds"))
        if type(value) in (int, NUMBERS[kind]) and 0 <= value <= most and (value or zero_is_off):
            return value
        what = f"a number {'from' if zero_is_off else 'above'} 0 and up to {most:,}"
        name = flag_of(name)
    elif name == "checks" and all(map(callable, items)):
        return items
    elif kind is bool and isinstance(value, int):
        return bool(value)
    elif kind is str and isinstance(value, str | os.PathLike):
        return os.fspath(value)
    else:
        what = KINDS.get(kind, "a list of functions, each of (state, this, ask)")
    raise InputError(f"{name} must be {what}, not {value!r}.")


def refuse_clashes(options: Options) -> None:
    has_a_budget = options.max_requests or options.max_seconds or options.max_cost
    needs_a_checker = options.min_score or options.min_gain or options.image or options.write_tests
    has_no_checker = "none" in options.checker
    clashes = {
        "Two of the --file paths lead to one file. Leave one out.": (
            len({*map(real_path, options.file)}) < len(options.file)
        ),
        "--max-rounds 0 needs --max-requests, --max-seconds or --max-cost.": not (
            options.max_rounds or has_a_budget
        ),
        "--local starts a server of its own. Leave out --base-url, or --local.": (
            options.local and options.base_url
        ),
        "--image needs a --test command that writes the picture.": (
            options.image and not options.test
        ),
        "--review needs something to judge: --file, --staged or --since.": (
            options.review and not (options.file or options.of_a_change)
        ),
        "--staged and --since go with --review. Add that.": (
            options.of_a_change and not options.review
        ),
        "With --staged or --since, git says which files to judge. Drop --file.": (
            options.of_a_change and options.file
        ),
        f"--effort must be one of: {', '.join(EFFORTS)}.": options.effort not in ("", *EFFORTS),
        "--checker none needs --test, or nothing would check the file.": (
            has_no_checker and not (options.test or options.checks)
        ),
        "--checker none cannot go with another --checker, --min-score, --min-gain, --image or "
        "--write-tests. Leave one out.": has_no_checker
        and (options.checker[1:] or needs_a_checker),
    }
    for message in filter(clashes.get, clashes):
        raise InputError(message)
