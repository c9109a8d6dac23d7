"""Which part of a reply is a whole file. Where that is not plain, the Maker is asked again."""

import re
from pathlib import PurePath

import loop

from ..checks.syntax import python_fault, syntax_problem
from ..errors import NoFile
from ..fences import Block, blocks_in, without_blocks
from ..files.languages import PROGRAMMING_LANGUAGES, PROSE, SHELLS, SUFFIX_OF, language_of
from ..text import Files
from .dropped import definitions
from .labels import last_line, mentioned_in, path_on
from .placeholders import filled_lines

PLAIN_BLOCK = re.compile(r"^(```+)[^`\n]*\n(.+?\n)\1 *$", re.M | re.S)
ONE_BLOCK = "Send the whole file in one fenced block, and nothing else"
UNCLEAR = (
    f"it is not plain where the file starts and ends. {ONE_BLOCK}."
    " If the file has fences of its own, put a longer fence, ````, around it"
)


def only_file(reply: str, name: str, standing: str) -> str:
    """The file in a reply, where only one may be changed."""
    if is_bare_file(reply, name):
        text = reply.strip("\n") + "\n"
    else:
        text = the_file_among(blocks_for(name, reply, standing), reply, name, standing)
    if lone_block(reply) not in ("", text):
        raise NoFile(UNCLEAR)
    return text


def lone_block(reply: str) -> str:
    """The text that loop.py saves from a reply. The package must never save another."""
    texts = dict(PLAIN_BLOCK.findall(reply))
    return next((texts[fence] for fence in texts if reply.count(fence) == 2), "")


def is_bare_file(reply: str, name: str) -> bool:
    """Whether the reply is the file itself, with no fence around it and no talk."""
    language, text = language_of(name), reply.strip()
    if language in ("python", "json"):
        return not syntax_problem(name, reply) and not text.startswith(name)
    if "<<<<" in text:
        return False
    if language in PROSE:
        # A title such as "# Changes" may also stand above the file.
        wraps = any(language_of(block.language) in PROSE for block in blocks_in(reply))
        return text.startswith("# ") and not wraps and "```diff" not in text
    return text.startswith("#!") or (text.startswith("<") and text.endswith(">"))


def blocks_for(name: str, reply: str, standing: str) -> list[Block]:
    """The blocks that could be the one file. Those that have its path come before all others."""
    labelled = labelled_blocks(reply, [name])
    blocks = (
        [block for path, block in labelled if path == name]
        or [block for path, block in labelled if not path and could_be(block, name)]
        or [block for path, block in labelled if renames(path, block, name, standing)]
    )
    if not blocks:
        raise NoFile(f"the reply has no fenced block that holds {name}. {ONE_BLOCK}")
    return blocks


def several_files(reply: str, files: Files) -> Files:
    """The files that came whole, where each should have its path above it."""
    claims: dict[str, list[Block]] = {}
    for path, block in labelled_blocks(reply, list(files)):
        claims.setdefault(path or likely_name(block, reply, files), []).append(block)
    return {
        name: the_file_among(claims[name], reply, name, files[name])
        for name in files
        if name in claims
    }


def labelled_blocks(reply: str, names: list[str]) -> list[tuple[str, Block]]:
    """Each block with its path, which stands above it, on its fence or on its first line."""
    labelled, floor = [], 0
    for block in blocks_in(reply):
        first, _, rest = block.text.partition("\n")
        inner = path_on(first, names)
        on_fence = mentioned_in(reply[block.start : block.end].partition("\n")[0], names)
        path = on_fence or path_on(last_line(reply[floor : block.start]), names)
        if inner in names and not path:
            path = inner
            if any(path_on(line, names) in names for line in rest.split("\n")):
                raise NoFile("one block holds several files. Give each a block of its own")
        if first == inner == path and "." in first:  # as a comment, it is part of the file
            block = block._replace(text=rest)
        if block.text.strip():
            if not block.closed:
                raise NoFile(UNCLEAR)
            labelled.append((path, block))
        floor = block.end
    return labelled


def could_be(block: Block, name: str) -> bool:
    """Whether a block's language leaves room for it to be this file."""
    language, tag = language_of(name), language_of(block.language)
    if tag in (language, ""):
        return True
    if tag == "python" and language in PROGRAMMING_LANGUAGES:
        return bool(python_fault(block.text))  # small models tag everything so
    if tag in SHELLS:
        return language not in SUFFIX_OF  # a script with no suffix, or a .env file
    return tag in PROSE if language == "markdown" else tag not in ("diff", "output")


def renames(path: str, block: Block, name: str, standing: str) -> bool:
    """Whether a block is the file that the user did not name, under a name of the Maker's own."""
    is_unnamed = PurePath(name).stem == PurePath(loop.OUTPUT_FILE).stem
    is_alike = PurePath(path).suffix == PurePath(name).suffix and "test" not in path
    defined = set(definitions(standing))
    is_the_same = not defined or not defined.isdisjoint(definitions(block.text))
    return is_unnamed and is_alike and is_the_same


def likely_name(block: Block, reply: str, files: Files) -> str:
    """The file for a block with no path: the one just mentioned, or the only one of its kind."""
    kin = [name for name in files if language_of(name) == language_of(block.language)]
    mentioned = mentioned_in(last_line(reply[: block.start]), files)
    name = mentioned or (kin[0] if len(kin) == 1 else "")
    if name not in kin:
        return ""
    # A block that repeats nothing of the file only shows it in use.
    known = set(filled_lines(files[name]))
    return "" if known and known.isdisjoint(filled_lines(block.text)) else name


def the_file_among(blocks: list[Block], reply: str, name: str, standing: str) -> str:
    """The one block that all the others only quote, call or test."""
    language = language_of(name)
    if language not in SHELLS:  # the commands that run a script are tagged as the script is
        blocks = [b for b in blocks if language_of(b.language) == language] or blocks
    blocks = [b for b in blocks if b.text.strip() != standing.strip()] or blocks
    block = max(blocks, key=lambda block: (bool(own_names(block.text)), len(block.text)))
    lines, names = set(filled_lines(block.text)), own_names(block.text)
    for other in blocks:
        uses_it = not own_names(other.text) and any(word in other.text for word in [*names, name])
        if not (uses_it or lines.issuperset(filled_lines(other.text))):
            raise NoFile(f"more than one block could be {name}. {ONE_BLOCK}")
    # A bare fence in a file looks like the start or the end of it. Python's parser can tell.
    following = blocks_in(reply[block.end :])[:1]
    may_go_on = any(not b.language and block.mark in b.mark for b in following)
    talk = filled_lines(without_blocks(reply))
    may_be_inside = not block.language and len(talk) > len(lines)
    if (may_go_on or may_be_inside) and (language != "python" or python_fault(block.text)):
        raise NoFile(UNCLEAR)
    return block.text


def own_names(code: str) -> set[str]:
    """What a block defines, other than tests."""
    return {name for name in definitions(code) if not name.lower().startswith("test")}
