"""The fenced blocks of a text, such as a model's reply or a task."""

import re
from typing import NamedTuple

FENCE = re.compile(r"^([ \t]*)(`{3,}(?!`)|~{3,}(?!~))([^`\n]*)$", re.M)


class Block(NamedTuple):
    language: str  # the first word after the opening fence, in lower case, or ""
    text: str  # what stands between the fences, less the indent of the opening one
    start: int  # source[start:end] is the block with both its fences
    end: int
    mark: str  # the opening fence itself, such as ```
    closed: bool  # false if the source ends inside the block


def blocks_in(source: str) -> list[Block]:
    """The outermost blocks, in order.

    A fence that is shorter than the opening one, or further in, is only text. Models also put
    one block inside another of the same length, so a fence with a language opens an inner block.
    """
    blocks, opener, depth = [], None, 0
    for fence in FENCE.finditer(source):
        if not opener:
            opener, depth = fence, 1
        elif fence[2].startswith(opener[2]) and len(fence[1]) <= len(opener[1]):
            depth += 1 if fence[3].strip() else -1
            if not depth:
                blocks.append(block_between(opener, fence.start(), fence.end()))
                opener = None
    if opener:
        blocks.append(block_between(opener, len(source), len(source)))
    return blocks


def block_between(opener: re.Match[str], text_end: int, end: int) -> Block:
    indent, mark, info = opener.groups()
    text = dedented(opener.string[opener.end() + 1 : text_end], indent)
    language = info.strip().partition(" ")[0].lower()
    return Block(language, text, opener.start(), end, mark, closed=text_end < end)


def dedented(text: str, indent: str) -> str:
    """Remove an indent, unless some line does not share it."""
    lines = text.split("\n")
    if all(line.startswith(indent) for line in lines if line.strip()):
        return "\n".join(line.removeprefix(indent) for line in lines)
    return text


def without_blocks(source: str) -> str:
    """The words around the blocks."""
    blocks = blocks_in(source)
    starts = [0, *(block.end for block in blocks)]
    ends = [*(block.start for block in blocks), len(source)]
    return "".join(source[start:end] for start, end in zip(starts, ends, strict=True))
