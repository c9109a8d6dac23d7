"""The one way into and out of a run: locks, signals, the user's files and the last word."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import loop

from ..checker.panel import set_aside
from ..checker.specialists import role_of
from ..checks.stop_rules import stop_rules
from ..console import say
from ..errors import InputError
from ..files.disk import read_bytes, write_file
from ..files.inputs import check_place
from ..files.locks import folder_lock
from ..files.workspace import Workspace
from ..keys import load_dotenv
from ..model.asking import Answer
from ..options import Options, settle
from ..report import last_message as ending
from ..report import pages
from ..report import summary as report
from ..state import HOME, State, copies_of, files_of, names_in, new_folder, note, store
from ..turns import is_approved, take_turn
from . import opening, wiring
from .endings import ending_for, interruptible
from .formats import BLANK_ROUND
from .recovery import only_run_on, recover


@contextlib.contextmanager
def open_run(task: str, **given: Any) -> Iterator[Any]:
    """Stands in for the lone copy's. All that is free to check comes before the first write."""
    with contextlib.ExitStack() as cleanup:
        hold_signals = cleanup.enter_context(interruptible())
        load_dotenv()
        been_here = HOME.is_dir()
        if been_here:  # a killed run may have left files to put right before we read them
            cleanup.enter_context(only_run_here())
        state, options, hint = opening.chosen_run(task, given)
        lock_files(state, options, cleanup)
        own = opening.own_files(state, options)
        edit = opening.users_edit(state, own, bool(hint) or options.review)
        settled = is_approved(state) and not hint and edit is None
        texts = wiring.Texts() if settled else wiring.read_texts(options, names_in(state))
        turn = None if settled else take_turn(state, hint, edit, new_judge(state, options, texts))
        state["options"] = options_to_store(state, options, settled)
        state["chose_model"] |= bool(given.get("model") or os.environ.get("LOOP_MODEL"))
        rules = stop_rules(not options.no_guardrails)
        over = loop.why_stop(state, rules)
        finished = bool(over and over[0] == state["status"])
        client = wiring.client_for(options) if options.report or not over else None
        if not been_here:
            cleanup.enter_context(only_run_here())
        is_new = not state["folder"]
        state["folder"] = state["folder"] or new_folder().as_posix()

        save = partial(store, state, [])
        meter = wiring.meter_for(options, state["usage"], save)
        cleanup.callback(setattr, meter, "closed", True)
        answer = wiring.answer_for(options, state, client, meter)
        guarded = partial(wiring.guarded, options, texts, list(own))
        workspace = Workspace(state, own, save, guarded)
        cleanup.enter_context(pages.kept_in(workspace.folder, partial(note, state)))

        parts: tuple[Any, ...] = (None, None, [], rules)  # enough for a run that is over
        cause: BaseException | None = None
        try:
            if finished:
                say("With these settings, that run has nothing left to do.")
            elif not over:
                begin(state, workspace)
                parts = (
                    *wiring.parts(state, options, texts, turn, workspace, meter, answer),
                    rules,
                )
                loop.save_state(state)
        except (Exception, KeyboardInterrupt) as problem:
            parts = (None, None, [], raising(problem))
        try:
            yield (state, *parts)
            hold_signals(True)
        except (Exception, KeyboardInterrupt) as problem:
            hold_signals(True)  # a second Ctrl-C must not cut the tidying short
            if isinstance(problem, InputError) and is_new and not state["usage"]["requests"]:
                # It never became a run, so --resume must pass it by.
                (workspace.folder / "state.json").unlink(missing_ok=True)
                raise
            cause = problem
            state["status"], state["reason"] = ending_for(problem)
        if not finished:
            with meter.lock:
                with contextlib.suppress(loop.Stop):
                    meter.check_clock()
                with contextlib.suppress(OSError):
                    workspace.tidy_up()
                end(state, workspace)
        hold_signals(False)
        helps = partial(ending.what_helps, state, cause)
        if options.report and state["status"] not in ("interrupted", "error"):
            report_on(state, answer, save, lambda: helps(meter.cost_is_unknown))
        ending.say_ending(state, own, not finished, helps(meter.cost_is_unknown))


def raising(problem: BaseException) -> Iterator[Any]:
    """Stop rules that raise as run_loop looks at them, so that every failure leaves one way."""
    yield from ()
    raise problem


@contextlib.contextmanager
def only_run_here() -> Iterator[None]:
    with folder_lock(HOME):
        if not (HOME / ".gitignore").exists():
            write_file(HOME / ".gitignore", b"*\n")
        if killed := recover():
            with pages.kept_in(Path(killed["folder"]), partial(say, colour="yellow")):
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


def new_judge(state: State, options: Options, texts: wiring.Texts) -> bool:
    """Whether other Checkers or tests now decide than when the run stopped."""
    was = {**wiring.judge(settle(state["options"])), **state["judge"]}
    state["judge"] = wiring.judges_texts(options, texts, names_in(state))
    now = {**wiring.judge(options), **state["judge"]}
    changed = {name for name in was if was[name] != now.get(name)}
    if changed & {"test", "tests"}:
        state["tests"] = {}
    for role in map(role_of, texts.checkers):
        if state["pending"] and changed & {role, "context"}:  # it answered another question
            set_aside(state["pending"], role, "outdated")
    # What a review's tests rest on may have been mended, and it is free to find out.
    was_red = any(this["stopped_by"] == "tests" for this in state["rounds"][-1:])
    return bool(changed) or (options.review and was_red and not state["pending"])


def options_to_store(state: State, options: Options, settled: bool) -> dict[str, Any]:
    """An approval that stands keeps the Checkers and tests that gave it."""
    earlier, stored = settle(state["options"]), options.stored()
    if settled and wiring.judge(earlier) != wiring.judge(options):
        say(
            "The approval stands as it was given. For another judge's view, use --review.", "yellow"
        )
        stored.update({name: earlier.stored()[name] for name in wiring.JUDGING})
    return stored


def begin(state: State, workspace: Workspace) -> None:
    state.update(status="running", reason="", reported="", best_candidate="")
    for name in workspace.own:
        workspace.keep_original(name)
    workspace.save()


def end(state: State, workspace: Workspace) -> None:
    """state.json says approved only if the approved files are in place."""
    state["pending"] = state["pending"] and {**BLANK_ROUND, **state["pending"]}
    try:
        if best := ending.best_round(state):
            copy = next(copies_of(state, best))[1]
            state["best_candidate"] = (copy.parent if len(names_in(state)) > 1 else copy).as_posix()
        if state["status"] == "approved" and not is_approved(state):
            raise loop.Stop("A stop rule said approved, but the last round was not.")
        if state["status"] != "approved":
            workspace.save()
        elif state["options"]["review"]:
            if any(read_bytes(Path(name)) != file.data for name, file in workspace.own.items()):
                raise loop.Stop(f"{state['name']} changed while it was being reviewed.")
            workspace.save()
        else:
            workspace.deliver(files_of(state, state["rounds"][-1]["candidate"]))
    except Exception as problem:
        state["status"], state["reason"] = ending_for(problem)
        with contextlib.suppress(OSError):
            workspace.save()
    try:
        loop.save_state(state)
    except Exception as problem:
        if state["status"] != "error":  # or it has been told already
            note(state, f"STATE.md is not up to date. {ending_for(problem)[1]}")


def report_on(
    state: State, answer: Answer, save: Callable[[], None], helps: Callable[[], list[str]]
) -> None:
    """Write REPORT.md after a run. If the Summarizer fails, the run's status stands."""
    how_it_ended = f"{state['status']} after {state['total_rounds']}"
    if state["reported"] == how_it_ended:
        return
    try:
        loop.save_state(state)  # it may have been replaced since the run ended
        if stop := report.write_report(answer, partial(report.facts_of_run, state), insist=False):
            again = ending.command("--resume", *helps())
            say(f"REPORT.md has no summary: {stop}\nTo add one: {again}", "yellow")
        state["reported"] = "" if stop else how_it_ended
        save()
        loop.save_state(state)
    except (Exception, KeyboardInterrupt) as problem:
        say(f"REPORT.md was not written. {ending_for(problem)[1]}", "yellow")
