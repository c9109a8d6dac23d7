"""Which part of a reply is a whole file. Where that is not plain, the Maker is asked again."""

from ..errors import NoFile
from ..fences import Block, blocks_in, without_blocks
from ..gates.syntax import python_fault, syntax_problem
from ..project.languages import PROSE, SHELLS, SUFFIX_OF, language_of
from ..text import Files
from .dropped import own_names
from .labels import path_on
from .placeholders import filled_lines

WRAPPERS = ("<<<<", "````", "```markdown", "```md", "```text", "```rst", "```diff")
UNCLEAR = (
    "it is not plain where a file starts and ends. Send each file once, in a block of its own, with"
    " no examples beside it. If a file has fences of its own, put a longer fence, ````, around it"
)


def whole_files(reply: str, files: Files, any_name: bool) -> Files:
    """The files that the reply holds whole. With `any_name`, the Maker may call its file so."""
    if is_bare_file(reply, files):
        return dict.fromkeys(files, reply.strip("\n") + "\n")
    labelled, found = [(path_on(block.above, files), block) for block in blocks_in(reply)], {}
    for name in files:
        named = [block for path, block in labelled if path == name]
        others = [block for path, block in labelled if not path or any_name and "test" not in path]
        if blocks := named or [block for block in others if may_be(name, block, files)]:
            found[name] = the_file_among(blocks, reply, name, files)
    return found


def is_bare_file(reply: str, files: Files) -> bool:
    """Whether the reply is the one file itself, with no fence around it and no talk."""
    name, *others = files
    language, text = language_of(name), reply.strip()
    if others or text.startswith(name):
        return False
    if language in ("python", "json"):  # "Sorry" parses too, but it has none of these signs
        return any(sign in text for sign in "=([{") and not syntax_problem(name, reply)
    if language in PROSE:  # a title such as "# Changes" may also stand above the file or its edits
        return text.startswith("# ") and not any(mark in text for mark in WRAPPERS)
    return text.startswith(("#!", "<!", "<html", "<svg", "<?")) and "```" not in text


def may_be(name: str, block: Block, files: Files) -> bool:
    """Whether a block that does not have this file's path may be this file all the same."""
    language, tag = language_of(name), language_of(block.language)
    if len(files) > 1:  # it is still to be written, and is the only one of its kind
        return not files[name] and [each for each in files if language_of(each) == tag] == [name]
    if tag == "python" != language:
        return bool(python_fault(block.text))  # small models tag everything so
    if tag in (language, ""):
        return True
    if tag in SHELLS:
        return language not in SUFFIX_OF  # a script with no suffix, or a .env file
    return tag in PROSE if language == "markdown" else tag not in ("diff", "output")


def the_file_among(blocks: list[Block], reply: str, name: str, files: Files) -> str:
    """The one block that all the others only quote, call or test."""
    language = language_of(name)
    if language not in SHELLS:  # the commands that run a script are tagged as the script is
        blocks = [b for b in blocks if language_of(b.language) == language] or blocks
    block = max(blocks, key=lambda block: (bool(own_names(block.text)), len(block.text)))
    names = [name, *own_names(block.text)]
    for other in blocks:
        uses_it = not own_names(other.text) and any(word in other.text for word in names)
        if not (uses_it or lines_in(other.text) <= lines_in(block.text)):
            raise NoFile(UNCLEAR)
    if not block.closed:
        raise NoFile(UNCLEAR)
    # A bare fence in a file looks like the start or the end of it. Python's parser can tell.
    may_go_on = any(
        not (b.language or path_on(b.above, files)) for b in blocks_in(reply[block.end :])[:1]
    )
    talk = filled_lines(without_blocks(reply))  # of which each path takes a line
    may_be_inside = not block.language and len(talk) >= len(lines_in(block.text)) + len(files)
    is_sure = reply.startswith("````", block.start) or (
        language == "python" and not python_fault(block.text)
    )
    if (may_go_on or may_be_inside) and not is_sure:
        raise NoFile(UNCLEAR)
    return block.text


def lines_in(text: str) -> set[str]:
    return set(filled_lines(text))
