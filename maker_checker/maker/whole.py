"""Which part of a reply is a whole file. Where that is not plain, the Maker is asked again."""

from ..basics.errors import NoFile
from ..basics.fences import Block, blocks_in, without_blocks
from ..basics.text import Files
from ..gates.syntax import python_fault
from ..project.languages import PROSE, SHELLS, SUFFIX_OF, language_of
from .dropped import own_names
from .labels import path_on
from .placeholders import filled_lines

WRAPPERS = ("<<<<", "````", "```markdown", "```md", "```text", "```rst", "```diff")
UNCLEAR = (
    "it is not plain where a file starts and ends. Send each file once, in a block of its own, with"
    " no examples beside it. If a file has fences of its own, put a longer fence, ````, around it"
)


def whole_files(reply: str, files: Files, any_name: bool, found: str) -> Files:
    """With `any_name`, the Maker may call its file so. `found` is what the lesson took for it."""
    if found and f"\n{found}```" not in reply:  # a learner's own way to find the file
        return dict.fromkeys(files, found)
    if is_bare_file(reply, files):
        if found:  # The lesson took an example inside the file.
            raise NoFile(UNCLEAR)
        return dict.fromkeys(files, reply.strip("\n") + "\n")
    labelled, whole = [(path_on(block.above, files), block) for block in blocks_in(reply)], {}
    # A fence with no language may be the start or the end of a file, or a part of it.
    has_talk = len(filled_lines(without_blocks(reply))) > len(files)
    untagged = [path for path, block in labelled if not block.language]
    is_vague = untagged and (has_talk or ("" in untagged and len(labelled) > 1))
    for name in files:
        blocks = [block for path, block in labelled if path == name] or [
            block
            for path, block in labelled
            if (not path or any_name and "test" not in path) and may_be(name, block, files)
        ]
        if found:
            blocks = [block for block in blocks if block.text == found]
        if blocks:
            whole[name] = the_first_of(blocks, name, bool(is_vague), reply)
    return whole


def is_bare_file(reply: str, files: Files) -> bool:
    """Whether the reply is the one file itself, with no fence around it and no talk."""
    name, *others = files
    if others or reply.startswith(name):
        return False
    if language_of(name) in PROSE:  # a title may also stand above the file, or above its edits
        return reply.startswith("# ") and not any(map(reply.count, WRAPPERS))
    # "Sorry" parses too, but it has neither of these signs.
    return name.endswith(".py") and ("=" in reply or "(" in reply) and not python_fault(reply)


def may_be(name: str, block: Block, files: Files) -> bool:
    """Whether a block that does not have a path above it may be the one file."""
    language, tag = language_of(name), language_of(block.language)
    if len(files) > 1 or tag == "python" != language:
        return False
    if tag in SHELLS and language not in SHELLS:
        return language not in SUFFIX_OF  # a script with no suffix, or a .env file
    is_other = tag not in PROSE if language == "markdown" else tag in ("diff", "output")
    return tag in (language, "") or not is_other


def the_first_of(blocks: list[Block], name: str, is_vague: bool, reply: str) -> str:
    """Any others may only show how to use it."""
    language = language_of(name)
    if language not in SHELLS:  # The commands that run a script are tagged as the script is.
        blocks = [x for x in blocks if language_of(x.language) == language] or blocks
    file, *others = blocks
    names = own_names(file.text)
    only_use_it = all(not own_names(x.text) and any(map(x.text.count, names)) for x in others)
    is_python = language == "python" and not python_fault(file.text)
    is_sure = is_python or reply.startswith("````", file.start) or not is_vague
    if not (only_use_it and file.closed and is_sure):
        raise NoFile(UNCLEAR)
    return file.text
