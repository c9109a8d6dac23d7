"""The one way into and out of a run: its folder, locks, signals and the last word."""

import contextlib
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import loop

from ..checks.ladder import name_of
from ..checks.stop_rules import stop_rules
from ..console import complain, say
from ..errors import InputError
from ..files.disk import write_file
from ..files.inputs import check_place
from ..files.locks import folder_lock
from ..files.workspace import Workspace
from ..keys import load_dotenv
from ..options import Options, checked
from ..place import PLACE, Place, at, working_in
from ..report import last_message, offers, pages
from ..state import HOME, State, names_in, note
from ..turns import is_approved, take_turn
from . import again, closing, judges, opening, wiring
from .endings import ending_for, interruptible
from .recovery import only_run_on, recover
from .storing import Store, new_folder

NO_ROUNDS = loop.Run(None, None, [], [])  # enough for a run that is over
NO_CHANGE = "There is no change to review."


class Typed(int):
    """A round cap from the command line, which is meant even if it equals the default."""


def place_for(given: dict[str, Any]) -> Place:
    folder = Path(checked("folder", given.get("folder") or ".", str))
    quiet = checked("quiet", given.get("quiet") or False, bool)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--folder {folder} cannot be used: {error.strerror}.") from None
    return Place(folder, quiet)


@contextlib.contextmanager
def open_run(task: str, max_rounds: int, **given: Any) -> Iterator[tuple[State, loop.Run]]:
    """Stands in for the lone copy's. All that is free to check comes before the first write."""
    with working_in(place_for(given)), contextlib.ExitStack() as cleanup:
        hold_signals = cleanup.enter_context(interruptible())
        load_dotenv()
        given = {name: value for name, value in given.items() if name not in Place._fields}
        # run_loop gives its default cap whether or not its caller did.
        if not given.get("again") or max_rounds != loop.MAX_ROUNDS or isinstance(max_rounds, Typed):
            given["max_rounds"] = max_rounds
        been_here = at(HOME).is_dir()
        if been_here:  # a killed run may have left files to put right before we read them
            cleanup.enter_context(only_run_here())
        state, options, hint, earlier = opening.chosen_run(task, given)
        if options.of_a_change:
            own, options = opening.changed_files(state, options)
            if not state["change"]:
                state["status"], state["reason"] = "approved", NO_CHANGE
                yield state, NO_ROUNDS
                return say(NO_CHANGE)
        else:
            lock_files(state, options, cleanup)
            own = opening.own_files(state, options)

        # What has the user changed, and is anything left to do?
        edit = opening.users_edit(state, own, bool(hint) or options.review)
        settled = is_approved(state) and not hint and edit is None
        texts, turn = wiring.Texts(), None
        if not settled:
            texts = wiring.read_texts(options, names_in(state))
            turn = take_turn(state, hint, edit, judges.new_judge(state, options, texts))
            files = {f"--checker {name}": text for name, text in texts.checkers.items()}
            state["prompts"] = again.prompts_in_use({"--maker-prompt": texts.maker_prompt} | files)
            state["own_checks"] = list(map(name_of, options.checks))
        state["options"] = judges.options_to_store(state, options, settled)
        state["chose_model"] |= bool(given.get("model") or os.environ.get("LOOP_MODEL"))
        if earlier:
            state["again"] = again.comparison(earlier, state)
        rules = stop_rules(not options.no_guardrails)
        outlook: State = {**state, "status": "running"}
        loop.apply_stop_rules(outlook, rules)
        over = outlook["status"] != "running"
        finished = over and outlook["status"] == state["status"]
        client = wiring.client_for(options) if options.report or not over else None

        # From here on the run has a folder, and however it ends, it is saved.
        if not been_here:
            cleanup.enter_context(only_run_here())
        is_new = not state["folder"]
        state["folder"] = state["folder"] or new_folder()
        store = Store(state)
        meter = wiring.meter_for(options, state["usage"], store)
        cleanup.callback(setattr, meter, "closed", True)
        answer = wiring.answer_for(options, state, client, meter)
        workspace = Workspace(state, own, store, partial(wiring.guarded, options, texts, list(own)))
        cleanup.enter_context(pages.kept_in(workspace.folder, partial(note, state)))
        parts = wiring.Parts(state, options, texts, workspace, meter, answer)
        run = NO_ROUNDS
        cause: BaseException | None = None

        @contextlib.contextmanager
        def whatever_happens() -> Iterator[None]:
            nonlocal cause
            try:
                yield
            except (Exception, KeyboardInterrupt) as problem:
                hold_signals(True)  # a second Ctrl-C must not cut the tidying short
                if isinstance(problem, InputError) and is_new and not state["usage"]["requests"]:
                    # It never became a run, so --resume must pass it by.
                    (workspace.folder / "state.json").unlink(missing_ok=True)
                    raise
                cause = problem
                state["status"], state["reason"] = ending_for(problem)

        with whatever_happens():
            if finished:
                say("With these settings, that run has nothing left to do.")
            elif over:
                state["status"], state["reason"] = outlook["status"], outlook["reason"]
            else:
                begin(state, workspace)
                run = parts.put_together(turn, rules)
                loop.save_state(state)
        with whatever_happens():
            yield state, run
        with whatever_happens():
            if run is not NO_ROUNDS and state["status"] not in ("approved", "interrupted"):
                parts.suite.put_right()
            hold_signals(True)
        if not finished:
            with meter.lock:
                with contextlib.suppress(loop.Stop):
                    meter.check_clock()
                with contextlib.suppress(OSError):
                    workspace.tidy_up()
                closing.end(state, workspace, store)
        hold_signals(False)

        def helps() -> list[str]:
            return offers.what_helps(state, cause, meter.cost_is_unknown)

        if options.report and state["status"] not in ("interrupted", "error"):
            closing.report_on(state, answer, store, helps)
        last_message.say_ending(state, own, not finished, helps())
        if PLACE.get().quiet and state["status"] == "error":
            complain(state["reason"])


@contextlib.contextmanager
def only_run_here() -> Iterator[None]:
    with folder_lock(HOME):
        if not at(HOME, ".gitignore").exists():
            write_file(at(HOME, ".gitignore"), b"*\n")
        if killed := recover():
            with pages.kept_in(at(killed["folder"]), partial(say, colour="yellow")):
                loop.save_state(killed)
        yield


def lock_files(state: State, options: Options, cleanup: contextlib.ExitStack) -> None:
    taken = ["STATE.md", "REPORT.md", *filter(None, [options.image])]
    for name in names_in(state):
        check_place(name, taken, HOME, to_write=not options.review)
        try:
            cleanup.enter_context(only_run_on(name))
        except OSError:
            if not options.review:  # a file that is only read may lie in a read-only folder
                raise


def begin(state: State, workspace: Workspace) -> None:
    state.update({"status": "running", "reason": "", "reported": "", "basis": []})
    state["best_candidate"] = state["kept_checks"] = ""
    for name in workspace.own:
        workspace.keep_original(name)
    workspace.save()
