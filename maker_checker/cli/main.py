"""The command line, for when the package is here."""

import argparse
import atexit
import contextlib
import gc
import io
import os
import sys
from typing import Any

import loop

from ..console import complain, say
from ..errors import InputError
from ..keys import load_dotenv
from ..model.connection import NoKey
from ..place import at, working_in
from ..project.disk import read_bytes
from ..project.encoding import MAX_INPUT, check_encoding, decode, read_prompt, read_text
from ..report import pages
from ..report import summarizer as summary
from ..run import models
from ..run.endings import ending_for, interruptible
from ..run.opening import Typed
from ..run.options import FIELDS, add_flags, settle
from ..run.session import only_run_here, place_for
from ..store.storing import as_json, last_state, new_folder, new_state
from . import terminal

EXIT_CODES = {"approved": 0, "error": 3, "interrupted": 130}  # other endings 1, bad input 2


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
    what_to_make, *_, what_to_show = add_flags(parser)
    add = what_to_make.add_argument
    add("--task-file", metavar="PATH", help="read the task from this file")
    add("--resume", action="store_true", help="carry on the last run; TASK is then added to it")
    add("--again", action="store_true", help="repeat the last run, reusing the replies that fit")
    add("--folder", metavar="PATH", help="work as if started there")
    add = what_to_show.add_argument
    add("--quiet", action="store_true", help="print nothing but errors")
    add("--json", action="store_true", help="print the final state as JSON, and nothing else")
    return parser


def main() -> int:
    given = vars(make_parser().parse_args())
    json_only = given.pop("json", False)
    if "max_rounds" in given:
        given["max_rounds"] = Typed(given["max_rounds"])
    if sys.platform == "win32" and sys.stdout.isatty():
        os.system("")  # an odd way, but the usual one, to switch colour on in its console
    elif sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        for stream in (sys.stdout, sys.stderr):  # a pipe's own code page would lose letters
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
    # Importing the SDK makes very many objects. Sweeping them takes a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        output = contextlib.redirect_stdout(sys.stderr if json_only else sys.stdout)
        with output, working_in(place_for(given.get("folder"), given.get("quiet"))):
            load_dotenv()
            task = task_from(given)
            may_ask = not (json_only or given.get("quiet")) and terminal.has_a_person()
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
            while may_ask and state and (hint := terminal.ask_for_hint(state)):
                state = run_command(hint, given | {"resume": True, "again": False})
    except (Exception, KeyboardInterrupt) as cause:
        status, reason = ending_for(cause)
        complain(reason)
        return 2 if isinstance(cause, InputError) else EXIT_CODES.get(status, 1)
    if json_only:
        say(as_json(state or {"report": "REPORT.md"}, indent=2) + "\n", end="")
    return EXIT_CODES.get(state["status"], 1) if state else 0


def task_from(given: dict[str, Any]) -> Any:
    task, task_file = given.pop("task", None), given.pop("task_file", None)
    encoding = check_encoding(given.get("encoding", ""))
    if task_file is not None:
        if task is not None:
            raise InputError("There is both a TASK and --task-file. Leave out one of them.")
        return read_prompt(task_file, "--task-file", encoding)
    if task == "-":
        data = sys.stdin.buffer.read(MAX_INPUT + 1)
        return decode(data, "The task on standard input", encoding)[0]
    return task


def run_command(task: str | None, given: dict[str, Any]) -> Any:
    """Gives the state. With --report alone there is no run, and so none."""
    if task is None and not given.keys() & {"resume", "again", "review"}:
        if "report" in given:
            return report_alone(given)
        task = loop.DEFAULT_TASK
    if "resume" in given:
        given.setdefault("max_rounds", None)  # the run keeps its own
    return loop.run_loop(task or "", **given)


def report_alone(given: dict[str, Any]) -> None:
    """Write REPORT.md from the STATE.md that is there."""
    options = settle({name: value for name, value in given.items() if name in FIELDS})
    log = read_text("STATE.md", "--report:")[0] if at("STATE.md").exists() else ""
    facts = summary.facts_in_log(log) if "\nStatus: " in f"\n{log}" else ""
    with contextlib.suppress(InputError):
        last = last_state()  # its facts hold however save_state words them
        if log and read_bytes(at("STATE.md")) == read_bytes(at(last["folder"], "STATE.md")):
            facts = summary.facts_of_run(last)
    if not facts:
        raise InputError("--report found no run in STATE.md here. Give a task to run first.")
    client = models.client_for(options)
    with interruptible(), only_run_here():
        state = new_state("")
        state["folder"] = new_folder()
        state["chose_model"] = bool(given.get("model") or os.environ.get("LOOP_MODEL"))
        _, answer = models.metered(client, state, options, lambda: None)
        with pages.kept_in(at(state["folder"]), say):
            summary.write_report(state, answer, lambda: facts, insist=True)
    say("Report: REPORT.md")
