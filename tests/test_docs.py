"""The docs say what the program does, and the tutorial's experiments work."""

import ast
import re
import textwrap

import pytest
from harness import GOOD, ROOT, block, edited_lesson, read, version

import loop
from maker_checker.basics.parsing import parse_python

LESSON = read(ROOT / "loop.py")
SOURCE = LESSON + "".join(map(read, ROOT.glob("maker_checker/**/*.py")))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
HARSH, CARELESS, HELLO, CHECK, AGENT, QUOTE, RULE = re.findall(
    r"```python\n(.*?)```", read(ROOT / "docs/tutorial.md"), re.S
)


def with_experiment(code):
    """A copy of loop.py with the code in place of the assignment that its last line makes."""
    name = code.splitlines()[-1].split()[0]
    [old] = [n for n in parse_python(LESSON).body if ast.unparse(n).startswith(f"{name} = ")]
    return edited_lesson((ast.get_source_segment(LESSON, old), code))


def test_the_tutorial_quotes_run_loop_word_for_word():
    assert textwrap.indent(QUOTE, " " * 8) in LESSON


def test_the_tutorials_first_program_runs(server):
    exec(HELLO, names := {})
    assert "def add" in names["reply"]


def test_the_tutorials_maker_is_told_nothing_against_its_prompt(server, script):
    assert script("loop.py", "t").code == script(with_experiment(CARELESS), "--again").code == 0
    system, request = (message["content"] for message in server.requests[2]["messages"])
    assert system == CARELESS.split('"')[1] and len(request) < 100 + len(loop.FILE_RULES)


def test_the_tutorials_harsh_checker_meets_the_same_draft_and_its_own_checks(server, script):
    harsh = "REJECTED\nIt cannot add.\n" + block("assert add(1, 2) == 3\n")
    server.says(checker=["APPROVED", harsh, "APPROVED"])
    assert script("loop.py", "t").code == 0
    run = script(with_experiment(HARSH), "--again")
    assert (run.code, server.roles) == (0, ["maker", "checker", "checker", "checker"])
    assert "[CHECKER'S CHECKS]" in run.said and "did not reproduce" in server.to("checker")[2]


def test_the_tutorials_agent_alone_costs_a_request_and_is_told_one_thing(server, script):
    server.script = lambda r: "**APPROVED**" if "Teacher" in str(r) else server.next_reply(r)
    assert script("loop.py", "t").code == script(with_experiment(AGENT), "--again").code == 0
    assert len(server.requests) == 3 and "readab" not in str(server.requests[2])
    assert "### Teacher\n\n```text\n**APPROVED**" in read("STATE.md")


@pytest.mark.parametrize("alone", [False, True])
def test_the_tutorials_check_takes_effect(server, script, alone):
    path = with_experiment(CHECK)
    server.says(maker=[block(GOOD), block(f'"""Adds."""\n{GOOD}')])
    run = script(path.rename("alone.py").resolve() if alone else path, "t")
    assert (run.code, server.roles) == (0, ["maker", "maker", "checker"])
    assert all(
        "a docstring." in text for text in (run.said, read("STATE.md"), server.to("maker")[1])
    )


def test_the_tutorials_agent_obeys_the_model_and_the_budget_and_is_resumed(server, script):
    path, lessons = with_experiment(AGENT), ["REJECTED\nToo clever.", "APPROVED"]
    server.says(maker=map(version, range(2)))
    server.script = lambda r: lessons.pop(0) if "Teacher" in str(r) else server.next_reply(r)
    first = script(path, "t", "--model", "m", "--max-requests", 5)
    assert (first.code, len(server.requests)) == (1, 5) and "Too clever." in first.said
    assert (script(path, "--resume", "--max-requests", 6).code, len(server.requests)) == (0, 6)
    assert {request["model"] for request in server.requests} == {"m"}
    assert all(s in read("STATE.md") for s in ("### Teacher", "Too clever."))


@pytest.mark.parametrize("alone", [False, True])
def test_the_tutorials_stop_rule_takes_effect(server, script, alone):
    path = with_experiment(RULE)
    server.says(maker=[block(GOOD), block(GOOD * 3)], checker=["REJECTED"])
    run = script(path.rename("alone.py").resolve() if alone else path, "t")
    assert (run.code, len(server.requests)) == (1, 4)
    assert "has grown" in run.said and "has grown" in read("STATE.md")


def test_the_reference_lists_every_option_and_public_name(script):
    reference = read(ROOT / "docs/reference.md")
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", reference, re.M))
    flags = set(re.findall(r"\[(--[\w-]+)", script("loop.py", "--help").said))
    assert set(re.findall(r"--[\w-]+", first_cells)) == flags | {"--help"}
    assert all(f"`{name}" in first_cells for name in loop.__all__)


def test_the_references_batch_runs(server, capsys):
    batch = re.findall(r"```python\n(.*?)```", read(ROOT / "docs/reference.md"), re.S)[1]
    exec(batch.replace("is_prime(9) == False", "add(1, 2) == 3"), {})
    said = capsys.readouterr().out
    assert said == "prime approved ['review', 'examples']\nmean approved ['review']\n"


def test_the_reference_gives_the_true_defaults(server):
    rows = re.findall(r"`--([\w-]+) .*Default (\d+)", read(ROOT / "docs/reference.md"))
    assert len(rows) == 3
    options = loop.run_loop("t")["options"]
    assert all(options[f.replace("-", "_")] == int(n) for f, n in rows)


def test_the_table_of_failures_quotes_real_messages():
    messages = re.findall(r"^\| `(.*?)` \|", read(ROOT / "docs/models.md"), re.M)
    assert messages and [message for message in messages if message not in SOURCE] == []


def test_the_manual_stays_short():
    pages = [page for page in PAGES if page.name != "CHANGELOG.md"]
    assert len(pages) <= 10 and sum(len(read(page).split()) for page in pages) <= 11_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", read(target), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
