"""Literal values as people type them. Text is parsed here, and never run."""

import ast
import re
import warnings
from typing import Any

from ..parsing import parse_python

LONGEST = 4000  # characters in one call or one value
TOKEN = re.compile(
    r"""(?P<string>[rRbBu]{0,2}(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'))
    | (?P<curly>[\u201c\u201d\u201e][^\u201c\u201d\n]*[\u201c\u201d]
        | [\u2018\u2019](?:[^\u2018\u2019\n]|(?<=\w)\u2019(?=\w))*\u2019)
    | (?P<number>[-+\u2212]?(?:0[xob][0-9a-fA-F_]+|(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?))
    | (?P<keyword>[^\W\d]\w*[ ]*=(?![=>]))
    | (?P<word>(?i:true|false|none|null)\b | set\(\) | -?float\(["']-?inf["']\))
    | (?P<open>[(\[{]) | (?P<close>[)\]}])
    | (?P<between>[,:] | [ \t]+ | \n[ \t]*(?:\.\.\.[ ](?=[ ]*[^\s,)\]}]))?)""",
    re.VERBOSE,
)
WORDS = {"true": "True", "false": "False", "none": "None", "null": "None"}
INFINITY = re.compile(r"""float\(["'](-?)inf["']\)""")
# Everything that Python's parser may raise on text that is not, or is too much, Python.
UNREADABLE = (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError)


def parse(source: str, strictly: bool = False) -> ast.Module:
    if strictly:  # only the compiler objects to, say, a `return` outside a function
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "<candidate>", "exec", dont_inherit=True)
    return parse_python(source)


def scan(text: str, start: int) -> tuple[str, int]:
    """One value or pair of brackets, spelled as Python, or ""; and how far the text was read."""
    parts, depth, at = [], 0, start
    while token := TOKEN.match(text, at, start + LONGEST):
        kind, word, at = token.lastgroup, token[0], token.end()
        if depth == 0 and kind in ("close", "between", "keyword"):
            break
        if kind == "curly":
            word = repr(word[1:-1])
        elif kind == "number":
            word = word.replace("\u2212", "-")
        elif kind == "word":
            word = WORDS.get(word.lower()) or INFINITY.sub(r"\g<1>1e999", word)
        elif kind == "between" and word[0].isspace():
            word = " "
        parts.append(word)
        depth += (kind == "open") - (kind == "close")
        if depth == 0:
            return "".join(parts), at
    return "", at


def expression(source: str) -> ast.expr:
    match parse(source).body:
        case [ast.Expr(value=value)]:
            return value
    raise ValueError("not one expression")


def value_of(source: str) -> Any:
    return ast.literal_eval(expression(source))


def spelled(node: ast.expr) -> str:
    """The one spelling of a literal. Raises one of UNREADABLE for anything else."""
    ast.literal_eval(node)
    return ast.unparse(node)


def read_value(text: str, start: int) -> tuple[str, int]:
    """The literal that starts here, or ""; and where it ends."""
    source, end = scan(text, start)
    try:
        return spelled(expression(source)), end
    except UNREADABLE:
        return "", end


def spell_call(name: str, brackets: str) -> str | None:
    """The one spelling of a call, if all its arguments are literals."""
    try:
        call = expression(name + brackets)
        if not isinstance(call, ast.Call):
            return None
        named = sorted(f"{word.arg}={spelled(word.value)}" for word in call.keywords)
        if len({word.arg for word in call.keywords}) < len(named):
            return None
        return f"{name}({', '.join([*map(spelled, call.args), *named])})"
    except UNREADABLE:
        return None
