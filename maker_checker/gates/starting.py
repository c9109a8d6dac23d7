"""The rung that starts each draft: a script is run as a script, and a module is imported."""

import ast
import os
import re

from ..execute.runner import Outcome
from ..execute.trials import NO_MODULE, PACKAGE, launching, steady
from ..fences import last_line
from ..parsing import parse_python
from ..project.languages import runs_as
from ..state import Ask, Check, Round, State, Verdict, files_of
from ..text import Files, digest, paragraphs, show, two_ends
from . import starter
from .bench import Bench
from .syntax import python_fault, syntax_problem

SECONDS = 3  # a program that is still running by then has started
MOST_STARTED = 10  # of the files in a large change
SHOWN = 1500  # characters of output
STARTED_BY = {"javascript": "node", "bash": "bash", "python": "python"}
NO_SUCH_PROGRAM = 127  # the exit code

# The errors that can be a draft's own fault. The others, such as OSError and those of a library,
# may only mean that there is no file, keyboard, screen or database here.
ERROR = re.compile(
    r"^(?:(?:Name|UnboundLocal|Import|ModuleNotFound|Syntax|Recursion|Attribute|Type|Reference"
    r"|Value|Key|Index|ZeroDivision|Overflow|Runtime|Assertion|NotImplemented|Range)Error"
    r"|Exception|re\.\w+|.*: bad substitution)(?::.*)?$",
    re.M,
)
# Each kind of error, and the signs in a program that it may come of what a bare start lacks.
EXCUSES = {
    # Input of a certain form, a variable, the files in a folder or the rows of a table.
    "ValueError KeyError IndexError ZeroDivisionError RuntimeError AssertionError Exception empty"
    " NoneType undefined null": "stdin fileinput environ getenv .env glob( dir( walk( connect(",
    # A certain number of arguments.
    "raise assert": "argv",
    # A browser, a test runner or a compiler for JSX.
    "ReferenceError": "document window navigator HTML Storage alert( prompt( $( describe( test(",
    "Unexpected": "/> </ @",
}
NO_FAULT = "That is no fault if it only lacks arguments, input or a file, or is meant to run on."


def starts(bench: Bench) -> Check:
    def check(state: State, this: Round, ask: Ask) -> Verdict:
        files = files_of(state, this["candidate"])
        may_run = not state["options"]["no_run"]
        names = [name for name in files if may_run and may_fail(name, files[name])]
        for name in names[:MOST_STARTED]:
            if fault := fault_at_start(bench, this, name, files):
                this["failure"] = digest(error_in(fault))
                return Verdict(False, fault)
        if names[MOST_STARTED:]:
            this["not_run"].append(f"Only the first {MOST_STARTED} programs were started.")
        return Verdict(True)

    return check


def may_fail(name: str, text: str) -> bool:
    """No process is spent on a file that imports nothing, and only defines plain functions."""
    language = runs_as(name, text)
    if language != "python" or "import " in text or python_fault(text):
        return language in STARTED_BY
    return not all(map(is_harmless, parse_python(text).body))


def is_harmless(node: ast.AST | None) -> bool:
    match node:
        case ast.FunctionDef(args=args, returns=returns, decorator_list=[]):
            return is_harmless(args) and is_harmless(returns)
        case ast.arguments() | ast.arg() | ast.Expr() | ast.Assign(targets=[ast.Name()]):
            return all(map(is_harmless, ast.iter_child_nodes(node)))
    return isinstance(node, ast.Name | ast.Constant | None)  # the last rung has seen to the names


def fault_at_start(bench: Bench, this: Round, name: str, files: Files) -> str:
    """Words for the Maker, or "". What may be no fault goes to the Checker and to the user."""
    first = start(bench, name, files)
    for module in dict.fromkeys(NO_MODULE.findall(first.report + first.output)):
        where = "node" if runs_as(name, files[name]) == "javascript" else bench.runner.python
        this["not_run"].append(f"The module {module} is not installed in {where}.")
        tell(this, f"{name} needs the module {module}, which is not installed and may not exist.")
    if first.code == NO_SUCH_PROGRAM:
        this["not_run"].append(
            f"{name} needs a program that is not here: {last_line(first.output)}"
        )
    if first.passed is None:
        this["not_run"].append(first.problem)
    elif bench.runner.python_problem:
        this["not_run"].append(bench.runner.python_problem)
    elif PACKAGE in first.output:  # starter.py itself has failed
        this["not_run"].append(f"{name} was not started. That takes Python 3.10 or later.")
    elif not (first.passed or NO_MODULE.search(first.output)):
        output = show("Its output", two_ends(first.output, SHOWN)) if first.code else ""
        if output and always_crashes(bench, name, files, first):
            return paragraphs(f"{name} crashes when it is started, whatever its input.", output)
        what = f"{name} was started with no arguments and no input, and {first.problem}."
        tell(this, f"{what} {NO_FAULT}", output)
    return ""


def always_crashes(bench: Bench, name: str, files: Files, first: Outcome) -> bool:
    """Arguments and input make no difference to the crash, and the original did not have it."""
    crash, error = first.output.rpartition("Traceback")[2], error_in(first.output)
    excused = any(holds(crash, kind) and holds(files[name], sign) for kind, sign in EXCUSES.items())
    never_parsed = bench.change and syntax_problem(name, files[name])  # the last rung let it by
    if excused or never_parsed or not ERROR.match(error):
        return False
    if crash not in start(bench, name, files, *"123456789").output:
        return False
    return not bench.original.get(name) or error not in start(bench, name, bench.original).output


def holds(text: str, words: str) -> bool:
    return any(word in text for word in words.split())


def start(bench: Bench, name: str, files: Files, *given: str) -> Outcome:
    """What is `given` serves as the arguments, and as the lines of the input."""
    program = STARTED_BY[runs_as(name, files[name])]
    command, scratch = launching(bench.runner, starter) if program == "python" else ([program], {})
    command += [os.path.join(".", bench.runner.inside(name)), *given]
    outcome = bench.runner.run(command, files, SECONDS, stdin="\n".join(given), scratch=scratch)
    return outcome._replace(output=steady(outcome.output))


def error_in(output: str) -> str:
    """The line of the last error that may be the draft's own, or else the first line."""
    return [output.partition("\n")[0], *(found[0] for found in ERROR.finditer(output))][-1]


def tell(this: Round, *words: str) -> None:
    this["evidence"] = paragraphs(this["evidence"], *words)
