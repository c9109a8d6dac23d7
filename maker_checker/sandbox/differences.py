"""Where the sandbox is not CPython. What is not known to be the same is not judged."""

import ast
import builtins
import re
from collections.abc import Iterator

# These run without complaint in the sandbox, and may give another answer.
OTHER_FUNCTIONS = {"hasattr", "getattr", "setattr", "id", "hash", "eval", "exec", "locals"}
OTHER_ATTRIBUTES = {"strptime", "platform", "version", "version_info", "argv", "process_time"}
OTHER_ATTRIBUTES |= {"getcwd", "abspath", "cwd", "sep", "linesep"}
SAME_SPECIALS = {"__init__", "__post_init__", "__repr__", "__str__", "__eq__", "__name__"}
SPECIAL = re.compile(r"__\w+__")
GROUP_THEN_LETTER = re.compile(r"\\\d+[^\W\d]")
TEMPLATE_ESCAPE = re.compile(r"\\(?![1-9]|g<)")
UNUSUAL_TEXT = re.compile(r"[^\x00-\x7f]|\\[xu]")

PLAIN = (str, int, float, bool, list, tuple, dict, set, frozenset, type(None))
PLAIN_TYPES = {kind.__name__: kind for kind in PLAIN}
A_TYPE = rf"""["']?(?:{"|".join(PLAIN_TYPES)})["']?"""
ALWAYS_THE_SAME = {"ZeroDivisionError", "IndexError", "KeyError", "UnboundLocalError"}
ALWAYS_THE_SAME |= {"AssertionError", "StopIteration"}
SAME_MESSAGES = {
    "ValueError": re.compile(
        r"(?:invalid literal for int\(\)|could not convert string to float)[ -~]*"
        r"|.*(?:is empty|empty sequence|not in list|values to unpack.*|must not be zero)"
        r"|substring not found|empty separator|math domain error|expected a \w+ input.*"
        r"|factorial\(\) not defined for negative values|negative shift count"
    ),
    "TypeError": re.compile(
        rf"unsupported operand type\(s\) for [^:]+: {A_TYPE} and {A_TYPE}"
        rf"|'[<>]=?' not supported between instances of {A_TYPE} and {A_TYPE}"
        rf"|{A_TYPE} object (?:is not (?:iterable|subscriptable|callable)"
        r"|cannot be interpreted as an integer|does not support item assignment)"
        rf"|object of type {A_TYPE} has no len\(\)|cannot unpack non-iterable {A_TYPE} object"
        rf"|can only concatenate \w+ \(not {A_TYPE}\) to \w+|bad operand type for .*: {A_TYPE}"
        rf"|can't multiply sequence by non-int of type {A_TYPE}|unhashable type: {A_TYPE}"
        r"|cannot use '(?:list|dict)' as a .*"
        rf"|\w+ indices must be integers.*, not {A_TYPE}"
        rf"|sequence item \d+: expected str instance, {A_TYPE} found"
        rf"|(?:int|float)\(\) argument must be a string.*, not {A_TYPE}"
    ),
}
UNDEFINED = re.compile(r"name '(\w+)' is not defined")
NO_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '(\w+)'")
BAD_CALL = re.compile(r"(\w+)\(\) (?:missing \d+ required|takes .* given|got (?:an unex|multiple))")


def is_real(kind: str, message: str, functions: set[str]) -> bool:
    """Whether CPython raises this error too. `functions` are those of the candidate."""
    if kind == "NameError" and (name := UNDEFINED.fullmatch(message)):
        return not hasattr(builtins, name[1]) and not name[1].startswith("_")
    if kind == "AttributeError" and (missing := NO_ATTRIBUTE.fullmatch(message)):
        return missing[1] in PLAIN_TYPES and not hasattr(PLAIN_TYPES[missing[1]], missing[2])
    if kind == "TypeError" and (call := BAD_CALL.match(message)):
        return call[1] in functions
    known = SAME_MESSAGES.get(kind)
    return kind in ALWAYS_THE_SAME or bool(known and known.fullmatch(message))


def is_one_of_a_kind(node: ast.expr) -> bool:
    """Whether `is` beside this means the same everywhere, as it does not for numbers or text."""
    match node:
        case ast.Constant(value=value):
            return value is None or isinstance(value, bool)
        case ast.Call(func=ast.Name(id="type")):
            return True
    return False


def texts_in(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            yield part.value


def differences_in(tree: ast.Module, call: str) -> Iterator[str]:
    """What the code uses that the sandbox would run quietly, and perhaps not as CPython does."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in OTHER_FUNCTIONS:
                yield name
            case ast.keyword(arg="key", value=ast.Name(id=name)) if name in OTHER_FUNCTIONS:
                yield name
            case ast.Attribute(attr=name) if name in OTHER_ATTRIBUTES:
                yield name
            case ast.FunctionDef(name=name) | ast.Attribute(attr=name) if SPECIAL.fullmatch(name):
                if name not in SAME_SPECIALS:
                    yield name
            case ast.AsyncFunctionDef():
                yield "async code"
            case ast.GeneratorExp() if any(isinstance(n, ast.NamedExpr) for n in ast.walk(node)):
                yield ":= in a generator"
            case ast.Compare(ops=ops) if any(isinstance(op, ast.Is | ast.IsNot) for op in ops):
                if not any(map(is_one_of_a_kind, [node.left, *node.comparators])):
                    yield "`is` between values"
            case ast.Call(func=ast.Attribute(attr="sub" | "subn", value=owner), args=arguments):
                position = int(isinstance(owner, ast.Name) and owner.id == "re")
                templates = [t for a in arguments[position : position + 1] for t in texts_in(a)]
                if any(TEMPLATE_ESCAPE.search(t) or GROUP_THEN_LETTER.search(t) for t in templates):
                    yield "this replacement in re.sub"
            case ast.ImportFrom(module="re") | ast.alias(name="re", asname=str()):
                yield "re under another name"
            case ast.alias(name="re"):
                ends_differently = "\\n" in call and any("$" in text for text in texts_in(tree))
                if ends_differently or UNUSUAL_TEXT.search(call):
                    yield "regular expressions on such text"
