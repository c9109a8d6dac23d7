"""Files as people save them: from bytes to text, and back to the same kind of bytes."""

import codecs
import contextlib
import io
import locale
import os
import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError, NoFile
from ..text import tidy
from .diffs import matching_lines

MAX_INPUT = 10_000_000  # bytes in one file: about 2.5 million tokens
BOMS = {  # UTF-32 first, because its mark begins like that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "charmap")
CONTROL = re.compile(r"[\0-\x08\x0e-\x19]|\x1a[\s\S]")  # DOS ended a text file with \x1a
STILL_ENCODED = re.compile(r"\x1b\$[@B()]")  # ISO-2022, whose bytes pass for ASCII
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

# ---- What a file says of itself ------------------------------------------------------

HEAD = 2000  # a declaration stands near the top
CODING_LINE = r"\A(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)"
XML_DECLARATION = r"""\A<\?xml\s[^>]*?encoding\s*=\s*["']([-\w.]+)"""
META_CHARSET = r"""(?i)<meta\s[^<>]*?charset\s*=\s*["']?([-\w.]+)"""
PYTHON = (".py", ".pyw", ".pyi")
PYTHON_SCRIPT = re.compile(r"#!.{0,100}python")
DECLARATIONS = {
    ".rb": CODING_LINE,
    ".html": META_CHARSET,
    ".htm": META_CHARSET,
    ".css": r'\A@charset "([-\w.]+)"',
}


def is_python(name: str, text: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in PYTHON or (not suffix and bool(PYTHON_SCRIPT.match(text)))


def declaration(name: str, text: str) -> str:
    """The encoding that the text names, if this kind of file can name one."""
    if is_python(name, text) or text.startswith("#!/"):
        pattern = CODING_LINE
    else:
        pattern = DECLARATIONS.get(os.path.splitext(name)[1].lower(), XML_DECLARATION)
    found = re.search(pattern, text[:HEAD], re.ASCII)
    if found and is_python(name, text):
        line = io.BytesIO(f"# coding: {found[1]}".encode())
        with contextlib.suppress(SyntaxError, LookupError, ValueError):
            return tokenize.detect_encoding(line.readline)[0]  # it knows utf-8-unix and the like
    return found[1] if found else ""


def codec_named(name: str) -> str:
    """Python's name for a text encoding, or "" if it is none."""
    try:
        codec = codecs.lookup(name).name
        "a".encode(codec)
    except (LookupError, ValueError):
        return ""
    return "" if codec in NOT_FOR_FILES else WITHOUT_BOM.get(codec, codec)


def declared_codec(declared: str) -> str:
    """A declaration is read as ASCII, so it cannot be true of UTF-16 or EBCDIC."""
    codec = codec_named(declared)
    return codec if codec and b"#coding".decode(codec, "replace") == "#coding" else ""


def check_encoding(name: str) -> str:
    if name and not codec_named(name):
        raise InputError(
            f"--encoding {name} is not a text encoding that Python knows. "
            "Give a name such as gbk, cp1251, euc-kr, shift_jis or cp1252."
        )
    return name


# ---- Writing -------------------------------------------------------------------------


class Form(NamedTuple):
    """How a file was saved, so that it can be saved that way again."""

    bom: bytes = b""
    encoding: str = "utf-8"
    newline: str = "\n"  # the commonest line end
    name: str = ""
    body: bytes = b""  # all that the file held after its BOM

    def encode(self, text: str) -> bytes:
        """The bytes to write for this text. NoFile if no bytes would be read as this text."""
        before = tidy(self.body.decode(self.encoding))
        if text == before:
            return self.bom + self.body
        bom, codec = self.codec_for(text, before)
        data = faithfully(text.replace("\n", self.newline), codec, self.name)
        if self.body != before.replace("\n", self.newline).encode(self.encoding, "replace"):
            with contextlib.suppress(UnicodeError, IndexError):
                spliced = self.with_old_lines(text, before, codec)
                if tidy(spliced.decode(codec)) == text:  # a codec may carry state across lines
                    data = spliced
        return bom + data

    def codec_for(self, text: str, before: str) -> tuple[bytes, str]:
        """The BOM and codec of the file, unless whatever reads the new text expects others."""
        declared, python = declaration(self.name, text), is_python(self.name, text)
        if not python and (self.bom or declared == declaration(self.name, before)):
            return self.bom, self.encoding
        codec = declared_codec(declared or "utf-8")
        # Mac Arabic reads ASCII, but would write a new declaration in other bytes.
        if not codec or (codec != self.encoding and "#".encode(codec) != b"#"):
            raise NoFile(
                f"The file declares the encoding {declared}, which is unknown or cannot hold "
                "this kind of file. Declare utf-8."
            )
        keeps_bom = self.bom == codecs.BOM_UTF8 and declared in ("", "utf-8")
        return self.bom if keeps_bom else b"", codec

    def with_old_lines(self, text: str, before: str, codec: str) -> bytes:
        """For mixed line ends, and for codecs that have two spellings of one character."""
        if codec == self.encoding and declared_codec(codec):
            old = self.body.splitlines(keepends=True)
        else:
            lines = LINE.findall(self.body.decode(self.encoding))
            old = [line.encode(codec, "replace") for line in lines]
        after = LINE.findall(text)
        new = [line.replace("\n", self.newline).encode(codec) for line in after]
        for was, now in matching_lines(LINE.findall(before), after):
            new[now] = old[was]
        cr, lf = "\r".encode(codec), "\n".encode(codec)
        for index in range(1, len(new)):
            if new[index] == lf and new[index - 1].endswith(cr):  # or two ends would be one
                new[index] = cr + lf
        return b"".join(new)


def faithfully(text: str, codec: str, name: str) -> bytes:
    """Some codecs swap a character for a lookalike, so the bytes are read back."""
    data = text.encode(codec, "replace")
    read_back = data.decode(codec, "replace")
    if read_back == text:
        return data
    place = min(len(os.path.commonprefix([text, read_back])), len(text) - 1)
    line = len(LINE.findall(text[: place + 1]))
    raise NoFile(
        f"{name or 'The file'} is saved as {codec}, which cannot hold {text[place]!r} "
        f"(U+{ord(text[place]):04X}) in line {line}. Use another character, or an escape."
    )


# ---- Reading -------------------------------------------------------------------------

# Any bytes can be read as Windows-1252, so that reading has to look like Western text:
# accents and signs come one or two at a time, in or beside words of plain letters.
# Other scripts come out as clumps, like "Ïðèâåò" and "ÄãºÃ".
ACCENT = "[À-ÖØ-öø-ÿŒœŠšŽžŸ]"
SIGN = "[‘’“”„«»‹›–—…•·¡¿°ºª¹²³®©™€£¥¢§±×µ¼½¾´†\xad]"
CLUMP = re.compile(r"[^\0-\x7f\xa0]+")
WESTERN_CLUMP = re.compile(
    r"(?!Ã[^\w\s]|Â[^\w\s]|â€"  # not UTF-8, in a file that mixes the two,
    r"|(?<=[a-z])[À-ÖØ-Þ]|(?<=[A-Za-z])[„“”¡¿¹³£¥§±¼½¾][A-Za-z])"  # nor a stranger in a word
    rf"(?:(?<=[A-Za-z]){ACCENT}{{0,3}}(?:{SIGN}{{0,3}}|[’–—]{ACCENT})"  # the end of a word
    rf"|{SIGN}{{0,2}}{ACCENT}{{0,3}}(?=[A-Za-z])"  # or its start
    rf"|{SIGN}{{2}}|[‘“„«].[’”“»]|[Þþ][áóúæ]"  # two signs, one in quotes, Icelandic
    r"|(?<![A-Za-z])(.)(?:\1{2,}|(?![@-Z^-z])))"  # one by itself, or a line drawn with it
    r"(?![^\0-\x7f\xa0])"
)
TWO_ALPHABETS = re.compile(r"[A-Za-z][\u0370-\u06ff]|[\u0370-\u06ff][A-Za-z]")


def looks_western(data: bytes) -> bool:
    text = data.decode("cp1252", "replace")
    usual = odd = 0
    for clump in CLUMP.finditer(text):
        if WESTERN_CLUMP.match(text, clump.start()):
            usual += min(len(clump[0]), 3)
        else:
            odd += len(clump[0])
    return "\ufffd" not in text and odd * 4 <= usual


def system_codecs() -> list[str]:
    """In Python's UTF-8 mode, only the newer of the two calls still tells the code page."""
    names = [locale.getpreferredencoding(False), getattr(locale, "getencoding", str)()]
    return [codec for codec in map(codec_named, names) if codec not in ("", "utf-8", "ascii")]


def wide_or_marked(data: bytes) -> tuple[bytes, str]:
    """The BOM and its codec. UTF-16 with no mark shows by a zero in every other byte."""
    for bom, codec in BOMS.items():
        if data.startswith(bom):
            return bom, codec
    for codec, half in (("utf-16-le", data[1::2]), ("utf-16-be", data[::2])):
        if half.count(0) > 0.7 * len(half):
            return b"", codec
    return b"", ""


def is_binary(data: bytes, encoding: str = "") -> bool:
    """Whether these bytes, which may be only the start of a file, are no kind of text."""
    told = codec_named(encoding) if b"\0" in data else ""
    codec = wide_or_marked(data)[1] or told or "utf-8"
    text = data.decode(codec, "replace")
    sound_utf8 = codec == "utf-8" and "\ufffd" not in text[:-1]
    return "\0" in text or (not sound_utf8 and bool(CONTROL.search(text)))


def codecs_to_try(data: bytes, encoding: str, name: str) -> Iterator[str]:
    head = tidy(data[:HEAD].decode("latin-1"))
    declared = declared_codec(declaration(name, head))
    if is_python(name, head) or data.isascii():
        yield declared
    yield "utf-8"  # before the declaration of a page, which outlives the saving as UTF-8
    if declared != "iso8859-1":
        yield declared
    else:  # what is labelled Latin-1 mostly has the quotes and dashes of Windows-1252
        yield from ("cp1252", declared)
    yield codec_named(encoding)
    western = looks_western(data)
    for codec in system_codecs():
        if codec in ("cp1252", "iso8859-1", "iso8859-15"):
            yield codec if western else ""
        elif not (western and TWO_ALPHABETS.search(data.decode(codec, "replace"))):
            yield codec
    if western:
        yield "cp1252"


def decode(data: bytes, what: str, encoding: str = "", name: str = "") -> tuple[str, Form]:
    """The text in these bytes, with plain line ends, and how it was saved."""
    check_size(len(data), what, MAX_INPUT)
    if is_binary(data, check_encoding(encoding)):
        raise InputError(
            f"{what} is binary, or in an unknown encoding: it holds NUL or control bytes. "
            "Save it as UTF-8 text without them."
        )
    bom, marked = wide_or_marked(data)
    if b"\0" in data:
        marked = marked or codec_named(encoding)
    body = data[len(bom) :]
    for codec in filter(None, [marked] if marked else codecs_to_try(body, encoding, name)):
        with contextlib.suppress(UnicodeError):
            text = body.decode(codec)
            if not STILL_ENCODED.search(text):
                return tidy(text), Form(bom, codec, usual_line_end(text), name, body)
    if marked:
        raise InputError(f"{what} begins as {marked} but does not go on so. Save it as UTF-8.")
    raise InputError(
        f"{what} is not {f'in {encoding} or ' if encoding else ''}UTF-8, and does not read as "
        "Windows-1252. Name its encoding with --encoding (such as gbk, cp1251, euc-kr, "
        "shift_jis or cp1252), or save it as UTF-8."
    )


def usual_line_end(text: str) -> str:
    crlf = text.count("\r\n")
    ends = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(ends, key=ends.__getitem__)


def check_size(size: int, what: str, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{what} is over the size limit of {limit / 1e6:g} MB. Give a smaller part of it."
        )


def read_text(name: str, flag: str, encoding: str = "", limit: int = MAX_INPUT) -> tuple[str, Form]:
    what = f"{flag} {name}"
    if os.path.isdir(name):
        raise InputError(f"{what} is a folder. Give the path of one file.")
    try:
        with open(name, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{what} cannot be read: {cause}. Check the path.") from None
    check_size(len(data), what, limit)
    return decode(data, what, encoding, name)


def read_prompt(name: str, flag: str, encoding: str = "") -> str:
    if text := read_text(name, flag, encoding)[0].strip():
        return text
    raise InputError(f"{flag} {name} is blank. Write the text into it and save it.")
