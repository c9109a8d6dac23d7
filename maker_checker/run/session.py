"""The one way into and out of a run. Read open_run first: it is the run's whole life."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.keys import load_dotenv
from ..basics.place import PLACE, Place, at, working_in
from ..checks.kept import keep_checks
from ..lesson import Lesson
from ..options import Options
from ..parts import Run
from ..report.basis import basis_of
from ..report.last_message import say_ending
from ..report.pages import write_state
from ..state import HOME, State
from ..store.recovery import recover
from ..store.storing import hide_from_git, new_folder
from ..store.turns import is_approved
from . import closing, judges, models, opening, own_files, wiring
from .endings import ending_for, interruptible
from .settling import checked
from .stop_rules import stop_rules

NO_CHANGE = "There is no change to review."
BUSY = "Another run is at work in this folder. Wait for it, stop it, or use another folder."


@contextmanager
def open_run(lesson: Lesson, task: str, given: dict[str, Any]) -> Iterator[tuple[State, Any]]:
    """Stands in for the lone copy's open_run."""
    place = place_for(lesson, given.pop("folder", None), given.pop("quiet", None))
    with working_in(place), interruptible() as signals, ExitStack() as cleanup:
        # 1. Read all that the run needs. Bad input is refused here, and leaves nothing behind.
        load_dotenv()
        been_here = at(HOME).is_dir()
        if been_here:
            cleanup.enter_context(only_run_here(lesson))
        run = opening.chosen_run(lesson, task, given)
        state = run.state
        own_files.read(run)
        if not run.own:
            state["status"], state["reason"] = "approved", NO_CHANGE
            yield state, None
            return say(NO_CHANGE)
        turn = judges.catch_up(run)

        # 2. See whether there is a round to play. A resumed run that has none needs no key.
        status_before, state["status"] = state["status"], "running"
        lesson.apply_stop_rules(state, stop_rules(run))
        is_running = state["status"] == "running"
        has_news = is_running or state["status"] != status_before
        models.connect(run, cleanup)

        # 3. From here on the run has a folder, and however it ends, it is saved.
        if not been_here:
            cleanup.enter_context(only_run_here(lesson))
        is_new, parts = not state["folder"], None
        state["folder"] = state["folder"] or new_folder()
        run.runner = cleanup.enter_context(wiring.runner_for(run))
        with ending_on_a_fault(run, signals, is_new):
            parts = wiring.begin(run, turn) if is_running else None

        # 4. run_loop plays the rounds.
        with ending_on_a_fault(run, signals, is_new):
            yield state, parts
            if has_news and state["status"] == "approved" and is_approved(state):
                keep_checks(run)

        # 5. Put the files in place, and tell how it went.
        signals.held = True  # Ctrl-C must not cut this short
        with run.meter.lock:  # a Checker's thread may still be saving its reply
            closing.end(run) if has_news else say("That run has nothing left to do.")
        signals.held = False
        state["basis"] = basis_of(state)
        closing.report_on(run)
        say_ending(run)


@contextmanager
def ending_on_a_fault(run: Run, signals: Any, is_new: bool) -> Iterator[None]:
    state = run.state
    try:
        yield
    except (Exception, KeyboardInterrupt) as cause:
        signals.held = True  # a second Ctrl-C must not cut the tidying short
        if isinstance(cause, InputError) and is_new and not state["usage"]["requests"]:
            # It never became a run, so --resume must pass it by.
            at(state["folder"], "state.json").unlink(missing_ok=True)
            raise
        state["status"], state["reason"] = ending_for(cause, run.lesson.Stop)


def place_for(lesson: Lesson, folder: Any, quiet: Any) -> Place:
    path = Path(checked("folder", folder or ".", str))
    quiet = checked("quiet", quiet or False, bool)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--folder {folder} cannot be used: {error.strerror}.") from None
    return PLACE.get()._replace(folder=path, quiet=quiet, say=lesson.say, script=lesson.__file__)


@contextmanager
def only_run_here(lesson: Lesson) -> Iterator[None]:
    """Lock the folder, and see to a run that was killed in it. A lock dies with its process."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(at(HOME, "lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(BUSY) from None
    with lock:
        hide_from_git()
        if killed := recover():
            write_state(Run(lesson, *killed, Options()))
        yield
