"""Finding the edits in a reply: SEARCH/REPLACE blocks, or the hunks of a unified diff."""

import re

from ..basics.fences import FENCE, Block, blocks_in, last_line, without_blocks
from ..basics.text import Files
from ..project.languages import language_of
from .edits import Edit, Miss
from .labels import path_on
from .whole import is_bare_file

# Each of the three marks of an edit. The group is its first sign: <, = or >.
MARK = re.compile(
    r"^(?=(.))(?:<{4,9} ?SEARCH|={7}(?: ?REPLACE)?|>{4,9} ?REPLACE|>{7})[ \t]*$\n?", re.M | re.I
)
# A file's header, a hunk's own mark, or the fence of a diff that has neither.
HUNK_MARK = re.compile(
    r"^(?:--- .*\n\+\+\+ (?:b/)?([^\t\n]+).*|@@(?: .*)?)\n"
    r"|(?<=^```diff)\n",
    re.M,
)
# A piece of an edit that was too broken to be read. To apply the others would be half a change.
LEFT_OVER = ("<<<<", ">>>>", "\n@@ ", "```diff\n-", "```diff\n+", "```diff\n ")
BROKEN = (
    "each edit needs a <<<<<<< SEARCH line, exactly one ======= line and a >>>>>>> REPLACE line,"
    " none of them indented. If the text itself has such a line, send the whole file"
)


def holds_edits(reply: str, files: Files) -> bool:
    """Whether the reply is SEARCH/REPLACE edits or a diff, and so is not itself a file."""
    blocks = (reply[x.start : x.end] for x in blocks_in(reply) if is_made_of_edits(x, files))
    text = "\n".join([without_blocks(reply), *blocks])
    has_marks = "<<<<" in text or (HUNK_MARK.search(text) and "diff" not in map(language_of, files))
    return bool(has_marks) and not is_bare_file(reply, files)


def is_made_of_edits(block: Block, files: Files) -> bool:
    """A file may quote an edit. A block of real edits opens with them, or with their path."""
    first, _, rest = block.text.partition("\n")
    opening = rest if path_on(first, files) else first
    return block.language == "diff" or opening.startswith(("<<<<", "--- ", "@@", "diff "))


def edits_in(reply: str, files: Files) -> tuple[list[Edit], str]:
    """The edits in a reply, and what is left of the reply without them."""
    edits, rest = (replacements_in if "<<<<" in reply else hunks_in)(reply, files)
    if any(map(rest.count, LEFT_OVER)) or "\n+++ /dev/null" in reply:
        raise Miss(f"no file can be deleted, and {BROKEN}")
    return edits, rest


def replacements_in(reply: str, files: Files) -> tuple[list[Edit], str]:
    pieces = MARK.split(reply)  # talk, <, the old lines, =, the new lines, >, talk, < and so on
    if "".join(pieces[1::2]).replace("<=>", ""):
        raise Miss(BROKEN)
    edits, path = [], ""
    for talk, old, new in zip(pieces[::6], pieces[2::6], pieces[4::6], strict=False):
        if above := last_line(FENCE.sub("", talk)):  # otherwise the last path still holds
            path = path_on(above, files)
        edits.append(Edit(path, old, new))
    return edits, "".join(pieces[::6])


def hunks_in(reply: str, files: Files) -> tuple[list[Edit], str]:
    """The line numbers of a hunk are not used: models get them wrong."""
    rest, *pieces = HUNK_MARK.split(reply)
    edits, path = [], ""
    for header, body in zip(pieces[::2], pieces[1::2], strict=True):
        path = path_on(header, files) if header else path
        inside, fence, talk = body.partition("\n```")
        lines = [line or " " for line in inside.rstrip("\n").split("\n")]
        if inside:
            edits.append(Edit(path, side_of(lines, " -"), side_of(lines, " +")))
        rest += fence + talk
    return edits, rest


def side_of(hunk: list[str], signs: str) -> str:
    """The old lines of a hunk, or the new ones."""
    if not all(line.startswith((" ", "+", "-", "\\ ", "diff ", "index ")) for line in hunk):
        raise Miss("a line of the diff has no sign. Send SEARCH/REPLACE edits instead")
    return "".join(f"{line[1:]}\n" for line in hunk if line[0] in signs)
