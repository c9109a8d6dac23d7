"""Find the examples in a task: in transcripts, in sentences, and in Input and Output pairs."""

import re
from ast import (
    Assign,
    Call,
    Expr,
    ImportFrom,
    Module,
    unparse,
)
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from textwrap import dedent

from ..basics.errors import InputError
from ..basics.text import Files
from .programs import COMMAND, for_a_program, in_shell
from .sentences import Example, claim_at, result_at, statement

Examples = Iterator[Example]
MOST_EXAMPLES = 500
MOST_CALLS = 3000  # bounds the work on a huge task
TOO_MANY = f"""\
The task holds more than {MOST_EXAMPLES} examples, or {MOST_CALLS} calls that might be examples, \
which is more than can be run. Move some into a file for --test or --context, or give \
--no-examples."""

# One prompt, with the lines under it, up to the end of a docstring or of a fenced block.
# doctest gets one prompt at a time, so that one which it refuses costs only itself.
PROMPT = re.compile(
    r"""^([ \t]*>>> .*(?:\n(?![ \t]*(?:>>>|\"\"\"|'''|```|$))(?:(?!\"\"\"[ \t]*$).)+)*)""",
    re.MULTILINE,
)
# Where a claim may begin. After an operator or an `if`, a call is only part of something else.
# A puzzle's explanation tells of steps on the way to its result.
START = re.compile(
    r"""(?P<aside>\bExplanation\W{1,9}\w.*(?:\n(?![ \t*#]*(?:Example|Input)).+)*)
    | (?P<part>(?:\b(?:def|class|[iI]f|elif|while|not|or|return|with)
                   |[\w)\]][ ]?(?:[+/%^<]|[<>=!]?=)|(?:[\d)]|\b\w)[ ]?(?:-|[ ]\*))[ ]`?
                |[-~\[=+/])?
    (?<![A-Za-z0-9_.])(?:assert[ ]|[A-Za-z_][A-Za-z0-9_]{0,80}(?:[(（]|\.[A-Za-z_](?!\.[ ])))""",
    re.VERBOSE,
)
WITH_RAISES = re.compile(r"with [\w.]*[rR]aises\(([\w.]+).*\):\s*(.+)")
PAIR = re.compile(
    r"""\bInput(?:[ ]\d+)?\**:(?:```\w+|[*`\s]){0,40}(?P<input>(?:(?!Input)[^`]){1,2000}?)
        [-*`\s]{1,40}(?:Expected[ ]|Sample[ ])?[Oo]utput(?:[ ]\d+)?\**:
        (?=\**[ ]*(?:`?(?P<line>[^`\n]+)
            |\s*\n(?:[ ]*```\w*\n)?
             (?P<lines>(?:(?!\W*(?:```|Input|Example|Sample|Explan)).+\n?)+)))?
    | \bFor[ ](?P<named>\w+[ ]?=.{1,2000}?),?[ ]+the[ ](?:output|result|answer)[ ]should[ ]be""",
    re.VERBOSE,
)
# A public function that is not inside another: its name, and `self` if it is a method.
FUNCTION = re.compile(r"\b(?:(?<!\s[ \t])|(?=def \w+\(\s*self))def (?!main\b|_)(\w+)\(\s*(self\b)?")
# With linked lists, trees and other objects, an input is only a picture of the argument.
OTHER_CLASS = re.compile(r"Node\b|\bclass (?!Solution\b)[A-Z]\w*[:(]")
# A definition, an import or a constant, with the lines that belong to it.
CODE = re.compile(
    r"(^[ \t]*|\b(?=def ))(?:@.*\n\1)*(?:def |class |import |from |\w+ = [-\d\"'\[({])"
    r".*(?:\n(?:\1[ \t)\]}].*|[ \t]*$))*",
    re.MULTILINE,
)


def examples_in(text: str, files: Files) -> list[Example]:
    """Those for these files. A pair does not say which function or program it is for."""
    text = "\n".join(map(str.rstrip, text.replace("\u00a0", " ").split("\n")))
    text = WITH_RAISES.sub(r"\2 should raise \1", text)
    found = [in_shell(text, list(files)), in_pairs(text, files)]
    if any(name.endswith(".py") for name in files):
        pieces = PROMPT.split(COMMAND.sub("words", text))
        # Words part the prose from the transcript's variables.
        found += [in_transcript(pieces[1::2]), in_prose("\nwords\n".join(["", *pieces[::2]]))]
    examples = list(islice(filter(None, chain(*found)), MOST_EXAMPLES + 1))
    if len(examples) > MOST_EXAMPLES:
        raise InputError(TOO_MANY)
    return examples


def in_transcript(prompts: list[str]) -> Examples:
    setup = ""
    for prompt in prompts:
        from doctest import SKIP, DocTestParser

        with suppress(ValueError):  # it is only a comment, or its output is not under its prompt
            [line] = DocTestParser().get_examples(prompt)
            if line.options.get(SKIP):
                continue
            example = claim_at(line.source, 0)  # as in ">>> add(2, 3) == 5"
            source = statement(line.source)
            is_remark = example.get("form", "beside") == "beside" or "False" in line.want
            if source and line.want and is_remark:
                call = "; ".join(map(unparse, source.body if type(source) is Module else [source]))
                example = result_at(line.want, 0, call, "")
                example |= {"call": call, "form": "transcript", "written": line.want.strip()}
                if line.exc_msg:
                    example["raises"] = line.exc_msg.split(":")[0].strip()
            if example:
                yield {**example, "setup": setup}
            setup = "" if example else setup + as_setup(line.source)


def as_setup(line: str) -> str:
    """A line that prepares for later examples, or "" if it is not Python."""
    found = statement(line)
    return f"{unparse(found)}\n" if found else ""


def in_prose(text: str) -> Examples:
    done = 0
    starts = [start for start in START.finditer(text) if not (start["part"] or start["aside"])]
    if len(starts) > MOST_CALLS:
        raise InputError(TOO_MANY)
    for start in starts:
        example = {} if start.start() < done else claim_at(text, start.start())
        if not example or text.startswith(") -> None", text.find("(", start.start()) + 1):
            continue  # "reset() -> None" is a signature
        example["setup"] = ""
        for line in text[done : start.start()].replace("; ", "\n").split("\n"):
            match statement(line):
                case Assign() | ImportFrom() | Expr(Call()):
                    example["setup"] += as_setup(line.strip())
                case _ if any(map(str.isalpha, line.split("#")[0])):
                    example.update(setup="", fresh=True)  # words may tell of steps we cannot take
        done = example["end"]
        yield example


def in_pairs(text: str, files: Files) -> Examples:
    """A puzzle's pairs are for its only function, or else for the file's only one."""
    code = "\n".join(files.values())
    functions = set(FUNCTION.findall(text) or FUNCTION.findall(code))
    is_plain = len(functions) == 1 and not OTHER_CLASS.search(text + code)
    for pair in PAIR.finditer(text):
        call = is_plain and call_of(pair["input"] or pair["named"], text, *min(functions))
        yield result_at(text, pair.end(), call, "pair") if call else for_a_program(pair, files)


def call_of(given: str, text: str, name: str, is_method: str) -> str:
    """The call that has a pair's input as its arguments, or "" if that input is typed in."""
    match statement(f"{is_method and 'Solution().'}{name}({given})"):
        case Expr(Call() as call) if name in text or call.keywords:
            if name not in text:  # the Maker chose the names, so only their order counts
                call.args += [word.value for word in call.keywords]
                call.keywords = []
            return unparse(call)
    return ""


def pasted_code(text: str) -> str:
    """The code in a task, unless it is only a skeleton to fill in."""
    code = "".join(as_setup(dedent(piece[0])) for piece in CODE.finditer(text))
    return code if "def " in code and (" return " in code or " print(" in code) else ""
