"""The fenced blocks in a reply. A fence that is part of a file does not end its block."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from ..files.languages import PROSE, language_of
from .labels import Label, Names
from .literals import Literals

FENCE_LINE = re.compile(r"( *(?:- |\d{1,3}\. )?|\* |\t+)(`{3,}(?!`)|~{3,}(?!~))([^`]*)")
FENCE_AFTER_TEXT = re.compile(r"(?<!`)(`{3,})([\w+#-]*)$")
TAG = re.compile(r"[ \t{.]*([\w+#./\\-]*)")


class Fence(NamedTuple):
    line: int
    indent: int
    mark: str
    info: str
    after: str = ""  # text that stands before it on its line


class Block(NamedTuple):
    start: int  # the lines of its two fences
    end: int
    mark: str
    tag: str
    text: str
    label: Label
    closed: bool = True


def fence_on(line: str, number: int = 0) -> Fence | None:
    if "```" not in line and "~~~" not in line:
        return None
    if whole := FENCE_LINE.fullmatch(line):
        return Fence(number, len(whole[1]), whole[2], whole[3].strip())
    end = FENCE_AFTER_TEXT.match(line.rstrip(), line.find("```")) if "```" in line else None
    return Fence(number, 0, end[1], end[2], line[: end.start()]) if end else None


def is_fence(line: str) -> bool:
    fence = fence_on(line)
    return fence is not None and not fence.after


def dedented(lines: list[str], indent: int) -> list[str]:
    """Remove a fence's indent, unless its content does not share it."""
    first = next((line for line in lines if line.strip()), "")
    margin = first[:indent]
    if not margin.isspace():
        return lines
    return [line.removeprefix(margin) for line in lines]


def must_close(fence: Fence, opener: Fence, following: Fence | None) -> bool:
    """A fence that is indented or follows code is text, unless its block has no other end."""
    if fence.info or not following:
        return not fence.info
    is_near = fence.indent < opener.indent + 4 and not fence.after.endswith(" ")
    next_opens = following.info and following.indent <= opener.indent and not following.after
    return is_near and bool(next_opens)


class Fences:
    """Pairs up the fences of a reply, looking at each one about once."""

    def __init__(self, lines: list[str], names: Names, edited: set[int]) -> None:
        """Fences on the lines in `edited` belong to edits, and are passed over."""
        self.lines, self.names = lines, names
        found = (fence_on(line, n) for n, line in enumerate(lines) if n not in edited)
        self.fences = [fence for fence in found if fence]
        self.offsets = [0, *accumulate(len(line) + 1 for line in lines)]
        self.literals = Literals("\n".join(lines))

    def blocks(self) -> Iterator[Block]:
        index, floor = 0, 0
        while index < len(self.fences):
            opener = self.fences[index]
            if opener.after and not (opener.info or opener.after.rstrip().endswith(":")):
                index += 1  # a sentence about fences
                continue
            named = TAG.match(opener.info)
            tag = language_of(named[1]) if named else ""
            label = self.label_of(opener, floor)
            file = label.path if label.firm else self.names.all[0]
            language = tag or language_of(file)
            wraps_prose = language == "markdown" or (
                language in PROSE and language_of(file) in PROSE
            )
            last = self.end_of_prose(index) if wraps_prose else self.end_of_code(index, language)
            closer = self.fences[last] if last else Fence(len(self.lines), 0, "", "")
            body = self.lines[opener.line + 1 : closer.line] + [closer.after] * bool(closer.after)
            text = "\n".join(dedented(body, opener.indent))
            yield Block(opener.line, closer.line, opener.mark, tag, text, label, bool(last))
            index, floor = last + 1 if last else len(self.fences), closer.line + 1

    def label_of(self, opener: Fence, floor: int) -> Label:
        # A tag such as `dockerfile` is a language first, and says less than a path above it.
        if "." in opener.info and (path := self.names.in_info(opener.info)):
            return Label(path, firm=True)
        above = (self.lines[n] for n in reversed(range(floor, opener.line)))
        lines = [line for line in (opener.after, *above) if line.strip()][:3]
        labels = [self.names.label(line) for line in lines]
        # A heading may name the file, with a sentence or two between it and the block.
        headed = (x for x, line in zip(labels, lines, strict=True) if x.firm and line[0] in "#*")
        nearest = labels[0] if labels else Label()
        return nearest if nearest.firm else next(headed, nearest)

    def rivals(self, index: int) -> Iterator[tuple[int, Fence, Fence | None]]:
        """Each later fence that is long enough to end this block, and the fence after it."""
        for n in range(index + 1, len(self.fences)):
            if self.fences[n].mark.startswith(self.fences[index].mark):
                yield n, self.fences[n], self.fences[n + 1] if n + 1 < len(self.fences) else None

    def end_of_code(self, index: int, language: str) -> int:
        """The index of the fence that closes a block, or 0 if none does."""
        opener, depth = self.fences[index], 0
        self.literals.restart(self.offsets[opener.line + 1])
        for n, fence, following in self.rivals(index):
            if not following and not depth and " " in fence.info:
                return n  # the talk goes on, on the fence's own line
            is_askew = fence.after or fence.indent > opener.indent
            if is_askew and not must_close(fence, opener, following):
                continue
            inside = self.offsets[fence.line] if not fence.after else self.offsets[fence.line + 1]
            if self.literals.cover(inside, language) and following:
                continue
            depth += 1 if fence.info else -1
            if depth < 0 or not (following or fence.info):
                return n
        return 0

    def end_of_prose(self, index: int) -> int:
        """The same for prose, whose own blocks may be fenced just as the whole is."""
        opener, inner = self.fences[index], ""
        for n, fence, following in self.rivals(index):
            if fence.after or fence.indent > opener.indent:
                if not (following or fence.info or inner):
                    return n
            elif inner:
                inner = "" if fence.mark.startswith(inner) and not fence.info else inner
            elif fence.info or (following and self.opens_a_block(n, opener)):
                inner = fence.mark
            else:
                return n
        return 0

    def opens_a_block(self, index: int, wrapper: Fence) -> bool:
        """Whether a bare fence in prose opens an example, or ends the prose."""
        fence, following = self.fences[index : index + 2]
        if index + 2 == len(self.fences):
            return False  # an example would leave no fence to end the prose
        if len(fence.mark) > len(wrapper.mark):
            return True
        if following.info or not following.mark.startswith(fence.mark):
            return False
        between = [line.strip() for line in self.lines[fence.line + 1 : following.line]] or [""]
        last = next(filter(None, reversed(between)), "")
        above = self.lines[fence.line - 1].strip()
        # An example hugs its fences, and is led up to. Talk between two blocks does neither.
        talk = (not between[0]) + (not between[-1]) + last.endswith(":")
        talk += 2 * (self.names.alone_on(last) in self.names.all and len(self.names.all) > 1)
        under_a_heading = (above or self.lines[fence.line - 2]).startswith("#")
        if under_a_heading and not (last.endswith(":") or self.names.alone_on(last)):
            return True
        return talk <= (not above or above.endswith(":"))
