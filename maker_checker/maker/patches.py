"""Finding the edits in a reply: SEARCH/REPLACE blocks and the hunks of a unified diff."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..files.languages import PROSE, language_of
from ..text import Files
from .edits import Edit
from .labels import Label, Names
from .pairing import dedented, fence_on, is_fence

SEARCH_MARK = re.compile(r"([ \t]*)[*`]{0,3}(<{4,9}) ?(?:SEARCH|ORIGINAL)\b(.{0,300})$", re.I)
DIVIDER_MARK = re.compile(r"={5,9}(?: ?REPLACE)?")
REPLACE_MARK = re.compile(r"[ \t]*\**>{4,9} ?(?:REPLACE|UPDATED)[*`: \t]*$", re.I)
BARE_END_MARK = re.compile(r"[ \t]*>{5,9}[ \t]*$")
HUNK_MARK = re.compile(r"( *)@@(?: ?-\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? ?@@| .*@@|[ .]*$)")
NAMED_HUNK_MARK = re.compile(r"( *)@@ ")  # "@@ def f():" is a hunk only where one is expected
FILE_HEADER = re.compile(r" *(?:\+\+\+|\*\*\* (?:Update|Add) File:) ([^\t]+)")
GIT_HEADER = re.compile(r" *(?:diff -|index \w+\.\.|new file mode|\*\*\* (?:Begin|End) Patch)")
REMOVAL = re.compile(r"(?:deleted file mode|rename (?:from|to)|\*\*\* (?:Delete File|Move to):) ")
NO_PATH = re.compile(r"b|new|after|fixed|modified|updated|corrected|file", re.I)
LIST_ITEM = re.compile(r"- \S|---")
CANNOT_REMOVE = "a file cannot be deleted or renamed"


class Patch(NamedTuple):
    start: int  # the lines of the reply that it takes up
    end: int
    edit: Edit
    flaw: str = ""  # why it cannot be applied, whatever the file holds


def flawed(line: int, flaw: str) -> Patch:
    return Patch(line, line + 1, Edit(Label(), (), ()), flaw)


class Patches:
    """Reads a reply from top to bottom. A path holds for the edits below it."""

    def __init__(self, lines: list[str], names: Names, current: Files) -> None:
        self.lines, self.names = lines, names
        languages = {language_of(name) for name in current}
        self.takes_diffs = languages != {"diff"}
        self.only_code = languages.isdisjoint(PROSE)
        self.known = {line for text in current.values() for line in text.split("\n")}
        self.marks_may_nest = any(map(SEARCH_MARK.match, self.known))

    def all(self) -> Iterator[Patch]:
        n, floor, label, in_diff, in_fence = 0, 0, Label(), False, False
        while n < len(self.lines):
            line, patch = self.lines[n], None
            if mark := SEARCH_MARK.match(line):
                patch = self.replacement(n, mark, self.label_above(n, floor, label))
                label = patch.edit.label
            elif REPLACE_MARK.match(line):
                patch = flawed(n, "a REPLACE mark has no <<<<<<< SEARCH line before it")
            elif fence := fence_on(line):
                in_fence = bool(fence.info) or not in_fence
                in_diff = language_of(fence.info.partition(" ")[0]) == "diff"
            elif not self.takes_diffs:
                pass
            elif path := self.header_at(n):
                n += line.lstrip().startswith("---")
                label = (
                    self.label_above(n, floor, Label())
                    if NO_PATH.fullmatch(path)
                    else Label(path, True)
                )
                floor, in_diff = n + 1, True
                patch = flawed(n, CANNOT_REMOVE) if path == "/dev/null" else None
            elif in_diff and REMOVAL.match(line):
                patch = flawed(n, CANNOT_REMOVE)
            elif GIT_HEADER.match(line):
                in_diff = in_diff or "--git" in line
            elif hunk := self.hunk_mark(line, in_diff):
                label, in_diff = self.label_above(n, floor, label), True
                patch = self.hunk(n, n + 1, len(hunk[1]), label, in_fence)
            elif in_diff and self.starts_bare_hunk(n, floor):
                label = self.label_above(n, floor, label)
                patch = self.hunk(n, n, 0, label, in_fence)
            if patch:
                yield patch
            n, floor = (patch.end, patch.end) if patch else (n + 1, floor)

    def label_above(self, start: int, floor: int, earlier: Label) -> Label:
        """The path above an edit, inside its fence or outside. Failing that, the last one."""
        labels = []
        for line in reversed(self.lines[max(floor, start - 8) : start]):
            if is_fence(line):
                path = self.names.in_info(line.strip("`~ ")) if "." in line else ""
                labels += [Label(path, firm=True)] if path else []
            elif line.strip():
                labels.append(self.names.label(line))
        firm = (label for label in labels[:3] if label.firm)
        mentioned = (label for label in labels[:1] if label.path in self.names.all)
        return next(firm, None) or next(mentioned, earlier)

    def replacement(self, start: int, mark: re.Match[str], label: Label) -> Patch:
        end, closed = self.end_of_replacement(start)
        body, margin, width = self.lines[start + 1 : end], mark[1], len(mark[2])
        if all(line.startswith(margin) for line in body if line.strip()):
            body = dedented(body, len(margin))
        # The path may also come beside the mark, or just under it.
        if path := self.names.alone_on(mark[3]):
            label = Label(path, firm=True)
        elif body and body[0] not in self.known and (path := self.names.resolve(body[0])):
            label, body = Label(path, firm=True), body[1:]
        marks = [n for n, line in enumerate(body) if DIVIDER_MARK.fullmatch(line.strip())]
        # Text may have such lines too. The divider is as wide and as far in as the first mark.
        likely = [n for n in marks if body[n].rstrip() in ("=" * width, margin + "=" * width)]
        dividers = likely or marks
        if len(dividers) > 1 and dividers[-1] == len(body) - 1 and self.is_stray(body, dividers):
            body, dividers = body[:-1], dividers[:-1]
        flaw = ""
        if not dividers or not closed:
            lacking = ">>>>>>> REPLACE" if dividers else "======="
            flaw = f"a SEARCH block has no {lacking} line"
        taken = end + (closed and not is_fence(self.lines[end]))
        return Patch(start, taken, Edit(label, tuple(body), tuple(dividers)), flaw)

    def is_stray(self, body: list[str], dividers: list[int]) -> bool:
        """Whether a last line of equals signs is a second divider, and underlines nothing."""
        is_underline = len(body[-2].strip()) == len(body[-1].strip())
        return (
            self.only_code
            and len(dividers) == 2
            and dividers[0] < len(body) - 2
            and not is_underline
        )

    def end_of_replacement(self, start: int) -> tuple[int, bool]:
        """The line that ends a SEARCH block, and whether it is a proper end."""
        depth, end = 0, len(self.lines)
        for n in range(start + 1, len(self.lines)):
            if REPLACE_MARK.match(self.lines[n]):
                if not depth:
                    return n, True
                depth -= 1
            elif SEARCH_MARK.match(self.lines[n]):
                if not self.marks_may_nest:
                    end = n
                    break
                depth += 1
        arrows = [n for n in range(start, end) if BARE_END_MARK.match(self.lines[n])]
        if len(arrows) == 1:
            return arrows[0], True
        # The end of its fence will do, unless the block may hold fences of its own.
        fences = [n for n in range(start, end) if is_fence(self.lines[n])]
        expected = 1 if end == len(self.lines) else 2
        if self.only_code and len(fences) == expected and not self.lines[fences[0]].strip("` "):
            return fences[0], True
        return end, False

    def header_at(self, n: int) -> str:
        """The path in a diff's header, if one starts on this line."""
        line = self.lines[n].lstrip()
        if line.startswith("--- ") and n + 1 < len(self.lines):
            line = self.lines[n + 1]
        elif not line.startswith("*** "):
            return ""
        header = FILE_HEADER.match(line)
        if not header:
            return ""
        path = header[1].strip().strip('"')[:300]
        return self.names.resolve(path) or self.names.alone_on(path) or path

    def hunk_mark(self, line: str, in_diff: bool) -> re.Match[str] | None:
        if "@@" not in line:
            return None
        numbered = HUNK_MARK.match(line)
        if in_diff:
            return numbered or NAMED_HUNK_MARK.match(line)
        return numbered if line.count("@@") > 1 else None

    def starts_bare_hunk(self, n: int, floor: int) -> bool:
        """Whether a diff's lines begin here, straight after its fence or header, with no @@."""
        line, above = self.lines[n], self.lines[n - 1]
        if n < floor or not line.strip() or not (is_fence(above) or FILE_HEADER.match(above)):
            return False
        # Such a fence may hold a path and then real edits.
        ahead = [text for text in self.lines[n + 1 : n + 3] if text.strip()][:1]
        return (
            not any(SEARCH_MARK.match(x) or x.startswith(("@@", "--- ")) for x in ahead)
            or line[0] in "+-"
        )

    def hunk(self, start: int, first: int, indent: int, label: Label, fenced: bool) -> Patch:
        """A hunk as an edit. Its line numbers are not used: models get them wrong."""
        body = []
        for n in range(first, len(self.lines)):
            line = self.lines[n].removeprefix(" " * indent)
            is_next = line.startswith(("@@", "```", "~~~")) or SEARCH_MARK.match(line)
            is_header = line[:1] != " " and (GIT_HEADER.match(line) or REMOVAL.match(line))
            if is_next or is_header or (line[:1] != " " and self.header_at(n)):
                break
            body.append(line)
        body = body[: hunk_length(body, HUNK_MARK.match(self.lines[start]), fenced)]
        # A line with no mark at all is context that lost its space.
        marked = [x if x[:1] in (" ", "+", "-") else f" {x}" for x in body if x[:2] != "\\ "]
        old = [line[1:] for line in marked if line[0] != "+"]
        new = [line[1:] for line in marked if line[0] != "-"]
        edit = Edit(label, (*old, "\0", *new), (len(old),))
        return Patch(start, max(first + len(body), start + 1), edit)


def hunk_length(body: list[str], mark: re.Match[str] | None, fenced: bool) -> int:
    """How many of the lines under a hunk's mark belong to it, and not to the talk after it."""
    changes = [n for n, line in enumerate(body) if line.startswith(("+", "-"))]
    if not fenced:
        # A list of remarks looks like removed lines. It comes after a blank line, and either
        # after a sentence or after as many lines as the mark announced.
        last_certain = max((n for n in changes if not LIST_ITEM.match(body[n])), default=0)
        announced = int(mark[2] or 1) if mark else -1
        seen = 0
        for n, line in enumerate(body[:-1]):
            is_talk = body[n + 1][:1] not in ("", " ", "+", "-") or seen == announced
            if not line and n > last_certain and is_talk and changes and changes[0] < n:
                changes = [change for change in changes if change < n]
                break
            seen += not line.startswith(("+", "\\"))
    end = changes[-1] + 1 if changes else 0
    while end < len(body) and (fenced or body[end][:1] in (" ", "\\")):
        end += 1
    while end and not body[end - 1]:
        end -= 1
    return end
