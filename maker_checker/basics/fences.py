"""The fenced blocks of a text, such as a model's reply or a task."""

import re
from textwrap import dedent
from typing import NamedTuple

FENCE = re.compile(r"^([ \t]*)(`{3,}(?!`)|~{3,}(?!~))([^`\n]*)$", re.M)


class Block(NamedTuple):
    language: str  # the first word after the opening fence, in lower case, or ""
    text: str  # what stands between the fences, less its indent if they have one
    start: int  # source[start:end] is the block with both its fences
    end: int
    above: str  # the last line of words before it
    closed: bool  # false if the source ends inside the block


def blocks_in(source: str) -> list[Block]:
    """The outermost blocks, in order.

    A fence that is shorter than the opening one, or further in, is only text. Models also put
    one block inside another of the same length, so a fence with a language opens an inner block.
    """
    blocks, opener, depth, floor = [], None, 0, 0
    for fence in FENCE.finditer(source):
        if not opener:
            opener, depth = fence, 1
        elif fence[2].startswith(opener[2]) and len(fence[1]) <= len(opener[1]):
            depth += 1 if fence[3].strip() else -1
            if not depth:
                blocks.append(block_between(floor, opener, *fence.span()))
                opener, floor = None, fence.end()
    if opener:
        blocks.append(block_between(floor, opener, len(source), len(source)))
    return blocks


def block_between(floor: int, opener: re.Match[str], text_end: int, end: int) -> Block:
    """`floor` is where the block before it ended."""
    source, start = opener.string, opener.start()
    text = source[opener.end() + 1 : text_end]
    text = dedent(text) if opener[1] else text
    language = opener[3].strip().partition(" ")[0].lower()
    return Block(language, text, start, end, last_line(source[floor:start]), text_end < end)


def last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def without_blocks(source: str) -> str:
    """The words around the blocks."""
    words, floor = "", 0
    for block in blocks_in(source):
        words += source[floor : block.start]
        floor = block.end
    return words + source[floor:]
