"""Is this solution right? Its hidden tests decide, in the sandbox that the loop itself uses."""

import codecs
import importlib.util
import json
from collections.abc import Mapping
from pathlib import Path

import measuring
from watcher import Report

from maker_checker.execute.runner import Outcome, Runner
from maker_checker.execute.supplies import Supplies
from maker_checker.place import Place, working_in

SECONDS = 30
WATCHER = Path(__file__).with_name("watcher.py")
# Warnings that mean a test checked nothing: it returned its result, or was passed over.
SETTINGS = b"""\
[pytest]
filterwarnings =
    error::pytest.PytestReturnNotNoneWarning
    error::pytest.PytestCollectionWarning
"""
Files = Mapping[str, str | bytes]


def run(arguments: list[str], files: Files, no_sandbox: bool) -> Outcome:
    """Run Python in a folder that holds these files. With no sandbox, it is not run."""
    with measuring.scratch_folder(files) as folder, working_in(Place(folder, quiet=True)):
        runner = Runner(Supplies(list(files), [], has_tests=True), lambda draft: {}, no_sandbox)
        with runner:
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
    ours = {"pytest.ini": SETTINGS, "watch_the_tests.py": WATCHER.read_bytes()}
    outcome = run(["watch_the_tests.py"], {**files, **ours}, no_sandbox)
    if outcome.report:
        return Report(*json.loads(outcome.report))
    return Report(False, doubt=f"Python {outcome.problem or 'exited'} in the middle of the tests.")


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
