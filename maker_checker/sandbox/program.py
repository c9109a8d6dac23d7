"""Rewrite a candidate so that the sandbox runs it as CPython would, or tells us that it did not.

The code is only parsed here. Every error that it catches is recorded, so that it cannot
swallow a gap in the sandbox; sets can be put in another order, to see whether that matters;
and generators, which the sandbox fills at once, are made lazy again.
"""

import ast
import builtins
import sys
from typing import NamedTuple

from .literals import expression, parse

HELPERS = """
import itertools as _itertools_
import re as _re_

_caught_, _raised_, _doubts_ = set(), set(), set()
_unrecorded_ = [0]

def _catch_(error):
    _caught_.add((type(error).__name__, str(error)))
    _unrecorded_[0] -= 1

def _raise_(error):
    error = error() if isinstance(error, type) else error
    _raised_.add((type(error).__name__, str(error)))
    return error

def _arrange_(value):
    if not isinstance(value, (set, frozenset)) or len(value) < 2:
        return value
    _doubts_.add("sets")
    if not _order_:
        return value
    numbers = all([isinstance(item, (int, float)) for item in value])
    items = sorted(value, key=None if numbers else repr, reverse=_order_ < 0)
    if isinstance(value, frozenset):
        return frozenset(items)
    if items != list(value):
        value.clear()
        value.update(items)
    return value

def _pattern_(pattern):
    if isinstance(pattern, str) and _re_.fullmatch(pattern.replace(r"\\b", "(?:)"), ""):
        _doubts_.add("a regular expression that matches the empty string")
    return pattern

def _formatted_(value):
    if value is None or isinstance(value, (list, tuple, dict, set, frozenset)):
        _doubts_.add("a format given to a " + type(value).__name__)
    return value

def _flatten_(function, items):
    return _itertools_.chain.from_iterable(map(function, items))

def _lazy_enumerate_(iterable, start=0):
    return map(lambda *pair: pair, _itertools_.count(start), iterable)

def _lazy_zip_(*iterables, strict=False):
    if strict or not iterables:
        return iter(zip(*iterables, strict=strict))
    return map(lambda *items: items, *iterables)

def _lazy_reversed_(items):
    if isinstance(items, list):
        places = _itertools_.takewhile(lambda i: i < len(items), range(len(items) - 1, -1, -1))
        return map(lambda i: items[i], places)
    return iter(reversed(items))

def _plain_(value):
    if isinstance(value, dict):
        return {_plain_(key): _plain_(item) for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind([_plain_(item) for item in value])
    if value is None or isinstance(value, (int, float, str, bytes)):
        return value
    _doubts_.add("a result of type " + type(value).__name__)

def _result_(value):
    text = repr(value)
    return text[:1000], _plain_(value) if len(text) < 100_000 else text[:1000]
"""
LAZY = "enumerate, zip, reversed = _lazy_enumerate_, _lazy_zip_, _lazy_reversed_"
# At the recursion limit even recording an error fails, so the count goes up first.
WATCH = """
try: pass
except BaseException as _error_:
    _unrecorded_[0] += 1
    _catch_(_error_)
    raise
"""
MAIN_GUARDS = {"__name__ == '__main__'", "'__main__' == __name__"}
BLIND_TO_ORDER = {"len", "isinstance", "type", "set", "frozenset", "range", "bool", "abs", "int"}
SEARCHES_ON = {"compile", "sub", "subn", "split", "findall", "finditer"}


class Program(NamedTuple):
    tree: ast.Module  # the part of the candidate that the call needs, as it was written
    source: str  # the same, rewritten
    functions: set[str]


def prelude() -> str:
    """The helpers, with their own names for the builtins, which a candidate may redefine."""
    tree, used = parse(HELPERS), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and hasattr(builtins, node.id):
            used.add(node.id)
            node.id = f"_builtin_{node.id}_"
    return "\n".join([*(f"_builtin_{name}_ = {name}" for name in used), ast.unparse(tree), LAZY])


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def on_import(tree: ast.Module) -> list[ast.stmt]:
    """The statements that run when the file is imported."""
    body = []
    for node in tree.body:
        is_main = isinstance(node, ast.If) and ast.unparse(node.test) in MAIN_GUARDS
        body += node.orelse if isinstance(node, ast.If) and is_main else [node]
    return body


def defines(tree: ast.Module, name: str) -> bool:
    for node in on_import(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            return True
        if isinstance(node, ast.Assign) and any(name in names_in(t) for t in node.targets):
            return True
    return False


def annotation_names(node: ast.stmt) -> list[ast.stmt]:
    """Before 3.14, `List[int]` without its import is an error. The sandbox would not notice."""
    annotations: list[ast.expr | None] = []
    if isinstance(node, ast.FunctionDef):
        arguments = [a for a in ast.walk(node.args) if isinstance(a, ast.arg)]
        annotations = [node.returns, *(argument.annotation for argument in arguments)]
    elif isinstance(node, ast.AnnAssign):
        annotations = [node.annotation]
    names = {name for annotation in annotations if annotation for name in names_in(annotation)}
    names -= {*dir(builtins), *(parameter.name for parameter in getattr(node, "type_params", []))}
    return [ast.Expr(ast.Name(name, ast.Load())) for name in sorted(names)]


def needed_for(called: set[str], tree: ast.Module) -> list[ast.stmt]:
    """Leave out the functions and standard modules that nothing reaches: they may not run here."""
    body = on_import(tree)
    postponed = sys.version_info >= (3, 14) or any(
        isinstance(node, ast.alias) and node.name == "annotations" for node in ast.walk(tree)
    )
    if not postponed:
        body = [part for node in body for part in (*annotation_names(node), node)]
    waiting: dict[str, list[ast.stmt]] = {}
    for node in body:
        match node:
            case ast.FunctionDef(decorator_list=[]):
                waiting.setdefault(node.name, []).append(node)
            case ast.Import(names=[module]) if module.name in sys.stdlib_module_names:
                waiting.setdefault(module.asname or module.name, []).append(node)
    optional = {node for nodes in waiting.values() for node in nodes}
    reached = [node for node in body if node not in optional]
    reached += [node for name in called for node in waiting.pop(name, [])]
    for node in reached:
        for used in names_in(node):
            reached += waiting.pop(used, [])
    kept = set(reached)
    return [node for node in body if node in kept]


def through(helper: str, *values: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(helper, ast.Load()), list(values), [])


def arranged(node: ast.expr) -> ast.expr:
    may_be_a_set = not isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Starred)
    return through("_arrange_", node) if may_be_a_set else node


def watched(body: list[ast.stmt]) -> list[ast.stmt]:
    watch = parse(WATCH).body[0]
    assert isinstance(watch, ast.Try)
    watch.body = body
    return [watch] if body else []


def as_function(node: ast.expr) -> ast.expr:
    """The sandbox can call `str.lower` or `counts.get`, but cannot pass them on."""
    match node:
        case ast.Attribute(value=ast.Name(id="str"), attr=method):
            return expression(f"lambda _text_: ('' + _text_).{method}()")
        case ast.Attribute(value=ast.Name(id=owner), attr=method):
            return expression(f"lambda *_items_: {owner}.{method}(*_items_)")
    return node


def lazily(element: ast.expr, loops: list[ast.comprehension]) -> ast.expr:
    """A generator, as one small list for each item of its outermost loop."""
    loop, *inner = loops
    one = ast.comprehension(loop.target, expression("[_item_]"), loop.ifs, 0)
    step = expression("lambda _item_: 0")
    assert isinstance(step, ast.Lambda)
    if inner:
        parts = ast.ListComp(lazily(element, inner), [one])
        step.body = through("_flatten_", expression("lambda part: part"), parts)
    else:
        step.body = ast.ListComp(element, [one])
    return through("_flatten_", step, loop.iter)


class Rewrite(ast.NodeTransformer):
    def __init__(self, functions: set[str]) -> None:
        self.blind_to_order = BLIND_TO_ORDER | functions

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Name(id="__name__", ctx=ast.Load()):
                return ast.Constant("candidate")
            case ast.Try():
                node.body, node.orelse = watched(node.body), watched(node.orelse)
            case ast.ExceptHandler():
                node.body = watched(node.body)  # a `return` in `finally` swallows errors too
            case ast.Raise(exc=ast.expr() as error):
                node.exc = through("_raise_", error)
            case ast.GeneratorExp():
                return lazily(node.elt, node.generators)
            case ast.For() | ast.comprehension():
                node.iter = arranged(node.iter)
            case ast.FormattedValue(conversion=-1, format_spec=ast.JoinedStr()):
                node.value = through("_formatted_", node.value)
            case ast.Delete(targets=[ast.Subscript(value=owner, slice=key)]):
                if not isinstance(key, ast.Slice):  # the sandbox has no `del`
                    return ast.Expr(ast.Call(ast.Attribute(owner, "pop", ast.Load()), [key], []))
            case ast.keyword(arg="key"):
                node.value = as_function(node.value)
            case ast.Starred(ctx=ast.Load()) | ast.FormattedValue() | ast.AugAssign(op=ast.Add()):
                node.value = arranged(node.value)
            case ast.Assign(targets=[ast.Tuple() | ast.List()]):
                node.value = arranged(node.value)
            case ast.Call():
                self.rewrite_call(node)
        return node

    def rewrite_call(self, node: ast.Call) -> None:
        match node.func:
            case ast.Name(id=name) if name in self.blind_to_order:
                return
            case ast.Name(id="map" | "filter") if node.args:
                node.args[0] = as_function(node.args[0])
            case ast.Attribute(attr="pop", value=owner) if not node.args:
                node.func.value = arranged(owner)
            case ast.Attribute(value=ast.Name(id="re"), attr=name) if name in SEARCHES_ON:
                node.args[:1] = [through("_pattern_", first) for first in node.args[:1]]
        node.args = [arranged(argument) for argument in node.args]


def program_for(called: set[str], code: str) -> Program:
    tree, rewritten = (ast.Module(needed_for(called, parse(code)), []) for _ in range(2))
    functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    source = ast.unparse(ast.fix_missing_locations(Rewrite(functions).visit(rewritten)))
    return Program(tree, source, functions)
