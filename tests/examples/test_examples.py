"""The example jobs, played by the demo: scripted replies and everything else real."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import demo as the_demo
import landing_page
import pytest
from harness import KEY, ROOT, block, text_of, write
from shared import demo_replies, judging, scratch

from maker_checker.execute.runner import Outcome

has_browser = importlib.util.find_spec("playwright") and shutil.which("chromium-headless-shell")
browser = pytest.mark.skipif(
    not has_browser,
    reason="needs playwright, and chromium-headless-shell",
)


def example_files():
    return {p: p.read_bytes() for p in ROOT.glob("examples/inputs/*/*") if p.is_file()}


@pytest.fixture
def demo(tool, server):
    def play(*name):
        before = example_files()
        run = tool(the_demo, *name)
        assert run.code == 0 and "replies are scripted" in run.said
        assert (example_files(), os.listdir(), server.requests) == (before, [], [])
        return run.said

    return play


def test_the_demo_shows_a_rejection_and_then_an_approval_with_no_sandbox_too(demo, monkeypatch):
    monkeypatch.setattr(judging, "why_no_sandbox", lambda: "Windows has none.")
    said = demo()
    assert "It runs with --no-sandbox" in said
    assert re.findall(r"Round \d: (\w+)", said) == ["REJECTED", "APPROVED"]
    assert re.search("0 passed, 1 failed.*1 passed.*raises IndexError", said, re.S)


def test_roman_goes_from_red_to_green(demo):
    assert re.search("3 failed.*1 failed.*both your tests and review", demo("roman"), re.S)


def test_impossible_shows_what_the_guardrails_save(demo, monkeypatch):
    # The same tests, without starting pytest twelve times.
    calls = "[test() for name, test in vars(tests).items() if name.startswith('test')]"
    monkeypatch.setattr(scratch, "PYTEST", f'python -c "import test_shipping as tests; {calls}"')
    said = demo("impossible")
    assert re.search(r"with guardrails +stuck +4 +4 +\d+", said)
    assert re.search(r"--no-guardrails +max_rounds_reached +6 +6 +\d+", said)


def test_the_sales_report_has_its_wrong_total_caught(demo):
    assert "1: facts 40, format 90 -> REJECTED\n  2: facts 98, format 90 -> APPROVED" in demo(
        "sales-report"
    )


def test_the_scripted_total_is_the_true_one():
    rows = (ROOT / "examples/inputs/sales-report/sales.csv").read_text().split()[1:]
    total = sum(int(row.split(",")[2]) for row in rows)
    assert f"{total:,}" in demo_replies.SCRIPTS["sales-report"]["Maker"][-1]


def test_an_example_uses_the_users_server_options_and_key(server, script):
    write("mine.txt", "Be terse.")
    write(".env", f"LOOP_API_KEY={KEY}\n")
    server.says(maker=[block("# Sales\n", "markdown")], checker=["APPROVED\nScore: 90/100"])
    assert script("examples/sales_report.py", "--maker-prompt", "mine.txt").code == 0
    assert server.to("maker")[0].startswith("Be terse.")
    assert server.requests[0]["key"] == f"Bearer {KEY}"


def test_with_no_browser_no_request_is_spent(server, monkeypatch, capfd):
    monkeypatch.setattr(judging, "run", lambda *_, **__: Outcome(False, "No browser", ""))
    assert (landing_page.main([]), server.requests) == (2, [])
    assert "No browser" in capfd.readouterr().err


@browser
@pytest.mark.extras
def test_the_landing_page_climbs_from_static_check_to_browser_to_checker(server, script):
    pages = demo_replies.SCRIPTS["landing-page"]["Maker"]
    server.says(maker=pages)
    assert script("examples/landing_page.py").code == 0
    assert server.roles == ["maker", "maker", "maker", "checker"]
    assert "needs a <title>" in server.to("maker")[1]
    for fault in ("Script error", "does not reveal #thanks", "overflows"):
        assert fault in server.to("maker")[2]
    assert "data:image/png;base64,iVBOR" in text_of(server.requests[-1])
    assert list(Path(os.environ["TMPDIR"]).glob("*/.loop/run-001/picture.png"))


@browser
@pytest.mark.extras
def test_a_console_error_alone_fails_the_page():
    write("index.html", demo_replies.PAGE + "<script>console.error('oops')</script>")
    check = ROOT / "examples/inputs/landing-page/check_browser.py"
    done = subprocess.run([sys.executable, check, "index.html", "a.png"], capture_output=True)
    assert (done.returncode, done.stdout.strip()) == (1, b"Console error: oops")
