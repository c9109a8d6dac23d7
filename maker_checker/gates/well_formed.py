"""The rung that reads each file without running it: it parses, and its names exist."""

import contextlib
import warnings
from collections.abc import Callable

from ..parsing import ONE_AT_A_TIME
from ..project.languages import language_of
from ..project.workspace import Workspace
from ..state import Ask, Check, Round, State, Verdict, files_of
from ..text import paragraphs
from .names import undefined_names
from .syntax import syntax_problem


def parses(workspace: Workspace, seconds_left: Callable[[], float]) -> Check:
    def check(state: State, this: Round, ask: Ask) -> Verdict:
        files = files_of(state, this["candidate"])
        for name, text in files.items():
            if not text and workspace.original(name).data is None:
                return Verdict(False, f"{name} is still to be written.")
        for name, data in workspace.encode(files).items():
            text, original = files[name], workspace.original(name).text
            if len(files) > 1 and not this["no_maker"] and text == original:
                continue  # the Maker has not touched it
            problem = syntax_problem(name, text, data, seconds_left())
            if language_of(name) == "python":
                # What is too deep for Python's parser is named by syntax_problem.
                too_deep = contextlib.suppress(RecursionError, MemoryError)
                with ONE_AT_A_TIME, warnings.catch_warnings(), too_deep:
                    warnings.simplefilter("ignore")
                    verdict = lesson.parses(
                        {**state, "name": name}, {**this, "candidate": text}, ask
                    )
                    if not verdict.passed:  # A model cannot count lines, so the line is quoted.
                        line = problem.partition("\n")[2]
                        return Verdict(False, paragraphs(verdict.feedback, line))
            if problem:
                which = name if len(files) > 1 else "The file"
                return Verdict(False, f"{which} does not parse: {problem}")
            if problem := undefined_names(name, text, original):
                return Verdict(False, problem)
        return Verdict(True)

    return check
