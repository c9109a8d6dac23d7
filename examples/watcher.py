"""Run tests.py on a solution, and report whether it is right and whether the tests really ran.

judging.py runs this file in the sandbox. The report is written last, so a solution that ends
Python early leaves none.
"""

import inspect
import json
import os
import sys
import traceback
import unittest
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

# Calling a function of these kinds runs none of it, so it could pass without a check.
LAZY = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_GENERATOR
ASYNC_CURE = "Call asyncio.run in a plain test, or use unittest.IsolatedAsyncioTestCase."


class Report(NamedTuple):
    right: bool
    refusal: str = ""  # why these tests can label nothing
    doubt: str = ""  # a failure that may be the tests' own, unless another solution passes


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

    report, watcher = Path(os.environ["LOOP_SCRATCH"], "report"), Watcher()
    sys.path[0] = os.getcwd()
    os.environ.pop("PYTEST_ADDOPTS", None)  # it could leave tests out
    vars(unittest)["main"] = lambda *args, **options: None  # often called with no __main__ guard
    quickly = ["-pno:cacheprovider", "-pno:unraisableexception", "--assert=plain", "--tb=no"]
    exit_code = pytest.main(["tests.py", *quickly], plugins=[watcher])
    report.write_text(json.dumps(watcher.report(int(exit_code))), "utf-8")


if __name__ == "__main__":
    main()
