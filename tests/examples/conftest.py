"""Cheap ways to run the measuring tools."""

import functools
import io
import json
import sys
import threading
import unittest
from types import SimpleNamespace

import judging
import measuring
import pytest
import watcher

from maker_checker.execute.runner import Outcome

ONE_AT_A_TIME = threading.Lock()


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@functools.cache
def report_on(*files):
    with measuring.scratch_folder(dict(files)) as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("LOOP_SCRATCH", str(folder))
        patch.setattr(sys, "path", sys.path[:])
        patch.setattr(sys, "stdout", io.StringIO())
        patch.setattr(unittest, "main", unittest.main)
        try:
            watcher.main()
        finally:
            for name in ("tests", "solution", "conftest"):
                sys.modules.pop(name, None)
        return (folder / "report").read_text("utf-8")


@pytest.fixture
def judge_here(monkeypatch):
    """The tests' own solutions are judged in this process, which saves starting pytest."""

    def run(arguments, files, no_sandbox):
        with ONE_AT_A_TIME:
            return Outcome(True, "", "", 0, report_on(*files.items()) if files else "")

    monkeypatch.setattr(judging, "run", run)


@pytest.fixture
def tool(server, monkeypatch, capfd, waits):
    """Run a tool's command line in this process."""

    def run(module, *words):
        monkeypatch.setattr(sys, "argv", [module.__file__, *map(str, words)])
        try:
            code = measuring.exit_code(module.main)
        except SystemExit as stop:
            code = stop.code
        out, err = capfd.readouterr()
        rows = json.loads(out) if out.startswith("[") else None
        return SimpleNamespace(code=code, said=err + out, rows=rows)

    return run
