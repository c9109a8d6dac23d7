"""The examples of a task as tests, and what came of each.

The readers take anything that looks like a call and a result. Only with the draft's names at hand
does it show that "F(0) = 0" was mathematics, and is no example.
"""

import builtins
from ast import Constant, Expr, unparse
from collections.abc import Iterator

from ..basics.parsing import globals_of, names_under, parse_python, set_by
from ..basics.place import at
from ..basics.text import Files
from ..execute.runner import Runner
from ..gates.syntax import python_fault
from ..project.languages import SUFFIX_OF, language_of
from ..report.tally import clipped
from ..state import Trial, Trials
from .finding import examples_in
from .names import is_open_ended, names_defined_in, stands_in_for
from .reading import Tests, function
from .running import Result, run_tests
from .sentences import Example
from .writing import AT_HAND

RAISES = "with pytest.raises({1}):\n    {0}"
# A function that is not there must not pass for one that raises.
RAISES_BY_NAME = """\
with pytest.raises(Exception) as error:
    {0}
if error.type is NameError or {1!r} not in str(error.type.__mro__):
    raise error.value"""
GUARD = ". An example imports the file, so any main program needs `if __name__ == '__main__':`"


def try_examples(runner: Runner, text: str, files: Files, is_old: bool = False) -> Trials:
    """Each is tried as the plain assert that one would keep, and if that fails, more loosely.

    Old code is expected to fail, and nothing of it is kept. So it is tried loosely at once.
    """
    usual = {
        "written": "",
        "precision": "exact" if " round" in f" {text.lower()}" or "decimal" in text else "",
    }
    found = enumerate(runnable(examples_in(text, files), files), 1)
    examples = {f"test_example_{number}": usual | each for number, each in found}
    tests = {name: test_of(name, each, is_old) for name, each in examples.items()}
    results = run_tests(runner, Tests([], tests), files)
    unequal = [x.name for x in results if x.subject and not x.passed and "form" in examples[x.name]]
    if unequal and not is_old:
        tests |= {name: test_of(name, examples[name], True) for name in unequal}
        results = run_tests(runner, Tests([], tests), files)
    return [trial_of(examples[each.name], each, tests[each.name]) for each in results]


def runnable(examples: list[Example], files: Files) -> Iterator[Example]:
    """The set-up of one that is passed over goes on to the next."""
    theirs, code = set(names_defined_in(files)), "".join(files.values())
    at_hand = {*names_defined_in(files, "imported"), *AT_HAND, *dir(builtins)} - theirs
    known, variables, setup = at_hand | theirs, set[str](), ""
    for example in examples:
        if "prints" in example:
            yield example
            continue
        if example.get("fresh"):
            variables, setup = set(), ""
        for step in parse_python(example.get("setup", "")).body:
            variables |= set_by([step])
            is_a_heading = isinstance(step, Expr) and names_under(step) - known - variables  # f(x)
            setup += "" if is_a_heading or stands_in_for(step, files) else f"{unparse(step)}\n"
        source = f"{setup}{example['call']}".replace("await ", "")
        names = globals_of(source)
        variables.update(new := [name for name in names if names[name] != "used"])
        if not is_a_value(example.get("want", "..."), known, variables):
            example.pop("want", "")
        demands = example.keys() & {"want", "raises"} or example["form"] == "transcript"
        if python_fault(source) or not demands:
            continue
        # An unknown name is a function that the draft lacks, or a method, or a letter in a formula.
        unknown = names.keys() - known - variables
        is_lacking = any(f"{x}(" in source and f"def {x}(" not in code for x in unknown)
        is_lacking &= is_open_ended(code) or not (example["form"] == "beside" or theirs & {*names})
        if is_lacking or (not unknown and names.keys() - at_hand):  # not `len("abc") == 3`
            yield example | {"setup": f"global {', '.join(new)}\n{setup}" if new else setup}
            setup = ""


def is_a_value(want: str, known: set[str], variables: set[str]) -> bool:
    """Words, a type such as list[int], and a list with a gap in it are none."""
    first = want.partition("[")[0].partition(" |")[0]
    is_a_type = first in known and not (first.isupper() or first.lower() in "true false null none")
    has_a_gap = want == "..." or ", ..." in want
    return globals_of(want).keys() <= known | variables and not (has_a_gap or is_a_type)


def test_of(name: str, example: Example, is_loose: bool) -> str:
    """As in a transcript, a later example goes on with the variables of an earlier one."""
    if "prints" in example:
        check = f"assert {example['run']} == {example['prints']!r}"
        return function(name, [*example["setup"], check])
    *steps, last = parse_python(example["call"]).body
    if not isinstance(last, Expr):  # such as a loop that prints
        steps, last = [*steps, last], Expr(Constant(None))
    setup, lines, call = example["setup"].strip(), map(unparse, steps), unparse(last)
    if is_loose:
        call = f"awaited({call})"
    if error := example.get("raises"):
        form = RAISES if hasattr(builtins, error) and error != "Exception" else RAISES_BY_NAME
        return function(name, [setup, *lines, form.format(call, error.split(".")[-1])])
    if "want" in example and not is_loose:
        return function(name, [setup, *lines, f"assert {call} == {example['want']}"])
    how = f"{example['form']} {example['precision']}"
    meant = f"{example.get('want', '...')}, {example['written']!r}, {how!r}"
    check = f"assert is_meant({call}, {meant}, capsys)"
    return function(name, [setup, "capsys.readouterr()", *lines, check], "capsys")


def why_not_run(example: Example, did: str) -> str:
    """A transcript may show what a person typed, or need a file that the task only describes."""
    if "EOFError" in did and any(map(example["prints"].count, (": ", "? ", "> "))):
        return "it reads the keyboard"
    for name in example["call"].split()[2:]:
        is_a_file = "." in name and (language_of(name) in SUFFIX_OF or "such file" in did)
        if is_a_file and name in did and name not in f"{example['setup']} {example['prints']}":
            return "" if at(name).exists() else f"it needs {name}. Give that file as --context"
    return ""


def trial_of(example: Example, result: Result, source: str) -> Trial:
    call, passed = clipped(example["call"]), result.passed
    got = clipped(result.told, 700)
    demand = f"should give {clipped(example.get('want') or example['written'])}"
    if "prints" in example:
        demand, got = f"should print {example['prints']!r:.400}", got.replace("gave", "printed", 1)
        if passed is False and (why := why_not_run(example, got)):
            passed, got = None, why
    elif "raises" in example:
        demand = f"should raise {example['raises']}"
    said = {
        True: f"{call} {demand}",
        False: f"{call} {got}, and {demand}{GUARD if 'could not start' in got else ''}",
        None: f"{call} {demand}, but was not run: {got}",
    }
    return Trial(
        example=said[True],
        call=call,
        got=got,
        said=said[passed],
        passed=passed,
        source=source,
        in_doubt=not example.get("is_wish"),
        lacks=result.error if passed is None else "",
        advice=result.advice,
    )
