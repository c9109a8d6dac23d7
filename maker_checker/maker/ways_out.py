"""BLOCKED and DISPUTE: the two words that a Maker may send in place of a new file."""

import re

from ..basics.fences import blocks_in, without_blocks
from ..basics.text import Files, two_ends
from .dropped import own_names
from .patches import holds_edits
from .placeholders import filled_lines
from .whole import is_bare_file

LONGEST_REASON = 2000
# The word opens a line, perhaps in bold. `BLOCKED = 1` and `BLOCKED DRAINS` do not count.
WAY_OUT = re.compile(
    r"(?:\A *|^)(?:[#*_`]{1,6} ?){0,2}(?:(?:Status|Answer)\W{1,8})?"
    r"(BLOCKED|DISPUTE|(?:Blocked|Dispute)(?=\**:))"
    r"D?(?![^\W_]|_+[^\W_]|[.\[]\w| *[=(]| [A-Z]{2})[*_`:,.;!]*\s*(?:[:\u2013\u2014]|-+\s)?",
    re.M,
)


def way_out_in(reply: str, files: Files) -> tuple[str, str]:
    """The word and its reason, if the Maker says it outside its blocks and edits."""
    talk, blocks = without_blocks(reply).partition("<<<<")[0], blocks_in(reply)
    said = WAY_OUT.search(talk)
    if len(blocks) == 1 and not talk.strip():
        said = WAY_OUT.match(blocks[0].text)  # it was told to fence its answer, and did
    # In a file that came with no fence, the word is only text.
    if not said or (said.start() and is_bare_file(reply, files)):
        return "", ""
    return said[1].upper(), two_ends(said.string[said.end() :].strip(), LONGEST_REASON)


def offers_a_file(reply: str, files: Files) -> bool:
    """Whether more comes with the word than an argument, and the lines that it quotes."""
    standing = "\n".join(files.values())
    for code in (block.text for block in blocks_in(reply)):
        is_quoted = set(filled_lines(code)) < set(filled_lines(standing))
        # What defines nothing may still be a script, or a document.
        is_talk = own_names(standing) or "assert" in code or WAY_OUT.match(code)
        if not is_quoted and (own_names(code) or not is_talk):
            return True
    return holds_edits(reply, files) or "\ndef " in without_blocks(reply)
