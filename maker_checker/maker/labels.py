"""Which file a Maker says that a block or an edit is for."""

import re
from collections.abc import Collection

from ..project.languages import LANGUAGE_NAMED
from ..text import Files

LONGEST_LABEL = 400
# A path alone on its line, but for Markdown, comment marks, "1.", "File:" and "(updated)".
LABEL = re.compile(
    r"(?:[^\w./\\]|//|/\*|\d\. )*(?:\w[\w ]*:[*` ]+)?(?:/?path/to/|\./)?"
    r"(\.{0,2}[\w/\\].*?)(?: \(.*\))?[-*`'\":=/>\] ]*"
)
NOT_A_PATH = ("Node.js", "file.py")
WORD = re.compile(r"[\w./\\@+-]*\w")


def path_on(line: str, files: Files) -> str:
    """The path on a line that holds nothing else. One of `files` comes back as it is there."""
    label = LABEL.fullmatch(line.strip()[:LONGEST_LABEL])
    path = label[1] if label else ""
    # `os.path` has the form of a path, but not the suffix of one.
    is_a_path = WORD.fullmatch(path) and "." in path and path.split(".")[-1] in LANGUAGE_NAMED
    return name_for(path, files) or (path if is_a_path and path not in NOT_A_PATH else "")


def mentioned_in(line: str, files: Collection[str]) -> str:
    """The one of `files` that a sentence speaks of, or "" if there are none or several."""
    found = {name_for(word, files) for word in WORD.findall(line[-LONGEST_LABEL:])} - {""}
    return found.pop() if len(found) == 1 else ""


def name_for(path: str, files: Collection[str]) -> str:
    """A Maker may leave out a file's folders, where that still leaves only one."""
    alike = [name for name in files if plain(name).endswith(plain(path))]
    return path if path in files else alike[0] if len(alike) == 1 else ""


def plain(path: str) -> str:
    return "/" + path.replace("\\", "/").lower()
