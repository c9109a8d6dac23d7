"""Finding the edits in a reply: SEARCH/REPLACE blocks, or the hunks of a unified diff."""

import re

from ..checks.syntax import python_fault
from ..errors import NoFile
from ..fences import FENCE, Block, blocks_in, dedented
from ..files.languages import PROSE, language_of
from ..text import Files
from .edits import Edit, Miss
from .labels import last_line, mentioned_in, path_on
from .whole import is_bare_file

SEARCH_MARK = re.compile(r"^([ \t]*)<{4,9} ?(?:SEARCH|ORIGINAL)\b(.*)\n", re.M | re.I)
DIVIDER = re.compile(r"^[ \t]*={5,9}(?: ?REPLACE)?[ \t]*$\n?", re.M)
PLAIN_DIVIDER = re.compile(r"^={7}\n", re.M)
REPLACE_MARK = re.compile(r"^[ \t]*>{4,9} ?(?:REPLACE|UPDATED|(?<=>{7}))[ \t]*$", re.M | re.I)
# A file's header, a hunk's own mark, or the fence of a diff that has neither.
HUNK_MARK = re.compile(
    r"^(?:(?:--- .*\n\+\+\+|\*\*\* Update File:) ([^\t\n]+).*|@@(?: .*)?)\n|(?<=^```diff)\n", re.M
)
# A piece of an edit that was too broken to be read. To apply the others would be half a change.
LEFT_OVER = re.compile(r"^[ \t]*(?:<{4}|>{4}|={7}$|@@ |```diff\n[-+ ])", re.M)


def holds_edits(reply: str, files: Files) -> bool:
    """Whether the reply is SEARCH/REPLACE edits or a diff, and so is not itself a file."""
    reply = reply.replace("\r\n", "\n")
    marks = list(SEARCH_MARK.finditer(reply))
    if set(map(language_of, files)) != {"diff"}:
        marks += HUNK_MARK.finditer(reply)
    if not marks or any(is_bare_file(reply, name) for name in files):
        return False
    quoting = [
        range(block.start, block.end)
        for block in blocks_in(reply)
        if not is_made_of_edits(block, files)
    ]
    return not all(any(mark.start() in span for span in quoting) for mark in marks)


def is_made_of_edits(block: Block, files: Files) -> bool:
    """A file may quote an edit. A block of real edits opens with them, or with their path."""
    text = block.text.lstrip()
    first, _, rest = text.partition("\n")
    if block.language == "python" and python_fault(text):
        return True  # so its marks are not in a string
    text = rest.lstrip() if path_on(first, files) else text
    return block.language == "diff" or text.startswith(("<<<<", "--- ", "@@", "diff ", "*** "))


def edits_in(reply: str, files: Files) -> tuple[list[Edit], str]:
    """The edits in a reply, and what is left of the reply without them."""
    is_a_diff = not SEARCH_MARK.search(reply)
    marks = list((HUNK_MARK if is_a_diff else SEARCH_MARK).finditer(reply))
    ends = [mark.start() for mark in marks[1:]] + [len(reply)]
    edits, talk, path = [], [reply[: marks[0].start()]], ""
    for mark, end in zip(marks, ends, strict=True):
        # A path holds for all the edits below it.
        above = last_line(FENCE.sub("", talk[-1]))
        beside = path_on(mark.groups("")[-1], files)
        path = beside or path_on(above, files) or mentioned_in(above, files) or path
        body = reply[mark.end() : end]
        old, new, after = hunk_in(body) if is_a_diff else replacement_in(body, mark[1], files)
        if old != new or not is_a_diff:
            edits.append(Edit(path, old, new))
        talk.append(after)
    rest = "".join(talk)
    if LEFT_OVER.search(rest) or "\n+++ /dev/null" in reply:
        raise NoFile("send only whole SEARCH/REPLACE edits, and delete no file")
    return edits, rest


def replacement_in(body: str, indent: str, files: Files) -> tuple[str, str, str]:
    """The old text and the new, and the talk after them. `body` follows a SEARCH mark."""
    inside, *after = REPLACE_MARK.split(body, maxsplit=1)
    has_prose = any(language_of(name) in PROSE for name in files)
    if not after:
        # The end of its fence will do, where a fence cannot be part of the text.
        inside, fence, talk = body.partition("\n```")
        if has_prose or not fence:
            raise NoFile("a SEARCH block has no >>>>>>> REPLACE line")
        inside, after = f"{inside}\n", [fence + talk]
    inside = dedented(inside, indent)
    halves = DIVIDER.split(inside)
    if has_prose and len(halves) > 2:  # a heading may be underlined, at some other width
        halves = PLAIN_DIVIDER.split(inside)
    if len(halves) != 2:
        raise Miss(
            "each edit needs exactly one ======= line, between the old lines and the new."
            " If the text itself has such a line, send the whole file"
        )
    return halves[0], halves[1], after[0]


def hunk_in(body: str) -> tuple[str, str, str]:
    """The same for a hunk. Its line numbers are not used: models get them wrong."""
    inside, fence, talk = f"\n{body}".partition("\n```")
    lines = [line for line in inside.split("\n")[1:] if not line.startswith("\\ ")]
    remarks = []
    while lines and not lines[-1].startswith((" ", "+", "-")):
        remarks.append(lines.pop())
    # A line with no mark at all is context that lost its space.
    marked = [line if line.startswith((" ", "+", "-")) else f" {line}" for line in lines]
    old = "".join(f"{line[1:]}\n" for line in marked if line[0] != "+")
    new = "".join(f"{line[1:]}\n" for line in marked if line[0] != "-")
    return old, new, "\n".join(["", *reversed(remarks)]) + fence + talk
