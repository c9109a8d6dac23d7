"""Starts pytest on one file, in the project's own Python, and notes what each test really saw.

Each result goes into the report at once, as a line of JSON, so that it outlasts a crash. The last
line for a name counts. The result with no name is for the tests that were never begun.
"""

import _thread
import builtins
import inspect
import json
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

import pytest

OPTIONS = "--assert=plain --capture=sys --tb=no -p no:cacheprovider -p no:randomly"


class Overdue(BaseException):
    """A test's time is up. Code that catches every Exception does not catch this."""


class Plugin:
    def __init__(self, files: list[str], seconds: float) -> None:
        self.files, self.seconds = list(map(os.path.abspath, files)), seconds
        self.report = Path(os.environ["LOOP_SCRATCH"], "report").open("w", 1)  # noqa: SIM115

    def begin(self, name: str) -> None:
        self.deadline = time.monotonic() + self.seconds
        self.result: dict[str, Any] = {"name": name, "passed": True, "did": "ran", "reached": False}
        self.tell(passed=False, did="ended Python, or never ended")

    def tell(self, **fields: Any) -> None:
        print(json.dumps(self.result | fields), file=self.report)

    def keep_time(self) -> None:
        """The alarm repeats, since a bare `except:` swallows one."""
        while True:
            time.sleep(0.1)
            if time.monotonic() > self.deadline:  # a real signal also ends a call that is waiting
                _thread.interrupt_main() if os.name == "nt" else os.kill(os.getpid(), signal.SIGINT)

    def on_alarm(self, *_: Any) -> None:
        if self.result["passed"]:
            raise Overdue(f"it ran for more than {self.seconds:g} s")

    def on_call(self, frame: Any, *_: Any) -> None:
        """Python calls this as any function starts. Once the file is reached, it can stop."""
        if frame.f_code.co_filename in self.files:
            self.result["reached"] = True
            sys.settrace(None)

    def on_event(self, event: str, given: Any) -> None:
        """A test also reaches a file by reading it, or by naming it to another program."""
        if event in ("open", "subprocess.Popen", "os.system"):
            self.result["reached"] |= any(Path(x).stem in str(given[:2]) for x in self.files)

    def saw(self, subject: str, value: Any, variables: Any) -> Any:
        """guesses.py has put a call of this around the subject of each assertion."""
        used = compile(subject, "", "eval", 0x2000).co_names  # with that flag, it may hold an await
        pairs = (
            f", where {x} = {variables[x]!r:.80}" for x in variables.keys() & used if x != subject
        )
        where = "".join(sorted(pair for pair in pairs if " = <" not in pair))
        self.result.update(subject=subject, did=f"gave {value!r:.400}{where}")
        return value

    def failed(self, error: BaseException, step: str = "") -> None:
        """Only the first failure of a test is told."""
        did = f"{step}raised {type(error).__name__}: {error!s:.600}".removesuffix(": ")
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at `{frame.line}`" for frame in frames if frame.filename in self.files]
        is_unequal = isinstance(error, AssertionError) and not lines or "DID NOT RAISE" in did
        if self.result["passed"] and not (is_unequal and "subject" in self.result):
            self.result.update(
                did=did + "".join(lines[-1:]), subject="", error=type(error).__name__
            )
        self.result["passed"] = False
        self.tell()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        """The project's settings hold, but for those that leave tests out or run them apart."""
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0, keyword="", markexpr="")
        self.begin("")
        threading.Thread(target=self.keep_time, daemon=True).start()
        sys.addaudithook(self.on_event)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: Any) -> Any:
        return [] if inspect.isgeneratorfunction(obj) else None  # or the whole file would fail

    def pytest_exception_interact(self, call: Any) -> None:
        if call.when == "collect":
            self.pytest_internalerror(call.excinfo)

    def pytest_internalerror(self, excinfo: Any) -> None:
        """An exit in the middle of an import comes here."""
        self.failed(excinfo.value.__cause__ or excinfo.value, "could not start: importing ")

    def pytest_runtestloop(self) -> None:
        if self.result["passed"]:
            self.tell(passed=None, did="it is no test, or an earlier one ended Python")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.begin(nodeid.partition("::")[2])
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def pytest_pyfunc_call(self, pyfuncitem: Any) -> None:
        ask = pyfuncitem.obj
        if pyfuncitem.name.startswith("ask_"):
            pyfuncitem.obj = lambda **given: self.result.update(
                did=f"returns {ask(**given)!r:.400}"
            )

    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo:  # a skip is no pass
            self.failed(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "teardown":
            self.tell(printed=report.capstdout.strip()[:1000])


def main() -> None:
    path, seconds, *files = sys.argv[1:]
    plugin = Plugin(files, float(seconds))
    sys.argv[:], vars(builtins)["_saw"] = files[:1], plugin.saw
    signal.signal(signal.SIGINT, plugin.on_alarm)
    pytest.main([path, *OPTIONS.split(), "-o", "python_functions=test ask_"], [plugin])
    os._exit(0)  # without waiting for the threads that the draft has left running
