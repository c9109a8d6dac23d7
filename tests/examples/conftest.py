"""Cheap ways to run the measuring tools."""

import functools
import json
import sys
from types import SimpleNamespace

import pytest
from shared import judging, measuring

RUN_TESTS = judging.run_tests


@functools.cache
def report_on(*files):
    return RUN_TESTS(dict(files), no_sandbox=True)


@pytest.fixture
def judge_here(monkeypatch):
    """Each solution is judged once for all the tests, which saves starting pytest again."""
    monkeypatch.setattr(judging, "run_tests", lambda files, _: report_on(*files.items()))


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
