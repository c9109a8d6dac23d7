"""test_connection.py spends one request, and names the cure when that fails."""

import sys

import pytest
from harness import KEY, failing

import test_connection


@pytest.fixture
def probe(server, monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["test_connection.py", *words])
        return test_connection.main(), capsys.readouterr().out

    return run


def test_the_script_makes_one_request(server, script):
    server.says(maker=[test_connection.WORDS])
    run = script("test_connection.py")
    assert (run.code, len(server.requests)) == (0, 1)
    assert "The connection works" in run.said and "too weak" not in run.said


@pytest.mark.parametrize(
    ("reply", "words"),
    [(failing(503, "Down."), "Try again later"), (failing(401, KEY), "refused"), ("", "empty")],
)
def test_a_failure_is_explained_and_not_retried(server, probe, monkeypatch, reply, words):
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    server.says(maker=[reply])
    code, said = probe()
    assert (code, len(server.requests)) == (3, 1) and words in said and KEY not in said


def test_it_shows_the_requests_left_and_names_live_free_models(server, probe):
    left = {"free_model_daily_requests": {"limit": 50, "remaining": 37}}
    free = [{"id": "a/small:free", "context_length": 8}, {"id": "b/big:free", "context_length": 99}]
    server.pages = {"/v1/key": {"data": left}, "/v1/models": {"data": [*free, {"id": "c/paid"}]}}
    server.says(maker=["Something else", failing(404, "No endpoints found")])
    (_, good), (code, gone) = probe(), probe()
    assert "left today: 37 of 50" in good and "too weak" in good and "b/big" not in good
    assert code == 3 and "  b/big:free\n  a/small:free\n" in gone and "c/paid" not in gone


def test_with_no_key_it_names_the_ways_forward(probe, monkeypatch):
    monkeypatch.delenv("LOOP_BASE_URL")
    code, said = probe()
    assert code == 2 and "openrouter.ai/keys" in said and "--local" in said
