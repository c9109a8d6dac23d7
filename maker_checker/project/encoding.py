"""Files as people save them: from bytes to text, and back to the same kind of bytes."""

import codecs
import contextlib
import io
import tokenize
from typing import NamedTuple

from ..basics.console import say
from ..basics.errors import InputError, NoFile
from ..basics.place import at
from ..basics.text import tidy
from .diffs import compared
from .languages import runs_as
from .secrets import hide, hide_in_task, put_back

MAX_INPUT = 10_000_000  # bytes in one file: about 2.5 million tokens
SNIFF = 8192  # bytes that show a binary file for what it is, however large


class Form(NamedTuple):
    """How a file was saved, so that it can be saved that way again."""

    name: str = ""
    encoding: str = "utf-8"
    data: bytes = b""
    text: str = ""  # with plain line ends, and with its secrets

    def encode(self, draft: str) -> bytes:
        """The bytes to write for a draft. NoFile if no bytes would be read as this draft."""
        text = put_back(draft, self.text)
        if text == self.text:
            return self.data
        codec = self.encoding_for(text)
        data = self.with_line_ends(text).encode(codec, "replace")
        # Some codecs swap a character for a lookalike, so the bytes are read back.
        read_back = tidy(data.decode(codec, "replace"))
        if read_back != text:
            lost = "".join(sorted(set(text) - set(read_back)))
            raise NoFile(
                f"{self.name} is saved as {codec}, which cannot hold {lost!r}. "
                "Use other characters, or escapes."
            )
        if self.data.startswith(codecs.BOM_UTF16_BE) and codec == "utf-16":
            return f"\ufeff{data.decode(codec)}".encode("utf-16-be")
        return data

    def encoding_for(self, text: str) -> str:
        """The file's own, unless Python could not read that: it goes by the coding line."""
        source = text.encode("ascii", "replace")
        if not is_python(self.name, source):
            return self.encoding
        codec = pythons_codec(source)
        if not codec or pythons_codec(text.encode(codec, "replace")) != codec:
            raise NoFile(
                f"{self.name} has a null character, or else its coding line names an encoding that "
                "is unknown or cannot hold this kind of file. Use an escape, or declare utf-8."
            )
        has_a_mark = self.encoding == "utf-8-sig" and pythons_codec(codecs.BOM_UTF8 + source)
        return has_a_mark or codec

    def with_line_ends(self, text: str) -> str:
        """A line that was not changed keeps its end, and a new one gets the commonest."""
        saved = self.data.decode(self.encoding, "replace")
        if "\r" not in saved:
            return text
        newline = max(["\n", "\r\n", "\r"], key=lambda end: saved.count(end) * len(end))
        old, new = lines_of(saved), lines_of(text.replace("\n", newline))
        for was, now, size in compared(lines_of(tidy(saved)), lines_of(text)).get_matching_blocks():
            new[now : now + size] = old[was : was + size]
        for index in range(1, len(new)):
            if new[index] == "\n" and new[index - 1].endswith("\r"):  # Or two ends would be one.
                new[index] = "\r\n"
        return "".join(new)


def lines_of(text: str) -> list[str]:
    """Each line with its own end. Unlike splitlines, this does not split at a form feed."""
    return io.StringIO(text, newline="").readlines()


def is_python(name: str, data: bytes) -> bool:
    return runs_as(name, data[:200].decode("latin-1")) == "python"


def pythons_codec(data: bytes) -> str:
    """The encoding in which Python reads this source, or "" if Python cannot read it."""
    with contextlib.suppress(SyntaxError, LookupError, ValueError):
        codec = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]
        # UTF-16 and EBCDIC can be named in a coding line, but Python cannot read them.
        if "\0" not in data.decode(codec) and b"#\n".decode(codec, "replace") == "#\n":
            return codec
    return ""


def detected_codec(data: bytes) -> str:
    """Empty for what does not look like text."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1)
    return (found["encoding"] or "").lower()


def is_binary(data: bytes) -> bool:
    """chardet takes a log in colour for binary, but that is ASCII."""
    if codec := detected_codec(data):
        return "\0" in data.decode(codec, "replace")
    return b"\0" in data or not data.isascii()


def form_of(data: bytes, what: str, encoding: str = "", name: str = "") -> Form:
    declared = pythons_codec(data) if is_python(name, data) else ""
    codec = declared or detected_codec(data) or "utf-8"
    is_a_guess = not (declared or codec.startswith(("ascii", "utf")))
    if is_a_guess and encoding:  # Only then, so that one run can read both kinds of file.
        codec = encoding
    try:
        text = data.decode(codec)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{what} is binary, or is not the {codec} that it was read as. "
            "Save it as UTF-8 text, or name its encoding with --encoding."
        )
    if not declared and text.encode(errors="replace") == data:  # ASCII is UTF-8 too.
        codec = "utf-8"
    elif is_a_guess and not encoding:
        say(f"{what} is read as {codec}. If that is wrong, name its encoding with --encoding.")
    return Form(name, codec, data, tidy(text))


def decode(data: bytes, what: str, encoding: str = "", name: str = "") -> tuple[str, Form]:
    """The text in these bytes as a model may see it, and how it was saved."""
    check_size(len(data), what, MAX_INPUT)
    form = form_of(data, what, encoding, name)
    return hide(form.text), form


def check_encoding(name: str) -> str:
    try:
        "a".encode(name or "utf-8", "replace")
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {name} is not a text encoding that Python knows. "
            "Give a name such as gbk, cp1251, euc-kr, shift_jis or cp1252."
        ) from None
    return name


def check_size(size: int, what: str, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{what} is over the size limit of {limit / 1e6:g} MB. Give a smaller part of it."
        )


def read_text(name: str, flag: str, encoding: str = "", limit: int = MAX_INPUT) -> tuple[str, Form]:
    what = f"{flag} {name}"
    try:
        with open(at(name), "rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(
            f"{what} cannot be read: {cause}. Check the path: it must be a file, and not a folder."
        ) from None
    check_size(len(data), what, limit)
    return decode(data, what, encoding, name)


def read_prompt(name: str, flag: str, encoding: str = "") -> str:
    text = hide_in_task(read_text(name, flag, encoding)[1].text).strip()
    if not text:
        raise InputError(f"{flag} {name} is blank. Write the text into it and save it.")
    return text
