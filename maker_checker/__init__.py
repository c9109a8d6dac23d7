"""What loop.py gains when this folder stands beside it. Every module here is private.

loop.py calls these functions, and passes all its `names` along. Nothing here imports it, and
nothing in it is rebound. The lesson goes first, and the package takes over only where the lesson
gives up or does not know a thing, such as edits. That is why a learner's edit counts in a clone.

Start reading at run/session.py. Imports run down this list, and the tests lie in the same folders.

    cli/      the command line               report/   STATE.md, REPORT.md and the last message
    run/      opening and ending a run       parts.py  the one object that each step is given
    maker/    the Maker's request and reply  store/    the state, the log of replies, migrations
    review/   the Checkers                   model/    requests, failures, budgets, --local
    checks/   examples and a model's tests   execute/  the copy and the sandbox
    gates/    syntax, and the user's tests   project/  the user's files, git and secrets

Stored runs must keep opening: a new key needs a new FORMAT, a migration in store/formats.py and a
fixture in tests/fixtures, where none is ever edited. The package has no data files, so that it can
be bundled. Code for another interpreter is a module, whose text `source_of` fetches.
"""

import atexit
import gc
import os
import signal
from contextlib import AbstractContextManager
from typing import Any

from .basics.place import at
from .lesson import lesson_of


def main(names: dict[str, Any]) -> int:
    # Imports make very many objects. Sweeping them would take a tenth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Loading the rest takes a moment, and there is nothing to save yet. An exception could be
    # lost or disguised inside an import, so meanwhile Ctrl-C ends the process outright.
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from .cli.main import command_line

    signal.signal(signal.SIGINT, before)
    return command_line(names)


def open_run(
    names: dict[str, Any], task: str, max_rounds: int | None, **options: Any
) -> AbstractContextManager[Any]:
    from .run import session

    return session.open_run(lesson_of(names), task, options | {"max_rounds": max_rounds})


def real_path(name: str) -> str:
    """Where the run in this thread keeps a page."""
    return os.path.realpath(at(name))
