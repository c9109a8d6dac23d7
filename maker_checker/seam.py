"""What the last lines of loop.py import.

A program may call connect, call_agent, read_verdict or save_state outside any run, so these
safeguards cannot wait for open_run to hand them over. Each takes the lesson's own function,
and gives one that calls it.
"""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import loop

from . import console
from .checker import verdicts
from .cli import main
from .model import connection, tries
from .report import pages
from .run.session import open_run
from .text import paragraphs

__all__ = ["ask_once", "connect", "main", "open_run", "read_verdict", "say", "show", "write_page"]


def guarded(function: Any, guard: Callable[[Any], Any]) -> Any:
    return update_wrapper(guard(function), function)


def file_by_file(lessons_show: Callable[[str, str], str]) -> Callable[[str, Any], str]:
    """With several --file options, a candidate is a dict of texts by name."""

    def showing(title: str, text: Any) -> str:
        if not isinstance(text, dict):
            return lessons_show(title, text)
        return paragraphs(*(lessons_show(name, body) for name, body in text.items()))

    return showing


ask_once = guarded(loop.ask_once, tries.explained)
connect = guarded(loop.connect, connection.checked)
read_verdict = guarded(loop.read_verdict, verdicts.lesson_first)
say = guarded(loop.say, console.safely)
show = guarded(loop.show, file_by_file)
write_page = guarded(loop.write_page, pages.completed)
