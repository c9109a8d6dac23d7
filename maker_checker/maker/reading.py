"""What a Maker's reply does to the files: edits, whole files, or a word in place of either.

Every reply that comes here has had its thinking taken off already.
"""

import ast
import re
from typing import NamedTuple

from ..checks.syntax import python_fault
from ..errors import NoFile
from ..fences import blocks_in, without_blocks
from ..files.languages import PROGRAMMING_LANGUAGES, language_of
from ..parsing import parse_python
from ..text import Files, two_ends
from .edits import Miss, apply_all
from .patches import edits_in, holds_edits
from .placeholders import filled_lines, placeholder_in
from .whole import ONE_BLOCK, is_bare_file, lone_block, only_file, own_names, several_files

__all__ = ["Miss", "blocked_reason", "dispute_reason", "holds_edits", "read_reply", "refuse_unfit"]

LONGEST_REASON = 2000
# The word opens a line, perhaps in bold. `BLOCKED = 1` and `BLOCKED DRAINS` do not count.
WAY_OUT = re.compile(
    r"(?:\A *|^)(?:[#*_`]{1,6} ?){0,2}(?:(?:Status|Answer)\W{1,8})?"
    r"(BLOCKED|DISPUTE|(?:Blocked|Dispute)(?=\**:))"
    r"D?(?![^\W_]|_+[^\W_]|[.\[]\w| *[=(]| [A-Z]{2})[*_`:,.;!]*\s*(?:[:\u2013\u2014]|-+\s)?",
    re.M,
)
STRAY_MARK = re.compile(r"^(?:<{7}|>{7})(?: \w.*)?$|^@@ -\d.*", re.M)


class Reading(NamedTuple):
    files: Files  # every file that may be changed, as the reply leaves it
    whole: list[str]  # those that came as a whole file


def read_reply(reply: str, files: Files) -> Reading:
    """The files after a reply. Raises NoFile, or its Miss, with a reason for the Maker."""
    reply = reply.replace("\r\n", "\n")
    if not reply.strip():
        raise NoFile("the reply was empty")
    edited, whole = {}, {}
    if holds_edits(reply, files):
        edits, rest = edits_in(reply, files)
        edited = apply_all(edits, files)
        if len(files) > 1:
            whole = {k: text for k, text in several_files(rest, files).items() if k not in edited}
    elif len(files) > 1:
        whole = several_files(reply, files)
    else:
        whole = {name: only_file(reply, name, files[name]) for name in files}
    if not (edited or whole):
        raise NoFile(f"the reply changes none of {', '.join(files)}. Put a path above each block")
    for name, text in edited.items():
        refuse_gaps(name, text, files[name])
    for name, text in whole.items():
        refuse_non_file(name, text, files[name], reply)
    return Reading(files | edited | whole, list(whole))


def refuse_unfit(name: str, text: str, standing_text: str, reply: str) -> None:
    """Raise NoFile for a whole file that must not be saved, whoever read it from the reply."""
    if text == lone_block(reply):
        only_file(reply, name, standing_text)  # the block may be a command, or another file
    refuse_non_file(name, text, standing_text, reply)


def refuse_non_file(name: str, text: str, standing: str, reply: str) -> None:
    refuse_gaps(name, text, standing)
    said = way_out_in(reply)
    if said and WAY_OUT.match(text) and not own_names(text):
        raise NoFile(f"the reply holds no file. The word {said[1]} needs a reason after it")
    language = language_of(name)
    if language == "python" and does_nothing(text) and not name.endswith("__init__.py"):
        raise NoFile("the reply held no code")
    if language in PROGRAMMING_LANGUAGES and is_a_fragment(text, standing, bool(said)):
        raise NoFile(f"the reply holds only a piece of {name}. {ONE_BLOCK}")
    # An example in a document may show an edit. In Python, the parser finds a stray mark.
    if language not in ("diff", "python"):
        for mark in STRAY_MARK.findall(without_blocks(text)):
            if mark not in standing:
                raise NoFile(
                    f"the line {mark[:80]!r} is the mark of an edit, but no whole edit came"
                )


def refuse_gaps(name: str, text: str, standing: str) -> None:
    if not text.strip():
        raise NoFile(f"the reply would leave {name} empty")
    if line := placeholder_in(text, standing):
        raise NoFile(
            f"the line {line[:200]!r} looks like a placeholder for text that was left out."
            " Write that text out. If nothing was left out, delete the line"
        )


def does_nothing(code: str) -> bool:
    """True for Python that is comments alone, or words like "Sorry" that happen to parse."""
    if '"""' in code or "(" in code or "=" in code or python_fault(code):
        return all(line.startswith("#") for line in filled_lines(code))
    return all(isinstance(node, ast.Expr | ast.AnnAssign) for node in parse_python(code).body)


def is_a_fragment(code: str, standing: str, argues: bool) -> bool:
    """Lines from the middle of the file or of a diff, or lines that an argument only quotes."""
    if not argues:
        return code.startswith(("+", "- ")) or (code[0] in " \t" and bool(standing[:1].strip()))
    is_quoted = set(filled_lines(code)) < set(filled_lines(standing))
    return is_quoted or (not own_names(code) and bool(own_names(standing) or "assert" in code))


def blocked_reason(reply: str, names: list[str]) -> str:
    """Why the task cannot be done, if the Maker said BLOCKED. A file may have come too."""
    return reason_after("BLOCKED", reply, names)


def dispute_reason(reply: str, names: list[str]) -> str:
    """Why an objection is wrong, if the Maker said DISPUTE. A file may have come too."""
    return reason_after("DISPUTE", reply, names)


def reason_after(word: str, reply: str, names: list[str]) -> str:
    said = way_out_in(reply)
    if not said or said[1].upper() != word:
        return ""
    # In a file that came with no fence, the word is only text.
    if said.start() and any(is_bare_file(reply, name) for name in names):
        return ""
    return two_ends(said.string[said.end() :].strip(), LONGEST_REASON)


def way_out_in(reply: str) -> re.Match[str] | None:
    """Where the Maker says BLOCKED or DISPUTE, in its own words and not in a block or an edit."""
    talk = without_blocks(reply).partition("<<<<")[0]
    blocks = blocks_in(reply)
    if len(blocks) == 1 and not talk.strip():
        return WAY_OUT.match(blocks[0].text)  # it was told to fence its answer, and did
    return WAY_OUT.search(talk)
