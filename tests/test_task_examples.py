"""Reading the examples in a task, and running them in the sandbox."""

import importlib.util
import os
import random
import sys

import pytest

from maker_checker.sandbox import running
from maker_checker.sandbox.comparing import matches
from maker_checker.sandbox.examples import MOST_EXAMPLES, examples_in
from maker_checker.sandbox.running import run_examples

needs_sandbox = pytest.mark.skipif(
    importlib.util.find_spec("pydantic_monty") is None, reason="pydantic-monty is not installed"
)


def read(text):
    return [(example.call, example.value or example.raises) for example in examples_in(text)]


def trial(code, task, **options):
    (only,) = run_examples(examples_in(task), {"solution.py": code}, **options)
    return only


@pytest.mark.parametrize(
    "text",
    [
        *(f"f(2) {link} 3" for link in ["==", "=", "->", "=>", "==>", "\u2192", "\u279e", "#"]),
        "When I call f(2) it should return 3",
        "Given f(2), the result should be 3.",
        "Write f(actual) with a fixed step. f(2) returns 3",
        "Write f.\n>>> f(2)\n3\n\nIt should be quick.",
        "f(2) == 3, not 4",
        "f(2)->3",
        "f(2): 3",
        "f(2) # returns 3",
        "f(2)  # -> 3",
        "f(2)  # should return 3",
        "f(2) returns 3.",
        "f(2) is 3",
        "f(2) will give 3",
        "f( 2 ) must be 3, since one is added.",
        "f(2) should\nreturn 3",
        "Calling `f(2)` should return `3`.",
        "**f(2)** -> **3**",
        "* `f(2) == 3`",
        "- f(2) -> 3 (one more)",
        "1. f(2) -> 3 - the next number",
        "| f(2) | 3 |",
        "Write f (e.g. f(2) == 3).",
        'Write f, so that "f(2) == 3".',
        "Write f, which returns 0 if x is not a number, e.g. f(2) -> 3",
        "Return None if the input is wrong. f(2) returns 3",
        "Write f. It should not print. f(2) -> 3",
        "f(2) -> 3\nIt should raise ValueError for negative numbers.",
        "f(2) -> 3. It should return 0 when x is negative.",
        "f(2) should return 3, not 4",
        "f(2) should return 3 for example",
        "I expect f(2) to return 3",
        "print(f(2))  # 3",
        "assert f(2) == 3",
        "assert f(2) == 3, 'one more'",
        "self.assertEqual(f(2), 3)",
        ">>> f(2)\n3",
        ">>> f(2)\r\n3\r\n",
        ">>> f(2) == 3",
        ">>> f(2) == 3\nTrue",
        ">>> from maths import f\n>>> f(2)  # one more\n3\n",
        ">>> import maths\n>>> maths.f(2)\n3",
        "```python\n>>> print(f(2))\n3\n```",
        "In [1]: f(2)\nOut[1]: 3",
        'def f(x: int) -> int:\n    """One more.\n    >>> f(2)\n    3\n    """',
        "def f(x):\nExample 1:\n  Input: x = 2\n  Output: 3\n  Explanation: one more",
        "Write a function f(x).\nInput: 2\nOutput: 3",
        "Write `f(x)`. For x = 2 the output should be 3.",
        # Bug reports
        "When I call f(2) I get -1 but I expected 3",
        "f(2)\nActual: -1\nExpected: 3",
        "f(2) returns -1 but should return 3",
        "f(2) returns -1, but it should be 3.",
        "f(2) returns -1. It should return 3.",
        "f(2) -> -1 (expected 3)",
        "f(2) == -1  # wrong, should be 3",
        "f(2) should return 3 but returns -1",
        "f(2) should return 3; currently f(2) returns -1",
        "f(2) raises IndexError, but should return 3",
        "f(2) crashes; it should return 3",
        "Bug: f(2) returns -1 instead of 3",
        "Make sure that f(2) returns 3 instead of -1",
        "Fix f so that f(2) returns 3.",
        "Fix f: f(2) == 3",
        "Fix the bug in f.\n\nExamples:\nf(2) -> 3",
        "This fails: assert f(2) == 3",
        ">>> f(2)\n-1\nThat is wrong: it should be 3.",
        ">>> f(2)\n-1  # should be 3",
        ">>> f(2)  # should be 3\n-1",
        ">>> f(2)\n-1\n\nExpected: 3",
        "Actual:\n>>> f(2)\n-1\n\nExpected:\n>>> f(2)\n3",
        "## Expected behaviour\nf(2) returns 3\n## Current behaviour\nf(2) returns -1",
        'Fix this.\ndef f(x):\n    """\n    >>> f(2)\n    3\n    """',
    ],
)
def test_an_example_is_read(text):
    assert read(text) == [("f(2)", "3")]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "def f(x=2) -> int:",
        "f(2) -> int",
        "main() -> None",
        "f(x) == 3",
        "f(g(2)) == 3",
        "g(f(2)) == 3",
        "f(2) == g(3)",
        "f(2) == 3 * x",
        "f(2) == 3 ** x",
        "f(2) == 3 - x",
        "f(2) == 3 | x",
        "2 * f(2) == 6",
        "x - f(2) == 6",
        "f(1) + f(2) == 6",
        "f(2) = 1 + 2 = 3",
        "f(3) -> 1 or 2",
        "f(3) -> 1, or 2",
        "f(3) -> 1 (or 2)",
        "f(3) -> 1, 2",
        "f(3) -> 1 and 2",
        "f(3) -> 1,000",
        "f(3) -> 10:30",
        "f(3) -> 2020-10-11",
        "f(3) -> 50%",
        "f(3) = 3!",
        "f(3) -> [1, 2, ...]",
        "f(3) -> [1,\n ... ]",
        "f(3) -> 'a'.upper()",
        "f(3) returns 3 items",
        "f(3) returns none of them",
        "f(3) returns 1 if the flag is set",
        "With the flag set, f(3) returns 1 or more",
        "f(2)  # 2 is the smallest",
        "f(2) != 3",
        "f(2) >= 3",
        "f(2) is not None",
        "f(2) should not return 3",
        "f(2) shouldn't return 3",
        "f(2) must never raise ValueError",
        "I don't think f(2) should return 3",
        "assert not f(2) == 3",
        "Do not let f(2) return 3.",
        "It must not do this:\nf(2) -> 3",
        "if f(2) == 3:\n    pass",
        "Does f(2) return 3?",
        "Sorting is O(1) = 3 steps",
        "stack.pop() -> 3",
        "len('abc') == 3",
        "f(2) -> 3\nf(2) -> 4",
        ">>> f(2) == 3\nFalse",
        ">>> f(2)\n1\n2",
        ">>> f(2)\nHello",
        ">>> set_rate(5)\n>>> f(2)\n10",
        "Input: 2\nOutput: 3",
        "def f(x):\ndef g(x):\nInput: 2\nOutput: 3",
        "Write a program with main(). It reads a line.\nInput: 2\nOutput: 3",
        # What the code does now
        "Fix the bug: f(2) returns -1",
        "f(2) returns -1. Please fix it.",
        "f(2) returns -1, which is wrong.",
        "f(2) returns -1 for some reason",
        "f(2) returns -1. Why?",
        "f(2) returns -1. It shouldn't.",
        "f(2) returns -1. It should be positive.",
        "f(2) returns -1; it should return the next number.",
        "f(2) returns -1. Make it add one.",
        "f(2) returns -1, but I want it to add.",
        "f(2) currently returns -1",
        "f(2) still returns -1",
        "f(2) returned -1",
        "Right now f(2) == -1.",
        "f is broken. For example, f(2) returns -1.",
        "f is broken, so f(2) returns -1",
        "f should add one, but f(2) returns -1.",
        "f should add one. However, f(2) gives -1.",
        "Something is off: f(2) returns -1",
        "f(2) raises IndexError. Handle that.",
        "Make f handle small numbers; f(2) raises IndexError at present.",
        "f(2) -> -1  # wrong",
        "I get:\n>>> f(2)\n-1\n>>> f(3)\n-2",
        "f has a bug. It should add one.\n>>> f(2)\n-1",
        "f should add one, but look:\n>>> f(2)\n-1",
        ">>> f(2)\n-1\nThat's not what I want.",
        ">>> f(1)\n0\n>>> f(2)\n-1\nThese should be positive.",
        '>>> f(2)\nTraceback (most recent call last):\n  File "a.py", line 1\n    x\nKeyError: 2',
        "Failing examples:\nf(2) == -1",
        "Counter-example: f(2) -> -1",
        "Fix f.\n| call | actual |\n| f(2) | -1 |",
        "| f(2) | -1 | 3 |",
    ],
)
def test_what_is_no_requirement_is_left(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "call", "outcome"),
    [
        ("f(\u201ca b\u201d) \u279e \u2018it\u2019s\u2019.", "f('a b')", "'it\u2019s'"),
        ('f("a)") -> "\u201cb\u201d or c"', "f('a)')", "'\u201cb\u201d or c'"),
        ("f(true, null) => [false]", "f(True, None)", "[False]"),
        ("f(b = 1, a=\u22122) -> 0.5.", "f(a=-2, b=1)", "0.5"),
        ("f([]) should return an empty list.", "f([])", "[]"),
        ("f([]) -> None", "f([])", "None"),
        (">>> f([1,\n...    2])\n{'a': [1,\n       2]}", "f([1, 2])", "{'a': [1, 2]}"),
        ("f(0) should raise a `ValueError`.", "f(0)", "ValueError"),
        ("f(0) raises ValueError('no')", "f(0)", "ValueError"),
        ("f(0) -> ZeroDivisionError", "f(0)", "ZeroDivisionError"),
        ("f(0) should throw an error", "f(0)", "Exception"),
        ("with pytest.raises(KeyError):\n    f(0)", "f(0)", "KeyError"),
        (
            ">>> f(0)\nTraceback (most recent call last):\n  ...\nValueError: no",
            "f(0)",
            "ValueError",
        ),
        ("assert f(0) is None", "f(0)", "None"),
        ("assert not f(0)", "f(0)", "False"),
        ("Implement pow: pow(2, 3) -> 8", "pow(2, 3)", "8"),
        ("def f(a, k):\nInput: a = [1], k = 2\nOutput: true", "f([1], 2)", "True"),
    ],
)
def test_calls_and_values_get_one_spelling(text, call, outcome):
    assert read(text) == [(call, outcome)]


@pytest.mark.parametrize("joint", [", ", " and ", ", and ", "; ", ". ", "\n", " ", ", but "])
def test_several_examples_in_a_row(joint):
    assert read(f"f(1) -> 2{joint}f(2) -> 3") == [("f(1)", "2"), ("f(2)", "3")]


@pytest.mark.parametrize(
    ("text", "is_wanted"),
    [
        ("f(2) raises IndexError. Return 0 for that.", False),
        ("f(2) gives 'a--b'. Collapse repeated dashes.", False),
        ("Since the last commit, f(2) returns 0.", False),
        ("Something's up:\n>>> f(2)\n-1", False),
        ("f(2) should return 3", True),
        ("Take negatives too: f(-2) -> 3", True),
        ("Take negatives too, so that f(-2) returns 3", True),
        ("Implement f. f(2) returns 3", True),
        ("Add g. g(2) returns 3", True),
    ],
)
def test_what_existing_code_is_said_to_give_is_no_requirement(text, is_wanted):
    assert examples_in(text)
    assert bool(examples_in(text, "def f(x):\n    return -1\n")) is is_wanted


def test_words_in_an_example_are_no_complaint():
    task = 'f("if not") returns "failed", f("a bug. ") returns "wrong" and f("now") returns "ok"'
    assert [value for _, value in read(task)] == ["'failed'", "'wrong'", "'ok'"]


def test_huge_tasks_give_a_bounded_number_of_examples():
    assert len(examples_in("".join(f"f({n}) -> {n}\n" for n in range(50_000)))) == MOST_EXAMPLES
    for filler in ("f(", "f([", "f('", "f(1) ", "word "):
        assert read("g(2) should be 3\n" + filler * 20_000) == [("g(2)", "3")]


def test_any_text_can_be_read():
    pieces = "f( f(1) ) [ ] { } , : ' \" 1 1e999 0x -> == >>> assert should be # x= \0 \ud800 \\"
    pieces = [*pieces.split(), " ", "\n", "f(2) -> ", "def f(x)", "Input: ", "\nOutput: "]
    chance = random.Random(1)
    found = [e for _ in range(3000) for e in examples_in("".join(chance.choices(pieces, k=12)))]
    assert found
    assert all(example.text.isprintable() for example in found)


@pytest.mark.parametrize(
    ("got", "written", "notes", "verdict"),
    [
        (0.1 + 0.2, 0.3, [], True),
        ({"a": [(0.1 + 0.2,)]}, {"a": [(0.3,)]}, [], True),
        ({0.1 + 0.2}, {0.3}, [], True),
        (2.9999999999999996, 3, [], True),
        (3.14159, 3.14, [], True),
        (3.14159, 3.14, ["rounds"], False),
        (3.14159, 3.1, [], None),
        (3.14159, 3.1, ["about"], True),
        (3.14159, 3, [], False),
        (3.04, 3.0, [], False),
        (3.15, 3.14, [], False),
        (3.149, 3.14, [], None),
        (0.0, 1e-15, [], False),
        (1e18, 10**18 + 1, [], False),
        (float("nan"), 1.0, [], False),
        ([1], (1,), [], False),
        ("3", 3, [], False),
        ([2, 1], [1, 2], [], False),
        ([2, 1], [1, 2], ["any order"], None),
    ],
)
def test_results_compare_as_a_person_means_them(got, written, notes, verdict):
    assert matches(got, written, frozenset(notes)) is verdict


def test_without_the_sandbox_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    mark = tmp_path / "mark"
    result = trial(f"open({str(mark)!r}, 'w')\ndef f(x): return 3", "f(2) -> 3")
    assert result.passed is None and "not installed" in result.said
    assert not mark.exists()


def body(*lines):
    return "def f(x):\n" + "".join(f"    {line}\n" for line in lines)


def swallowing(line):
    return body("try:", f"    {line}", "except Exception:", "    pass", "return 3")


@needs_sandbox
@pytest.mark.parametrize(
    ("code", "task"),
    [
        (body("print('noise')", "return x + 1"), "f(2) -> 3"),
        (body("return 3") + "if __name__ == '__main__':\n    f(input())", "f(2) -> 3"),
        ("import argparse\n" + body("return 3") + "def g(): yield argparse", "f(2) -> 3"),
        (body("raise ValueError('no')"), "f(2) should raise ValueError"),
        (body("raise ValueError"), "f(2) should raise an error"),
        (body("return {}[x]"), "f(2) raises LookupError"),
        (swallowing("int('x')"), "f(2) -> 3"),
        (body("return sorted(set(x))"), "f([2, 1, 2]) -> [1, 2]"),
        (body("return set(x)"), "f([2, 1]) -> {1, 2}"),
        (body("return any(1 / n for n in x)"), "f([1, 0]) -> True"),
        (body("g = (n for n in x)", "return list(g), list(g)"), "f([1]) -> ([1], [])"),
        (body("return list(c for a, b in x if a for c in b)"), "f([(0, 'a'), (1, 'b')]) -> ['b']"),
        (body("for i, n in enumerate(x): x[-1] = n + 1", "return x"), "f([1, 1]) -> [1, 3]"),
        ("from collections import Counter\n" + body("return Counter(x)"), "f('aa') -> {'a': 2}"),
        ("list = sorted = map = 3\n" + body("return [n + list for n in {0}]"), "f(2) -> [3]"),
        (body("return '3'"), "print(f(2))  # 3"),
        (body("return 5"), "assert f(2)"),
        (body("return max(x, key=x.get)"), "f({'a': 1, 'b': 2}) -> 'b'"),
        (body("return sorted(x, key=str.lower)"), "f(['B', 'a']) -> ['a', 'B']"),
        (body("del x[0]", "return x"), "f([1, 2]) -> [2]"),
        ("import string\n" + body("return string.ascii_lowercase[x]"), "f(2) -> 'c'"),
    ],
)
def test_right_code_passes_in_silence(code, task, capfd):
    result = trial(code, task)
    assert result.passed is True, result.said
    assert capfd.readouterr() == ("", "")


@needs_sandbox
@pytest.mark.parametrize(
    ("code", "task", "said"),
    [
        (body("return 1 - x"), "f(2) -> 3", "f(2) gave -1, and should give 3"),
        (body("return 1"), "f(2) should raise KeyError", "gave 1, and should raise KeyError"),
        (body("raise TypeError('no')"), "f(2) should raise KeyError", "raised TypeError: no"),
        (body("return x / 0"), "f(2) -> 3", "ZeroDivisionError"),
        (body("return x + 'a'"), "f(2) -> 3", "TypeError"),
        (body("return math.pi"), "f(2) -> 3", "'math' is not defined"),
        (body("return [].push(x)"), "f(2) -> 3", "push"),
        (body("return 3"), "f(2, 1) -> 3", "TypeError"),
        (body("print(3)"), "f(2) should return 3", "gave None"),
        (body("return 1 / x"), "Round to two places. f(3) -> 0.33", "gave 0.333"),
        (body("return zip(x, x) == [(1, 1)]"), "f([1]) -> True", "gave False"),
        (body("return 3") + "raise KeyError('k')", "f(2) raises KeyError", "could not start"),
        (body("return 'a\\n' * 10**6"), "f(2) -> 3", "..., and should give 3"),
    ],
)
def test_wrong_code_fails_with_what_it_gave(code, task, said):
    result = trial(code, task)
    assert result.passed is False
    assert said in result.said and result.said.isprintable() and len(result.said) < 700


@needs_sandbox
def test_an_annotation_without_its_import_fails_where_python_would():
    result = trial("def f(x: List[int]): return 3", "f([2]) -> 3")
    assert result.passed is (sys.version_info >= (3, 14))


@needs_sandbox
@pytest.mark.parametrize(
    "code",
    [
        "def g(x): return 3",
        "def f(x: return 3",
        "import no_such_module\n" + body("return 3"),
        "class Mine(ValueError): pass\n" + body("return 3"),
        body("return 3") + "return",
        body("yield 3"),
        body("return len(f'{[x]:>3}')"),
        "import string\n" + swallowing("string.capwords('a')"),
        body("print(3)"),
        body("return f(x)"),
        body("return [0] * 10**10"),
        body("for _ in range(2000): print('a' * 1000)", "return 3"),
        body("return range(3)"),
        body("return list({3, 1, 2})[0]"),
        body("return {1, 2, 3}.pop()"),
        body("return 3 if hasattr('', 'upper') else 0"),
        body("return 3 if 1000 is int('1000') else 0"),
        "class A:\n    def __len__(self): return 0\n" + body("return 3 if A() else 0"),
        "import random\n" + body("return random.randint(2, 3)"),
        "import re\n" + body("return len(re.findall('a*', 'baac'))"),
        swallowing("import no_such_module"),
        swallowing("'a'.translate({})"),
        swallowing("bytearray(2)"),
        swallowing("f(x)"),
        swallowing("open('notes.txt')"),
        body("try:", "    bytearray(2)", "finally:", "    return 3"),
    ],
)
@pytest.mark.parametrize("task", ["f(2) -> 3", "f(2) -> 0"])
def test_what_the_sandbox_cannot_judge_is_not_run(code, task):
    result = trial(code, task)
    assert result.passed is None and "not run" in result.said


@needs_sandbox
def test_a_gap_in_the_sandbox_is_not_the_error_that_was_asked_for():
    assert trial(body("bytearray(2)"), "f(2) should raise an error").passed is None


@needs_sandbox
def test_files_and_the_environment_are_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setenv("A_SETTING", "its value")
    mark = tmp_path / "mark"
    assert trial(body(f"open({str(mark)!r}, 'w').write('x')"), "f(2) -> 1").passed is None
    result = trial("import os\n" + body("return os.getenv('A_SETTING')"), "f(2) -> 1")
    assert result.passed is None and "its value" not in result.said
    assert not mark.exists()


@needs_sandbox
def test_an_endless_loop_costs_only_its_own_example(monkeypatch):
    monkeypatch.setattr(running, "SECONDS_A_CALL", 0.5)
    files = {"a.py": body("while x: pass", "return 0")}
    stuck, fine = run_examples(examples_in("f(1) -> 0, f(0) -> 0"), files)
    assert (stuck.passed, fine.passed) == (None, True) and "time" in stuck.said


@needs_sandbox
def test_with_no_time_left_nothing_runs():
    assert trial(body("return 3"), "f(2) -> 3", seconds=0).passed is None


@needs_sandbox
@pytest.mark.skipif(os.name == "nt", reason="signal 0 asks nothing on Windows")
def test_no_worker_outlives_the_call(monkeypatch):
    workers, try_all = [], running.try_all

    def noting_the_worker(sandbox, *rest):
        with sandbox.pool.checkout() as session:
            workers.append(session.worker_pid)
        return try_all(sandbox, *rest)

    monkeypatch.setattr(running, "try_all", noting_the_worker)
    assert trial(body("return 3"), "f(2) -> 3").passed
    with pytest.raises(ProcessLookupError):
        os.kill(workers[0], 0)


@needs_sandbox
def test_examples_that_build_on_each_other_are_not_failed():
    files = {"a.py": "seen = []\n" + body("seen.append(x)", "return len(seen)")}
    trials = run_examples(examples_in(">>> f('a')\n1\n>>> f('b')\n2"), files)
    assert [result.passed for result in trials] == [True, None]


@needs_sandbox
def test_each_function_is_looked_for_in_its_own_file():
    files = {"a.py": "def g(x): return 1", "b.py": body("return 3"), "c.py": "from b import f"}
    trials = run_examples(examples_in("f(2) -> 3, g(2) -> 3"), files)
    assert [result.passed for result in trials] == [True, False]
