"""A model's checks, tried on a draft: how each went, how it went before, and what was asked."""

import ast
from typing import NamedTuple

from ..basics.fences import last_line
from ..basics.parsing import parse_python
from ..basics.text import two_ends
from ..parts import Run
from ..report.tally import clipped
from ..state import Question, Trial, Trials
from .guesses import WithoutGuesses
from .names import modules_of, names_defined_in
from .reading import Tests, tests_in
from .running import Result, run_tests

A_NAME = "vars()[{!r}] = id\n"
FRESH = '''\
@pytest.fixture(autouse=True)
def fresh_import():
    """No test finds what another has left in the file's variables."""
    for module in filter(None, map(sys.modules.get, {})):
        old, new = dict(vars(module)), vars(importlib.reload(module))
        ours = [name for name in old if name[0] != "_" and globals().get(name) is old[name]]
        globals().update((name, new[name]) for name in ours)'''


class Tried(NamedTuple):
    checks: Trials
    questions: list[Question]


def try_checks(run: Run, sources: Trials, are_stored: bool = False) -> Tried:
    """Each of the `sources` is a block of a review, or else a check that was stored."""
    runner, files = run.runner, run.files
    tests = tests_in(sources, files, are_stored)
    results = run_tests(runner, tests, files)
    if failures(results[1:]):  # The tests share one import, so one may have spoilt it for the next.
        afresh = tests._replace(shared=[*tests.shared, FRESH.format(list(modules_of(files)))])
        if failures(again := run_tests(runner, afresh, files)) < failures(results):
            tests, results = afresh, again
    before = {}
    if any(run.original.values()):
        originals = {name: run.original.get(name) or "\n" for name in files}
        before = {x.name: x for x in run_tests(runner, tests, files, originals)}
    # A test may look at a constant, or at what a fixture has run. And an sh block may demand
    # nothing. Such a test counts if it goes otherwise with a file that has only the names.
    hollow = dict.fromkeys(files, "".join(map(A_NAME.format, names_defined_in(files))) or "\n")
    without = [] if all(x.reached for x in results) else run_tests(runner, tests, files, hollow)
    idle = {x.name: x.did for x in without}
    tried = Tried([], [])
    for result in results:
        was = before.get(result.name, Result("", None, ""))
        run.this["not_run"].append(result.advice)
        is_reached = result.reached or idle.get(result.name) != result.did
        # A statement that came with no function around it has no name of its own.
        is_bare = result.name.rstrip("_0123456789") in ("test_check", "test_script", "ask")
        title = last_line(tests.by_name[result.piece]).strip() if is_bare else result.name
        if not result.name.startswith("ask_"):
            tried.checks.append(trial_of(result, was, title, tests, is_reached))
        elif is_reached and result.passed is not None:
            call = title.removeprefix("return ") if is_bare else f"{title[4:].replace('_', ' ')}:"
            answer = answer_in(result)
            original = "" if was.passed is None or answer_in(was) == answer else answer_in(was)
            tried.questions.append({"call": call, "result": answer, "original": original})
    return tried


def failures(results: list[Result]) -> set[str]:
    return {x.name for x in results if x.passed is False and not x.name.startswith("ask_")}


def trial_of(result: Result, was: Result, title: str, tests: Tests, is_reached: bool) -> Trial:
    source, did = tests.source_of(result.piece), f"{result.subject or 'it'} {result.told}"
    passed, verdict = result.passed, "passed" if result.passed else f"failed: {did}"
    if passed is None or result.error == "keyboard" or (passed and not is_reached):
        passed, verdict = None, f"was not run: {'it did not test the file' if passed else did}"
    # The second look gets what led up to the result, and no guess.
    code = two_ends(ast.unparse(WithoutGuesses().visit(parse_python(source))), 2000)
    shown = did if code.count("\n") == 1 and result.subject else f"{code}\n{did}"
    said = clipped(f"`{title}` {verdict}", 1500)
    return Trial(source=source, passed=passed, before=was.passed, said=said, shown=shown)


def answer_in(result: Result) -> str:
    return clipped(f"raises {result.error}" if result.error else result.told, 240)
