"""Is this solution right? Its hidden tests decide, in the sandbox that the loop itself uses."""

import codecs
import importlib.util
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from maker_checker.basics.parsing import mended
from maker_checker.basics.place import Place, working_in
from maker_checker.checks import running
from maker_checker.checks.reading import Tests, is_test
from maker_checker.execute.runner import Outcome, Runner
from maker_checker.execute.supplies import Supplies
from maker_checker.gates.syntax import python_fault

from . import measuring

SECONDS = 30
# Warnings that mean a test checked nothing: it returned its result, or was passed over.
SETTINGS = b"""\
[pytest]
filterwarnings =
    error::pytest.PytestReturnNotNoneWarning
    error::pytest.PytestCollectionWarning
"""
Files = Mapping[str, str | bytes]


class Report(NamedTuple):
    right: bool
    refusal: str = ""  # why these tests can label nothing
    doubt: str = ""  # a failure that may be the tests' own, unless another solution passes


@contextmanager
def runner_among(files: Files, no_sandbox: bool) -> Iterator[Runner]:
    """In a folder that holds these files. With no sandbox, it runs nothing."""
    with measuring.scratch_folder(files) as folder, working_in(Place(folder, quiet=True)):
        supplies = Supplies(list(files), [], has_tests=True)
        with Runner(supplies, lambda draft: {}, no_sandbox) as runner:
            yield runner


def run(arguments: list[str], files: Files, no_sandbox: bool) -> Outcome:
    with runner_among(files, no_sandbox) as runner:
        return runner.run([runner.python, *arguments], {}, SECONDS)


def why_no_sandbox() -> str:
    """What the loop itself would say, or "" if this machine has a sandbox."""
    outcome = run(["-c", "pass"], {}, no_sandbox=False)
    return outcome.problem if outcome.passed is None else ""


def need_a_sandbox(no_sandbox: bool) -> None:
    """Stop before any request is spent on code that could not be judged."""
    if not no_sandbox and (reason := why_no_sandbox()):
        raise ValueError(f"This tool has to run code that a model wrote. {reason}")


def run_tests(files: Files, no_sandbox: bool) -> Report:
    """`files` are tests.py, the solution, and whatever else those two need."""
    texts = {
        name: x if isinstance(x, str) else importlib.util.decode_source(x)
        for name, x in files.items()
        if name == "tests.py" or name.startswith("solution.")
    }
    source = texts.pop("tests.py")
    if fault := python_fault(source):
        return Report(False, f"tests.py has a SyntaxError: {fault}")
    lines, statements = mended(source)
    # The tests go to pytest as they were written, but for two lines that it could not take there.
    kept = [line for line in lines if not line.startswith(("unittest.main(", "from __future__"))]
    tests = Tests(["\n".join(kept)], {node.name: "" for node in statements if is_test(node)})
    with runner_among({**files, "pytest.ini": SETTINGS}, no_sandbox) as runner:
        tried = running.run_tests(runner, tests, texts)
    results = [result for result in tried if not result.did.startswith("it was skipped")]
    failed = [result for result in results if result.passed is False]
    if failed:  # An error that came before the solution was reached may be the tests' own.
        doubts = [f"{x.name} {x.did}" for x in failed if x.error and " at `" not in x.did]
        return Report(False, doubt="\n".join(doubts))
    if not_run := [result for result in results if result.passed is None]:
        return Report(
            False, f"{not_run[0].name} did not run: {not_run[0].did}. {not_run[0].advice}"
        )
    if not any(result.reached for result in results):
        return Report(False, "no test ran the solution. Is each one skipped, or never awaited?")
    return Report(True)


def read(path: Path) -> bytes:
    """A file in an encoding that Python runs, though an editor on Windows saved it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    try:
        importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError, LookupError):
        data = data.decode("cp1252", "replace").encode()
    if not data.strip():
        raise ValueError(f"{path} is blank. Write the text into it and save it.")
    return data


def read_task(folder: Path) -> str:
    return read(folder / "task.txt").decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()


def read_tests(folder: Path) -> dict[str, bytes]:
    tests = {"tests.py": read(folder / "tests.py")}
    if (folder / "conftest.py").exists():
        tests["conftest.py"] = (folder / "conftest.py").read_bytes()
    return tests
