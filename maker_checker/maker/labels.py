"""Which file a Maker says that a block or an edit is for."""

import posixpath
import re
from collections.abc import Collection

from ..files.languages import LANGUAGE_NAMED

LONGEST_LABEL = 400
# A path alone on its line, but for Markdown, comment marks, "1.", "File:" and "(updated)".
LABEL = re.compile(
    r"(?:[^\w./\\]|//|/\*|\d\. )*(?:\w[\w ]*:[*` ]+)?"
    r"(\.{0,2}[\w/\\].*?)(?: \(.*\))?[-*`'\":=/>\] ]*"
)
NOT_A_PATH = ("Node.js", "path/to/file.py")
WORD = re.compile(r"[\w./\\@+-]*\w")
INVENTED_FOLDER = re.compile(r"^(?:[ab]|/?path/to)/")


def path_on(line: str, names: Collection[str]) -> str:
    """The path on a line that holds nothing else. One of `names` comes back as it is there."""
    label = LABEL.fullmatch(line.strip()[:LONGEST_LABEL])
    path = label[1] if label else ""
    # `os.path` has the form of a path, but not the suffix of one.
    is_a_path = WORD.fullmatch(path) and posixpath.splitext(path)[1][1:] in LANGUAGE_NAMED
    return name_for(path, names) or (path if is_a_path and path not in NOT_A_PATH else "")


def mentioned_in(line: str, names: Collection[str]) -> str:
    """The one of `names` that a sentence speaks of, or "" if there are none or several."""
    found = {name_for(word, names) for word in WORD.findall(line[-LONGEST_LABEL:])} - {""}
    return found.pop() if len(found) == 1 else ""


def name_for(path: str, names: Collection[str]) -> str:
    """A Maker may leave out a file's folders, or make some up."""
    for spelling in (plain(path), INVENTED_FOLDER.sub("", plain(path))):
        same = [name for name in names if plain(name) == spelling]
        alike = [
            name for name in names if f"/{plain(name)}".lower().endswith(f"/{spelling}".lower())
        ]
        if same or len(alike) == 1:
            return (same or alike)[0]
    return ""


def plain(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]
