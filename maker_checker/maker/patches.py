"""Finding the edits in a reply: SEARCH/REPLACE blocks, or the hunks of a unified diff."""

import re

from ..errors import NoFile
from ..fences import FENCE, Block, blocks_in, dedented, last_line, without_blocks
from ..gates.syntax import python_fault
from ..project.languages import PROSE, language_of
from ..text import Files
from .edits import Edit, Miss
from .labels import mentioned_in, path_on
from .whole import is_bare_file

SEARCH_MARK = re.compile(r"^([ \t]*)<{4,9} ?(?:SEARCH|ORIGINAL)\b[ \t]*(.*)\n", re.M | re.I)
REPLACE_MARK = re.compile(r"^[ \t]*>{4,9} ?(?:REPLACE|UPDATED|(?<=>{7}))[ \t]*$", re.M | re.I)
DIVIDER = re.compile(r"^[ \t]*={5,9}(?: ?REPLACE)?[ \t]*\n", re.M)
PLAIN_DIVIDER = re.compile(r"^={7}\n", re.M)
# A file's header, a hunk's own mark, or the fence of a diff that has neither.
HUNK_MARK = re.compile(
    r"^()(?:(?:--- .*\n\+\+\+|\*\*\* Update File:) (?:b/)?([^\t\n]+).*|@@(?: .*)?)\n"
    r"|(?<=^```diff)\n",
    re.M,
)
# A piece of an edit that was too broken to be read. To apply the others would be half a change.
LEFT_OVER = re.compile(r"^[ \t]*(?:<{4}|>{4}|={7}$|@@ |```diff\n[-+ ])", re.M)


def holds_edits(reply: str, files: Files) -> bool:
    """Whether the reply is SEARCH/REPLACE edits or a diff, and so is not itself a file."""
    blocks = [reply[b.start : b.end] for b in blocks_in(reply) if is_made_of_edits(b, files)]
    text = "\n".join([without_blocks(reply), *blocks])
    wants_a_diff = "diff" in map(language_of, files)
    has_marks = SEARCH_MARK.search(text) or (HUNK_MARK.search(text) and not wants_a_diff)
    return bool(has_marks) and not is_bare_file(reply, files)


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
    rest, *pieces = (HUNK_MARK if is_a_diff else SEARCH_MARK).split(reply)
    edits, talk, path = [], rest, ""
    for at in range(0, len(pieces), 3):
        indent, beside, body = pieces[at : at + 3]  # a mark's two groups, and what follows it
        # A path holds for all the edits below it.
        above = last_line(FENCE.sub("", talk))
        path = path_on(beside or above, files) or mentioned_in(above, files) or path
        old, new, talk = hunk_in(body) if is_a_diff else replacement_in(body, indent, files)
        if old or new:
            edits.append(Edit(path, old, new))
        rest += talk
    if LEFT_OVER.search(rest) or "\n+++ /dev/null" in reply:
        raise NoFile("send only whole SEARCH/REPLACE edits, and delete no file")
    return edits, rest


def replacement_in(body: str, indent: str, files: Files) -> tuple[str, str, str]:
    """The old text and the new, and the talk after them. `body` follows a SEARCH mark."""
    inside, *after = REPLACE_MARK.split(body, maxsplit=1)
    has_prose = any(language_of(name) in PROSE for name in files)
    if not (after or has_prose):  # the end of its fence will do, where the text holds no fence
        inside, *after = re.split("(?m)^(?=```)", body, maxsplit=1)
    inside = dedented(inside, indent)
    halves = DIVIDER.split(inside)
    if has_prose and len(halves) > 2:  # a heading may be underlined, at some other width
        halves = PLAIN_DIVIDER.split(inside)
    if len(halves) != 2 or not after:
        raise Miss(
            "each edit needs exactly one ======= line, between the old lines and the new, and"
            " ends with >>>>>>> REPLACE. If the text itself has such a line, send the whole file"
        )
    return halves[0], halves[1], after[0]


def hunk_in(body: str) -> tuple[str, str, str]:
    """The same for a hunk. Its line numbers are not used: models get them wrong."""
    inside, fence, talk = f"\n{body}".partition("\n```")
    old = new = unsigned = ""
    for line in inside.split("\n")[1:]:
        sign, text = line[:1], f"{line[1:]}\n"
        if sign in (" ", "+", "-"):
            # Lines with no sign were context that lost its space, since the hunk goes on.
            old += unsigned + ("" if sign == "+" else text)
            new += unsigned + ("" if sign == "-" else text)
            unsigned = ""
        elif not line.startswith("\\ "):  # No newline at end of file
            unsigned += f"{line}\n"
    return old, new, f"\n{unsigned}{fence}{talk}"
