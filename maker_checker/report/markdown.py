"""Text from a model or a user, set in Markdown so that it reads well and does nothing."""

import re
import textwrap

from ..basics.fences import blocks_in
from ..basics.keys import hide_keys
from ..basics.text import fenced, paragraphs
from ..project.languages import SUFFIX_OF, language_of

LONGEST_LINE = 300  # characters of a task or a finding, where it stands on one line
WIDTH = 100  # columns of prose
SIGNS = str.maketrans({sign: f"\\{sign}" for sign in "\\`*[]<|~&"})
LIKE_OURS = ("#", "Task:", "Status:", "Total Rounds:", "Result:")
# Code that Markdown can read in no other way, or else a sign that could begin HTML or a picture.
CODE_OR_SIGN = re.compile(r"(^```\w*\n[^`~]*^```$|`[^`|\n]+`)|\\*([`<~]|!(?=\[))", re.M)


class SetOut(str):
    """A text that carries its own Markdown, which the lesson's `quote` then prints."""

    markdown: str


def set_out(text: str, *parts: str) -> SetOut:
    marked = SetOut(text)
    marked.markdown = paragraphs(*parts)
    return marked


def shortened(text: str, limit: int = LONGEST_LINE) -> str:
    line = " ".join(hide_keys(text).split())
    return line if len(line) <= limit else line[:limit] + "..."


def one_line(text: str, limit: int = LONGEST_LINE) -> str:
    return shortened(text, limit).translate(SIGNS).replace("__", r"\_\_")


def boxed(text: str, tag: str) -> str:
    """One block. A tag that is no known language is dropped, as GitHub would draw a `mermaid`."""
    language = language_of(tag) if language_of(tag) in SUFFIX_OF else ""
    block = fenced(hide_keys(text)).replace("`\n", f"`{language}\n", 1)
    # No line may pass for one of ours. If all move in, the fences too, none seems to have moved.
    is_like_ours = any(line.startswith(LIKE_OURS) for line in text.splitlines())
    return textwrap.indent(block, " ") if is_like_ours else block


def section(heading: str, text: str, language: str = "") -> str:
    """What someone said: the prose wrapped, and each piece of code in a block of its own."""
    parts, done = [heading], 0
    for block in blocks_in(text):
        parts += [prose(text[done : block.start]), boxed(block.text, block.language or language)]
        done = block.end
    return text and paragraphs(*parts, prose(text[done:]))


def prose(text: str) -> str:
    lines = [
        textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in text.strip("\n").split("\n")
    ]
    return boxed("\n".join(lines), "text") if text.strip() else ""


def quotation(text: str) -> str:
    """Markdown that keeps its lists and its code, with any HTML or picture switched off."""
    safe = CODE_OR_SIGN.sub(lambda found: found[1] or f"\\{found[2]}", text)
    return "> " + safe.replace("\n", "\n> ")


def row(*cells: object) -> str:
    return f"| {' | '.join(one_line(str(cell)) for cell in cells)} |"


def table(heading: str, columns: str, rows: list[str]) -> str:
    names = columns.split("|")
    text = "\n".join([row(*names), "|---" * len(names) + "|", *rows])
    return paragraphs(heading, text) if rows else ""
