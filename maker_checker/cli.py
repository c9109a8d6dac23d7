"""The command line, for when the package is here."""

import argparse
import contextlib
import os
import re
import sys
from pathlib import Path
from typing import Any

import loop

from .console import say
from .errors import InputError
from .files.disk import read_bytes
from .files.encoding import MAX_INPUT, check_encoding, decode, read_prompt, read_text
from .keys import load_dotenv
from .model.connection import NoKey
from .options import MAKE, SHOW, add_flags, settle
from .report import pages
from .report import summary as report
from .run import terminal, wiring
from .run.endings import ending_for, interruptible
from .run.session import only_run_here
from .state import State, as_json, last_state, new_folder, new_state
from .turns import GAVE_UP


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="One model writes a file and another checks it, until it is approved.",
        argument_default=argparse.SUPPRESS,  # so that --resume can tell what was given
        allow_abbrev=False,  # or each new option would break someone's short form
    )
    parser.add_argument(
        "task", nargs="?", metavar="TASK", help="what to write; - is standard input"
    )
    parser.add_argument("--version", action="version", version=f"maker-checker {loop.__version__}")
    groups = add_flags(parser)
    add = groups[MAKE].add_argument
    add("--task-file", metavar="PATH", help="read the task from this file")
    add("--resume", action="store_true", help="carry on the last run; TASK is then added to it")
    add = groups[SHOW].add_argument
    add("--json", action="store_true", help="print the final state as JSON, and nothing else")
    return parser


def main() -> int:
    given = vars(make_parser().parse_args())
    json_only = given.pop("json", False)
    may_ask = not json_only and terminal.has_a_person()
    if sys.platform == "win32" and sys.stdout.isatty():
        os.system("")  # an odd way, but the usual one, to switch colour on in its console
    try:
        with contextlib.redirect_stdout(sys.stderr if json_only else sys.stdout):
            load_dotenv()
            task = task_from(given)
            try:
                state = run_command(task, given)
            except NoKey:
                if not may_ask:
                    raise
                if not terminal.ask_for_key():
                    if (code := terminal.play_demo()) is None:
                        raise
                    return code
                state = run_command(task, given)
            while may_ask and state and (hint := hint_for(state)):
                if last_state()["folder"] != state["folder"]:
                    raise InputError(
                        "Another run has started here since, so the hint was not used."
                    )
                state = run_command(hint, {**given, "resume": True})
    except (Exception, KeyboardInterrupt) as cause:
        status, reason = ending_for(cause)
        with contextlib.redirect_stdout(sys.stderr):
            say(reason, "red")
        return 2 if isinstance(cause, InputError) else loop.EXIT_CODES.get(status, 1)
    if json_only:
        say(as_json(state or {"report": "REPORT.md"}, indent=2) + "\n", end="")
    return loop.EXIT_CODES.get(state["status"], 1) if state else 0


def hint_for(state: State) -> str:
    can_steer = state["status"] in GAVE_UP and not state["options"]["review"]
    return terminal.ask_for_hint(state["status"]) if can_steer else ""


def task_from(given: dict[str, Any]) -> str | None:
    task, task_file = given.pop("task", None), given.pop("task_file", None)
    encoding = check_encoding(given.get("encoding", ""))
    if task_file is not None:
        if task is not None:
            raise InputError("There is both a TASK and --task-file. Leave out one of them.")
        return read_prompt(task_file, "--task-file", encoding)
    if task == "-":
        data = sys.stdin.buffer.read(MAX_INPUT + 1)
        return decode(data, "The task on standard input", encoding)[0]
    return None if task is None else str(task)


def run_command(task: str | None, given: dict[str, Any]) -> State | None:
    """Do what the command line asks. With --report alone there is no run, and no state."""
    if given.get("resume"):
        cap = last_state()["options"].get("max_rounds")
        return loop.run_loop(task or "", **{"max_rounds": cap, **given})
    if task is None and given.get("review"):
        return loop.run_loop("", **given)
    if task is None and given.get("report"):
        report_alone(given)
        return None
    return loop.run_loop(loop.DEFAULT_TASK if task is None else task, **given)


def report_alone(given: dict[str, Any]) -> None:
    """Write REPORT.md from the STATE.md that is there."""
    options = settle(given)
    log = read_text("STATE.md", "--report:")[0] if os.path.exists("STATE.md") else ""
    facts = report.facts_in_log(log) if re.search(r"^Status: ", log, re.M) else ""
    with contextlib.suppress(InputError):
        last = last_state()  # its facts hold however save_state words them
        if log and read_bytes(Path("STATE.md")) == read_bytes(Path(last["folder"], "STATE.md")):
            facts = report.facts_of_run(last)
    if not facts:
        raise InputError("--report found no run in STATE.md here. Give a task to run first.")
    client = wiring.client_for(options)
    with interruptible(), only_run_here():
        state = {**new_state(""), "folder": new_folder().as_posix()}
        state["chose_model"] = bool(given.get("model") or os.environ.get("LOOP_MODEL"))
        meter = wiring.meter_for(options, state["usage"], lambda: None)
        answer = wiring.answer_for(options, state, client, meter)
        with pages.kept_in(Path(state["folder"]), say):
            report.write_report(answer, lambda: facts, insist=True)
    say("Report: REPORT.md")
