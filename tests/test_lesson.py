"""loop.py is the code that really runs: in a clone, under another name, and copied alone."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    BAD,
    GOOD,
    ROOT,
    TEST,
    block,
    edited_lesson,
    failing,
    finishing,
    read,
    version,
    write,
)

import loop
from maker_checker.parsing import parse_python

ALONE_ONLY = {"open_run", "report", "set_aside", "main"}
PROFILED = """\
import json, runpy, sys, threading
called = set()
def watch(frame, event, argument):
    if frame.f_code.co_filename.endswith(sys.argv[0]):
        called.add(frame.f_code.co_name)
sys.argv.pop(0)
sys.setprofile(watch), threading.setprofile(watch)
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    json.dump(sorted(called), open("called.json", "w"))
"""


@pytest.fixture
def alone(script):
    """Run a copy of loop.py that has no package beside it."""
    shutil.copy(ROOT / "loop.py", "loop.py")
    return lambda *words: script(Path("loop.py").resolve(), *words)


@pytest.mark.parametrize("name", ["loop.py", "my_loop.py"])
def test_a_run_calls_everything_but_the_lone_copys_wiring(server, name):
    path = edited_lesson(name=name)
    server.says(maker=[block(BAD), block(GOOD)], checker=["REJECTED\nNo.", "APPROVED"])
    subprocess.run([sys.executable, "-c", PROFILED, path, "t", "--report"], check=True)
    defined = {n.name for n in ast.walk(parse_python(read(path))) if isinstance(n, ast.FunctionDef)}
    assert defined - set(json.loads(read("called.json"))) == ALONE_ONLY


def test_wrappers_of_call_agent_and_save_state_see_every_request_and_round(
    server, check, monkeypatch
):
    roles, rounds, call_agent, save_state = [], [], loop.call_agent, loop.save_state

    def calling(client, role, prompt, messages, *, model=None, temperature=0.7, quiet=False):
        roles.append(role)
        return call_agent(
            client, role, prompt, messages, model=model, temperature=temperature, quiet=quiet
        )

    monkeypatch.setattr(loop, "call_agent", calling)
    monkeypatch.setattr(
        loop, "save_state", lambda s: (rounds.append(s["total_rounds"]), save_state(s))
    )
    server.says(
        tester=[block("x = 1\n")], maker=[block(BAD), block(GOOD)], checker=["Hm", "APPROVED"]
    )
    loop.run_loop("t", test=TEST[1], write_tests=True, checker=["logic", "self"], report=True)
    assert len(roles) == len(server.requests) == 7 and set(rounds) == {0, 1, 2}


def test_two_copies_in_one_program_each_run_their_own_code(server):
    mine = edited_lesson(("MAKER_TEMPERATURE = ", "MAKER_TEMPERATURE = 0.25  # "))
    program = f"""\
import importlib.util, loop
spec = importlib.util.spec_from_file_location("mine", {str(mine)!r})
mine = importlib.util.module_from_spec(spec)
spec.loader.exec_module(mine)
assert mine.run_loop("t", max_requests=1)["status"] == loop.run_loop("t", max_requests=1)["status"]
"""
    subprocess.run(
        [sys.executable, "-c", program], check=True, env={**os.environ, "PYTHONPATH": str(ROOT)}
    )
    assert [request["temperature"] for request in server.requests] == [0.25, loop.MAKER_TEMPERATURE]


@pytest.mark.parametrize("mistake", ["undefined_name", "int('x')", "open('no/such/file')"])
@pytest.mark.parametrize(
    "before", ["    passed = read_verdict(review)", '    write_page("STATE.md"']
)
def test_a_mistake_in_an_edit_shows_its_traceback_and_the_run_is_saved(
    server, script, mistake, before
):
    broken = edited_lesson((before, f"    state['rounds'] and {mistake}\n{before}"))
    server.says(maker=map(version, range(2)), checker=["REJECTED\nNo.", "APPROVED"])
    run = script(broken, "t")
    assert run.code == 3 and "Traceback" in run.said and f"and {mistake}" in run.said
    assert (script("loop.py", "--resume").code, len(server.requests)) == (0, 4)


@pytest.mark.parametrize("words", [["t", "--report"], ["--report"]])
def test_rewording_state_md_does_not_break_the_report(script, words):
    edits = [
        ('f"Status: ', 'f"Outcome is '),
        ('f"## Round {', 'f"### Try {'),
        ('f"Result: ', 'f"So: '),
    ]
    reworded = edited_lesson(*edits)
    assert script(reworded, "t").code == script(reworded, *words).code == 0
    assert "Outcome is approved" in read("STATE.md") and "Used: " in read("STATE.md")
    assert all(s in read("REPORT.md") for s in ("Status: approved", "Round 1: APPROVED", "> Fine."))


def test_an_edit_can_teach_the_verdict_reader_a_word(server, script):
    server.says(checker=["LGTM"])
    taught = edited_lesson(('first_line == "APPROVED"', 'first_line in ("APPROVED", "LGTM")'))
    assert (script(taught, "t").code, len(server.requests)) == (0, 2)


def test_alone_it_does_the_main_job_and_loses_no_earlier_file(server, alone):
    names = ["STATE.md", "REPORT.md", "solution.py"]
    for name in names:
        write(name, f"old {name}")
    replies = [finishing(block(BAD), "length"), block("def f(:\n"), block(BAD), block(GOOD)]
    server.says(
        maker=[failing(502, "Down"), *replies], checker=["Hm \x1b[2J", "REJECTED", "**APPROVED**"]
    )
    run = alone("Write add", "--model", "m", "--report")
    assert (run.code, read("solution.py"), "\x1b" in run.said) == (0, GOOD, False)
    assert "approved after 4 round(s)" in run.said and "def f(:" in server.to("maker")[3]
    assert "Status: approved" in read("STATE.md") and "> Fine." in read("REPORT.md")
    assert sorted(map(read, Path().glob("*.bak"))) == sorted(f"old {name}" for name in names)
    assert alone("--report").code == 0 and server.roles[-2:] == ["summarizer"] * 2
    assert not Path(".loop").exists()


@pytest.mark.parametrize(
    ("review", "code"),
    [("REJECTED", 1), ("Hm.", 3), (finishing("APPROVED", "length"), 3), (failing(401, "No"), 3)],
)
def test_alone_it_fails_closed_and_keeps_the_draft(server, alone, review, code):
    server.says(checker=[review])
    run = alone("t", "--max-rounds", 1)
    assert (run.code, "Traceback" in run.said, Path("solution.py").exists()) == (code, False, False)
    assert "return a + b" in read("STATE.md") and server.roles.count("maker") == 1


@pytest.mark.parametrize(
    "words", [["t", "--test", "exit 1"], ["--resume"], ["-"], ["t", "--max", "1"]]
)
def test_alone_it_refuses_any_other_option_and_names_the_cure(server, alone, words):
    run = alone(*words)
    assert (run.code, server.requests, os.listdir()) == (2, [], ["loop.py"])
    assert "maker_checker.bundle" in run.said


def test_alone_a_narrow_console_does_not_end_the_run(server, alone, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    server.says(checker=["APPROVED\n日本"])
    assert alone("t").code == 0 and "日本" in read("STATE.md")


def test_alone_from_python_it_ignores_no_option_either(server, alone):
    code = "import loop\ntry: loop.run_loop('t', test='exit 1')\nexcept ValueError: exit(7)"
    assert (subprocess.run([sys.executable, "-c", code]).returncode, server.requests) == (7, [])
