"""Which part of a reply is a whole file. Where that is not plain, the Maker is asked again."""

from ..errors import NoFile
from ..fences import Block, blocks_in, without_blocks
from ..gates.syntax import python_fault, syntax_problem
from ..project.languages import PROSE, SHELLS, SUFFIX_OF, language_of
from ..text import Files
from .dropped import own_names
from .labels import mentioned_in, path_on
from .placeholders import filled_lines

WRAPPERS = ("<<<<", "````", "```markdown", "```md", "```text", "```rst", "```diff")
UNCLEAR = (
    "it is not plain where a file starts and ends. Send no file twice, and no examples beside it."
    " If a file has fences of its own, put a longer fence, ````, around it"
)


def whole_files(reply: str, files: Files) -> Files:
    """Those of the files that the reply holds whole."""
    if is_bare_file(reply, files):
        return dict.fromkeys(files, reply.strip("\n") + "\n")
    labelled, found = [with_its_path(block, files) for block in blocks_in(reply)], {}
    for name in files:
        named = [block for path, block in labelled if path == name]
        if blocks := named or [b for path, b in labelled if may_be(name, path, b, files)]:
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
    return text.startswith("#!") or (
        text.startswith("<") and text.endswith(">") and "<<<<" not in text
    )


def with_its_path(block: Block, files: Files) -> tuple[str, Block]:
    """The path stands above the block, or on its first line."""
    first, _, rest = block.text.partition("\n")
    path, inner = path_on(block.above, files), path_on(first, files)
    if inner in files and not path:
        path = inner
        if any(path_on(line, files) in files for line in rest.split("\n")):
            raise NoFile("one block holds several files. Give each a block of its own")
    # In a comment, the path is part of the file.
    return path, block._replace(text=rest) if first in files else block


def may_be(name: str, path: str, block: Block, files: Files) -> bool:
    """Whether a block that does not have this file's path may be this file all the same."""
    kin = [each for each in files if language_of(each) == language_of(path or block.language)]
    if path:  # the Maker has a name of its own for the file that the user did not name
        is_unnamed = name.partition(".")[0] == lesson.OUTPUT_FILE.partition(".")[0]
        return is_unnamed and kin == list(files) == [name] and "test" not in path
    if len(files) == 1:
        return has_a_fitting_tag(block, name)
    # It is the only file of its kind, or the one of them that has just been mentioned.
    is_meant = kin == [name] or mentioned_in(block.above, kin) == name
    # A block that repeats nothing of the file only shows it in use.
    return is_meant and bool(not files[name] or lines_in(block.text) & lines_in(files[name]))


def has_a_fitting_tag(block: Block, name: str) -> bool:
    language, tag = language_of(name), language_of(block.language)
    if tag in (language, ""):
        return True
    if tag == "python":
        return bool(python_fault(block.text))  # small models tag everything so
    if tag in SHELLS:
        return language not in SUFFIX_OF  # a script with no suffix, or a .env file
    return tag in PROSE if language == "markdown" else tag not in ("diff", "output")


def the_file_among(blocks: list[Block], reply: str, name: str, files: Files) -> str:
    """The one block that all the others only quote, call or test."""
    language = language_of(name)
    if language not in SHELLS:  # the commands that run a script are tagged as the script is
        blocks = [b for b in blocks if language_of(b.language) == language] or blocks
    block = max(blocks, key=lambda block: (bool(own_names(block.text)), len(block.text)))
    lines, names = lines_in(block.text), [name, *own_names(block.text)]
    for other in blocks:
        uses_it = not own_names(other.text) and any(word in other.text for word in names)
        if not (uses_it or lines_in(other.text) <= lines) or (other.text and not other.closed):
            raise NoFile(UNCLEAR)
    # A bare fence in a file looks like the start or the end of it. Python's parser can tell.
    may_go_on = any(
        not (b.language or path_on(b.above, files)) for b in blocks_in(reply[block.end :])[:1]
    )
    talk = filled_lines(without_blocks(reply))  # of which each path takes a line
    may_be_inside = not block.language and len(talk) >= len(lines) + len(files)
    is_sure = reply.startswith("````", block.start) or (
        language == "python" and not python_fault(block.text)
    )
    if (may_go_on or may_be_inside) and not is_sure:
        raise NoFile(UNCLEAR)
    return block.text


def lines_in(text: str) -> set[str]:
    return set(filled_lines(text))
