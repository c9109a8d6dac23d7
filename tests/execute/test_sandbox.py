"""The sandbox is real CPython, within limits, and its guest is built once."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import KEY, ROOT

from maker_checker.sandbox import python

PROGRAM = """
from sandbox_guest import lacks
def main(code, report):
    try:
        exec(code, {"report": report})
    except Exception as error:
        report([type(error).__name__, lacks(error)])
"""
# A build takes half a minute. These tests put a copy of the real guest in the compiler's place,
# and leave the rest of the build as it is.
QUICK_BUILD = """
class Component:
    deserialize, deserialize_file = Component.deserialize, Component.deserialize_file
    def from_file(*args): return Component
    def serialize():
        with open(NOTES + "/builds", "a") as builds: builds.write(f"{os.getpid()}\\n")
        while os.path.exists(NOTES + "/hold"): threading.Event().wait(0.01)
        return Path(REAL).read_bytes()
sys.modules["componentize_py"] = type("Stub", (), {"script": print})
"""


def run(code, files=(), seconds=60, tick=lambda: None):
    return python.run(PROGRAM, dict(files), code, seconds, tick)


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@pytest.fixture
def afresh(monkeypatch, tmp_path):
    """No worker yet, and an empty cache. Gives a function that forgets the workers again."""
    assert run("report(1)").reports == [1]
    extra = f"NOTES, REAL = {str(tmp_path)!r}, {str(python.installation()[0])!r}{QUICK_BUILD}"
    source_of = python.source_of
    monkeypatch.setattr(python, "source_of", lambda x: source_of(x) + extra * x.endswith("worker"))
    monkeypatch.setenv("LOOP_CACHE", str(tmp_path / "cache"))

    def forget():
        while python.IDLE:
            python.IDLE.pop().communicate()
        python.FAULTS.clear()
        python.installation.cache_clear()

    forget()
    yield forget
    forget()
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


def builds():
    return Path("builds").read_text().split() if Path("builds").exists() else []


def test_it_is_cpython_and_each_run_starts_afresh():
    code = "import sys, os; report([sys.implementation.name, os.listdir(), hasattr(os, 'x')])\n"
    code += "os.x = open('left', 'w')"
    assert run(code) == run(code) == python.Outcome([["cpython", [], False]])


def test_it_sees_the_given_files_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    Path("mine.txt").write_text("private")
    files = {"../../up.txt": "", "/top/a.txt": "", "C:\\b.txt": "", "statistics.py": "MINE = 1"}
    code = "import glob, os, statistics\n"
    code += "report([sorted(glob.glob('**/*.txt', recursive=True)), dict(os.environ)])\n"
    code += f"report(statistics.MINE); open({str(tmp_path / 'mine.txt')!r})"
    seen, mine, (error, lack) = run(code, files).reports
    assert seen == [["b.txt", "top/a.txt", "up.txt"], {}] and mine == 1
    assert error == "FileNotFoundError" and "mine.txt" in lack
    assert not os.listdir(tempfile.gettempdir())


def test_it_cannot_reach_even_the_server_on_loopback(server):
    [(_, lack)] = run(f"import urllib.request as r; r.urlopen({server.url!r})").reports
    assert "which the sandbox lacks" in lack


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("while True: pass", "ran for more than 2 s"),
        ("import time; time.sleep(600)", "ran for more than 2 s"),
        ("while True: print('x' * 100_000)", "wrote more than 32 MB"),
        ("while True: open('a', 'a').write('x' * 100_000)", "wrote more than 32 MB"),
        ("import os; os._exit(0)", "ended Python abruptly"),
        ("raise SystemExit(0)", "raised SystemExit(0)"),
    ],
)
def test_a_limit_ends_the_run_and_keeps_what_was_reported(code, problem):
    outcome = run(f"report(1)\n{code}", seconds=2 if "ran for" in problem else 60)
    assert (outcome.reports, outcome.problem) == ([1], problem)
    assert not outcome.lacking and run("report(2)").reports == [2]


def test_recursion_beyond_the_sandboxs_stack_is_not_the_codes_fault():
    code = "import functools, sys; sys.setrecursionlimit(10**6)\n"
    code += "f = functools.cache(lambda n: n and f(n - 1)); report(f(900)); f(10**5)"
    outcome = run(code)
    assert outcome.reports == [0] and outcome.lacking


@pytest.mark.parametrize(
    ("code", "lack"),
    [
        ("import threading; threading.Thread().start()", "threading"),
        ("import concurrent.futures as f; f.ThreadPoolExecutor().submit(int)", "threading"),
        ("import asyncio; asyncio.run(asyncio.sleep(0))", "asyncio"),
        ("import subprocess; subprocess.run(['true'])", "subprocess"),
        ("from os import fork", "a part of os"),
        ("import zoneinfo; zoneinfo.ZoneInfo('Europe/Paris')", "zoneinfo"),
        ("try: import numpy\nexcept ImportError: raise RuntimeError", "the module numpy"),
        ("len(range(10**10))", "a 64-bit Python"),
        ("input()", "a keyboard"),
        ("import os; os.environ['HOME']", "an environment variable"),
        ("import pathlib; pathlib.Path.home()", "an environment variable"),
        ("b'x' * 10**9", ""),
        ("import json; json.loads('{')", ""),
        ("import math; math.nothing", ""),
        ("from collections import Iterable", ""),
        ("import threading; threading.Thread(target=lambda: 1 / 0).run()", ""),
        ("import functools; f = functools.cache(lambda n: f(n + 1)); f(0)", ""),
    ],
)
def test_what_the_sandbox_lacks_is_told_from_a_mistake(code, lack):
    [(_, said)] = run(code).reports
    assert said == (lack and f"it needs {lack}, which the sandbox lacks")


def test_a_tick_that_raises_kills_the_worker():
    run("")
    worker = python.IDLE[-1]

    def tick():
        if list(Path(tempfile.gettempdir()).rglob("begun")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("open('begun', 'w')\nwhile True: pass", tick=tick)
    assert worker.poll() is not None


def test_a_worker_ends_with_its_parent():
    scratch, code = Path(tempfile.gettempdir()), "open('begun', 'w')\nwhile True: pass"
    script = "import loop; from maker_checker.sandbox import python\n"
    script += f"python.run({PROGRAM!r}, {{}}, {code!r}, 600, lambda: None)"
    assert not run("").problem
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT) as parent:
        try:
            until(lambda: list(scratch.rglob("begun")))
        finally:
            parent.kill()
    until(lambda: not list(scratch.glob("*/root/work")))  # the last thing that a worker does


def test_a_worker_has_no_key_and_imports_nothing_of_the_users(afresh, monkeypatch):
    for name in ("json.py", "wasmtime.py", "sitecustomize.py"):
        Path(name).write_text("raise SystemExit('imported')")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    monkeypatch.setattr(python, "START", f"import os; print(os.environ); {python.START}")
    assert run("report(1)").reports == [1]
    python.IDLE[0].log.seek(0)
    said = python.IDLE[0].log.read().decode()
    assert "environ(" in said and KEY not in said


def test_builds_at_once_make_one_guest_and_a_damaged_one_is_made_again(afresh, capsys):
    python.prepare()
    with ThreadPoolExecutor() as pool:
        assert [x.reports for x in pool.map(run, ["report(1)"] * 3)] == [[1]] * 3
    assert len(builds()) == 1 and capsys.readouterr().out.count("Setting up") == 1
    afresh()
    assert not run("").problem and len(builds()) == 1 and not capsys.readouterr().out
    afresh()
    os.truncate(python.installation()[0], 1000)
    assert not run("").problem and len(builds()) == 2


def test_a_killed_build_is_not_run_and_the_next_run_builds(afresh):
    Path("hold").touch()
    python.prepare()
    worker = python.IDLE[0]
    outcome = run("report(1)", tick=lambda: builds() and worker.kill())
    assert outcome.lacking and "could not start" in outcome.problem and not outcome.reports
    Path("hold").unlink()
    afresh()
    assert run("report(1)").reports == [1] and not list(Path("cache").glob("*.build"))


def test_a_build_outlasts_the_run_that_began_it(afresh):
    Path("hold").touch()
    python.prepare()
    worker = python.IDLE[0]
    with pytest.raises(ZeroDivisionError):
        run("", tick=lambda: builds() and 1 / 0)
    Path("hold").unlink()
    assert worker.wait(60) == 0 and python.installation()[0].exists()


def test_a_cache_that_cannot_be_written_costs_only_the_build(afresh, capsys):
    Path("cache").write_text("a file is in the way")
    assert run("report(1)").reports == [1] and "Set LOOP_CACHE" in capsys.readouterr().out


def test_without_its_packages_nothing_is_run_and_the_reason_is_given(afresh, monkeypatch):
    monkeypatch.setattr(python, "PACKAGES", ("not-installed",))
    python.prepare()
    outcome = run("report(1)")
    assert outcome.lacking and "not-installed" in outcome.problem
