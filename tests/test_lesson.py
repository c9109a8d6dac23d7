"""loop.py is the code that really runs: in a clone, under another name, and copied alone."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from harness import (
    BAD,
    GOOD,
    KEY,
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


@pytest.fixture
def alone(script):
    """Run a copy of loop.py that has no package beside it."""
    shutil.copy(ROOT / "loop.py", "loop.py")
    return lambda *words: script(Path("loop.py").resolve(), *words)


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


def test_a_renamed_function_that_the_package_needs_is_named(server, script):
    path = edited_lesson()
    write(path, read(path).replace("has_a_file", "take_the_code"))
    run = script(path, "t")
    assert (run.code, server.requests) == (2, []) and "no longer has has_a_file" in run.said


@pytest.mark.parametrize("mistake", ["undefined_name", "open('no/such/file')"])
@pytest.mark.parametrize("before", ["    passed = read(review)", '    write_page("STATE.md"'])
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
    assert all(s in read("REPORT.md") for s in ("is approved", "| 1 | APPROVED", "> Fine."))


@pytest.fixture(params=["alone", "in a clone"])
def learner(request, script):
    """Run an edited loop.py. An edit must count with the package beside it, and without."""

    def run(*edits):
        path = edited_lesson(*edits)
        return script(path.replace("alone.py").resolve() if request.param == "alone" else path, "t")

    return run


def reading_files(body):
    return "CHECKS = [", f"def has_a_file(state, this, ask):\n{body}\nCHECKS = ["


def test_an_edit_can_read_the_file_from_tags(server, learner):
    server.says(maker=[block(BAD), f"Not {block(BAD)} but <code>{GOOD}</code>"])
    tags = """\
    found = re.search("(?s)<code>(.*)</code>", this["maker_output"])
    this["candidate"] = found[1] if found else ""
    return Verdict(bool(found), "" if found else "Use code tags.")
"""
    assert (learner(reading_files(tags)).code, read("solution.py")) == (0, GOOD)
    assert server.roles == ["maker", "maker", "checker"] and "code tags" in server.to("maker")[1]


def test_an_edit_can_take_the_first_block(server, learner):
    server.says(maker=[f"{block(GOOD)}\nOr:\n{version(2, BAD)}"])
    first = """\
    this["candidate"] = FENCED_BLOCK.findall(this["maker_output"])[0][1]
    return Verdict(True)
"""
    assert learner(reading_files(first)).code == 0
    assert (read("solution.py"), server.roles) == (GOOD, ["maker", "checker"])


@pytest.mark.parametrize(
    ("edit", "review"),
    [
        (('answer == "APPROVED"', 'answer in ("APPROVED", "LGTM")'), "LGTM"),
    ],
)
def test_an_edit_can_make_a_yes_of_what_was_unclear(server, learner, edit, review):
    server.says(checker=[review])
    assert (learner().code, len(server.requests)) == (3, 3)
    assert (learner(edit).code, len(server.requests)) == (0, 5)


def test_an_edit_can_make_the_verdict_reader_stricter(server, learner):
    server.says(checker=["APPROVED", "SHIP IT"])
    run = learner(('answer == "APPROVED"', 'answer == "SHIP IT"'))
    assert (run.code, server.roles) == (0, ["maker", "checker", "checker"])


@pytest.mark.parametrize(
    "quoted", [" `</think>APPROVED", ".</think>APPROVED", "\n</think>\nAPPROVED"]
)
def test_thinking_is_only_what_a_reply_opens_with(server, learner, quoted):
    code = f'{GOOD}END = "</think>"\n'
    server.says(maker=[block(code)], checker=[f"REJECTED\nIt fails on this{quoted}"])
    assert learner().code == 1 and server.roles[:2] == ["maker", "checker"]


def test_the_finish_marker_alone_is_an_approval(server, learner):
    server.says(checker=["[[FINISHED]]"])
    assert (learner().code, server.roles) == (0, ["maker", "checker"])


def test_an_edit_can_name_the_output_file(learner):
    assert learner(('OUTPUT_FILE = "solution.py"', 'OUTPUT_FILE = "answer.py"')).code == 0
    assert read("answer.py") == GOOD and not Path("solution.py").exists()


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
    server.says(checker=["APPROVED\n日本", "APPROVED"])
    assert alone("t").code == 0 and "日本" in read("STATE.md")


def test_alone_from_python_it_ignores_no_option_either(server, alone):
    code = "import loop\ntry: loop.run_loop('t', test='exit 1')\nexcept ValueError: exit(7)"
    assert (subprocess.run([sys.executable, "-c", code]).returncode, server.requests) == (7, [])


def test_a_stop_that_a_learner_raises_saves_the_run_and_shows_no_traceback(server, capsys):
    def gives_up(state, this, ask):
        raise loop.Stop("Enough.")

    state = loop.run_loop("t", checks=[gives_up])
    assert (state["status"], state["reason"], capsys.readouterr().err) == ("error", "Enough.", "")
    assert "a + b" in read("STATE.md")


def test_in_a_clone_every_function_is_still_the_one_that_the_learner_reads(server):
    loop.run_loop("t")
    defined = re.findall(r"^def (\w+)", read(ROOT / "loop.py"), re.M)
    files = {inspect.unwrap(getattr(loop, name)).__code__.co_filename for name in defined}
    assert files == {loop.__file__}


@pytest.mark.parametrize(
    ("review", "verdict"),
    [
        ("**APPROVED**\n", True),
        ("Approved.", True),
        ("Rejected, as it subtracts.", False),
        ("<think>REJECTED?</think>APPROVED.", True),
        ('{"decision": "PASS", "confidence": 0.9, "score": 92, "issues": []}', True),
        ('```json\n{\n  "verdict": "APPROVED"\n}\n```', True),
        ('{"verdict": "APPROVED", "issues": ["It crashes."]}', None),
        ('{"decision": "FAIL", "score": 85}', False),
        ("APPROVED\nIt crashes on an empty list.", None),
        (f"APPROVED{loop.CUT_OFF}", None),
        ("REJECTED: it subtracts.", False),
    ],
)
def test_the_public_reader_takes_a_yes_only_if_it_stands_alone(review, verdict):
    assert loop.read_verdict(review) is verdict


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_outside_a_run_a_key_comes_from_dotenv_and_is_hidden(server, capsys, monkeypatch, encoding):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Path(".env").write_bytes(f'LOOP_API_KEY="{KEY}"\r\nOTHER=1\r\n'.encode(encoding))
    server.says(maker=[f"Your key is {KEY}, I see.", failing(401, f"{KEY} is wrong")])
    ask = partial(loop.call_agent, loop.connect(), "Poet", "Rhyme.", [loop.user("Hi")])
    reply = ask()
    with pytest.raises(RuntimeError, match="is wrong") as refusal:
        ask()
    assert server.requests[0]["key"] == f"Bearer {KEY}"
    assert KEY not in reply + str(refusal.value) + capsys.readouterr().out
