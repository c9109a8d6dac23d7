"""The one way to run a pytest file on a set of files, and to read what came of each test."""

import re
from ast import ImportFrom, stmt, unparse
from typing import NamedTuple

from ..basics.parsing import parse_python
from ..basics.text import Files, load_json, source_of
from ..execute.runner import Runner
from ..gates.refusals import refusal_in
from .guesses import Watcher
from .reading import Tests
from .writing import text_of

SECONDS = 10.0  # for each test, and for importing them
SECONDS_IN_ALL = 60.0
NAME = "loop_checks_under_way.py"
# Until the tests say so, a random.py in the user's folder must not stand in for Python's.
START = "import sys; del sys.path[0]; __import__('loop_main').main()"
NO_MODULE = re.compile(
    r"(?:No module named|Cannot find (?:module|package)) \\?'(\w[\w./-]*|@[\w/-]+)"
)
# An address or a temporary name would make each request differ from that of the run before.
BY_CHANCE = re.compile(r"(?<= at 0x)[0-9a-fA-F]+|(?<=[/\\]tmp)\.?\w{8,10}\b|(?<=pytest-)\d+")
NO_KEYBOARD = "reading from stdin while output is captured"  # as pytest puts it


class Result(NamedTuple):
    name: str  # as pytest has it, such as TestCart::test_total[3]
    passed: bool | None  # None if it was not run
    did: str  # what happened, such as "gave 3". Models are told this.
    subject: str = ""  # what gave that
    printed: str = ""
    error: str = ""  # what was raised, unless an assertion failed. Or the module that is missing.
    reached: bool = False  # whether the test was seen to get to the files
    advice: str = ""  # for the last message. It may hold a path.

    @property
    def told(self) -> str:
        return self.did + (self.printed and f" and printed {self.printed!r:.300}")

    @property
    def piece(self) -> str:
        """The function or class that it belongs to."""
        return self.name.partition("::")[0].partition("[")[0]


def start_ours(runner: Runner, module: str) -> tuple[list[str], Files]:
    """The command that calls one of our modules in the project's Python, and its scratch file."""
    return [runner.python, "-c", START], {"loop_main.py": source_of(f"{__package__}.{module}")}


def run_tests(
    runner: Runner, tests: Tests, files: Files, instead: Files | None = None
) -> list[Result]:
    """Each test gets a result. Files that stand `instead`, such as originals, may lack names."""
    if not tests.by_name:
        return []
    tree = Watcher().visit(parse_python(text_of(tests, files)))
    code = "\n".join(map(forgiving if instead else unparse, tree.body))
    command, scratch = start_ours(runner, "plugin")
    command += [NAME, str(SECONDS), *map(runner.inside, files)]
    outcome = runner.run(
        command, instead or files, SECONDS_IN_ALL, scratch=scratch, instead={NAME: code.encode()}
    )

    lines = filter(None, map(load_json, outcome.report.splitlines()))
    results = {line["name"]: Result(**line) for line in lines}
    why = outcome.output and f"pytest could not start in {runner.python}: {outcome.output[-500:]}"
    not_run = Result("", None, "it could not be run here", advice=why or outcome.problem)
    rest, begun = results.pop("", not_run), {result.piece for result in results.values()}
    results |= {name: rest._replace(name=name) for name in tests.by_name if name not in begun}
    return [excused(runner, each) for each in results.values() if each.piece in tests.by_name]


def forgiving(node: stmt) -> str:
    """A name that cannot be imported then fails only the tests that use it."""
    if not isinstance(node, ImportFrom):
        return unparse(node)
    each = (unparse(ImportFrom(node.module, [alias], 0)) for alias in node.names)
    return "\n".join(f"try: {line}\nexcept ImportError: pass" for line in each)


def excused(runner: Runner, result: Result) -> Result:
    """A failure for want of a module, or of what the sandbox withholds, is not the file's."""
    did, printed = map(runner.as_known, (result.did, result.printed))
    said = "" if result.passed else f"{did}\n{printed}".replace("\\n", "\n").replace(" at `", "\n")
    if module := NO_MODULE.search(said):
        did = f"it needs the module {module[1]}, which is not installed"
        where = runner.python if "named" in module[0] else "node"
        advice = f"The module {module[1]} is not installed in {where}."
        return Result(result.name, None, did, error=module[1], advice=advice)
    if refusal := refusal_in(runner, said):
        return Result(result.name, None, "it needs what the sandbox withholds", advice=refusal)
    if did.startswith("raised Skipped") and " at `" not in did:  # by the test, and not by the file
        return Result(result.name, None, did.replace("raised Skipped", "it was skipped"))
    if NO_KEYBOARD in said:
        return result._replace(did="could not start: it reads the keyboard", error="keyboard")
    return result._replace(did=BY_CHANCE.sub("...", did), printed=BY_CHANCE.sub("...", printed))
