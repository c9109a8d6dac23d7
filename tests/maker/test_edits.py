"""SEARCH/REPLACE blocks, unified diffs and replies with several files."""

import difflib
import random
import sysconfig
from pathlib import Path

import pytest
from harness import first_round

ROOT = Path(__file__).parent.parent.parent
OLD = "def add(a, b):\n    return a - b\n\n\ndef half(n):\n    return n / 2\n"
NEW = OLD.replace("a - b", "a + b")
WRONG, RIGHT = "    return a - b\n", "    return a + b\n"
HUNK = f" def add(a, b):\n-{WRONG}+{RIGHT}"
HEADER = "--- a/a.py\n+++ b/a.py\n"
TWO = {"a.py": OLD, "lib/b.py": "LIMIT = 1\n"}


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def block(text, tag="python"):
    return f"```{tag}\n{text}```\n"


class NoFile(Exception):
    """What the Maker was told, when nothing was saved."""


class Miss(NoFile):
    """It was an edit that did not fit."""


@pytest.fixture(autouse=True)
def scripted(server):
    global SERVER
    SERVER = server


def read_reply(reply, files):
    this = first_round(SERVER, reply, files)
    if not this["candidate"]:
        raise (Miss if this["missed"] else NoFile)(this["checker_feedback"])
    return this["candidate"]


def edited(reply, text=OLD, name="a.py"):
    return read_reply(reply, {name: text})


FIX = edit(WRONG, RIGHT)
RAISE = edit("LIMIT = 1\n", "LIMIT = 2\n")


@pytest.mark.parametrize(
    "reply",
    [
        FIX,
        f"a.py\n{FIX}",
        f"**a.py**\n{block(FIX)}",
        f"### File: `./a.py`\n\n{block(FIX, '')}\nThat fixes it.",
        f"To pass test_a.py:\n{block(FIX, 'diff')}",
        block(f"a.py\n{FIX}"),
        block(f"a.py\n{FIX}", "diff"),
        block(f"# a.py\n{FIX}"),
        f"path/to/a.py\n{FIX}",
        f"path/to/file.py\n{FIX}",
        f"```python\n{FIX}",
        FIX.replace("\n", "  \n", 3),
        FIX.replace(" REPLACE", ""),
        f"<<<<< SEARCH\n{WRONG}=======\n{RIGHT}>>>>>>REPLACE",
        FIX + FIX,
        edit(WRONG, "    pass\n") + edit("    pass\n", RIGHT),
        f"<think>\n{edit(WRONG, 'no')}</think>\n{FIX}",
        f"The fault:\n{block(WRONG)}The cure:\n{block(FIX)}Try:\n" + block("add(1, 2)\n"),
        f"{HEADER}@@ -1,2 +1,2 @@\n{HUNK}",
        block(f"diff --git a/a.py b/a.py\nindex 1a..2b 100644\n{HEADER}@@ -1 +1 @@\n{HUNK}", ""),
        block(f"--- a.py\t2020-01-01\n+++ a.py\t2020-01-02\n@@ ... @@\n{HUNK}", "diff"),
        block(f"--- original\n+++ fixed\n@@ -1 +1 @@\n{HUNK}", "diff"),
        block(f"@@\n{HUNK}\n\n def half(n):\n", "diff") + "- it adds",
        block(f"{HEADER}{HUNK}", "diff"),
        block(HUNK, "diff"),
    ],
)
def test_the_form_of_an_edit_is_forgiven(reply):
    assert edited(reply) == NEW


@pytest.mark.parametrize(
    "reply",
    [
        edit("a - b\n", "a + b\n"),
        edit("return a - b\n", "return a + b\n"),
        edit("    return a-b\n", RIGHT),
        edit("def add(a, b):\n    ...\n    return n / 2\n", "x = 1\n"),
        FIX.replace("return a - b", "Return a - b") + edit("def half(n):\n", "def halve(n):\n"),
        edit("def half(n):\n", "def halve(n):\n") + edit("    return a * b\n", RIGHT),
        f"{HEADER}@@ -1,2 +1,2 @@\n def add(x, y):\n-{WRONG}+{RIGHT}",
    ],
)
def test_matching_is_not_forgiven(reply):
    with pytest.raises(Miss, match="does not match a.py"):
        read_reply(reply, {"a.py": OLD})


@pytest.mark.parametrize(
    "reply",
    [
        FIX.replace("SEARCH", "SEARCH\na.py"),
        FIX.replace("SEARCH", "SEARCH a.py"),
        block(FIX.replace(">>>>>>> REPLACE\n", "")),
        "1. Fix it:\n" + "".join(f"   {line}" for line in block(FIX).splitlines(True)),
        block(HUNK.lstrip(), "diff"),
        FIX.replace(">>>>>>>", "=======\n>>>>>>>"),
        edit(block(WRONG), block(RIGHT)),
        f"{HEADER}@@ -90,7 +95,1 @@ def add\n{HUNK}\nThis does two things:\n- it adds",
        f"{HEADER}@@ -1,2 +1,2 @@\n{HUNK}\n- it adds now",
        edit("def add(a, b):\n    return n / 2\n", "x = 1\n"),
    ],
)
def test_an_edit_that_is_not_plain_is_a_miss(reply):
    with pytest.raises(Miss):
        edited(reply)


@pytest.mark.parametrize("name", ["a.go", "a.py", "a.md"])
@pytest.mark.parametrize("new", ["b\n=======\nc\n", "=======\nb\n", "b\n=======\n"])
def test_a_second_divider_saves_nothing(name, new):
    with pytest.raises(Miss, match="exactly one ======="):
        edited(edit("a\n", new), "a\nz\n", name)


def test_more_than_one_match_is_a_miss():
    with pytest.raises(Miss, match="lines 1, 3"):
        edited(edit("x = 1\n", "x = 2\n"), "x = 1\ny = 1\nx = 1  \n")
    with pytest.raises(Miss, match="lines 1, 2"):
        edited(edit("f()\nf()\n", "g()\n"), "f()\nf()\nf()\n")


@pytest.mark.parametrize("reply", [edit("", "x = 1\n"), f"{HEADER}@@ -2,0 +3 @@\n+x = 1\n"])
def test_an_edit_that_quotes_nothing_has_no_place(reply):
    with pytest.raises(Miss):
        edited(reply)


@pytest.mark.parametrize(
    "reply",
    [
        FIX + "<<<<<<< SEARCH\ndef half(n):\n=======\ndef halve(n):\n",
        FIX + "<<<<<<< SEARCH\ndef half(n):\n>>>>>>> REPLACE\n",
        FIX + "def half(n):\n=======\ndef halve(n):\n>>>>>>> REPLACE\n",
        FIX + "<<<<<<<\ndef half(n):\n=======\ndef halve(n):\n",
        FIX + block("-    return n / 2\n+    return n // 2\n", "diff"),
        f"test_a.py\n{FIX}",
        f"../a.py\n{FIX}",
        f"{FIX}\nother/a.py\n{RAISE}",
        f"--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n{HUNK}",
        "--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-def half(n):\n",
        edit(OLD, ""),
        edit(WRONG, "    # ... existing code ...\n"),
    ],
)
def test_a_reply_with_one_bad_edit_changes_nothing(reply):
    with pytest.raises(NoFile):
        edited(reply)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("a\nb\n", "a\n", "\\1 \\g<0> $& {0} %s\n"),
        ("a\nb\nc\n", "b\n", ""),
        ("Title\n=====\ntext\n", "Title\n", "Intro\n=====\n\nTitle\n"),
        ("a\n```sh\nmake\n```\nb\n", "```sh\nmake\n```\n", "```\nmake all\n```\n"),
        ("a\n```sh\nmake\n```\nb\n", "```\nb\n", "make test\n```\nb\n"),
        ("a  \nb\n", "a  \n", "a\n"),
        ("a\fb\u2028c\nd\n", "d\n", "e\n"),
    ],
)
@pytest.mark.parametrize("form", ["{}", "a.md\n```markdown\n{}```"])
def test_any_text_is_spliced_as_it_is(text, old, new, form):
    assert edited(form.format(edit(old, new)), text, "a.md") == text.replace(old, new)


@pytest.mark.parametrize(
    "passage", ["Title\n=======\n", "<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", FIX]
)
def test_text_that_looks_like_an_edit_is_never_cut_at_its_marks(passage):
    with pytest.raises(NoFile):
        edited(edit(passage, "Name\n"), f"a\n{passage}text\n", "a.md")


def test_blanks_at_the_end_of_a_line_do_not_count_and_the_file_keeps_its_ending():
    assert edited(edit("b\nc\n", "x\nc\n"), "a \nb\t\nc  ", "a.txt") == "a \nx\nc"
    diff = "@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+x\n"
    assert edited(diff, "a\nb", "a.txt") == "a\nx"


def test_a_hunk_may_hold_lines_that_look_like_a_header():
    diff = "--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +1,2 @@\n--- old\n+-- new\n go\n"
    assert edited(diff, "-- old\ngo\n", "a.sql") == "-- new\ngo\n"


def test_a_loose_edit_beside_a_file_is_a_miss():
    with pytest.raises(Miss):
        read_reply(block("-a - b\n+a + b\n", "diff") + block(NEW), {"a.py": OLD})


@pytest.mark.parametrize(
    "reply",
    [
        f"a.py\n{FIX}\nlib/b.py\n{RAISE}",
        f"lib\\b.py\n{block(RAISE)}\n**a.py**\n{block(FIX)}",
        f"b.py\n{RAISE}\n`a.py`:\n{FIX}",
        f"{HEADER}@@ -1 +1 @@\n{HUNK}--- a/lib/b.py\n+++ b/lib/b.py\n"
        "@@ -1 +1 @@\n-LIMIT = 1\n+LIMIT = 2\n",
        f"a.py\n{block(FIX)}\nlib/b.py\n" + block("LIMIT = 2\n"),
        f"a.py\n{block(NEW)}\nlib/b.py\n{RAISE}",
        f"1. `a.py`:\n{block(NEW)}\n2. `lib/b.py`:\n" + block("LIMIT = 2\n"),
    ],
)
def test_several_files_change_together(reply):
    assert read_reply(reply, TWO) == {"a.py": NEW, "lib/b.py": "LIMIT = 2\n"}


def test_one_block_must_not_hold_several_files():
    reply = block(f"# a.py\n{NEW}\n# lib/b.py\nLIMIT = 2\n")
    with pytest.raises(NoFile, match="a.py or lib/b.py"):
        read_reply(reply, TWO)
    remark = f"{NEW}# lib/b.py\nSEE = 1\n"
    assert read_reply(f"a.py\n{block(remark)}", TWO) == TWO | {"a.py": remark}


def test_a_file_that_is_not_mentioned_stays_and_no_other_is_added():
    reply = f"a.py\n{block(NEW)}\nc.py\n" + block("LIMIT = 2\n")
    assert read_reply(reply, TWO) == TWO | {"a.py": NEW}


def test_an_example_beside_edits_replaces_no_file():
    example = block("print(LIMIT)\n")
    assert read_reply(f"a.py\n{FIX}\nWith b.py, try:\n{example}", TWO) == TWO | {"a.py": NEW}


def test_a_path_holds_for_the_edits_below_it():
    twins = {"a.py": "x = 1\ny = 1\n", "b.py": "x = 1\ny = 1\n"}
    edits = edit("x = 1\n", "x = 2\n") + edit("y = 1\n", "y = 2\n")
    assert read_reply(f"b.py\n{edits}", twins) == twins | {"b.py": "x = 2\ny = 2\n"}
    for reply in (edits, f"b.py\n{edits}".replace("REPLACE\n<", "REPLACE\nNow in a.py:\n<")):
        with pytest.raises(NoFile, match="needs its path"):
            read_reply(reply, twins)


def test_blocks_under_their_paths_need_no_language():
    files = {"a.js": "let a;\n", "b.md": "Notes\n"}
    reply = "".join(f"{name}\n{block(text, '')}" for name, text in files.items())
    assert read_reply(reply, dict.fromkeys(files, "")) == files


def test_a_block_that_could_be_either_file_is_not_guessed():
    with pytest.raises(NoFile, match="a.py or lib/b.py"):
        read_reply(block("x = 1\n"), TWO)


def test_a_document_with_fences_may_come_beside_code():
    page = "# Sums\n\nRun:\n\n```\npython a.py\n```\n"
    reply = f"My notes.md\n````markdown\n{page}````\na.py\n{block(NEW, '')}"
    files = read_reply(reply, {"a.py": "", "My notes.md": ""})
    assert files == {"a.py": NEW, "My notes.md": page}


def real_files():
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    return [*random.Random(2).sample(library, 4), ROOT / "README.md"]


@pytest.mark.parametrize("path", real_files(), ids=lambda path: path.name)
def test_an_edit_to_a_real_file_changes_exactly_its_lines(path):
    text, dice = path.read_text(encoding="utf-8"), random.Random(path.name)
    lines = text.removesuffix("\n").split("\n")
    for _ in range(2):
        at = dice.choice([n for n, line in enumerate(lines) if line.strip()])
        changed = [*lines[:at], "changed = True", *lines[at + 1 :]]
        start = max(0, at - 2)
        old, new = ("\n".join(each[start : at + 3]) + "\n" for each in (lines, changed))
        if f"\n{text}".count(f"\n{old.strip(chr(10))}\n") != 1:
            continue
        diff = "\n".join(difflib.unified_diff(lines, changed, path.name, path.name, lineterm=""))
        for reply in (edit(old, new), block(edit(old, new)), diff, block(f"{diff}\n", "diff")):
            assert edited(reply, text, path.name) == "\n".join(changed) + "\n"
