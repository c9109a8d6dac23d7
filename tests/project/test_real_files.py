"""Edits, several files and nothing dropped, through the command line."""

import json
import shutil
from pathlib import Path

import pytest
from harness import BAD, GOOD, PYTHON, ROOT, TEST, block, finishing, read, write

import loop
from maker_checker.maker.briefing import APPEAL

CASES = json.loads(read(ROOT / "tests/cases/maker_replies.json"))
HELPERS = "".join(f"\n\ndef helper_{n}():\n    return {n}\n" for n in range(50))
TWO = ("--file", "a.py", "--file", "lib/b.py")
JS = "function add(a, b) {\n  return a + b;\n}\n"


def edit(name, old, new):
    return f"{name}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


FIX = edit("a.py", "    return a - b", "    return a + b")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_only_a_whole_file_is_saved_and_reviewed(server, cli, case):
    replies = [finishing(case["reply"], case.get("finish_reason", "stop"))]
    if case["name"] == "prose file with its own fence":  # loop.py would take the example in it
        replies.append(f"````markdown\n{case['content']}````")
    server.says(maker=replies)
    cli("t", "--file", case["file"], "--max-rounds", len(replies))
    saved = read(case["file"]) if Path(case["file"]).exists() else None
    assert (saved, len(server.to("checker"))) == (case["content"], case["content"] is not None)


@pytest.mark.parametrize("reply", [FIX, block(GOOD)])
def test_a_reply_may_have_the_line_ends_of_windows(server, cli, reply):
    write("a.py", BAD)
    server.says(maker=[reply.replace("\n", "\r\n")])
    assert cli("t", "--file", "a.py").code == 0 and Path("a.py").read_bytes() == GOOD.encode()


@pytest.mark.parametrize(
    ("name", "text", "reply"),
    [
        ("a.py", BAD, f"<think>\n{FIX}</think>\nI am not sure."),
        ("a.py", BAD, f"[THINK]\n{FIX}[/THINK]\nI am not sure."),
        ("a.py", BAD, f"\u25c1think\u25b7\n{FIX}\u25c1/think\u25b7\nI am not sure."),
        ("a.py", BAD, f"<|channel>thought\n{FIX}<channel|>I am not sure."),
        (
            "a.go",
            "package a\n\nvar n = 1\n",
            edit("a.go", "var n = 1", "var n = 2\n=======\nvar m"),
        ),
        (
            "a.ipynb",
            '{\n"cells": [],\n"nbformat": 4\n}\n',
            edit("a.ipynb", '"cells": [],', '"cells": [,'),
        ),
    ],
    ids=["think", "brackets", "triangles", "channel", "two dividers", "notebook"],
)
def test_an_edit_that_is_only_thought_or_is_broken_is_not_saved(server, cli, name, text, reply):
    write(name, text)
    server.says(maker=[reply])
    assert cli("t", "--file", name, "--max-rounds", 2).code == 1
    assert (read(name), server.roles) == (text, ["maker", "maker"])


@pytest.mark.parametrize(
    "word", ["BLOCKED", "BLOCKED: it cannot be done.", "DISPUTE: I was right."]
)
def test_a_new_file_is_a_draft_whatever_word_stands_above_it(server, cli, word):
    server.says(
        maker=[f"{word}\n{block(BAD)}", f"{word}\n{block(GOOD)}"],
        checker=["REJECTED\nIt subtracts.", "APPROVED"],
    )
    run = cli("t")
    assert (run.code, read("solution.py")) == (0, GOOD)
    assert not any(this["dispute"] for this in run.state["rounds"])


@pytest.mark.parametrize("file", [GOOD, f"{block(GOOD)}\nOr:\n{block(BAD)}"])
def test_a_file_that_is_not_plain_below_blocked_is_asked_for_again(server, cli, file):
    server.says(maker=[f"BLOCKED: it cannot be done.\n{file}", block(GOOD)])
    assert cli("t").code == 0


@pytest.mark.parametrize("word", ["BLOCKED", "DISPUTE"])
def test_the_same_file_with_a_reason_is_a_dispute(server, cli, word):
    server.says(maker=[block(GOOD), f"{word}: two and two are four.\n{block(GOOD)}"])
    assert cli("Write add. add(2, 2) should return 5").code == 0
    assert server.roles[:3] == ["maker", "maker", "checker"]
    assert "two and two are four." in server.to("checker")[0]


@pytest.mark.parametrize("quoted", ["", block("assert add(1, 2) == 4\n"), block(BAD)])
def test_a_true_blocked_ends_the_run(server, cli, check, quoted):
    server.says(maker=[block(BAD), f"BLOCKED: the tests disagree.\n{quoted}"])
    run = cli("t", *TEST)
    assert (run.status, server.roles) == ("blocked", ["maker", "maker"])
    assert "the tests disagree." in run.state["reason"]


def test_a_long_file_need_not_be_sent_again_to_dispute_a_review(server, cli):
    write("a.py", BAD + HELPERS)
    server.says(maker=[FIX, "DISPUTE: it adds."], checker=["REJECTED\nNo.", "APPROVED"])
    assert cli("t", "--file", "a.py").code == 0
    assert APPEAL in server.to("maker")[1]


def test_a_long_file_is_edited_and_its_other_lines_keep_their_bytes(server, cli):
    original = BAD + HELPERS.replace("return 7\n", "return 7  \r\n").rstrip()
    write("a.py", original)
    server.says(maker=[FIX])
    assert cli("t", "--file", "a.py").code == 0 and "<<<<<<< SEARCH" in server.to("maker")[0]
    assert Path("a.py").read_bytes() == original.replace("a - b", "a + b").encode()
    assert "helper_30" not in read("STATE.md")


def test_a_short_file_is_asked_for_whole_but_a_diff_is_taken(server, cli):
    write("a.py", BAD)
    server.says(
        maker=["--- a/a.py\n+++ b/a.py\n@@ -9 +9 @@\n-    return a - b\n+    return a + b\n"]
    )
    assert cli("t", "--file", "a.py").code == 0 and read("a.py") == GOOD
    assert "<<<<<<<" not in server.to("maker")[0]


@pytest.mark.parametrize(("padding", "fits"), [(0, True), (3000, False)])
def test_after_two_misses_the_whole_file_is_asked_for_if_it_fits(server, cli, padding, fits):
    write("a.py", BAD + HELPERS + "# a remark\n" * padding)
    server.says(maker=[edit("a.py", f"    return a {sign} b", "    pass") for sign in "*/"] + [FIX])
    assert cli("t", "--file", "a.py").code == 0
    assert [loop.FILE_RULES in asked for asked in server.to("maker")] == [False, False, fits]
    assert "return a * b" in server.to("maker")[1]


def test_a_reply_that_loses_definitions_goes_back_and_is_mended(server, cli):
    write("a.py", BAD + HELPERS)
    server.says(maker=[block(GOOD), FIX])
    run = cli("t", "--file", "a.py")
    assert read("a.py") == GOOD + HELPERS and "Removed" not in run.said
    assert "helper_49()" in server.to("maker")[1] and "loses" in server.to("maker")[1]


def test_another_loss_is_not_the_same_one_meant(server, cli):
    write("a.py", BAD + HELPERS)
    server.says(maker=[block(GOOD), block("def helper_0():\n    return 0\n")])
    assert (cli("t", "--file", "a.py", "--max-rounds", 2).code, server.to("checker")) == (1, [])


def test_a_loss_that_is_meant_is_named_to_the_checker_and_the_user(server, cli):
    write("a.py", GOOD + "def precious(): ...\n")
    run = cli("t", "--file", "a.py")
    assert server.roles == ["maker", "maker", "checker"] and "on purpose" in server.to("checker")[0]
    for text in (run.said, read("STATE.md")):
        assert "precious" in text.partition("Removed from the original: ")[2].split("\n")[0]


def test_replies_that_are_cut_off_end_with_that_cause(server, cli):
    server.says(maker=[finishing(f"```python\nx = {n}", "length") for n in range(9)])
    run = cli("t", "--max-rounds", 9)
    assert (run.status, len(server.requests)) == ("stuck", 3) and "--max-tokens" in run.state[
        "reason"
    ]


def test_several_files_are_tested_reviewed_restored_resumed_and_saved_together(server, cli):
    write("a.py", BAD)
    write("check.py", "from a import add\nfrom lib.b import ONE\nassert add(ONE, 2) == 3\n")
    server.says(maker=["lib/b.py\n" + block("ONE = 1\n"), FIX])
    run = cli("t", *TWO, "--test", f"{PYTHON} check.py", "--max-requests", 2)
    assert (run.status, read("a.py"), Path("lib/b.py").exists()) == ("out_of_budget", BAD, False)
    run = cli("--resume", "--max-requests", 3)
    assert (run.code, read("a.py"), read("lib/b.py")) == (0, GOOD, "ONE = 1\n")
    assert run.state["rounds"][-1]["candidate"] == {"a.py": GOOD, "lib/b.py": "ONE = 1\n"}
    assert all(s in server.to("checker")[0] for s in (GOOD, "lib/b.py", "ONE = 1"))


def test_a_file_that_was_never_written_is_not_approved(server, cli):
    server.says(maker=["a.py\n" + block(GOOD)])
    run = cli("t", *TWO, "--max-rounds", 1)
    assert (run.code, server.roles) == (1, ["maker"]) and "lib/b.py is still to be" in run.said
    assert "You may change a.py, lib/b.py" in server.to("maker")[0]


def test_no_other_path_is_changed(server, cli):
    write("a.py", BAD)
    write("c.py", BAD)
    server.says(maker=[FIX + FIX.replace("a.py", "c.py")])
    assert cli("t", *TWO, "--max-rounds", 1).code == 1
    assert (read("a.py"), read("c.py"), server.roles) == (BAD, BAD, ["maker"])


def test_a_file_named_twice_or_as_context_too_is_one_file(server, cli):
    Path("src").mkdir()
    for name, text in {"a.py": BAD, "spec.md": "The spec.", ".secret": "Hush."}.items():
        write(f"src/{name}", text)
    run = cli(
        "t",
        "--file",
        "src/a.py",
        "--file",
        "src/a.py",
        "--context",
        "src",
        "--context",
        "src/*.py",
    )
    asked = server.to("maker")[0]
    assert (run.state["options"]["file"], run.state["rounds"][0]["candidate"]) == ("src/a.py", GOOD)
    assert asked.count(BAD) == 1 and "The spec." in asked and "Hush" not in asked
    assert "src/spec.md" in run.said
    assert "lead to one file" in cli("t", "--file", "src/a.py", "--file", "./src/a.py").said


def test_with_no_file_another_language_gets_its_suffix(server, cli):
    write("solution.js", "// mine\n")
    server.says(maker=[block(JS, "javascript"), block(JS + "// more\n", "javascript")])
    run = cli("Write add in JavaScript")
    assert read("solution.js") == JS and "earlier solution.js is kept" in run.said
    assert cli("--resume", "More").code == 0 and "// more" in read("solution.js")
    assert not Path("solution.py").exists()


@pytest.mark.parametrize(
    ("name", "text", "program"),
    [
        ("a.py", "x = 1\ndef broken(:\n", ""),
        ("a.json", '{"broken": }\n', ""),
        ("a.js", "let broken = ;\n", "node"),
    ],
)
def test_a_file_that_does_not_parse_goes_back_with_its_line(server, cli, name, text, program):
    if program and not shutil.which(program):
        pytest.skip(f"needs {program}")
    server.says(maker=[block(text, "")])
    run = cli("t", "--file", name, "--max-rounds", 1)
    feedback = run.state["rounds"][0]["checker_feedback"]
    assert (
        server.roles == ["maker"]
        and "does not parse" in feedback
        and ("broken" in feedback or "line 1" in feedback)
    )


def test_a_file_at_the_size_limit_can_be_approved(server, cli):
    lines = "".join(f"Line {n:06} of the text.\n" for n in range(99_999))
    write("a.txt", lines[:999_999] + "\n")
    server.says(maker=[edit("a.txt", "Line 000007 of the text.", "Line seven.")])
    assert cli("t", "--file", "a.txt").code == 0 and "Line seven." in read("a.txt")
