"""Cases for the grader. pytest says which solutions are right, unless its word is worthless.

Run as a script beside tests.py and solution.py, this file runs pytest and writes a Report.
"""

import codecs
import importlib.util
import inspect
import itertools
import json
import os
import sys
import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import measuring

SECONDS = 30
REPORT = "report.json"
NOT_SOLUTIONS = ("tests.py", "conftest.py", "__init__.py")
# Warnings that mean a test checked nothing: it returned its result, or was passed over.
SETTINGS = b"""\
[pytest]
filterwarnings =
    error::pytest.PytestReturnNotNoneWarning
    error::pytest.PytestCollectionWarning
"""
# Calling a function of these kinds runs none of it, so it could pass without a check.
LAZY = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_GENERATOR
ASYNC_CURE = "Call asyncio.run in a plain test, or use unittest.IsolatedAsyncioTestCase."


class Case(NamedTuple):
    name: str
    task: str
    code: bytes
    right: bool


class Report(NamedTuple):
    right: bool
    refusal: str = ""  # why these tests can label nothing
    doubt: str = ""  # a failure that may be the tests' own, unless another solution passes


def load_cases(folder: Path, limit: int | None = None) -> list[Case]:
    """Right and wrong solutions in turn, so that a --limit gets as many of each."""
    if not importlib.util.find_spec("pytest"):
        raise ValueError("The cases are labelled by pytest. Run: python -m pip install pytest")
    tasks = [path.parent for path in sorted(folder.glob("*/task.txt"))]
    cases: list[Case] = []
    measuring.say("Labelling the cases with pytest. This costs no request.")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # Under a limit the tasks go one at a time, so that none is run in vain.
        labelled = map(label_task, tasks) if limit else pool.map(label_task, tasks)
        for task, more in zip(tasks, labelled, strict=True):
            cases += more
            right = sum(case.right for case in cases)
            wrong = len(cases) - right
            measuring.say(f"Labelled {task.name}: {right} right and {wrong} wrong so far.")
            if limit and right >= (limit + 1) // 2 and wrong >= limit // 2:
                break
    if not cases:
        layout = "Each task needs a folder with task.txt, tests.py and a solution."
        raise ValueError(f"There are no cases in {folder}. {layout}")
    pairs = itertools.zip_longest([c for c in cases if c.right], [c for c in cases if not c.right])
    return [case for pair in pairs for case in pair if case][:limit]


def label_task(folder: Path) -> list[Case]:
    task = read(folder / "task.txt").decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
    tests = {"tests.py": read(folder / "tests.py")}
    if (folder / "conftest.py").exists():
        tests["conftest.py"] = (folder / "conftest.py").read_bytes()
    paths = [path for path in sorted(folder.glob("*.py")) if path.name not in NOT_SOLUTIONS]
    solutions = {f"{folder.name}/{path.name}": read(path) for path in paths}
    reports = {name: run_tests(tests, code) for name, code in solutions.items()}

    # One solution that passes shows that the tests work, and one that fails that they bite.
    labels = {report.right for report in reports.values()}
    for name, report in reports.items():
        if report.refusal:
            raise ValueError(f"{name} cannot be labelled: {report.refusal}")
        if report.doubt and True not in labels:
            cure = "Mend tests.py, or add a solution that passes it."
            raise ValueError(f"{name} cannot be labelled: {report.doubt}\n{cure}")
    if labels == {True} and run_tests(tests, b"").right:
        cure = "They must import `solution` and assert something of it."
        raise ValueError(f"{folder / 'tests.py'}: an empty solution passes these tests. {cure}")
    if labels == {False}:
        measuring.say(f"No solution passes {folder / 'tests.py'}. Make sure that one could.")
    return [Case(name, task, solutions[name], report.right) for name, report in reports.items()]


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


def run_tests(tests: dict[str, bytes], code: bytes) -> Report:
    with measuring.scratch_folder({**tests, "solution.py": code, "pytest.ini": SETTINGS}) as folder:
        if not measuring.run_python([os.path.abspath(__file__)], folder, SECONDS):
            return Report(False, doubt=f"the tests took over {SECONDS} s.")
        if not (folder / REPORT).exists():
            return Report(False, doubt="Python exited in the middle of the tests.")
        return Report(*json.loads((folder / REPORT).read_bytes()))


# ---- The rest runs in the scratch folder, in a process of its own --------------------


class Watcher:
    """A pytest plugin that notes whether each test ran, and whose fault each failure is."""

    def __init__(self) -> None:
        self.passed, self.failed = 0, False
        self.refusal = self.doubt = self.unawaited = ""
        self.unstarted: Any = None  # the code of a lazy test, until a line of it runs

    def pytest_runtest_call(self, item: Any) -> None:
        code = getattr(inspect.unwrap(getattr(item, "obj", print)), "__code__", None)
        if code and code.co_flags & LAZY:
            self.unstarted = code
            sys.settrace(self.trace)

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code is self.unstarted and event == "line":
            self.unstarted = None
        return self.trace if frame.f_code is self.unstarted else None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when != "call":
            return
        sys.settrace(None)
        self.passed += report.passed
        # Before version 8.4, pytest skips an async test that it cannot run.
        skipped_by_user = report.skipped and "async def" not in str(report.longrepr)
        if self.unstarted and not skipped_by_user:
            self.refusal = f"{report.nodeid} is async or yields, and did not run. {ASYNC_CURE}"
        self.unstarted = None

    def pytest_warning_recorded(self, warning_message: Any) -> None:
        if "was never awaited" in str(warning_message.message):
            self.unawaited = f"{warning_message.message}. {ASYNC_CURE}"

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        self.failed = True
        error = call.excinfo.value
        if call.when == "collect":
            error = error.__cause__ or error  # pytest wraps a failed import
        files = {Path(frame.filename).name for frame in traceback.extract_tb(error.__traceback__)}
        words = f"{node.nodeid}: {type(error).__name__}: {str(error)[:300]}"
        if missing := getattr(error, "argname", None):
            words = f"{node.nodeid} asks for `{missing}`, which is no fixture."
        # pytest.raises and pytest.fail report with Failed.
        asserted = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
        if isinstance(error, ModuleNotFoundError):
            self.refusal = f"{words}. Install it, or mend the import."
        elif not ("solution.py" in files or (asserted and "tests.py" in files)):
            self.doubt = words

    def report(self, exit_code: int) -> Report:
        if self.refusal:
            return Report(False, self.refusal)
        if self.failed or exit_code == 1:
            return Report(False, doubt=self.doubt)
        if exit_code not in (0, 5):  # 5: nothing was collected
            return Report(False, doubt=f"pytest could not run them (exit code {exit_code}).")
        if not self.passed:
            cure = "tests.py needs test_ functions or test classes that are not skipped."
            return Report(False, f"no test ran. {cure}")
        return Report(not self.unawaited, self.unawaited)


def main() -> None:
    import pytest

    report, watcher = Path(REPORT).resolve(), Watcher()
    sys.path[0] = os.getcwd()
    os.environ.pop("PYTEST_ADDOPTS", None)  # it could leave tests out
    vars(unittest)["main"] = lambda *args, **options: None  # often called with no __main__ guard
    exit_code = pytest.main(["tests.py", "-p", "no:cacheprovider"], plugins=[watcher])
    report.write_text(json.dumps(watcher.report(int(exit_code))), "utf-8")


if __name__ == "__main__":
    main()
