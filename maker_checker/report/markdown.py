"""Text from a model or a user, set in Markdown so that it reads well and does nothing."""

import textwrap
from collections.abc import Iterator

import loop

from ..fences import blocks_in
from ..keys import hide_keys
from ..project.languages import SUFFIX_OF, language_of

LONGEST_LINE = 300  # characters of a task or a finding, where it stands on one line
WIDTH = 100  # columns of prose


def one_line(text: str, limit: int = LONGEST_LINE) -> str:
    line = " ".join(hide_keys(text).split())
    return loop.inline(line if len(line) <= limit else line[:limit] + "...")


def boxed(text: str, tag: str) -> str:
    """One block. A tag that is no known language is dropped, as GitHub would draw a `mermaid`."""
    language = language_of(tag) if language_of(tag) in SUFFIX_OF else ""
    # The lesson moves in a line that could pass for one of ours. If all move, none seems to.
    indent = "" if loop.quote(text) == loop.fenced(text) else " "
    return indent + loop.quote(textwrap.indent(text, indent)).replace("`\n", f"`{language}\n", 1)


def speech(text: str, language: str = "") -> Iterator[str]:
    """What someone said: the prose wrapped, and each piece of code in a block of its own."""
    done = 0
    for block in blocks_in(text):
        yield from prose(text[done : block.start])
        yield boxed(block.text, block.language or language)
        done = block.end
    yield from prose(text[done:])


def prose(text: str) -> list[str]:
    lines = [
        textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in text.strip("\n").split("\n")
    ]
    return [boxed("\n".join(lines), "text")] if text.strip() else []


def section(heading: str, text: str) -> list[str]:
    return [heading, *speech(text)] if text else []


def table(*rows: tuple[object, ...]) -> list[str]:
    """The first row is the heading. With no other, there is no table."""
    heading, *lines = (f"| {' | '.join(one_line(str(cell)) for cell in row)} |" for row in rows)
    return ["\n".join([heading, "|---" * len(rows[0]) + "|", *lines])] if lines else []
