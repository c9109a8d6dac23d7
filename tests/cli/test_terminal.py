"""On a terminal it asks for a missing key, and offers to take a hint. Elsewhere it never asks."""

import builtins
import getpass
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from harness import GOOD, KEY, block, read, version, write

import loop
from maker_checker.model import local
from maker_checker.options import LOCAL_MODEL


@pytest.fixture
def person(monkeypatch, capfd):
    """Run the command line as on a terminal, where someone types these lines."""

    def run(words, *lines):
        lines = list(lines)
        for stream in ("stdin", "stdout"):
            monkeypatch.setattr(getattr(sys, stream), "isatty", lambda: True, raising=False)
        monkeypatch.setattr(builtins, "input", lambda *question: lines.pop(0))
        monkeypatch.setattr(getpass, "getpass", lambda question: lines.pop(0))
        monkeypatch.setattr(sys, "argv", ["loop.py", *words])
        code = loop.main()
        assert not lines
        return code, "".join(capfd.readouterr())

    return run


def test_a_question_is_answered_there_and_then(server, person):
    server.says(maker=["BLOCKED: ints or floats?", block(GOOD)])
    assert (person(["t"], "Floats")[0], read("solution.py")) == (0, GOOD)
    assert "Floats" in server.to("checker")[0]


def test_a_hint_is_offered_at_each_cap_until_enter_ends_it(server, person):
    server.says(maker=map(version, range(9)), checker=["REJECTED"])
    assert (person(["t", "--max-rounds", "1"], "One", "Two", "")[0], len(server.requests)) == (1, 6)


def test_under_json_it_never_asks(server, person, monkeypatch):
    server.says(maker=["BLOCKED: why?"])
    assert person(["t", "--json"])[0] == 1
    monkeypatch.delenv("LOOP_BASE_URL")
    assert person(["t", "--json"])[0] == 2


@pytest.mark.parametrize("keep", ["", "n"])
def test_a_key_is_asked_for_and_kept_where_git_ignores_it(
    server, person, as_host, monkeypatch, keep
):
    monkeypatch.setenv("OPENROUTER_API_KEY", "")
    write(".gitignore", "build")
    code, said = person(["t"], f" {KEY}\n", keep)
    assert (code, server.requests[0]["key"]) == (0, f"Bearer {KEY}") and KEY not in said
    assert (Path(".env").exists(), read(".gitignore")) == (
        (False, "build") if keep else (True, "build\n.env\n")
    )
    if not keep:
        monkeypatch.setenv("OPENROUTER_API_KEY", "")
        assert person(["t"])[0] == 0 and server.requests[2]["key"] == f"Bearer {KEY}"
        assert os.name == "nt" or Path(".env").stat().st_mode & 0o777 == 0o600


def test_with_no_key_given_the_demo_plays(person, monkeypatch):
    monkeypatch.delenv("LOOP_BASE_URL")
    code, said = person(["t"], "")
    assert (code, os.listdir()) == (0, []) and "replies are scripted" in said


def test_with_no_key_the_local_model_is_offered_and_starts_only_if_chosen(
    server, person, monkeypatch
):
    started = []
    monkeypatch.delenv("LOOP_BASE_URL")
    monkeypatch.setattr(
        local, "serving", lambda *models: started.append(models[0]) or nullcontext(server.url)
    )
    code, said = person(["t"], "x")
    assert (code, started) == (2, []) and "6.2 GB" in said
    assert (person(["t"], "2")[0], started) == (0, [LOCAL_MODEL])
    assert person(["--resume", "More"])[0] == 0 and len(started) == 2
    assert "127.0.0.1" not in read(".loop/run-001/state.json")
    assert person(["--again", "--base-url", server.url])[0] == 0 and len(started) == 2
    assert [r["model"] for r in server.requests[::2]] == [LOCAL_MODEL] * 2 + [loop.MODEL]


@pytest.mark.parametrize("typed", [["\x16", KEY], [f"\x16{KEY}"]])
def test_ctrl_v_in_a_console_that_cannot_paste_costs_no_run(
    server, person, as_host, monkeypatch, typed
):
    monkeypatch.setenv("OPENROUTER_API_KEY", "")
    assert person(["t"], *typed, "n")[0] == 0 and server.requests[0]["key"] == f"Bearer {KEY}"
