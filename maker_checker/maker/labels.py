"""Which file a Maker says that a block is for."""

import os
import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..files.languages import LANGUAGE_NAMED, language_of

LONGEST_LABEL = 400
# What models put around a path: Markdown, comment marks, numbers, "File:", "(updated)".
BEFORE_A_PATH = re.compile(
    r"(?:<!--|/\*|//|\d+[.)] |[^\w./\\~]|(?:file ?name|file ?path|file|path)(?: \d+)?[*`]*[: ]"
    r"|(?:updated|new|fixed|corrected|final|complete|full|modified|revised|edit|in) )*",
    re.I,
)
REMARK_AFTER = re.compile(r" \([^()]*\)[*:]*$")
PATH = re.compile(r"(?:[A-Za-z]:)?[\w./\\~@+-]+")
FILE_LIKE = re.compile(r"\w\.[A-Za-z][A-Za-z0-9]{0,5}$")
INVENTED_FOLDER = re.compile(r"^(?:[ab]/|/?path/to/)")
NOT_A_FILE = re.compile(
    r"(?:node|vue|next|react|express)\.js|/?(?:path/to/)?(?:your_?)?file(?:_?name)?\.\w+", re.I
)


class Label(NamedTuple):
    path: str = ""  # as the user gave it, if it is one of the files that may be changed
    firm: bool = False  # the path stood alone, and was not just mentioned


def plain_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


class Names:
    """The files that may be changed, and the ways in which a Maker may spell them."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = list(names)
        self.languages = {*LANGUAGE_NAMED.values(), *map(language_of, self.all)}
        tails: dict[str, set[str]] = {}
        for name in self.all:
            parts = plain_path(os.path.abspath(name)).split("/")
            for n in range(len(parts)):
                tails.setdefault("/".join(parts[n:]).lower(), set()).add(name)
        self.spellings = {tail: found.pop() for tail, found in tails.items() if len(found) == 1}
        self.spellings |= {plain_path(name): name for name in self.all}

    def resolve(self, path: str) -> str:
        """The file that a path means, or "" if it is none of them."""
        path = plain_path(path)
        short = INVENTED_FOLDER.sub("", path)
        ways = (path, short, path.lower(), short.lower())
        return next((self.spellings[way] for way in ways if way in self.spellings), "")

    def alone_on(self, line: str) -> str:
        """The path on a line that holds nothing else, whether or not it may be changed."""
        line = line.strip()
        if not line or len(line) > LONGEST_LABEL:
            return ""
        ornament = BEFORE_A_PATH.match(line)
        path = REMARK_AFTER.sub("", line[ornament.end() if ornament else 0 :])
        path = path.rstrip("*`'\":=-/>] ")
        known = self.resolve(line) or (path and self.resolve(path))
        return known or (path if self.is_a_path(path) else "")

    def label(self, line: str) -> Label:
        """What a line above a block says about its file."""
        if path := self.alone_on(line):
            return Label(path, firm=True)
        words = [word.rstrip(".") for word in PATH.findall(line[-LONGEST_LABEL:])]
        ours = {self.resolve(word) for word in words if word} - {""}
        paths = ours or {word for word in words if self.is_a_path(word)}
        return Label(paths.pop()) if len(paths) == 1 else Label()

    def in_info(self, info: str) -> str:
        """The path on a fence's own line: `python title="a.py"`, `python:a.py` or `a.py`."""
        words = PATH.findall(info[:LONGEST_LABEL].replace(":", " "))
        paths = (self.resolve(word) or (word if self.is_a_path(word) else "") for word in words)
        return next(filter(None, paths), "")

    def is_a_path(self, word: str) -> bool:
        """`os.path` and `Node.js` are not paths."""
        if not PATH.fullmatch(word) or NOT_A_FILE.fullmatch(word):
            return False
        if FILE_LIKE.search(word):
            return "/" in word or language_of(word) in self.languages
        return posixpath.basename(word) in ("Makefile", "Dockerfile")
