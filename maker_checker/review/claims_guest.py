"""Runs checks with pytest, one at a time. This file runs in the sandbox, on Python 3.14.

Each module holds one test, or leads up to one call. A report is [the module's number, [whether
it passed, what happened]], and a later report of a module replaces an earlier one.
"""

import builtins
import importlib
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import pytest
from sandbox_guest import lacks  # type: ignore[import-not-found]

OPTIONS = "-c /checks/pytest.ini --noconftest --basetemp=/tmp/pytest -s -q --tb=no -W ignore \
-p no:faulthandler -p no:cacheprovider -p no:unraisableexception"
MISTYPED = (NameError, ImportError, AttributeError, pytest.skip.Exception)
monitoring: Any = getattr(sys, "monitoring", None)  # new in Python 3.12


class Driver:
    """A pytest plugin that takes over the loop, so that no check is read before its turn."""

    def __init__(self, given: dict[str, Any], report: Any) -> None:
        self.modules, self.report = given["modules"], report
        self.files = [f"/work/{name}" for name in given["files"]]
        self.failure: Any = None  # the first exception in the test under way
        self.half_time = time.monotonic() + given["seconds"] / 2

    def pytest_collection(self) -> bool:
        return True

    def pytest_runtest_makereport(self, call: Any) -> None:
        self.failure = self.failure or call.excinfo

    def pytest_runtestloop(self, session: Any) -> bool:
        for self.number, (_, call) in enumerate(self.modules):  # noqa: B020
            os.chdir("/work")
            self.watch()
            try:
                module = importlib.import_module(f"test_{self.number}")
                said = self.answer(call, module) if call else self.test(session, module)
                passed: bool | None = self.reached or None
            except BaseException as error:
                passed, said = self.judge(error)
            if said == "passed" and not passed:
                said = "was not counted: it did not test the file"
            self.report([self.number, [passed, said[:2000]]])
        return True

    def test(self, session: Any, module: Any) -> str:
        self.failure = None
        for item in session.perform_collect([module.__file__]) or pytest.skip("it is no test"):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if self.failure:
            raise self.failure.value
        return "passed"

    def answer(self, call: str, module: Any) -> str:
        self.watch()
        try:
            return f"returns {eval(call, vars(module))!r}"
        except BaseException as error:
            if lacks(error):
                raise
            return f"raises {type(error).__name__}"

    def watch(self) -> None:
        """Each module calls this once it has imported the files, which in itself tests nothing."""
        self.reached = False
        self.report([self.number, [None, ""]])
        monitoring.restart_events()

    def on_call(self, code: Any, offset: int) -> Any:
        """Python calls this as a function starts. It shows whether a check reaches the file."""
        if code.co_filename in self.files and not self.reached:
            self.reached = True
            # This stands if the file never returns, unless earlier checks used up its time.
            self.report([self.number, [False if time.monotonic() < self.half_time else None, ""]])
        return monitoring.DISABLE

    def judge(self, error: BaseException) -> tuple[bool | None, str]:
        """Whose fault an exception is: the file's (False), or the check's or sandbox's (None)."""
        if reason := lacks(error):
            return None, f"was not run: {reason}"
        frames = traceback.extract_tb(error.__traceback__)
        what = f"{type(error).__name__}: {error}".replace("Use -v to get more diff", "")
        in_the_file = any(frame.filename in self.files for frame in frames)
        if not in_the_file and (isinstance(error, MISTYPED) or not self.reached):
            return None, f"was not counted, as it is broken or does not test the file: {what}"
        if any(frame.name == "_import_files_under_test" for frame in frames):
            return False, f"failed, as importing the file raises {what}"
        lines = [f" at `{frame.line}`" for frame in frames if frame.filename.startswith("/checks/")]
        return False, f"failed{''.join(lines[-1:])} with {what}"


def main(given: dict[str, Any], report: Any) -> None:
    driver = Driver(given, report)
    vars(builtins)["WATCH"] = driver.watch
    monitoring.use_tool_id(4, "checks")
    monitoring.register_callback(4, monitoring.events.PY_START, driver.on_call)
    monitoring.set_events(4, monitoring.events.PY_START)
    os.mkdir("/checks")
    Path("/checks/pytest.ini").touch()  # so that no settings of the user's are read
    for number, (source, _) in enumerate(given["modules"]):
        Path(f"/checks/test_{number}.py").write_text(source, "utf-8")
    sys.path.insert(0, "/checks")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest.main(OPTIONS.split(), [driver])
