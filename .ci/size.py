"""Hold the lesson and the package to their sizes.

Size is counted in nodes of the syntax tree. Comments, long names and line breaks cost nothing,
so packing code earns nothing. This is not among the tests, so that a learner's own additions
to loop.py leave those green.
"""

import ast
import sys
from pathlib import Path


def nodes_in(pattern: str) -> list[ast.AST]:
    trees = (ast.parse(path.read_bytes()) for path in Path().glob(pattern))
    return [node for tree in trees for node in ast.walk(tree)]


package = nodes_in("maker_checker/**/*.py")
called = [ast.unparse(node.func) for node in package if isinstance(node, ast.Call)]
patterns = [name for name in called if name.rpartition(".")[0] == "re" and name != "re.escape"]
sizes = [
    ("Nodes in loop.py", len(nodes_in("loop.py")), 2_790),  # The goal is 2,500.
    ("Nodes in maker_checker", len(package), 78_750),  # The goal is 75,000. Only lower it.
    ("Regular expressions in maker_checker", len(patterns), 60),
]
for what, size, limit in sizes:
    print(f"{what}: {size:,}, and the limit is {limit:,}")
sys.exit(any(size > limit for _, size, limit in sizes))
