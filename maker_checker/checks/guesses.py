"""In `assert f(2) == 3`, the subject f(2) is what really happens, and the 3 is a model's guess."""

import ast
from typing import Any

from .names import names_in

COMPARING = "close", "_equal", "is_meant", "isinstance"  # functions whose second part is a guess


def subjects_of(node: Any) -> list[Any]:
    """What an assertion observes. Other code has none, and nor has `assert False`."""
    match node:
        case ast.Assert(test) if not isinstance(test, ast.Constant):
            return observed_in(test)
        case ast.With([ast.withitem(opening)], [*_, ast.Expr(test)]):
            return [test] if "aises(" in ast.unparse(opening) else []
        case ast.Expr(ast.Call(function, [test, *_])) if "assert" in ast.unparse(function):
            return [test]
    return []


def observed_in(test: Any) -> list[Any]:
    match test:
        case ast.BoolOp(_, parts):
            return [subject for part in parts for subject in observed_in(part)]
        case ast.Compare(left, _, [right, *_]):
            return observed_in(left if names_in(left) else right)  # as in 3 == f(2)
        case ast.UnaryOp(_, part) | ast.Call(ast.Name("abs"), [ast.BinOp(part)]):
            return observed_in(part)
        case ast.Call(function, [part, _, *_]) if ast.unparse(function).endswith(COMPARING):
            return [part]
    return [test]


class Watcher(ast.NodeTransformer):
    """Rewrites `assert f(2) == 3` as `assert _saw("f(2)", f(2), VARIABLES) == 3`, for plugin.py."""

    subjects: list[Any] = []

    def visit(self, node: Any) -> Any:
        self.subjects = subjects_of(node) or self.subjects
        if node in self.subjects:
            text, names = ast.unparse(node), sorted(names_in(node) - {ast.unparse(node)})
            inputs = f"{{k: v for k, v in locals().items() if k in {names}}}"
            return ast.Name(f"_saw({text!r}, ({text}), {inputs})")  # it is only to be unparsed
        return self.generic_visit(node)


class WithoutGuesses(ast.NodeTransformer):
    """Rewrites `assert f(2) == 3` as `f(2)`."""

    def visit(self, node: Any) -> Any:
        return list(map(ast.Expr, subjects_of(node))) or self.generic_visit(node)
