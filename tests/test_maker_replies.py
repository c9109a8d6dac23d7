"""Which part of a Maker's reply is the file. The cases are model-labelled."""

import json
from pathlib import Path

import pytest
from harness import BAD, GOOD, ROOT, block, finishing, read, write

import loop

CASES = json.loads(read(ROOT / "tests/cases/maker_replies.json"))
JS = "function add(a, b) {\n  return a + b;\n}\n"
DOC = "# Setup\n\n```sh\nmake\n```\n\nDone.\n"
BARE_FENCES = 'def usage():\n    return """\n```\nmake\n```\n"""\n'
LONG_TEST = "def test_add():\n" + "    assert add(1, 2) == 3\n" * 5


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_only_a_whole_file_is_saved_and_reviewed(server, cli, case):
    server.says(maker=[finishing(case["reply"], case.get("finish_reason", "stop"))])
    cli("t", "--file", case["file"], "--max-rounds", 1)
    saved = read(case["file"]) if Path(case["file"]).exists() else None
    assert (saved, len(server.to("checker"))) == (case["content"], case["content"] is not None)


@pytest.mark.parametrize(
    ("name", "reply", "content"),
    [
        ("a.py", block(GOOD, "py"), GOOD),
        ("a.py", block(GOOD, "Python3"), GOOD),
        ("a.py", block(GOOD, 'python title="a.py"'), GOOD),
        ("a.py", block(GOOD, ""), GOOD),
        ("a.py", f"~~~python\n{GOOD}~~~", GOOD),
        ("a.py", f"Here it is: ```python\n{GOOD}```", GOOD),
        ("a.py", f"```python\n{GOOD.rstrip()}```", GOOD),
        ("a.py", f"{block(GOOD)}\n```\n3\n```", GOOD),
        ("a.py", f"{block(GOOD)}\nTests:\n{block(LONG_TEST)}", GOOD),
        ("a.py", f"Before:\n{block(BAD)}\nAfter:\n{block(GOOD)}", GOOD),
        (
            "a.py",
            block("import os\n" + GOOD) + "\nThe key part:\n" + block(GOOD),
            "import os\n" + GOOD,
        ),
        ("a.py", f"A draft:\n{block(BAD)}\n</think>\n{block(GOOD)}", GOOD),
        ("a.py", block(BARE_FENCES), BARE_FENCES),
        ("a.py", BARE_FENCES, BARE_FENCES),
        ("a.py", block('TAG = "<think>x</think>"\n'), 'TAG = "<think>x</think>"\n'),
        ("a.py", "BLOCKED = {1}\n", "BLOCKED = {1}\n"),
        ("a.js", f"Sure!\n{block(JS, 'javascript')}\n```js\nadd(1, 2)\n```", JS),
        ("a.js", JS, JS),
        ("run.sh", block("echo hi\n", "bash"), "echo hi\n"),
        ("Dockerfile", block("FROM scratch\n", "dockerfile"), "FROM scratch\n"),
        ("a.md", block(DOC, "markdown"), DOC),
        ("a.md", f"Here is the file:\n\n````md\n{DOC}````\n\nEnjoy.", DOC),
        ("a.md", "# Tips\n\n```markdown\n*hi*\n```\n", "# Tips\n\n```markdown\n*hi*\n```\n"),
        (
            "a.md",
            "Write this:\n\n```markdown\n*hi*\n```\n",
            "Write this:\n\n```markdown\n*hi*\n```\n",
        ),
        (
            "a.txt",
            "I am sorry, I cannot come on Monday.\n",
            "I am sorry, I cannot come on Monday.\n",
        ),
        ("a.txt", "BLOCKED DRAINS\nCall us.\n", "BLOCKED DRAINS\nCall us.\n"),
    ],
)
def test_the_file_is_found_among_everything_else(name, reply, content):
    assert loop.read_file_from(reply, name) == content
    assert not loop.blocked_reason(reply, loop.language_of(name))


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("a.py", "Sorry"),
        ("a.py", block("# TODO\n")),
        ("a.py", f"```python\n{GOOD}"),
        ("a.py", f"<think>\n{block(GOOD)}"),
        ("a.py", block("pip install add\n", "bash")),
        ("a.py", block("-a\n+b\n", "diff")),
        ("a.py", "BLOCKED"),
        ("a.js", "I can't help with that."),
        ("a.js", "Which version of Node do you use?"),
        ("a.md", "I’m sorry, but I can’t assist with that."),
        ("a.md", "```markdown\n# Half"),
        ("a.md", "# Title\n\n[Rest of the document unchanged]\n"),
        ("a.js", block(JS + "// ... existing code ...\n", "js")),
        ("a.html", block("<p>\n<!-- rest of the content remains the same -->\n", "html")),
    ],
)
def test_what_is_not_a_file_is_refused(name, reply):
    with pytest.raises(loop.NoFile):
        loop.read_file_from(reply, name)


@pytest.mark.parametrize(
    ("line", "is_placeholder"),
    [
        ("# rest unchanged", True),
        ("# ... (other functions remain the same)", True),
        ("# Rest of the code", True),
        ("# (rest of the file is unchanged)", True),
        ("# ... rest of your implementation ...", True),
        ("# Your code here", True),
        ("# helpers omitted for brevity", True),
        ("...  # unchanged", True),
        ("# Leave the rest of the string unchanged", False),
        ("# other characters are unchanged", False),
        ("x = 1  # same as in the spec", False),
        ('HINT = """\n# ... rest unchanged ...\n"""', False),
    ],
)
def test_placeholders_are_told_from_comments(line, is_placeholder):
    assert bool(loop.placeholder_in(f"{GOOD}{line}\n", "", "python")) == is_placeholder


def test_the_users_own_comment_is_no_placeholder(server, cli):
    write("a.py", BAD + "# rest of the code\n")
    server.says(maker=[block(GOOD + "# rest of the code\n")])
    assert cli("t", "--file", "a.py").status == "approved"


@pytest.mark.parametrize(
    ("name", "text"), [("a.py", "def f(:\n"), ("a.py", "return 1\n"), ("a.json", '{"a": }\n')]
)
def test_a_file_that_does_not_parse_goes_back_with_the_reason(server, cli, name, text):
    server.says(maker=[block(text, "")])
    cli("t", "--file", name, "--max-rounds", 2)
    assert server.roles == ["maker", "maker"]
    assert "does not parse" in server.to("maker")[1] and "line 1" in server.to("maker")[1]
