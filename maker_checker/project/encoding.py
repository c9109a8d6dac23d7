"""Files as people save them: from bytes to text, and back to the same kind of bytes."""

import codecs
import contextlib
import io
import os
import tokenize
from typing import NamedTuple

from .. import place
from ..console import say
from ..errors import InputError, NoFile
from ..text import tidy
from .diffs import matching_lines

MAX_INPUT = 10_000_000  # bytes in one file: about 2.5 million tokens
SNIFF = 8192  # bytes that show a binary file for what it is, however large
BOMS = {  # UTF-32 comes first, because its mark begins like that of UTF-16.
    b"\xff\xfe\0\0": "utf-32-le",
    b"\0\0\xfe\xff": "utf-32-be",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
    b"\xef\xbb\xbf": "utf-8",
}
# These codecs would write a mark of their own on each line.
WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def check_encoding(name: str) -> str:
    try:
        "a".encode(name or "utf-8", "replace")
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {name} is not a text encoding that Python knows. "
            "Give a name such as gbk, cp1251, euc-kr, shift_jis or cp1252."
        ) from None
    return name


def is_python(name: str, data: bytes) -> bool:
    is_script = data.startswith(b"#!") and b"python" in data.splitlines()[0]
    return is_script or name.lower().endswith((".py", ".pyw", ".pyi"))


def pythons_codec(data: bytes) -> str:
    """The encoding in which Python reads this source, or "" if Python cannot read it."""
    with contextlib.suppress(SyntaxError, LookupError, ValueError):
        codec = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]
        # UTF-16 and EBCDIC can be named in a coding line, but Python cannot read them.
        if "\0" not in data.decode(codec) and b"#\n".decode(codec, "replace") == "#\n":
            return codec.removesuffix("-sig")
    return ""


def detected_codec(data: bytes) -> str:
    """Empty for what does not look like text."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1)
    return (found["encoding"] or "").lower()


def is_binary(data: bytes) -> bool:
    """Goes by the start alone. chardet takes a log in colour for binary, but that is ASCII."""
    start = data[:SNIFF]
    if codec := detected_codec(start):
        return "\0" in start.decode(codec, "replace")
    return b"\0" in start or not start.isascii()


def lines_of(text: str) -> list[str]:
    """Each line with its own end. Unlike splitlines, this does not split at a form feed."""
    return io.StringIO(text, newline="").readlines()


class Form(NamedTuple):
    """How a file was saved, so that it can be saved that way again."""

    bom: bytes = b""
    encoding: str = "utf-8"
    newline: str = "\n"  # the commonest line end
    name: str = ""
    body: bytes = b""  # all that the file held after its BOM

    def encode(self, text: str) -> bytes:
        """The bytes to write for this text. NoFile if no bytes would be read as this text."""
        bom, codec = self.bom, self.encoding
        if text == tidy(self.body.decode(codec)):
            return bom + self.body
        source = text.encode("ascii", "replace")
        if python := is_python(self.name, source):  # The coding line of the new text decides.
            codec = pythons_codec(source)
            bom = bom if pythons_codec(bom + source) else b""  # Python takes only that of UTF-8.
        data = self.with_old_lines(text, codec or "utf-8")
        if python and (not codec or pythons_codec(data) != codec):
            raise NoFile(
                f"The coding line of {self.name} names an encoding that is unknown, or cannot "
                "hold this kind of file. Declare utf-8."
            )
        # Some codecs swap a character for a lookalike, so the bytes are read back.
        read_back = tidy(data.decode(codec, "replace"))
        if read_back != text:
            lost = "".join(sorted(set(text) - set(read_back)))
            raise NoFile(
                f"{self.name} is saved as {codec}, which cannot hold {lost!r}. "
                "Use other characters, or escapes."
            )
        return bom + data

    def with_old_lines(self, text: str, codec: str) -> bytes:
        """A line that was not changed keeps its line end, and its spelling of each character."""
        before, after = self.body.decode(self.encoding), lines_of(text)
        if codec == self.encoding and "\n".encode(codec) == b"\n":
            old = self.body.splitlines(keepends=True)
        else:
            old = [line.encode(codec, "replace") for line in lines_of(before)]
        new = [line.replace("\n", self.newline).encode(codec, "replace") for line in after]
        for was, now in matching_lines(lines_of(tidy(before)), after):
            new[now] = old[was]
        cr, lf = "\r".encode(codec), "\n".encode(codec)
        for index in range(1, len(new)):
            if new[index] == lf and new[index - 1].endswith(cr):  # Or two ends would be one.
                new[index] = cr + lf
        return b"".join(new)


def decode(data: bytes, what: str, encoding: str = "", name: str = "") -> tuple[str, Form]:
    """The text in these bytes, with plain line ends, and how it was saved."""
    check_size(len(data), what, MAX_INPUT)
    bom = next(filter(data.startswith, BOMS), b"")
    body = data.removeprefix(bom)
    known = BOMS.get(bom) or (is_python(name, data) and pythons_codec(data))
    codec = known or detected_codec(data) or "utf-8"
    if encoding and not (
        known or codec.startswith(("ascii", "utf"))
    ):  # So one run can read both kinds.
        codec = WITHOUT_BOM.get(codecs.lookup(encoding).name, encoding)
    try:
        text = body.decode(codec)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{what} is binary, or is not the {codec} that it was read as. "
            "Save it as UTF-8 text, or name its encoding with --encoding."
        )
    if not known and text.encode() == body:  # ASCII is UTF-8, whatever else it could be.
        codec = "utf-8"
    if not (known or encoding or codec.startswith("utf")):
        say(f"{what} is read as {codec}. If that is wrong, name its encoding with --encoding.")
    # The line end that takes up the most characters is the commonest.
    newline = max(["\n", "\r\n", "\r"], key=lambda end: text.count(end) * len(end))
    return tidy(text), Form(bom, codec, newline, name, body)


def check_size(size: int, what: str, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{what} is over the size limit of {limit / 1e6:g} MB. Give a smaller part of it."
        )


def read_text(name: str, flag: str, encoding: str = "", limit: int = MAX_INPUT) -> tuple[str, Form]:
    what, path = f"{flag} {name}", place.at(name)
    if os.path.isdir(path):
        raise InputError(f"{what} is a folder. Give the path of one file.")
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{what} cannot be read: {cause}. Check the path.") from None
    check_size(len(data), what, limit)
    return decode(data, what, encoding, name)


def read_prompt(name: str, flag: str, encoding: str = "") -> str:
    text = read_text(name, flag, encoding)[0].strip()
    if not text:
        raise InputError(f"{flag} {name} is blank. Write the text into it and save it.")
    return text
