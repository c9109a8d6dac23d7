"""The check that reads each file without running it: it parses, and its names exist."""

import contextlib

from ..basics.parsing import quietly
from ..basics.text import paragraphs
from ..parts import Run
from ..project.languages import runs_as
from ..state import Verdict
from .names import undefined_names
from .syntax import syntax_problem


def parses(run: Run) -> Verdict:
    for name, text in run.files.items():
        original = run.original.get(name, "")
        if not text and run.own[name].data is None:
            return Verdict(False, f"{name} is still to be written.")
        if not text or (len(run.files) > 1 and text == original):
            continue  # nobody has touched it
        problem = syntax_problem(name, text)
        if problem and run.change and original and syntax_problem(name, original):
            continue  # a change is not to blame for a file that never parsed
        if runs_as(name, text) == "python":
            # What is too deep for Python's parser is named by syntax_problem.
            with quietly(), contextlib.suppress(RecursionError, MemoryError):
                view = {**run.state, "name": name}, {**run.this, "candidate": text}
                verdict = run.lesson.parses(*view, run.ask)
                if not verdict.passed:  # A model cannot count lines, so the line is quoted.
                    return Verdict(False, paragraphs(verdict.feedback, problem.partition("\n")[2]))
            if undefined := undefined_names(name, text, original):
                return Verdict(False, undefined)
        if problem:
            return Verdict(False, f"{name} does not parse: {problem}")
    return Verdict(True)
