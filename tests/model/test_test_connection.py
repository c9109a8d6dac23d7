"""test_connection.py spends one request, and names the cure when that fails."""

import shutil
from pathlib import Path

import pytest
from harness import KEY, ROOT, failing


@pytest.mark.parametrize(
    ("reply", "words"),
    [(failing(503, "Down."), "Try again later"), (failing(401, KEY), "refused"), ("", "empty")],
)
def test_a_failure_is_explained_and_not_retried(server, script, monkeypatch, reply, words):
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    server.says(maker=[reply])
    run = script("test_connection.py")
    assert (run.code, len(server.requests)) == (3, 1) and words in run.said and KEY not in run.said


def test_it_shows_the_requests_left_and_names_live_free_models(server, script):
    left = {"free_model_daily_requests": {"limit": 50, "remaining": 37}}
    models = [{"id": "a/small:free"}, {"id": "b/big:free"}, {"id": "c/paid"}]
    server.pages = {"/v1/key": {"data": left}, "/v1/models": {"data": models}}
    server.says(maker=["Hello", failing(404, "No endpoints found")])
    good, gone = script("test_connection.py", "--model", "m"), script("test_connection.py")
    assert good.code == 0 and "left today: 37 of 50" in good.said and "b/big" not in good.said
    assert gone.code == 3 and "  b/big:free\n" in gone.said and "c/paid" not in gone.said
    assert len(server.requests) == 2 and server.requests[0]["model"] == "m"


def test_with_no_key_it_names_the_ways_forward(script, monkeypatch):
    monkeypatch.delenv("LOOP_BASE_URL")
    run = script("test_connection.py")
    assert run.code == 2 and "openrouter.ai/keys" in run.said and "--local" in run.said


@pytest.mark.parametrize(("reply", "code"), [("Hello", 0), (failing(503, "Down."), 3)])
def test_it_runs_beside_a_lone_loop_py(server, script, reply, code):
    for name in ("loop.py", "test_connection.py"):
        shutil.copy(ROOT / name, name)
    server.says(maker=[reply])
    run = script(Path("test_connection.py").resolve())
    assert (run.code, len(server.requests), "Traceback" in run.said) == (code, 1, False)
