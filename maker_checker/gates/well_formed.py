"""The rung that reads each file without running it: it parses, and its names exist."""

import contextlib
import sys
import warnings

from ..parsing import ONE_AT_A_TIME
from ..project.languages import runs_as
from ..state import Ask, Check, Round, State, Verdict, files_of
from ..text import Files, paragraphs
from .bench import Bench
from .names import undefined_names
from .syntax import SECONDS, syntax_problem


def parses(lessons_check: Check, bench: Bench) -> Check:
    def check(state: State, this: Round, ask: Ask) -> Verdict:
        files = files_of(state, this["candidate"])
        for name, text in files.items():
            if not text and bench.workspace.original(name).data is None:
                return Verdict(False, f"{name} is still to be written.")
        for name, data in bench.workspace.encode(files).items():
            text, original = files[name], bench.original.get(name, "")
            if len(files) > 1 and text == original:
                continue  # nobody has touched it
            problem = syntax_problem(name, text, data)
            if problem and is_excused(bench, name, files):
                continue
            if runs_as(name, text) == "python":
                # What is too deep for Python's parser is named by syntax_problem.
                too_deep = contextlib.suppress(RecursionError, MemoryError)
                with ONE_AT_A_TIME, warnings.catch_warnings(), too_deep:
                    warnings.simplefilter("ignore")
                    verdict = lessons_check(state | {"name": name}, this | {"candidate": text}, ask)
                    if not verdict.passed:  # A model cannot count lines, so the line is quoted.
                        line = problem.partition("\n")[2]
                        return Verdict(False, paragraphs(verdict.feedback, line))
                if undefined := undefined_names(name, text, original):
                    return Verdict(False, undefined)
            if problem:
                return Verdict(False, f"{name} does not parse: {problem}")
        return Verdict(True)

    return check


def is_excused(bench: Bench, name: str, files: Files) -> bool:
    """A change is not to blame for a file that never parsed. And our Python may be too old."""
    before = bench.original.get(name)
    if bench.change and before and syntax_problem(name, before):
        return True
    if runs_as(name, files[name]) != "python" or bench.state["options"]["no_run"]:
        return False
    command = [bench.runner.python, "-I", "-m", "py_compile", "--", bench.runner.inside(name)]
    return bench.runner.python != sys.executable and bool(
        bench.runner.run(command, files, SECONDS).passed
    )
