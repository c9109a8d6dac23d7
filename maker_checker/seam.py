"""The functions of loop.py that are wrapped once, for every caller."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import loop

from . import cli
from . import console as screen
from .checker import panel
from .model import connection, tries
from .report import pages
from .run import session

# Each of these takes the lesson's function and gives one that calls it.
WRAPPERS: dict[str, Callable[[Any], Any]] = {
    "say": screen.guarded,
    "connect": connection.checked,
    "ask_once": tries.explained,
    "show": pages.file_by_file,
    "read_verdict": panel.tidied,
    "quote": pages.remembered,
    "write_page": pages.completed,
}


def wrap_the_lesson() -> None:
    lesson = vars(loop)
    for name, wrapper in WRAPPERS.items():
        lesson[name] = update_wrapper(wrapper(lesson[name]), lesson[name])
    lesson.update(open_run=session.open_run, main=cli.main)  # the lone copy's way in and out
