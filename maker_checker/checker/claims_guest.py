"""Runs checks with pytest, one at a time. This file runs in the sandbox, on Python 3.14.

Each report is [the trial's number, whether it passed, what happened]. A later report of a trial
replaces an earlier one.
"""

import builtins
import linecache
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import pytest

OPTIONS = "-c /checks/pytest.ini --noconftest --basetemp=/tmp/pytest -s"
OPTIONS += " -q --tb=no -W ignore -p no:faulthandler -p no:cacheprovider -p no:unraisableexception"
monitoring: Any = getattr(sys, "monitoring", None)  # new in Python 3.12


class Driver:
    """A pytest plugin that takes over the loop, so that no check is read before its turn."""

    def __init__(self, given: dict[str, Any], report: Any) -> None:
        self.given, self.report = given, report
        self.files = [f"/work/{name}" for name in given["files"]]
        self.prelude = compile(given["prelude"], "<prelude>", "exec")
        self.half_time = time.monotonic() + given["seconds"] / 2

    def pytest_collection(self) -> bool:
        return True

    def pytest_exception_interact(self, call: Any) -> None:
        self.errors.append(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed |= report.passed and report.when == "call"

    def pytest_runtestloop(self, session: Any) -> bool:
        for self.number, (source, test, call) in enumerate(self.given["trials"]):  # noqa: B020
            self.errors: list[BaseException] = []
            self.passed = False
            os.chdir("/work")
            source, path = f"BEGIN(globals())\n{source}", f"/checks/test_{self.number}.py"
            said = "passed"
            try:
                if call:
                    names: dict[str, Any] = {}
                    exec(source, names)
                    self.watch()
                    said, self.passed = f"returns {eval(call, names)!r}", True
                else:
                    Path(path).write_text(source, "utf-8")
                    for item in session.perform_collect([f"{path}::{test}"]):
                        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            except BaseException as error:
                self.errors.append(error)
            passed, said = self.judge(path, call) if self.errors else (True, said)
            if passed and not (self.passed and self.reached):
                passed, said = None, "was not counted: it did not test the file"
            self.report([self.number, passed, said[:2000]])
        return True

    def begin(self, names: dict[str, Any]) -> None:
        """The first line of each trial. It imports the files, which in itself tests nothing."""
        self.loaded = False
        self.watch()
        exec(self.prelude, names)
        self.loaded = True
        self.watch()

    def watch(self) -> None:
        self.reached = False
        self.report([self.number, None, ""])
        monitoring.restart_events()

    def on_call(self, code: Any, offset: int) -> Any:
        """Python calls this as a function starts. It shows whether a check reaches the file."""
        if code.co_filename in self.files and not self.reached:
            self.reached = True
            # This stands if the file never returns, unless earlier checks used up its time.
            self.report([self.number, False if time.monotonic() < self.half_time else None, ""])
        return monitoring.DISABLE

    def judge(self, path: str, call: str) -> tuple[bool | None, str]:
        """Whose fault an exception is: the file's (False), or the check's or sandbox's (None)."""
        from sandbox_guest import lacks  # type: ignore[import-not-found]

        error = self.errors[0]
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or error
        if reason := lacks(error):
            return None, f"was not run: {reason}"
        places = [
            (f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)
        ]
        in_the_file = any(file in self.files for file, _ in places)
        if call:
            return (
                False if in_the_file and self.reached and self.loaded else None,
                f"raises {type(error).__name__}",
            )
        lines = [linecache.getline(*place).strip() for place in places if place[0] == path]
        what = f"{type(error).__name__}: {error}".replace("Use -v to get more diff", "")
        is_mistyped = isinstance(error, NameError | ImportError | AttributeError)
        if not in_the_file and (is_mistyped or not self.reached):
            return None, f"was not counted, as it is broken or does not test the file: {what}"
        if not self.loaded:
            return False, f"failed, as importing the file raises {what}"
        return False, f"failed at `{''.join(lines[-1:])}` with {what}"


def main(given: dict[str, Any], report: Any) -> None:
    driver = Driver(given, report)
    vars(builtins)["BEGIN"] = driver.begin
    monitoring.use_tool_id(4, "checks")
    monitoring.register_callback(4, monitoring.events.PY_START, driver.on_call)
    monitoring.set_events(4, monitoring.events.PY_START)
    os.mkdir("/checks")
    Path("/checks/pytest.ini").touch()  # so that no settings of the user's are read
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest.main(OPTIONS.split(), [driver])
