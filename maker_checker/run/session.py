"""The one way into and out of a run: its folder, locks, signals and the last word."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import loop

from ..console import complain, say
from ..errors import InputError
from ..keys import load_dotenv
from ..place import Place, at, working_in
from ..project.disk import write_file
from ..project.locks import folder_lock
from ..project.workspace import Workspace
from ..report import last_message, offers, pages
from ..state import HOME, State, note
from ..store.recovery import recover
from ..store.storing import Store, new_folder
from . import again, closing, judges, models, opening, own_files, wiring
from .endings import ending_for, interruptible
from .options import checked
from .stop_rules import stop_rules

NO_ROUNDS = loop.Run(None, None, [], [])  # enough for a run that is over
NO_CHANGE = "There is no change to review."


def place_for(folder: Any, quiet: Any) -> Place:
    place = Place(
        Path(checked("folder", folder or ".", str)), checked("quiet", quiet or False, bool)
    )
    try:
        place.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--folder {folder} cannot be used: {error.strerror}.") from None
    return place


@contextmanager
def open_run(
    task: str, max_rounds: int, folder: Any = None, quiet: Any = None, **given: Any
) -> Iterator[tuple[State, loop.Run]]:
    """Stands in for the lone copy's."""
    with working_in(place_for(folder, quiet)), interruptible() as signals, ExitStack() as cleanup:
        # 1. Read all that the run needs. Bad input is refused here, and leaves nothing behind.
        load_dotenv()
        if been_here := at(HOME).is_dir():  # a killed run may have left files to put right
            cleanup.enter_context(only_run_here())
        state, options, hint, earlier = opening.chosen_run(task, max_rounds, **given)
        own = own_files.read(state, options, earlier, cleanup)
        if not own:
            state["status"], state["reason"] = "approved", NO_CHANGE
            yield state, NO_ROUNDS
            return say(NO_CHANGE)
        texts, turn = judges.catch_up(state, options, own, hint)
        if earlier:
            state["again"] = again.comparison(earlier, state)

        # 2. A resumed run may have no round left to play, and then it needs no key.
        was, state["status"] = state["status"], "running"
        loop.apply_stop_rules(state, stop_rules(not options.no_guardrails))
        has_rounds = state["status"] == "running"
        has_news = has_rounds or state["status"] != was
        client = models.client_for(options) if has_rounds or options.report else None

        # 3. From here on the run has a folder, and however it ends, it is saved.
        if not been_here:
            cleanup.enter_context(only_run_here())
        is_new = not state["folder"]
        state["folder"] = state["folder"] or new_folder()
        store = Store(state)
        meter, answer = models.metered(client, state, options, store)
        cleanup.callback(setattr, meter, "closed", True)
        workspace = Workspace(state, own, store, partial(texts.guarded, options, own))
        cleanup.enter_context(pages.kept_in(workspace.folder, partial(note, state)))
        run, suite, cause = NO_ROUNDS, None, None

        @contextmanager
        def faults_end_the_run() -> Iterator[None]:
            nonlocal cause
            try:
                yield
            except (Exception, KeyboardInterrupt) as problem:
                signals.held = True  # a second Ctrl-C must not cut the tidying short
                if isinstance(problem, InputError) and is_new and not state["usage"]["requests"]:
                    # It never became a run, so --resume must pass it by.
                    (workspace.folder / "state.json").unlink(missing_ok=True)
                    raise
                cause = problem
                state["status"], state["reason"] = ending_for(problem)

        # 4. Hand the loop to run_loop.
        with faults_end_the_run():
            if has_rounds:
                run, suite = wiring.put_together(options, texts, workspace, meter, answer, turn)
                loop.save_state(state)
        with faults_end_the_run():
            yield state, run

        # 5. Put the files in place, and tell how it went.
        with faults_end_the_run():
            if suite and state["status"] not in ("approved", "interrupted"):
                suite.put_right()
            signals.held = True
        if has_news:
            with meter.lock:  # a Checker's thread may still be saving its reply
                closing.end(state, workspace, meter, store)
        else:
            say("With these settings, that run has nothing left to do.")
        signals.held = False
        helps = partial(offers.what_helps, state, cause, meter.cost_is_unknown)
        if options.report and state["status"] not in ("interrupted", "error"):
            closing.report_on(state, answer, store, helps)
        last_message.say_ending(state, own, has_news, helps())
        if quiet and state["status"] == "error":
            complain(state["reason"])


@contextmanager
def only_run_here() -> Iterator[None]:
    with folder_lock(HOME):
        if not at(HOME, ".gitignore").exists():
            write_file(at(HOME, ".gitignore"), b"*\n")
        if killed := recover():
            with pages.kept_in(at(killed["folder"]), say):
                loop.save_state(killed)
        yield
