"""The docs say what loop.py does."""

import re
import textwrap

import openrouter
import pytest
from harness import ROOT, read

import loop

SOURCE = read(ROOT / "loop.py")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HELLO, *QUOTES = re.findall(r"```python\n(.*?)```", read(ROOT / "docs/tutorial.md"), re.S)


@pytest.mark.parametrize("quote", QUOTES, ids=lambda quote: quote[:25])
def test_the_tutorial_quotes_loop_py_word_for_word(quote):
    assert any(textwrap.indent(quote, " " * indent) in SOURCE for indent in (0, 4, 8))


def test_the_tutorials_first_program_runs(server, monkeypatch):
    local = openrouter.OpenRouter(api_key="none", server_url=server.url)
    monkeypatch.setattr(openrouter, "OpenRouter", lambda api_key: local)
    monkeypatch.setenv("OPENROUTER_API_KEY", "none")
    exec(HELLO, names := {})
    assert "def add" in names["reply"]


def test_the_reference_lists_every_option_and_public_name():
    reference = read(ROOT / "docs/reference.md")
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", reference, re.M))
    flags = set(re.findall(r"\[(--[\w-]+)", loop.make_parser().format_usage()))
    assert set(re.findall(r"--[\w-]+", first_cells)) == flags | {"--help"}
    assert {"--" + name.replace("_", "-") for name in loop.Options._fields} < flags
    assert all(f"`{name}" in first_cells for name in loop.__all__)


def test_the_reference_gives_the_true_defaults():
    rows = re.findall(r"`--([\w-]+) .*Default (\d+)", read(ROOT / "docs/reference.md"))
    assert len(rows) == 3
    assert all(getattr(loop.Options(), f.replace("-", "_")) == int(n) for f, n in rows)


def test_troubleshooting_quotes_real_messages_and_has_each_server_failure():
    cells = re.findall(r"^\| (`.*?) \|", read(ROOT / "docs/troubleshooting.md"), re.M)
    messages = re.findall(r"`(.*?)`", " ".join(cells))
    assert [message for message in messages if message not in SOURCE] == []
    specific = [message for message in messages if len(message) > 10]
    assert all(any(m in advice for m in specific) for advice in loop.HOPELESS.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", read(target), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
