"""The command line, for when the package is here."""

import argparse
import contextlib
import dataclasses
import io
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..basics.console import complain, has_a_person, say
from ..basics.errors import InputError
from ..basics.keys import load_dotenv
from ..basics.place import working_in
from ..basics.text import flag_of
from ..lesson import Lesson, lesson_of
from ..model.connection import NoKey
from ..options import NUMBERS, Options
from ..project.encoding import MAX_INPUT, check_encoding, decode, read_prompt
from ..run.endings import ending_for
from ..run.session import place_for
from ..store.storing import as_json
from . import terminal
from .commands import report_alone, run_checks, take

EXIT_CODES = {"approved": 0, "error": 3, "interrupted": 130}  # other endings 1, bad input 2


def make_parser(version: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="One model writes a file and another checks it, until it is approved.",
        argument_default=argparse.SUPPRESS,  # so that --resume can tell what was given
        allow_abbrev=False,  # or each new option would break someone's short form
    )
    parser.add_argument(
        "task", nargs="?", metavar="TASK", help="what to write; - is standard input"
    )
    parser.add_argument("--version", action="version", version=f"maker-checker {version}")
    for group in Options.__bases__:
        add = parser.add_argument_group(group.__doc__).add_argument
        for each in dataclasses.fields(group):
            add(flag_of(each.name), **each.metadata).type = NUMBERS.get(each.type)
    add("--quiet", action="store_true", help="print nothing but errors")
    add("--json", action="store_true", help="print the final state as JSON, and nothing else")
    add = parser.add_argument
    add("--task-file", metavar="PATH", help="read the task from this file")
    add("--resume", action="store_true", help="carry on the last run; TASK is then added to it")
    add("--again", action="store_true", help="repeat the last run, reusing the replies that fit")
    add("--run-checks", metavar="RUN", help="run the checks that this run's folder has kept")
    add("--take", metavar="DRAFT", help="put a run's draft in place, and keep what was there")
    add("--folder", metavar="PATH", help="work as if started there")
    return parser


def command_line(names: dict[str, Any]) -> int:
    """Gives the exit code. `names` are loop.py's."""
    given = vars(make_parser(names.get("__version__", "")).parse_args())
    json_only = given.pop("json", False)
    prepare_console()
    try:
        lesson = lesson_of(names)
        place = place_for(lesson, given.get("folder"), given.get("quiet"))
        output = contextlib.redirect_stdout(sys.stderr if json_only else sys.stdout)
        place = place._replace(may_ask=not (json_only or place.quiet), typed=sys.argv[1:])
        with output, working_in(place):
            load_dotenv()
            if "take" in given:
                return take(given["take"])
            if "run_checks" in given:
                return run_checks(given["run_checks"], "no_sandbox" in given)
            task = task_from(given)
            try:
                state = run_command(lesson, task, given)
            except NoKey:
                choice = terminal.ask_for_a_way() if has_a_person() else ""
                demo = Path(lesson.__file__).resolve().with_name("examples") / "demo.py"
                if choice == "demo" and (demo.parent / "shared/demo_replies.py").is_file():
                    return subprocess.run([sys.executable, demo]).returncode
                if choice not in ("key", "local"):
                    raise
                given |= {"local": True} if choice == "local" else {}
                state = run_command(lesson, task, given)
            while state and has_a_person() and (hint := terminal.ask_for_hint(state)):
                state = run_command(lesson, hint, given | {"resume": True, "again": False})
    except (Exception, KeyboardInterrupt) as cause:
        status, reason = ending_for(cause)
        complain(reason)
        return 2 if isinstance(cause, InputError) else EXIT_CODES.get(status, 1)
    if json_only:
        say(as_json(state or {"report": "REPORT.md"}, indent=2) + "\n", end="")
    return EXIT_CODES.get(state["status"], 1) if state else 0


def prepare_console() -> None:
    if sys.platform == "win32":
        if sys.stdout.isatty():
            os.system("")  # an odd way, but the usual one, to switch colour on in its console
        for stream in (sys.stdout, sys.stderr):  # a pipe's own code page would lose letters
            if isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
                stream.reconfigure(encoding="utf-8", errors="replace")


def task_from(given: dict[str, Any]) -> Any:
    task, task_file = given.pop("task", None), given.pop("task_file", None)
    encoding = check_encoding(given.get("encoding", ""))
    if task_file is not None:
        if task is not None:
            raise InputError("There is both a TASK and --task-file. Leave out one of them.")
        return read_prompt(task_file, "--task-file", encoding)
    if task == "-":
        data = sys.stdin.buffer.read(MAX_INPUT + 1)
        return decode(data, "The task on standard input", encoding)[1].text
    return task


def run_command(lesson: Lesson, task: str | None, given: dict[str, Any]) -> Any:
    """Gives the state. With --report alone there is no run, and so none."""
    if task is None and not given.keys() & {"resume", "again", "review"}:
        if "report" in given:
            return report_alone(lesson, given)
        task = lesson.DEFAULT_TASK
    return lesson.run_loop(task or "", **given)
