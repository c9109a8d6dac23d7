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
    """Whether edits or new definitions come with the word, and not only lines that it quotes."""
    standing = set(filled_lines("\n".join(files.values())))
    blocks = (x.text for x in blocks_in(reply) if not set(filled_lines(x.text)) < standing)
    return (
        holds_edits(reply, files)
        or "\ndef " in without_blocks(reply)
        or any(map(own_names, blocks))
    )
