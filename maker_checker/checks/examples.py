"""The examples of a task as tests, and what came of each.

The readers take anything that looks like a call and a result. Only with the draft's names at hand
does it show that "F(0) = 0" was mathematics, and is no example.
"""

import ast
import builtins
import os
from collections.abc import Iterator

from ..execute.runner import Runner
from ..gates.syntax import python_fault
from ..parsing import parse_python
from ..place import at
from ..report.tally import clipped
from ..state import Trial
from ..text import Files
from .finding import examples_in
from .names import globals_of, is_open_ended, names_defined_in, names_in, stands_in_for
from .reading import Tests, function
from .running import Result, run_tests
from .sentences import Example
from .writing import AT_HAND

GUARD = ". An example imports the file, so any main program needs `if __name__ == '__main__':`"


def try_examples(runner: Runner, text: str, files: Files) -> list[Trial]:
    """Each is tried as the plain assert that one would keep, and if that fails, more loosely."""
    rounds = any(word.startswith(("round", "decimal")) for word in text.lower().split())
    found = enumerate(runnable(examples_in(text, files), files), 1)
    examples = {f"test_example_{number}": {"is_exact": rounds} | each for number, each in found}
    tests = Tests([], {name: test_of(name, each, False) for name, each in examples.items()})
    results = run_tests(runner, tests, files)
    unequal = [each.name for each in results if each.subject and not each.passed]
    if looser := {x: test_of(x, examples[x], True) for x in unequal if "form" in examples[x]}:
        tests.by_name.update(looser)
        results = run_tests(runner, tests, files)
    return [
        trial_of(examples[each.name], each, tests.by_name[each.name])
        for each in results
        # A pair whose input does not fit the parameters was not meant for this function.
        if each.reached or (examples[each.name].get("form"), each.error) != ("pair", "TypeError")
    ]


def runnable(examples: list[Example], files: Files) -> Iterator[Example]:
    """The set-up of one that is passed over goes on to the next."""
    theirs, code = set(names_defined_in(files)), "".join(files.values())
    at_hand = {*names_defined_in(files, "imported"), *AT_HAND, *dir(builtins)} - theirs
    variables, setup = set[str](), ""
    for example in examples:
        if "prints" in example:
            yield example
            continue
        if example.get("fresh"):
            variables, setup = set(), ""
        for step in parse_python(example.get("setup", "")).body:
            is_a_heading = isinstance(step, ast.With) and "=" not in ast.unparse(step)  # as f(x) is
            if not (
                stands_in_for(step, files)
                or is_a_heading
                and names_in(step) - at_hand - theirs - variables
            ):
                setup += f"{ast.unparse(step)}\n"
        source = f"{setup}{example['call']}".replace("await ", "")
        names = globals_of(source)
        variables.update(new := [name for name in names if names[name] != "used"])
        if not is_a_value(example.get("want", "..."), at_hand | theirs, variables):
            example.pop("want", "")
        if python_fault(source) or not example.keys() & {"want", "raises", "written"}:
            continue
        # An unknown name is a function that the draft lacks, or a method, or a letter in a formula.
        unknown = names.keys() - at_hand - theirs - variables
        is_lacking = any(f"{x}(" in source and f"def {x}(" not in code for x in unknown)
        is_lacking &= is_open_ended(code) or not (example["form"] == "beside" or theirs & {*names})
        if is_lacking or (not unknown and names.keys() - at_hand):  # not `len("abc") == 3`
            yield example | {"setup": f"global {', '.join(new)}\n{setup}" if new else setup}
            setup = ""


def is_a_value(want: str, known: set[str], variables: set[str]) -> bool:
    """Words, a type such as list[int], and a list with a gap in it are none."""
    first = want.partition("[")[0].partition(" |")[0]
    is_a_type = (
        first in known
        and not first.isupper()
        and first not in "True False None true false null none"
    )
    has_a_gap = "Ellipsis" in ast.dump(parse_python(want))
    return globals_of(want).keys() <= known | variables and not (has_a_gap or is_a_type)


def test_of(name: str, example: Example, is_loose: bool) -> str:
    """As in a transcript, a later example goes on with the variables of an earlier one."""
    if "prints" in example:
        return function(
            name, [*example["setup"], f"assert {example['run']} == {example['prints']!r}"]
        )
    *steps, last = parse_python(example["call"]).body
    if not isinstance(last, ast.Expr):  # such as a loop that prints
        steps, last = [*steps, last], ast.Expr(ast.Constant(None))
    lines = [example["setup"].strip(), *map(ast.unparse, steps)]
    call = f"awaited({ast.unparse(last)})" if is_loose else ast.unparse(last)
    if error := example.get("raises", "").split(".")[-1]:
        # A function that is not there must not pass for one that raises.
        check = f"if error.type is NameError or {error!r} not in str(error.type.__mro__):\n    raise error.value"
        if hasattr(builtins, error) and error != "Exception":
            return function(name, [*lines, f"with pytest.raises({error}):\n    {call}"])
        return function(
            name, [*lines, f"with pytest.raises(Exception) as error:\n    {call}", check]
        )
    if "want" in example and not is_loose:
        return function(name, [*lines, f"assert {call} == {example['want']}"])
    form = "transcript" if "written" in example else example["form"]
    how = f"{form} {'rough' if example.get('about') else 'exact' if example['is_exact'] else ''}"
    written = example.get("written") or example.get("spelled", "")
    check = f"assert is_meant({call}, {example.get('want', '...')}, {written!r}, {how!r}, capsys)"
    return function(name, [lines[0], "capsys.readouterr()", *lines[1:], check], "capsys")


def why_not_run(example: Example, did: str) -> str:
    """A transcript may show what a person typed, or need a file that the task only describes."""
    words, prompt = example["command"].split(), did[6:].partition("EOFError")[0]
    is_typed = not words[2:] or (prompt and example["prints"].startswith(prompt))
    if "EOFError" in did and is_typed and "typed" not in example:
        return "it reads the keyboard"
    given = "".join([*example["setup"], *example["files"]])
    absent = [x for x in words[1:] if "." in x and x not in given and not os.path.exists(at(x))]
    if absent and absent[0] in did and absent[0] not in example["prints"]:
        return f"it needs {absent[0]}. If that is a file, give it as --context"
    return ""


def trial_of(example: Example, result: Result, source: str) -> Trial:
    call, passed = clipped(example["call"]), result.passed
    got = clipped(result.did + (result.printed and f" and printed {result.printed!r:.200}"), 700)
    demand = f"should give {clipped(example.get('want') or example.get('written', ''))}"
    if "prints" in example:
        demand, got = f"should print {example['prints']!r:.400}", got.replace("gave", "printed", 1)
        if passed is False and (why := why_not_run(example, result.did)):
            passed, got = None, why
    elif "raises" in example:
        demand = f"should raise {example['raises']}"
    needs_guard = got.startswith("could not start")
    said = {
        True: f"{call} {demand}",
        False: f"{call} {got}, and {demand}{GUARD if needs_guard else ''}",
        None: f"{call} {demand}, but was not run: {got}",
    }
    return Trial(
        example=said[True],
        call=call,
        got=got,
        shown=f"{call} {got}",
        said=said[passed],
        passed=passed,
        source=source,
        is_wish=example.get("is_wish", False),
        lacks=result.error if passed is None else "",
        advice=result.advice,
    )
