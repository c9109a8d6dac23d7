"""A document, less what the Maker said around it. Its own fences are part of it."""

import re
from pathlib import PurePath

from ..errors import NoFile
from ..files.languages import PROSE, SHELLS, language_of
from .labels import Label, Names
from .pairing import Block

LONGEST_PREAMBLE = 600
LONGEST_POSTSCRIPT = 1500
UNCLOSED = "the reply was cut off inside a fenced block"
INTRODUCTION = re.compile(
    r"(?:Here|Sure|Certainly|Of course|Okay|OK|Absolutely|Below|I have|I.ve)\b"
)
NAMES_A_VERSION = re.compile(
    r"\b(?:updated|revised|corrected|rewritten|requested|asked for)\b", re.I
)
NAMES_THE_WORK = re.compile(
    r"^(?:Sure|Certainly|Of course|Absolutely)\b"
    r"|\b(?:file|page|document|draft|version|text|report|README|essay|poem|letter|summary)\W*$",
    re.I,
)
OFFER = re.compile(
    r"(?:Let me know|Feel free to (?:ask|adjust|modify|let)|(?:I )?hope (?:this|that) helps"
    r"|Would you like me|If you(?:.d| would) like me)\b",
    re.I,
)
OFFERS_CHANGES = re.compile(
    r"\b(?:like|want|need)\b.*\b(?:changes|adjust\w*|edits|revis\w+|me to)\b"
)
REPORT = re.compile(
    r"\W*(?:I(?: have|.ve)? (?:fixed|added|changed|updated|corrected|removed|rewrote|made)"
    r"|(?:Key changes|Changes made|Summary of changes)|This (?:version|revision))\b",
    re.I,
)
RULES = ("---", "***")


def document_in(lines: list[str], blocks: list[Block], name: str, original: str) -> str:
    """The text of a prose file, whether or not the Maker put a fence around it."""
    opens_as_before = original.strip() and lines[0] == original.lstrip("\n").partition("\n")[0]
    if opens_as_before and not (blocks and blocks[0].start == 0):
        return without_chatter(lines, name, original)
    wrappers = [block for block in blocks[:10] if is_wrapper(block, lines, name)]
    if not wrappers:
        other = blocks[0].label if blocks and blocks[0].start < 3 else Label()
        if other.firm and other.path != name and not lines[0].startswith("# "):
            raise NoFile(f"the reply holds {other.path}, but only {name} may be changed")
        return without_chatter(lines, name, original)
    named = [block for block in wrappers if block.label == (name, True)]
    changed = [block for block in named or wrappers if block.text.strip() != original.strip()]
    wrapper = max(changed or named or wrappers, key=lambda block: len(block.text))
    if not wrapper.closed:
        raise NoFile(UNCLOSED)
    if not blocks[-1].closed and 2 * wrapper.end < len(lines):
        raise NoFile("the fences do not pair up. Put a longer fence, ````, around the whole file")
    return wrapper.text


def is_wrapper(block: Block, lines: list[str], name: str) -> bool:
    """Whether a block holds the whole document, and is not an example in it."""
    before = "\n".join(lines[: block.start]).strip()
    after = "\n".join(lines[block.end + 1 :]).strip()
    is_the_bulk = len(block.text) > len(before) + len(after)
    if block.label.firm and block.label.path != name:
        return False
    if block.label.firm and block.tag not in SHELLS:
        return is_the_bulk or len(before) < LONGEST_PREAMBLE or block.tag == language_of(name)
    # A .txt file may hold anything, and is tagged by what it holds.
    is_data = language_of(name) == "text" and block.tag not in (*SHELLS, "diff")
    if block.tag not in (*PROSE, "") and not (is_data and (is_the_bulk or not after)):
        return False
    if not (before or after):
        return True
    if len(before) >= LONGEST_PREAMBLE:
        return False
    is_marked = block.tag == language_of(name) or block.tag == "markdown" or len(block.mark) > 3
    announced = block.label.path == name or NAMES_A_VERSION.search(before)
    if before.startswith("#"):  # a title, unless it speaks of the file from outside
        title = before.partition("\n")[0]
        speaks_of_it = NAMES_A_VERSION.search(title) or PurePath(name).name in title
        return bool(speaks_of_it) and is_marked and is_the_bulk
    is_titled = block.text.lstrip().startswith("# ")
    if not before and after.startswith("# ") and not is_titled:
        return False  # a banner above the title
    if INTRODUCTION.match(before) or announced or not before:
        return is_marked or is_titled or len(after) < min(LONGEST_POSTSCRIPT, 3 * len(block.text))
    return is_marked and is_the_bulk


def without_chatter(lines: list[str], name: str, original: str) -> str:
    """Take off a greeting and a closing offer, where they cannot be the document's own."""
    filled = [n for n, line in enumerate(lines) if line.strip()]
    if len(filled) < 2:
        return "\n".join(lines)
    first, last = lines[filled[0]].strip(), lines[filled[-1]].strip()
    is_path = Names([name]).alone_on(first) == name and not first.startswith("# ")
    is_path = is_path and "." in first  # "README" alone is a title
    greeted = first not in original and (is_path or is_greeting(first, lines[filled[1]], name))
    if greeted:
        filled = filled[1:]
        # A rule that sets the document off has a blank line under it. Front matter has none.
        if len(filled) > 1 and lines[filled[0]].strip() in RULES and filled[1] > filled[0] + 1:
            filled = filled[1:]
            end = max((n for n in filled[1:-1] if lines[n].strip() in RULES), default=0)
            after = "\n".join(lines[end + 1 :]).strip()
            if end and REPORT.match(after) and after.partition("\n")[0] not in original:
                return "\n".join(lines[filled[0] : end]).rstrip()
    if len(filled) > 1 and last not in original and OFFER.match(last):
        ruled_off = lines[filled[-2]].strip() in RULES and len(filled) > 2
        has_title = lines[filled[0]].startswith("#")
        if greeted or ruled_off or (has_title and OFFERS_CHANGES.search(last[:300])):
            filled = filled[: -2 if ruled_off else -1]
    return "\n".join(lines[filled[0] : filled[-1] + 1])


def is_greeting(line: str, following: str, name: str) -> bool:
    if len(line) > LONGEST_PREAMBLE or not INTRODUCTION.match(line):
        return False
    if following.startswith("# ") or PurePath(name).name in line:
        return True
    is_about_it = NAMES_THE_WORK.search(line) or NAMES_A_VERSION.search(line)
    return sum(map(bool, (line.endswith(":"), is_about_it, following.strip() in RULES))) >= 2
