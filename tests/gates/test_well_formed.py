"""The rung that reads a file without running it, for a Maker's draft and for a change."""

import sys
from types import SimpleNamespace

import pytest

import loop
from maker_checker.execute.runner import Runner
from maker_checker.gates import well_formed
from maker_checker.state import Round, blank

AREA = "def area(r):\n    return math.pi * r * r\n"


def encode(files):
    return {name: text.encode() for name, text in files.items()}


def verdict_on(name, text, before="", change=False, runner=None):
    state = {"name": name, "options": {"no_run": not runner}}
    bench = SimpleNamespace(
        state=state,
        workspace=SimpleNamespace(encode=encode),
        runner=runner,
        original={name: before} if before else {},
        change=change,
    )
    return well_formed.parses(loop.parses, bench)(state, blank(Round) | {"candidate": text}, None)


def test_a_change_that_removes_an_import_which_is_still_used_is_stopped():
    assert "`math`" in verdict_on("a.py", AREA, f"import math\n{AREA}", change=True).feedback


@pytest.mark.parametrize(
    ("name", "sound", "broken"),
    [("a.py", "x = 1\n", "def {{ name }}():\n"), ("a.json", "[1]\n", "[1] // one\n")],
)
def test_a_change_is_not_to_blame_for_a_file_that_never_parsed(name, sound, broken):
    assert verdict_on(name, f"\n{broken}", broken, change=True).passed
    assert not verdict_on(name, broken, sound, change=True).passed
    assert not verdict_on(name, broken, change=True).passed
    assert not verdict_on(name, f"\n{broken}", broken).passed  # a Maker has to mend it


def test_only_python_has_its_names_looked_at():
    assert verdict_on("notes.txt", "hello\n").passed


def test_syntax_that_is_too_new_for_our_python_is_left_to_the_projects(monkeypatch):
    options = {"has_tests": False, "no_sandbox": False, "may_ask": False, "tick": int}
    with Runner(["a.py"], encode, **options) as runner:
        # The loop plays an old Python, which takes nothing. The project's is the real one.
        monkeypatch.setattr(well_formed, "sys", SimpleNamespace(executable=f"old {sys.executable}"))
        monkeypatch.setattr(well_formed, "syntax_problem", lambda *_: "too new")
        assert verdict_on("a.py", "x = 1\n", runner=runner).passed
        assert not verdict_on("a.py", "x = (\n", runner=runner).passed
