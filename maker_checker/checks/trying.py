"""A model's checks, tried on a draft: how each went, how it went before, and what was asked."""

import ast
from typing import NamedTuple

from ..gates.bench import Bench
from ..parsing import parse_python
from ..report.tally import clipped
from ..state import Question, Trial
from ..text import Files, two_ends
from .guesses import WithoutGuesses
from .names import globals_of, modules_of
from .reading import Tests, tests_in
from .running import Result, run_tests

FRESH = '''\
@pytest.fixture(autouse=True)
def fresh_import():
    """No test finds what another has left in the file's variables."""
    for module in filter(None, map(sys.modules.get, MODULES)):
        old, new = dict(vars(module)), vars(importlib.reload(module))
        ours = [name for name in old if name[0] != "_" and globals().get(name) is old[name]]
        globals().update({name: new[name] for name in ours})'''


class Tried(NamedTuple):
    checks: list[Trial]
    questions: list[Question]


def try_checks(bench: Bench, sources: list[Trial], files: Files, are_stored: bool = False) -> Tried:
    """Each of the `sources` is a block of a review, or else a check that was stored."""
    runner, tests = bench.runner, tests_in(sources, files, are_stored)
    results = run_tests(runner, tests, files)
    if failures(results[1:]):  # The tests share one import, so one may have spoilt it for the next.
        fixture = FRESH.replace("MODULES", str(list(modules_of(files))))
        afresh = tests._replace(shared=[*tests.shared, fixture])
        if failures(again := run_tests(runner, afresh, files)) < failures(results):
            tests, results = afresh, again
    blank = dict.fromkeys(files, "\n")
    originals = blank | {name: text for name, text in bench.original.items() if text}
    on_originals = run_tests(runner, tests, files, originals) if originals != blank else []
    # A shell's check need hold no assertion. An empty file shows whether it demands anything.
    scripts = {name: text for name, text in tests.by_name.items() if "terminal.check(" in text}
    idle = [x.name for x in run_tests(runner, Tests([], scripts), files, blank) if x.passed]

    tried = Tried([], [])
    for result in results:
        was = next((each for each in on_originals if each.name == result.name), None)
        bench.state["pending"].get("not_run", []).append(result.advice)
        # A constant of the file's is tested without any call.
        names, code = globals_of(tests.by_name[result.piece]), "\n".join(["", *files.values()])
        is_reached = result.reached or any(f"\n{name} =" in code for name in names)
        if not result.name.startswith("ask_"):
            trial = trial_of(result, tests, is_reached and result.name not in idle)
            trial["got"] = result.printed if is_reached and result.name in idle else ""
            trial["before"] = was.passed if was else None
            tried.checks.append(trial)
        elif is_reached and result.passed is not None:
            tried.questions.append(question_of(result, was, tests))
    return tried


def failures(results: list[Result]) -> set[str]:
    return {x.name for x in results if x.passed is False and not x.name.startswith("ask_")}


def title_of(result: Result, tests: Tests) -> str:
    """A statement that came with no function around it has no name of its own."""
    is_bare = result.name.rstrip("_0123456789") in ("test_check", "test_script", "ask")
    last_line = tests.by_name[result.piece].rpartition("\n")[2]
    return last_line.strip().removeprefix("return ") if is_bare else result.name


def trial_of(result: Result, tests: Tests, is_reached: bool) -> Trial:
    source, passed = tests.source_of(result.piece), result.passed
    did = f"{result.subject or 'it'} {result.did}" + (
        result.printed and f" and printed {result.printed!r}"
    )
    verdict = "passed" if passed else f"failed: {did}"
    if passed is None or result.error == "keyboard" or (passed and not is_reached):
        passed, verdict = (
            None,
            f"was not run: {'it did not test the file' if passed else result.did}",
        )
    said = clipped(f"`{title_of(result, tests)}` {verdict}", 1500)
    # The second look gets what led up to the result, and no guess.
    code = two_ends(ast.unparse(WithoutGuesses().visit(parse_python(source))), 2000)
    is_plain = code.count("\n") == 1 and result.subject
    return Trial(
        source=source, passed=passed, said=said, shown=did if is_plain else f"{code}\n{did}"
    )


def question_of(result: Result, was: Result | None, tests: Tests) -> Question:
    title = title_of(result, tests)
    words = f"{title[4:].replace('_', ' ')}:" if title == result.name else title
    question = Question(call=clipped(words), result=answer_in(result))
    if was and was.passed is not None and answer_in(was) != question["result"]:
        question["original"] = answer_in(was)
    return question


def answer_in(result: Result) -> str:
    printed = result.printed and f" and prints {result.printed!r}"
    return clipped((f"raises {result.error}" if result.error else result.did) + printed, 240)
