"""All that the package needs of loop.py."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol

from .basics.errors import InputError


class Lesson(Protocol):
    """A learner may change what each of these is or does, but not what it is called."""

    __file__: str

    MODEL: str
    OUTPUT_FILE: str
    MAX_ROUNDS: int
    TIMEOUT: float
    CHECKER_TEMPERATURE: float
    DEFAULT_TASK: str
    MAKER_SYSTEM_PROMPT: str
    CHECKER_SYSTEM_PROMPT: str
    VERDICT_RULES: str
    FILE_RULES: str
    QUESTION: str
    NO_FILE: str
    CHECKS: list[Any]
    STOP_RULES: list[Any]

    Stop: type[Exception]

    call_agent: Callable[..., str]
    connect: Callable[[str, str], Any]
    say: Callable[..., None]
    show: Callable[..., str]
    user: Callable[..., Any]
    make: Callable[..., Any]
    has_a_file: Callable[..., Any]
    parses: Callable[..., Any]
    read_verdict: Callable[[str], bool | None]
    checker_approves: Callable[..., Any]
    approved: Callable[..., Any]
    out_of_rounds: Callable[..., Any]
    apply_stop_rules: Callable[..., None]
    run_loop: Callable[..., Any]
    save_state: Callable[[Any], None]
    summary_of: Callable[..., str]


def lesson_of(names: dict[str, Any]) -> Lesson:
    """loop.py's names as they stand now, with any that a program has assigned to."""
    if gone := [name for name in Lesson.__annotations__ if name not in names]:
        raise InputError(
            f"loop.py no longer has {', '.join(gone)}, which the folder maker_checker needs.\n"
            "Put the old name back, or copy your loop.py to another folder and run it alone."
        )
    return SimpleNamespace(**names)
