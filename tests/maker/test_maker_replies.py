"""Which part of a Maker's reply is a whole file, and is it sound? The cases are model-labelled."""

import contextlib
import random
import sysconfig
from pathlib import Path

import pytest
from harness import first_round

import loop

ROOT = Path(__file__).parent.parent.parent
GOOD = "def add(a, b):\n    return a + b\n"
BAD = "def add(a, b):\n    return a - b\n"
JS = "function add(a, b) {\n  return a + b;\n}\n"
DOC = "# Setup\n\n```sh\nmake\n```\n\nDone.\n"
BARE_DOC = "# Setup\n\nRun:\n\n```\nmake\n```\n\nThen:\n```\nmake test\n```\n"
BARE_FENCES = 'def usage():\n    return """\n```\nmake\n```\n"""\n'
LONG_TEST = "def test_add():\n" + "    assert add(1, 2) == 3\n" * 5
HERE_DOCUMENT = "#!/bin/sh\ncat <<'END'\n```\nmake\n```\nEND\necho done\n"
COMMENTED = f"/*\n```\nadd(1, 2)\n```\n*/\n{JS}"
WORKFLOW = "body: |\n  ```\n  make\n  ```\nname: x\n"
AN_EDIT = "<<<<<<< SEARCH\nold\n=======\nnew\n>>>>>>> REPLACE\n"
A_DIFF = "--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-old\n+new\n"
PAD = "class Pad:\n    def clear(self):\n        self.save()\n\n    def save(self):\n        pass\n"


def block(text, tag="python"):
    return f"```{tag}\n{text}```"


class NoFile(Exception):
    """What the Maker was told, when nothing was saved."""


@pytest.fixture
def file_in(server):
    """What a run makes of a reply."""

    def read(reply, name, original=""):
        this = first_round(server, reply, {name: original})
        if not this.get("candidate"):
            raise NoFile(this["checker_feedback"])
        return this["candidate"]

    return read


@pytest.mark.parametrize(
    ("name", "reply", "content"),
    [
        ("a.py", block(GOOD, "py"), GOOD),
        ("a.py", block(GOOD, "Python3"), GOOD),
        ("a.py", block(GOOD, 'python title="a.py"'), GOOD),
        ("a.py", block(GOOD, "python:a.py"), GOOD),
        ("a.py", block(GOOD, "python3.12"), GOOD),
        ("a.py", block(GOOD, "a.py"), GOOD),
        ("a.py", block(GOOD, ""), GOOD),
        ("a.py", block(f"# add.py\n{GOOD}"), f"# add.py\n{GOOD}"),
        ("src/a.py", f"**a.py**\n{block(GOOD)}", GOOD),
        ("a.py", f"### Using `operator.add`\n{block(GOOD)}", GOOD),
        ("a.py", f"### `maths.add`\n{block(GOOD)}", GOOD),
        ("a.py", f"~~~python\n{GOOD}~~~", GOOD),
        ("a.py", f"{block(GOOD)}\n```", GOOD),
        ("a.py", f"{block(GOOD)}\n```\n3\n```", GOOD),
        ("a.py", f"{block(GOOD)}\nTests:\n{block(LONG_TEST)}", GOOD),
        ("a.py", f"This passes test_a.py:\n{block(GOOD)}\nUse:\n" + block("add(1, 2)\n"), GOOD),
        ("a.py", block(f'X = """\n{AN_EDIT}"""\n'), f'X = """\n{AN_EDIT}"""\n'),
        ("a.py", block(f'X = """\n{A_DIFF}"""\n'), f'X = """\n{A_DIFF}"""\n'),
        ("a.py", f'X = """\n{A_DIFF}"""\n', f'X = """\n{A_DIFF}"""\n'),
        ("a.py", block('TAG = "<think>x</think>"\n'), 'TAG = "<think>x</think>"\n'),
        ("a.py", "BLOCKED = {1}\n", "BLOCKED = {1}\n"),
        ("a.js", f"Sure!\n{block(JS, 'javascript')}\n```js\nadd(1, 2)\n```", JS),
        ("a.js", f"**Node.js**\n{block(JS, 'js')}", JS),
        ("a.yml", block(WORKFLOW, "yaml"), WORKFLOW),
        ("run.sh", block("echo hi\n", "bash"), "echo hi\n"),
        (".env.example", block("A=1\n", "bash"), "A=1\n"),
        ("fix.patch", block(A_DIFF, "diff"), A_DIFF),
        ("Dockerfile", block("FROM scratch\n", "dockerfile"), "FROM scratch\n"),
        ("requirements.txt", "Here:\n" + block("flask\n", "requirements"), "flask\n"),
        ("a.md", block(DOC, "markdown"), DOC),
        ("a.md", f"Here is the file:\n\n````md\n{DOC}````\n\nEnjoy.", DOC),
        ("a.md", f"## Updated page\n\n{block(DOC, 'markdown')}", DOC),
        ("solution.py", f"**add.py**\n{block(GOOD)}\n**test_add.py**\n{block(LONG_TEST)}", GOOD),
        ("a.rst", "Here you go:\n" + block("Title\n=====\n", "rst"), "Title\n=====\n"),
    ],
)
def test_the_file_is_found_among_everything_else(file_in, name, reply, content):
    assert file_in(reply, name) == content


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("a.py", block(f"a.py\n{GOOD}")),
        ("a.py", f"a.py\n{GOOD}"),
        ("a.py", f"Here it is: ```python\n{GOOD}```"),
        ("a.py", f"```python\n{GOOD.rstrip()}```"),
        ("a.py", f"```python\n{GOOD.rstrip()}```\nUse:\n" + block("add(1, 2)\n")),
        ("a.py", f"{block(GOOD)} That is all."),
        ("a.py", f"A draft:\n{block(BAD)}\n</think>\n{block(GOOD)}"),
        ("a.py", f"Before:\n{block(BAD)}\nAfter:\n{block(GOOD)}"),
        ("a.py", f"## b.py\nA helper.\n{block(PAD)}\n## a.py\nThe sum.\n{block(GOOD)}"),
        ("a.py", f"{block(GOOD)}\nWhat changed:\n" + block("-a - b\n+a + b\n", "diff")),
        ("a.py", block(BARE_FENCES)),
        ("a.py", BARE_FENCES),
        ("a.js", block(f"x = `\n{A_DIFF}`;\n", "js")),
        ("a.py", "BLOCKED: set = {1}\n"),
        ("a.js", JS),
        ("a.js", block(COMMENTED, "js")),
        ("a.js", COMMENTED),
        ("a.yml", WORKFLOW),
        ("a.yml", "Resources:\n  a: 1\n"),
        ("run.sh", block(HERE_DOCUMENT, "bash")),
        ("run.sh", block("ls\n", "") + "\nRun:\n" + block("chmod +x run.sh\n", "sh")),
        ("run.sh", HERE_DOCUMENT),
        ("bin/run", block(HERE_DOCUMENT, "bash")),
        ("a.md", block(BARE_DOC, "markdown")),
        ("a.md", block(BARE_DOC, "md") + "\n\nView it:\n\n" + block("less a.md\n", "")),
        ("a.md", f"**a.md**\n{block(DOC, '')}\n\n### Notes\n\n" + "- A remark.\n" * 200),
        ("a.md", f"Sure! Here it is:\n\n{DOC}\nLet me know what you think."),
        ("a.md", f"Here is the page:\n\n---\n\n{DOC}\n---\n\nI hope this helps!"),
        ("a.md", f"a.md\n\n{DOC}"),
        ("a.md", f"Sure! Below is the revised text.\n\n---\n\n{DOC}\n---\n\nI fixed a typo."),
        ("a.md", block("# Licence\n```\n\nFree to use.\n\n```\n", "markdown")),
        ("a.py", block(GOOD) + "\nIt needs:\n" + block(PAD)),
        ("a.py", block(PAD) + "\nNew:\n" + block("def save(self):\n    pass\n")),
    ],
)
def test_where_the_file_is_not_plain_the_maker_is_asked_again(file_in, name, reply):
    with pytest.raises(NoFile):
        file_in(reply, name)


@pytest.mark.parametrize(
    "text",
    [
        "# Tips\n\n```markdown\n*hi*\n```\n",
        "I am sorry, I cannot come on Monday.\n",
        "# Licence\n```\n\nFree to use.\n\n```\n",
        "```text\nK E T T L E\n```\n\n# Kettle\n",
        "BLOCKED DRAINS\nCall us.\n",
        "Dear Ann,\n\nIt is done.\n\nLet me know if you need more.\n",
        f"# Upgrading\n\n{block(A_DIFF, 'diff')}\n",
        f"# The format\n\n{block(AN_EDIT, '')}\n",
        f"# Files\n\n## setup.py\n\n{block(GOOD)}\n",
        "# Existing code unchanged\n\n```js\n// ... existing code ...\n```\n",
        BARE_DOC,
    ],
)
def test_any_document_can_be_sent_in_a_longer_fence(file_in, text):
    reply = f"````markdown\n{text}````"
    assert file_in(reply, "a.md") == text


def test_a_document_with_a_title_needs_no_fence(file_in):
    assert file_in(BARE_DOC, "a.md") == BARE_DOC


def test_the_text_of_a_lone_block_is_kept_exactly(file_in):
    assert file_in(block(f"\n{GOOD}\n\n"), "a.py") == f"\n{GOOD}\n\n"


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("a.md", DOC),
        ("a.md", f"~~~markdown\n{DOC}~~~"),
        ("a.py", BARE_FENCES.replace("make", "go()")),
        ("a.py", block("ls -l\n", "bash")),
        ("a.js", block("  return a + b;\n", "js")),
        ("a.md", block("BLOCKED: no.\n", "")),
    ],
)
def test_a_lone_block_that_is_not_the_file_is_refused_though_the_lesson_takes_it(
    file_in, name, reply
):
    assert loop.has_a_file({}, {"maker_output": reply}, None).passed
    with pytest.raises(NoFile):
        file_in(reply, name, "x = 1\n")


@pytest.mark.parametrize("reply", [f"<code>{GOOD}</code>", f"{block(GOOD)}\nOr:\n{block(BAD)}"])
def test_a_learner_may_find_the_file_in_another_way(file_in, reply, monkeypatch):
    def has_a_file(state, this, ask):
        this["candidate"] = GOOD
        return loop.Verdict(True)

    monkeypatch.setattr(loop, "CHECKS", [has_a_file, *loop.CHECKS[1:]])
    monkeypatch.setattr(loop, "has_a_file", has_a_file)
    assert file_in(reply, "a.py", BAD) == GOOD


def test_the_lesson_alone_and_the_package_never_save_different_files(file_in):
    pieces = [
        GOOD, PAD, block(GOOD), block(BAD, ""), block(PAD, "py"), block("add(1, 2)\n"),
        block("ls\n", "bash"), block(BARE_FENCES), f"````python\n{BARE_FENCES}````",
        f"~~~python\n{BAD}~~~", block(GOOD, 'python title="a"'), block(f"solution.py\n{BAD}"),
        "```", "```python", "Here:", "solution.py", "b.py", "", "BLOCKED: no.", "DISPUTE: no.",
        *(mark for pair in MARKS for mark in pair),
    ]  # fmt: skip
    dice, both = random.Random(3), 0
    for _ in range(150):
        reply = "\n".join(dice.choices(pieces, k=dice.randint(1, 4)))
        alone = {"maker_output": reply}
        if loop.has_a_file({}, alone, None).passed:
            with contextlib.suppress(NoFile):
                assert file_in(reply, "solution.py") == alone["candidate"], reply
                both += 1
    assert both > 10


PLACEHOLDER = "looks like a placeholder"
MARKS = [
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought", "<channel|>"),
]


@pytest.mark.parametrize(("opener", "closer"), MARKS)
def test_what_is_drafted_in_thought_is_not_read(file_in, opener, closer):
    assert file_in(f"{opener}\n{AN_EDIT}{closer}\n{block(GOOD)}", "solution.py") == GOOD


@pytest.mark.parametrize(("opener", "closer"), MARKS)
@pytest.mark.parametrize(
    "form",
    [
        "\n```python\nMARKS = 'OPENER.CLOSER'\n```\n\n",
        "````md\n```\n```\n```\nCLOSER\n````",
        'NOTE = """\nCLOSER\n"""\n',
        'END = "Done.CLOSER"\n',
        "<<<<<<< SEARCH\nCLOSER\n=======\nend\n>>>>>>> REPLACE\n",
        "# Marks\n\nOPENER\nHm.\nCLOSER\n",
        "```python\nx = 1\n```\nIt stops at CLOSER\n",
    ],
)
def test_a_reply_that_only_mentions_the_marks_is_left_as_it_came(server, form, opener, closer):
    reply = form.replace("OPENER", opener).replace("CLOSER", closer)
    assert first_round(server, reply, {"a.txt": ""})["maker_output"] == reply


def test_the_maker_may_have_its_own_name_only_for_a_file_that_the_user_did_not_name(file_in):
    assert file_in(f"add.py\n{block(GOOD)}", "solution.py", BAD) == GOOD
    with pytest.raises(NoFile, match="maths.py"):
        file_in(f"add.py\n{block(GOOD)}", "maths.py", BAD)


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("a.py", "Sorry"),
        ("a.py", block("# TODO\n")),
        ("a.py", block("# TODO (soon)\n")),
        ("a.py", block("BLOCKED: the tests disagree.\n")),
        ("a.py", block("")),
        ("a.py", f"```python\n{GOOD}"),
        ("a.py", f"<think>\n{block(GOOD)}"),
        ("a.py", block("pip install add\n", "bash")),
        ("a.py", block("-a\n+b\n", "diff")),
        ("a.py", f"test_a.py\n{block(LONG_TEST)}"),
        ("a.py", f"../a.py\n{block(GOOD)}"),
        ("solution.py", f"test_a.py\n{block(LONG_TEST)}"),
        ("a.py", "BLOCKED"),
        ("a.md", "DISPUTE:"),
        ("a.js", "I can't help with that."),
        ("a.js", "Which version of Node do you use?"),
        ("a.js", block("<<<<<<<\nold\n=======\nnew\n>>>>>>>\n", "js")),
        ("a.js", block(JS + AN_EDIT, "js")),
        ("a.js", block("-  return 0;\n+  return 1;\n", "")),
        ("a.js", block(GOOD)),
        ("a.js", block(JS)),
        ("a.md", AN_EDIT),
        ("a.md", block(AN_EDIT, "markdown")),
        ("a.md", "## Changes\n\na.md\n" + block(AN_EDIT, "")),
        ("a.md", block(A_DIFF.replace("x.c", "a.md"), "diff")),
        ("a.md", "b.md\n" + block(DOC, "markdown")),
        ("a.md", "I’m sorry, but I can’t assist with that."),
        ("a.md", "```markdown\n# Half"),
        ("a.md", block("# Title\n```\n" + "a line\n" * 9, "markdown")),
        ("a.md", "# Title\n\n[... the rest of the document]\n"),
        ("a.js", block(JS + "// ... existing code ...\n", "js")),
        ("a.js", block(JS + "/* ... existing code ... */\n", "js")),
        ("a.html", block("<p>\n<!-- ... the rest remains the same -->\n", "html")),
    ],
)
def test_what_is_not_a_file_is_refused(file_in, name, reply):
    with pytest.raises(NoFile):
        file_in(reply, name)


@pytest.mark.parametrize(
    ("line", "is_placeholder"),
    [
        ("# ... (other functions remain the same)", True),
        ("# ... el resto sigue igual", True),
        ("#… 其余不变", True),
        ("# (... as above)", True),
        ("...  # unchanged", True),
        ("x = 1  # ... and so on", True),
        ("{/* ... the rest */}", True),
        ("def f():\n    # TODO: write it\n    pass", True),
        ("# ... the rest of the code\nmain()", True),
        (
            "class A:\n    def on_start(self):\n        # Override this.\n        pass",
            False,
        ),
        ("def hook():\n    # Subclasses may add their own code here.\n    pass", False),
        ("def hook():\n    # A plug-in can do the rest of the work.\n    pass", False),
        ("def f():\n    # Add your code here\n    pass", True),
        ("def on_error(error):\n    # Nothing to do by default.\n    pass", False),
        ("function onStart() {\n  // a hook for plugins\n}", False),
        ("# Try the cache first ...\nx = get()\n# ... and then fall back\nx = x or 1", False),
        ("x = get() or 1  # ... and then fall back", False),
        ("function f(a) {\n  // as before\n}", True),
        ("try {\n} catch (e) {\n  // it may be missing\n}", False),
        ("try:\n    f()\nexcept OSError:\n    # it may be missing\n    pass", False),
        ("# Leave the rest of the string unchanged", False),
        ("# Loading...", False),
        ("# ... and then call half(n)\nhalf(2)", False),
        ("if x:\n    # the rest of it is fine\n    pass", False),
        ("# ... existing code\nmain()", True),
        ("# ... and then fall back", False),
        ("def hook():\n    # Leaves the text unchanged by default.\n    pass", False),
        ("def f():\n    # unchanged\n    pass", True),
        ("# ... other methods remain unchanged\nmain()", True),
        ("# k=1 gives 1\n# k=2 gives 4\n# ...and so on.", False),
        ('x = "a # ... b"', False),
        ("[...rest] = other", False),
        ('HINT = """\n# ... rest unchanged ...\n"""', False),
    ],
)
def test_placeholders_are_known_by_their_shape(fault_in, line, is_placeholder):
    assert (PLACEHOLDER in fault_in("a.txt", f"{GOOD}{line}")) == is_placeholder


@pytest.mark.parametrize(
    "line",
    [
        "# rest unchanged",
        "# Your code here",
        "# helpers omitted for brevity",
        "# [Previous methods remain unchanged]",
        "pass  # implementation same as before",
        "# parse() and render() stay as they were",
        "// le reste ne change pas",
        "<!-- rest of the content remains the same -->",
        "[Rest of the document unchanged]",
        "...",
    ],
)
def test_an_aside_in_place_of_several_lines_is_a_placeholder_in_any_words(fault_in, line):
    assert f"{line!r} {PLACEHOLDER}" in fault_in("a.txt", f"{GOOD}{line}", GOOD + PAD)
    assert fault_in("a.txt", f"{GOOD}{line}\n{PAD}", GOOD + PAD) == ""


@pytest.mark.parametrize("body", ["    # wie zuvor\n    pass\n", "    # ... wie zuvor\n"])
def test_a_comment_in_place_of_a_body_is_a_placeholder_in_any_words(fault_in, body):
    assert f"zuvor' {PLACEHOLDER}" in fault_in("a.py", f"def add(a, b):\n{body}{PAD}", GOOD + PAD)


def test_the_users_own_comment_is_no_placeholder(file_in):
    comment = "# ... rest of the code\n"
    assert file_in(block(GOOD + comment), "a.py", BAD + comment) == GOOD + comment


def real_files():
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    own = [ROOT / "README.md", *ROOT.glob("maker_checker/maker/[pw]*.py")]
    return [*random.Random(1).sample(library, 4), *sorted(own)]


@pytest.mark.parametrize("path", real_files(), ids=lambda path: path.name)
def test_real_files_come_out_unchanged(file_in, path):
    text, name = path.read_text(encoding="utf-8").strip("\n") + "\n", path.name
    dice = random.Random(name)
    for _ in range(2):
        tag = dice.choice(["python" if path.suffix == ".py" else "markdown", path.suffix[1:], ""])
        before = dice.choice(["", "Here is the file:\n\n", f"{name}\n", f"### `{name}`\n\n"])
        after = dice.choice(["", "\n\nThat is all.", f"\n\nTry:\n\n```sh\ncat {name}\n```"])
        assert file_in(f"{before}``````{tag}\n{text}``````{after}", name, text) == text


@pytest.mark.parametrize("word", ["BLOCKED", "DISPUTE"])
@pytest.mark.parametrize(
    "reply",
    [
        "WORD: the tests disagree.",
        "Answer: WORD, the tests disagree.",
        "**WORD**\n\nthe tests disagree.",
        "**WORD:** the tests disagree.",
        "WORD - the tests disagree.",
        "I see two rules.\nWORD: the tests disagree.",
        "```\nWORD: the tests disagree.\n```",
        "```python\nWORD: the tests disagree.\n```",
        f"WORD: the tests disagree.\n{block(GOOD)}",
        f"{block(GOOD)}\nWORD: the tests disagree.",
        "WORD: the tests disagree.\n" + block("print(add(1, 2))\n"),
    ],
)
def test_a_word_may_stand_in_place_of_a_file(server, cli, word, reply):
    server.says(maker=[block(GOOD), reply.replace("WORD", word)], checker=["REJECTED\nNo."])
    last = cli("t", "--max-rounds", 2, "--no-run").state["rounds"][-1]
    assert (last["blocked"] or last["dispute"]) == "the tests disagree."


@pytest.mark.parametrize("word", ["BLOCKED", "DISPUTE: it is right."])
@pytest.mark.parametrize("standing", ["", GOOD, BAD])
def test_a_file_is_read_whatever_word_stands_above_it(file_in, word, standing):
    assert file_in(f"{word}\n{block(GOOD)}", "a.py", standing) == GOOD
    assert file_in(block(f"# {word}\n{GOOD}"), "a.py", standing) == f"# {word}\n{GOOD}"


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("a.md", "# Board\n\nBLOCKED: the parts are late.\n"),
        ("a.py", block(f"{GOOD}BLOCKED: int = 1\n")),
        ("a.js", AN_EDIT.replace("new", "BLOCKED: 1,")),
        ("a.js", "const states = {\n  BLOCKED: 1,\n};\n"),
        ("a.py", "BLOCKED_USERS: list = ["),
    ],
)
def test_the_word_inside_a_file_is_only_text(server, name, reply):
    assert not first_round(server, reply, {name: ""})["blocked"]


@pytest.mark.parametrize(
    ("task", "tag", "suffix"),
    [
        ("Add two numbers", "python", ".py"),
        ("Add two numbers", "javascript", ".js"),
        ("Add two numbers", "bash", ".py"),
        ("Add two numbers", "json", ".py"),
        ("Write fizzbuzz in Rust", "", ".rs"),
        ("Reverse a list in C++.", "", ".cpp"),
        ("Write a C program that counts words", "", ".c"),
        ("write a web server in go", "", ".go"),
        ("Write a bash script that runs a Python program", "bash", ".sh"),
        ("Write a Python script that writes a bash script", "python", ".py"),
        ("Make an HTML page with a clock in JavaScript", "html", ".html"),
        ("Make a landing page for a bakery", "", ".html"),
        ("Port this Python to Go", "go", ".go"),
        ("Port this Go function to Python", "", ".py"),
        ("Write a Node.js script that lists files", "", ".js"),
        ("Write an SQL query for the top ten", "sql", ".sql"),
        ("Write a function that parses an HTML page", "", ".py"),
        ("Make a snake game in JavaScript", "html", ".html"),
        ("I need a shell script to rotate logs", "", ".sh"),
        ("Write a function that counts the lines of a Java file", "", ".py"),
        ("Write a Go function Add(a, b int)", "", ".go"),
        ("In TypeScript, write a debounce", "", ".ts"),
        ("Write a JSON config loader", "python", ".py"),
        ("Convert a CSV file to JSON", "python", ".py"),
        ("Count the comments in Java source files", "python", ".py"),
        ("Count the letters in c, and go on", "", ".py"),
        ("Write a function that counts lines, like wc in bash", "python", ".py"),
        ("Using Python, print a table in Markdown", "python", ".py"),
    ],
)
def test_the_suffix_follows_the_task(server, task, tag, suffix):
    code = {".py": GOOD, ".html": "<p>Hi</p>\n"}.get(suffix, "int x = 1;\n")
    assert (
        first_round(server, block(code, tag), {"solution.py": ""}, task)["name"]
        == f"solution{suffix}"
    )


@pytest.mark.parametrize(("task", "name"), [("Add", "solution.py"), ("Add in js", "solution.js")])
def test_a_test_command_expects_python_unless_the_task_says_otherwise(server, task, name):
    this = first_round(server, block(JS, "js"), {"solution.py": ""}, task, test="python -c 1/0")
    assert this["name"] == name


@pytest.mark.parametrize(
    ("name", "kept", "lost", "phrase"),
    [
        ("a.py", GOOD, PAD + "LIMIT = 3\n", "Pad, clear, save, LIMIT"),
        ("a.py", PAD, "class B:\n    def save(self):\n        pass\n", "save, B"),
        ("a.js", JS, "export const half = (n) => n / 2;\n", "half"),
        ("a.ts", "class A {\n", "  async load(id: string): Promise<void> {\n  }\n", "load"),
        ("a.go", "func a() {\n}\n", "func (p *Pad) Save() error {\n}\n", "Save"),
        ("a.rs", "fn a() {}\n", "pub struct Pad;\npub(crate) fn b() {}\n", "Pad, b"),
        ("a.c", "int a;\n", "static char *name(void)\n{\n}\n", "name"),
        ("A.java", "class A {\n", "  public List<T> all(int n) throws E {\n  }\n", "all"),
        ("a.rb", "def a\nend\n", "def self.b\nend\n", "b"),
        ("a.sh", "echo\n", "usage() {\n  echo\n}\n", "usage"),
        ("a.md", DOC, "## Licence\n", "Licence"),
        ("a.yml", "a: 1\n", "jobs: 2\n", "jobs"),
        ("a.css", "p {\n}\n", "#menu {\n}\n", "#menu"),
        ("a.toml", "[a]\n", "[b.c]\n", "b.c"),
        ("a.json", '{\n  "a": 1,\n', '  "b":2,\n', "b"),
        ("a.txt", "word " * 80, "more " * 120, "about 60% of its text"),
    ],
    ids=lambda value: value[:12],
)
def test_what_went_is_named(fault_in, name, kept, lost, phrase):
    assert f"loses {phrase} of the original" in fault_in(name, kept, kept + lost)
    assert "loses" not in fault_in(name, kept + lost, kept)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.py", "def f(x):\n" + "    x = x + 1\n" * 30, "def f(x):\n    return x + 30\n"),
        ("a.py", "def f():\n    def g():\n        pass\n", "def f():\n    pass\n"),
        ("a.py", f"import os\n{GOOD}", GOOD),
        ("a.js", JS, "const add = (a, b) => a + b;\n"),
        ("a.js", f"if (x) {{\n}}\ntest('a', () => {{\n}});\n{JS}", JS),
        ("a.md", "# Instal\n\n```sh\n# a comment\n```\n", "# Install\n"),
    ],
    ids=lambda value: value[:12],
)
def test_an_ordinary_rewrite_loses_nothing(fault_in, name, before, after):
    assert fault_in(name, after, before) == ""


def test_an_empty_hook_may_take_the_place_of_a_stub(server):
    hook = "def hook():\n    # Subclasses can put code here.\n    pass\n"
    stub = "def hook():\n    raise NotImplementedError\n"
    assert first_round(server, block(hook), {"a.py": stub})["candidate"] == hook
