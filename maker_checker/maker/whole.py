"""Which part of a reply is a whole file, and not a command, an example or a draft."""

import ast
import re
from pathlib import PurePath

from ..checks.syntax import python_fault, syntax_problem
from ..errors import NoFile
from ..files.languages import PROGRAMMING_LANGUAGES, PROSE, SHELLS, SUFFIX_OF, language_of
from ..parsing import parse_python
from ..text import Files
from .labels import Label, Names
from .literals import Literals
from .pairing import Block
from .prose import UNCLOSED, document_in

DEFINES = r"(?:export |default |async |pub )*(?:def|class|function|func|fn) (\w+)"
TOP_DEFINITION = re.compile(rf"^{DEFINES}", re.M)
ANY_DEFINITION = re.compile(rf"^[ \t]*{DEFINES}", re.M)
TOP_BINDING = re.compile(r"^(?:import (\w+)|from \S+ import (\w+)|(?:const |let )?(\w+) = )", re.M)
TEST_WORD = re.compile(r"(?<![a-z])(?:conf)?(?:test|spec|check)s?(?![a-z])")
CALL = re.compile(r"\b(\w+)\(")
IDENTIFIER = re.compile(r"\w+")
SENTENCE = re.compile(r"[A-Z][a-z'\u2019]*(?:[.!?]|[,.!]?(?: [^\s=]+)+[.!?:])")
PROGRAM_START = ("#!", "<!DOCTYPE", "<!doctype", "<?")
COMMENT_START = ("#", "//", "/*", "<!--", "--")


def only_file(lines: list[str], blocks: list[Block], names: Names, original: str) -> str:
    """The file in a reply, where only one may be changed."""
    name = names.all[0]
    if language_of(name) in PROSE:
        return document_in(lines, blocks, name, original)
    if not blocks or is_bare_code(lines, blocks[0], language_of(name)):
        return bare_code(lines, names)
    blocks = [with_inner_label(block, names, original) for block in complete(blocks)]
    ours = [block for block in blocks if not block.label.firm or block.label.path == name]
    ours = ours or [block for block in blocks if only_renames(block, name, original)]
    if blocks and not ours:
        raise NoFile(f"the reply holds {blocks[0].label.path}, but only {name} may be changed")
    return likeliest(ours, name, original) if ours else ""


def only_renames(block: Block, name: str, original: str) -> bool:
    """Whether a block is the file that the user did not name, under a name of the Maker's own."""
    path = PurePath(block.label.path)
    is_unnamed = name == f"solution{path.suffix}" and not TEST_WORD.search(path.stem)
    defined = set(TOP_DEFINITION.findall(original))
    is_the_same = not original or not defined.isdisjoint(TOP_DEFINITION.findall(block.text))
    return is_unnamed and is_the_same and len(path.parts) == 1


def several_files(blocks: list[Block], names: Names, current: Files, beside_edits: bool) -> Files:
    """The files that came whole, where each should have its path above it."""
    originals = "\n".join(current.values())
    parts = [part for block in complete(blocks) for part in split_at_paths(block, names)]
    blocks = [with_inner_label(part, names, originals) for part in parts]
    claims: dict[str, list[Block]] = {}
    has_paths = beside_edits or any(block.label.firm for block in blocks)
    for block in blocks:
        path, firm = block.label
        # Where paths are given, a block under a mere mention may only show the file in use.
        is_likely = not (has_paths and current.get(path)) or TOP_DEFINITION.search(block.text)
        if path in current and (firm or (is_likely and block.tag in ("", language_of(path)))):
            claims.setdefault(path, []).append(block)
    is_silent = not claims and not beside_edits
    known = {name: distinct_lines(text) for name, text in current.items() if name not in claims}
    for block in blocks:
        if block.label.firm or block.label.path in claims:
            continue
        # Without a path, a block is the file that it mostly repeats, or the only one of its kind.
        held = distinct_lines(block.text)
        kin = [name for name in current if block.tag == language_of(name)]
        alike = [name for name, old in known.items() if 2 * len(old & held) > len(old)]
        if len(alike) != 1 and len(kin) == 1 and kin[0] in known:
            is_expected = block.tag not in SHELLS and (is_silent or not current[kin[0]])
            alike = kin if is_expected or (is_silent and len(blocks) == 1) else []
        if len(alike) == 1:
            claims.setdefault(alike[0], []).append(block)
    return {name: likeliest(found, name, current[name]) for name, found in claims.items()}


def split_at_paths(block: Block, names: Names) -> list[Block]:
    """Several files may come in one block, each under its path in a comment."""
    lines = block.text.strip("\n").split("\n")
    starts: dict[str, int] = {}
    for n, line in enumerate(lines):
        if line.startswith(COMMENT_START) and (path := names.alone_on(line)) in names.all:
            starts.setdefault(path, n)
    firsts = list(starts.values())
    if len(firsts) < 2 or firsts[0] or block.label.firm:
        return [block]
    return [
        block._replace(text="\n".join(lines[start:end]), label=Label(path, firm=True))
        for (path, start), end in zip(starts.items(), [*firsts[1:], len(lines)], strict=True)
    ]


def distinct_lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}


def complete(blocks: list[Block]) -> list[Block]:
    if blocks and not blocks[-1].closed and blocks[-1].text.strip():
        raise NoFile(UNCLOSED)
    return [block for block in blocks if block.text.strip()]


def with_inner_label(block: Block, names: Names, original: str) -> Block:
    """A path on a block's first line is its label. As a comment, it is also part of the file."""
    first, _, rest = block.text.lstrip("\n").partition("\n")
    path = names.alone_on(first)
    if not path or block.tag in PROSE and first.startswith("#"):
        return block
    if first.lstrip().startswith(COMMENT_START):
        if block.label.firm and block.label.path != path:
            return block
        label = Label(path, block.label.firm or path in names.all)
        return block._replace(label=label, text=rest if language_of(path) == "json" else block.text)
    # A list of files, such as .gitignore, may well start with a path.
    if (
        path in names.all
        and "." in first
        and not block.label.firm
        and not original.startswith(first)
    ):
        return block._replace(label=Label(path, firm=True), text=rest)
    return block


def is_bare_code(lines: list[str], first: Block, language: str) -> bool:
    """Whether the reply is all code, with fences only in its strings and comments."""
    text = "\n".join(lines)
    if language == "python":
        return first.start > 0 and not python_fault(text)
    if language == "yaml" and lines[first.start].startswith(" "):
        return any(line.endswith((": |", ": |-")) for line in lines[: first.start])
    offset = sum(len(line) + 1 for line in lines[: first.start])
    is_quoted = Literals(text).cover(offset, language) and not SENTENCE.match(lines[0][:1000])
    return text.startswith(PROGRAM_START) or is_quoted


def bare_code(lines: list[str], names: Names) -> str:
    name = names.all[0]
    if (
        "." in lines[0]
        and names.alone_on(lines[0]) == name
        and not lines[0].startswith(COMMENT_START)
    ):
        lines = lines[1:]
    text = "\n".join(lines).strip("\n") + "\n"
    if language_of(name) == "python":
        if problem := syntax_problem(name, text):
            raise NoFile(f"the reply has no fenced block, and does not parse: {problem}")
    elif text.startswith("```") or SENTENCE.fullmatch(text.partition("\n")[0][:1000].rstrip()):
        raise NoFile("the reply has no fenced block")
    return text


def likeliest(blocks: list[Block], name: str, original: str) -> str:
    """The block that is the file: by its label, then its tag, then what it holds."""
    language = language_of(name)
    fitting = [block for block in blocks if could_be(block, language)]
    fitting = [block for block in fitting if not only_runs_it(block, name)] or fitting
    blocks = [block for block in fitting if block.label == (name, True)] or fitting
    kin = ("", *PROGRAMMING_LANGUAGES) if language in PROGRAMMING_LANGUAGES else ("",)
    blocks = (
        [block for block in blocks if block.tag == language]
        or [block for block in blocks if block.tag in kin]
        or [block for block in blocks if block.tag not in (*SHELLS, *PROGRAMMING_LANGUAGES)]
        or blocks
    )
    if not blocks:
        raise NoFile(f"the reply holds only commands, a diff or another language, and not {name}")
    # A block that is introduced as another file gives way to one that could be this file.
    rest = [block for block in blocks if block.label.path in ("", name)]
    if any(block.label.path or TOP_DEFINITION.search(block.text) for block in rest):
        blocks = rest
    codes = [block.text for block in blocks]
    return codes[0] if len(codes) == 1 else fullest_or_latest(codes, name, original)


def could_be(block: Block, language: str) -> bool:
    """Whether a block's tag leaves room for it to be a file in this language."""
    if block.tag == language:
        return True
    if block.tag == "python" and language in PROGRAMMING_LANGUAGES:
        return bool(python_fault(block.text))  # small models tag everything so
    # A script with no suffix, or a .env file, is fenced as shell.
    return language not in SUFFIX_OF if block.tag in SHELLS else block.tag not in ("diff", "output")


def only_runs_it(block: Block, name: str) -> bool:
    """Whether a block is a few commands that name the file, such as `chmod +x run.sh`."""
    lines = block.text.split("\n")
    commands = [line for line in lines if not line.startswith("#")]
    is_shell = block.tag in (*SHELLS, "") and not block.text.startswith("#!")
    named = re.compile(
        rf"^(?:\$ )?(?:[\w+-]+ ){{0,3}}(?:\./|[\w./-]+/)?{re.escape(PurePath(name).name)}(?: |$)"
    )
    return is_shell and len(commands) < 8 and any(named.match(line[:200]) for line in commands)


def fullest_or_latest(codes: list[str], name: str, original: str) -> str:
    defines = {code: set(TOP_DEFINITION.findall(code)) for code in codes}
    everything = set().union(*defines.values())
    stem = re.escape(PurePath(name).stem)
    imports_it = re.compile(rf"""^(?:from|import) {stem}\b|["']\./{stem}(?:\.\w+)?["']""", re.M)

    def borrows(code: str) -> bool:
        """An example or a test imports the file, or calls what another block defines."""
        called = everything.intersection(CALL.findall(code))
        return bool(called.difference(ANY_DEFINITION.findall(code)) or imports_it.search(code))

    codes = [code for code in codes if not borrows(code)] or codes
    fullest = max(codes, key=lambda code: (bool(defines[code]), len(code)))
    outline, given = without_indents(fullest), top_bindings(fullest)

    def replaces_it(code: str) -> bool:
        """A later block may write all of the file anew. An excerpt leans on the rest."""
        if not defines[code] or not defines[code] >= defines[fullest]:
            return False
        leans = given.intersection(IDENTIFIER.findall(code)) - top_bindings(code)
        return not leans and without_indents(code) not in outline

    is_old = {code: code.strip() == original.strip() for code in (fullest, *codes[-20:])}
    later = codes[codes.index(fullest) + 1 :][-20:]
    if is_old[fullest]:  # it was quoted for comparison, so the new file may come before it
        later = codes[-20:]
        unlike = [code for code in later if not is_old[code] and 2 * len(code) > len(fullest)]
        if unlike and not defines[fullest]:
            return unlike[-1]
    return next(
        (code for code in reversed(later) if not is_old[code] and replaces_it(code)), fullest
    )


def without_indents(code: str) -> str:
    return "\n".join(line.strip() for line in code.split("\n") if line.strip(" .")) + "\n"


def top_bindings(code: str) -> set[str]:
    return {"".join(groups) for groups in TOP_BINDING.findall(code)}


def does_nothing(code: str) -> bool:
    """True for Python that is comments alone, or words like "Sorry" that happen to parse."""
    if len(code) > 2000 or python_fault(code):
        return False
    try:
        statements = parse_python(code).body
    except RecursionError:
        return False
    for node in statements:
        if isinstance(node, ast.Expr):
            is_docstring = isinstance(node.value, ast.Constant) and '"""' in code
            if is_docstring or any(isinstance(part, ast.Call) for part in ast.walk(node)):
                return False
        elif not isinstance(node, ast.AnnAssign) or node.value:
            return False
    return True
