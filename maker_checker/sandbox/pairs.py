"""Examples that name no function, as puzzles give them: "Input: 2", then "Output: 3"."""

import ast
import itertools
import re

from .literals import UNREADABLE, expression, scan

MOST_PAIRS = 200
LONGEST_PUZZLE = 20_000  # characters; a longer task is about more than one function
SIGNATURE = re.compile(
    r"(?:\b(?:def|function|[wW]rite|[iI]mplement) `?|`)(?P<name>\w{1,80})"
    r"\((?P<parameters>[^\W\d][^()]{0,300})\)"
)
ANNOTATION = re.compile(r":(?:[^,\[]|\[[^:]*\])*")
PAIR = re.compile(
    r"\bInput:\** *`?(?P<input>[^\n`]{1,2000})`?\n[ \t*-]{0,20}(?:Expected [oO]|O)utput:\**"
    r"|\bFor (?P<named>\w{1,40} ?=[^\n]{1,2000}?),? {1,3}the (?:output|result|answer) should be"
)
# There, what stands after "Input:" is a picture of the argument, or no argument at all.
NOT_ARGUMENTS = re.compile(
    r"linked.list|\btree|(?:list|tree)node|stdin|standard input|\binput\(|\bprint|\bprogram\b",
    re.IGNORECASE,
)


def only_function(text: str) -> tuple[str, list[str]] | None:
    """The name and parameters of the task's function, if it speaks of just one."""
    found = list(itertools.islice(SIGNATURE.finditer(text), MOST_PAIRS))
    if len({signature["name"] for signature in found}) != 1:
        return None
    try:
        probe = expression("lambda " + ANNOTATION.sub("", found[0]["parameters"]) + ": 0")
    except UNREADABLE:
        return None
    names = [a.arg for a in probe.args.args] if isinstance(probe, ast.Lambda) else []
    return found[0]["name"], names


def arguments_in(written: str, parameters: list[str]) -> str | None:
    """The arguments by position, if there is plainly one for each parameter."""
    try:
        call = expression("f" + scan(f"({written})", 0)[0])
    except UNREADABLE:
        return None
    if not isinstance(call, ast.Call):
        return None
    values = [*call.args, *(word.value for word in call.keywords)]
    in_place = [word.arg for word in call.keywords] == parameters[len(call.args) :]
    if len(values) != len(parameters) or not (in_place or len(values) == 1):
        return None
    return ", ".join(map(ast.unparse, values))


def with_calls(text: str) -> str:
    """The text, with each such pair written as a call and an arrow."""
    if len(text) > LONGEST_PUZZLE or not PAIR.search(text) or NOT_ARGUMENTS.search(text):
        return text
    function = only_function(text)
    if not function:
        return text
    name, parameters = function

    def as_call(pair: re.Match[str]) -> str:
        arguments = arguments_in(pair["input"] or pair["named"], parameters)
        return pair[0] if arguments is None else f"{name}({arguments}) ->"

    return PAIR.sub(as_call, text, count=MOST_PAIRS)
