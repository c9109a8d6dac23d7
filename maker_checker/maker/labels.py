"""Which file a Maker says that a block or an edit is for."""

import re

from ..basics.text import Files
from ..project.languages import SUFFIX_OF, language_of

LONGEST_LABEL = 400
# A path alone on its line, but for Markdown, comment marks, "1.", "File:" and "(updated)".
LABEL = re.compile(
    r"(?:[^\w./\\]|//|/\*|\d\. )*(?:\w[\w ]*:[*` ]+)?(?:/?path/to/|\./)?"
    r"(\.{0,2}[\w/\\].*?)(?: \(.*\))?[-*`'\":=/>\] ]*"
)
NOT_A_PATH = ("Node.js", "file.py")


def path_on(line: str, files: Files) -> str:
    """The path on a line that holds nothing else. One of `files` comes back as it is there."""
    label = LABEL.fullmatch(line.strip()[:LONGEST_LABEL])
    path = label[1] if label else ""
    # A Maker may leave out a file's folders, where that still leaves only one.
    alike = [name for name in files if plain(name).endswith(plain(path))]
    if len(alike) == 1:
        return alike[0]
    # `os.path` has the form of a path, but not the suffix of one.
    is_a_path = "." in path and " " not in path and language_of(path) in SUFFIX_OF
    return path if path in files or is_a_path and path not in NOT_A_PATH else ""


def plain(path: str) -> str:
    return "/" + path.replace("\\", "/").lower()
