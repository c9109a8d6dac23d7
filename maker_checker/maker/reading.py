"""What a Maker's reply does to the files, by edits or with whole files.

Every reply that comes here has had its thinking taken off already.
"""

from ..errors import NoFile
from ..project.languages import PROGRAMMING_LANGUAGES, language_of
from ..text import Files
from .edits import apply_all
from .patches import edits_in, holds_edits
from .placeholders import filled_lines, placeholder_in
from .whole import whole_files


def read_reply(reply: str, files: Files, any_name: bool = False) -> tuple[Files, Files]:
    """The files that were edited, and those that came whole. NoFile tells the Maker why not."""
    if not reply.strip():
        raise NoFile("the reply was empty")
    edited: Files = {}
    if holds_edits(reply, files):
        edits, rest = edits_in(reply, files)
        edited = apply_all(edits, files)
        reply = rest if len(files) > 1 else ""  # another file may come whole, beside the edits
    found = whole_files(reply, files, any_name)
    whole = {name: text for name, text in found.items() if name not in edited}
    if not (edited or whole):
        raise NoFile(f"no fenced block holds {' or '.join(files)}")
    for name, text in (edited | whole).items():
        refuse_unfit(name, text, files[name])
    return edited, whole


def refuse_unfit(name: str, text: str, standing: str) -> None:
    """Raise NoFile for a text that must not be saved, whoever read it from the reply."""
    language = language_of(name)
    if not text.strip():
        raise NoFile(f"the reply would leave {name} empty")
    if language != "diff" and (line := placeholder_in(text, standing)):
        raise NoFile(
            f"the line {line[:200]!r} looks like a placeholder for text that was left out, or the"
            " mark of an edit. Write that text out. If nothing was left out, delete the line"
        )
    only_comments = all(line.startswith("#") for line in filled_lines(text))
    if language == "python" and only_comments and not name.endswith("__init__.py"):
        raise NoFile("the reply held no code")
    # Lines from the middle of the file, or of a diff.
    is_a_piece = text.startswith(("+", "- ")) or (text[0] in " \t" and standing[:1].strip())
    if text.startswith(f"{name}\n") or (language in PROGRAMMING_LANGUAGES and is_a_piece):
        raise NoFile(f"the block does not start where {name} starts. Send all of it, and no more")
