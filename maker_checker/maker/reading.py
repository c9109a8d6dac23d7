"""What a Maker's reply does to the files, by edits or with whole files."""

from ..basics.errors import NoFile
from ..basics.text import Files
from ..parts import Run
from ..project.languages import PROGRAMMING_LANGUAGES, language_of
from ..state import Candidate, files_of
from .edits import apply_all
from .naming import choose_suffix
from .patches import edits_in, holds_edits
from .placeholders import filled_lines, placeholder_in
from .whole import whole_files


def files_in_reply(run: Run, standing: Candidate) -> tuple[Files, Files]:
    """Those that were edited, and those that came whole. NoFile tells the Maker why not.

    The lesson reads the reply first. We read what it gives up on, and what it does not know.
    """
    reply, files, found = run.this["maker_output"], files_of(run.state, standing), ""
    edited: Files = {}
    if holds_edits(reply, files):
        edits, rest = edits_in(reply, files)
        edited = apply_all(edits, files)
        reply = rest if len(files) > 1 else ""  # another file may come whole, beside the edits
    elif len(files) == 1:
        verdict = run.lesson.has_a_file(run.state, run.this, run.ask)
        if not verdict.passed and verdict.feedback != run.lesson.NO_FILE:
            raise NoFile(verdict.feedback)  # it was edited, and said no in words of its own
        found = str(run.this["candidate"]) if verdict.passed else ""
        choose_suffix(run, reply, found)
        files = files_of(run.state, standing)
    whole = whole_files(reply, files, not run.options.file, found)
    if not (edited or whole):
        raise NoFile(f"no fenced block holds {' or '.join(files)}")
    for name, text in (whole | edited).items():
        refuse_unfit(name, text, files[name])
    return edited, whole


def refuse_unfit(name: str, text: str, standing: str) -> None:
    """Raise NoFile for a text that must not be saved, whoever read it from the reply."""
    language = language_of(name)
    only_comments = all(line.startswith("#") for line in filled_lines(text))
    if not text.strip() or (only_comments and language == "python" and "__init__" not in name):
        raise NoFile(f"the reply would leave {name} empty, with no code")
    if language != "diff" and (line := placeholder_in(text, standing)):
        raise NoFile(
            f"the line {line[:200]!r} looks like a placeholder for text that was left out, or the"
            " mark of an edit. Write that text out. If nothing was left out, delete the line"
        )
    # Lines from the middle of the file, or of a diff.
    is_a_piece = text.startswith(("+", "- ")) or (text[0] in " \t" and standing[:1].strip())
    if text.startswith(f"{name}\n") or (language in PROGRAMMING_LANGUAGES and is_a_piece):
        raise NoFile(f"the block does not start where {name} starts. Send all of it, and no more")
