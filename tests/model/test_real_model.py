"""Opt in with LOOP_TEST_BASE_URL and LOOP_TEST_MODEL. It spends up to five requests."""

import os
from pathlib import Path

import pytest
from harness import read

URL, MODEL = os.environ.get("LOOP_TEST_BASE_URL"), os.environ.get("LOOP_TEST_MODEL")
KEYS = {name: os.environ.get(name, "") for name in ("OPENROUTER_API_KEY", "LOOP_API_KEY")}


@pytest.mark.skipif(not (URL and MODEL), reason="set LOOP_TEST_BASE_URL and LOOP_TEST_MODEL")
def test_a_real_model_takes_a_task_to_a_verdict_and_a_report(cli, monkeypatch):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    task = "Write a Python function double(n) that returns twice n. No tests, no examples."
    server = ["--base-url", URL, "--model", MODEL, "--timeout", 600]
    run = cli(task, *server, "--max-rounds", 2, "--report")
    assert run.status in ("approved", "max_rounds_reached")
    assert any("def double" in this["candidate"] for this in run.state["rounds"])
    assert Path("solution.py").exists() == (run.status == "approved")
    assert f"Status: {run.status}" in read("REPORT.md") and "## Summary" in read("REPORT.md")
