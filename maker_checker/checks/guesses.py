"""In `assert f(2) == 3`, the subject f(2) is what really happens, and the 3 is a model's guess."""

from ast import (
    Assert,
    BinOp,
    BoolOp,
    Call,
    Compare,
    Constant,
    Expr,
    Name,
    NodeTransformer,
    UnaryOp,
    With,
    unparse,
    withitem,
)
from typing import Any

from ..basics.parsing import names_under

COMPARING = "close", "_equal", "is_meant", "isinstance"  # functions whose second part is a guess


def subjects_of(node: Any) -> list[Any]:
    """What an assertion observes. Other code has none, and nor has `assert False`."""
    match node:
        case Assert(test) if not isinstance(test, Constant):
            return observed_in(test)
        case With([withitem(opening)], [*_, Expr(test)]):
            return [test] if "aises(" in unparse(opening) else []
        case Expr(Call(function, [test, *_])) if "assert" in unparse(function):
            return [test]
    return []


def observed_in(test: Any) -> list[Any]:
    match test:
        case BoolOp(_, parts):
            return [subject for part in parts for subject in observed_in(part)]
        case Compare(left, _, [right, *_]):
            return observed_in(left if names_under(left) else right)  # as in 3 == f(2)
        case UnaryOp(_, part) | Call(Name("abs"), [BinOp(part)]):
            return observed_in(part)
        case Call(function, [part, _, *_]) if unparse(function).endswith(COMPARING):
            return [part]
    return [test]


class Watcher(NodeTransformer):
    """Rewrites `assert f(2) == 3` as `assert _saw("f(2)", f(2), locals()) == 3`, for plugin.py."""

    subjects: list[Any] = []

    def visit(self, node: Any) -> Any:
        self.subjects = subjects_of(node) or self.subjects
        if node in self.subjects:  # A name may be any text, since it is only to be unparsed.
            return Name("_saw({0!r}, ({0}), locals())".format(unparse(node)))
        return self.generic_visit(node)


class WithoutGuesses(NodeTransformer):
    """Rewrites `assert f(2) == 3` as `f(2)`."""

    def visit(self, node: Any) -> Any:
        return list(map(Expr, subjects_of(node))) or self.generic_visit(node)
