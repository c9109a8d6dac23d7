"""Reading the examples in a task, and running them on a draft."""

import random
import re

import pytest
from harness import with_draft, write

import loop


@pytest.fixture
def trials(server):
    def run(code, task):
        files = code if isinstance(code, dict) else {"solution.py": code}
        this = with_draft(server, files, task, no_sandbox=True)  # which saves time
        assert this["stopped_by"] in ("", "examples"), this["checker_feedback"]
        return this["examples"]

    return run


def passes(found):
    return [trial["passed"] for trial in found]


@pytest.fixture
def tried(trials):
    """Each run of pytest takes time, so the plain cases share one, each with its own function."""

    def run(cases):
        shared = {n: case for n, case in enumerate(cases) if is_plain(*case)}
        code, task = (
            joint.join(re.sub(r"(?<![a-z])f(?=\()", f"f{n}x", x[part]) for n, x in shared.items())
            for part, joint in enumerate(["\n", "\n\nSome words come between.\n\n"])
        )
        together = trials(code, task) if shared else []
        return [
            [trial for trial in together if f"f{n}x(" in trial["call"]]
            if n in shared
            else trials(*case)
            for n, case in enumerate(cases)
        ]

    return run


def is_plain(code, task):
    if not isinstance(code, str) or re.search(r"\n\S", code) or not code.startswith("def f("):
        return False
    return not re.search('Input|For x|[Rr]ound|"""|import|def two|result ==', task)


def body(*lines):
    return "def f(x):\n" + "".join(f"    {line}\n" for line in lines)


def swallowing(line):
    return body("try:", f"    {line}", "except Exception:", "    pass", "return 3")


READ = [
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
    "```python\n>>> print(f(2))\n3\n```",
    "In [1]: f(2)\nOut[1]: 3",
    'def f(x: int) -> int:\n    """One more.\n    >>> f(2)\n    3\n    """',
    "def f(x):\nExample 1:\n  Input: x = 2\n  Output: 3\n  Explanation: one more",
    "Write a function f(x).\nInput: 2\nOutput: 3",
    "Write `f(x)`. For x = 2 the output should be 3.",
    # Bug reports
    "f(2) returns -1 but should return 3",
    "f(2) returns -1, but it should be 3.",
    "f(2) returns -1. It should return 3.",
    "f(2) -> -1 (expected 3)",
    "f(2) == -1  # wrong, should be 3",
    "f(2) should return 3 but returns -1",
    "f(2) raises IndexError, but should return 3",
    "Fix f so that f(2) returns 3.",
    "Fix f: f(2) == 3",
    "Fix the bug in f.\n\nExamples:\nf(2) -> 3",
    "This fails: assert f(2) == 3",
    ">>> f(2)\n-1  # should be 3",
    "Use rates.py. f(2) should return 3",
    "Write f(x). f(2) should return 3",
    "例如f(2)==3，请实现",
    "f(2)\nOutput: 3",
    "f(2) should return 3 instead of 4",
    "f(2) is supposed to return 3",
    "f(2) gives 4 when it should give 3",
    "f(2) raises IndexError: out of range. It should return 3",
    "f(2); // => 3",
    "assert f(2) == pytest.approx(3.0)",
    "Input: number = 2\nOutput: 3",
    "Input: x = 2\nOutput: 3\nExplanation: at last, pop() -> 5",
    "f(2)\n# => 3",
    "test.assert_equals(f(2), 3)",
    "assert 3 == f(2)",
    "x = 2\nf(x) == 3",
    "result = f(2)\nassert result == 3",
    "f(x)\nf(2) -> 3",
    "f(1 + 1) == 6 // 2",
    "**Input:** x = 2\n**Output:** 3",
    "Input:\n    x = 2\nOutput:\n    3",
    'def f(x):\n    """\n    >>> f(2)\n    3"""',
    "f(2) -> 3. It should be quick.",
    ">>> f(2)\n3\nIt should be quick.",
    ">>> for n in [2]:\n...     print(f(n))\n3",
    ">>> def two():\n...     return 2\n>>> f(two())\n3",
    ">>> # a comment\n>>> f(2)\n3",
]


@pytest.mark.parametrize(("line", "passed"), [("return x + 1", True), ("return x - 3", False)])
def test_an_example_is_read(tried, line, passed):
    found = tried([(body(line), text) for text in READ])
    assert dict(zip(READ, map(passes, found), strict=True)) == dict.fromkeys(READ, [passed])


NO_EXAMPLES = [
    "def f(x=2) -> int:",
    "f(2) -> int",
    "main() -> None",
    "f(x) == 3",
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
    "Do not let f(2) return 3.",
    "if f(2) == 3:\n    pass",
    "Does f(2) return 3?",
    "Sorting is O(1) = 3 steps",
    "stack.pop() -> 3",
    "len('abc') == 3",
    "Input: 2\nOutput: 3",
    "def f(x):\ndef g(x):\nInput: 2\nOutput: 3",
    "Write a program with main(). It reads a line.\nInput: 2\nOutput: 3",
    "f(list) returns 0",
    "f(2) returns 4 instead of 3",
    "f(2) returns an error",
    "f(2) -> int | None",
    "f(2) -> list[int]",
    "f(3) -> 10/12/2020",
    "F(0) = 0, F(n) = F(n - 1) + 1",
    "f(2) returns the next number",
    "f(a=1, a=2) == 3",
    "Input: x = [1, 2]\nOutput: 3\nclass ListNode: ...",
    "a = f(1)\nAfter a change, a.real should be 7",
]


def test_what_is_no_example_is_left(trials):
    assert [text for text in NO_EXAMPLES if trials(body("return 9"), text)] == []


TALLY = (
    "class Tally:\n    n = 0\n    def add(self, n): self.n += n\n    def get(self): return self.n\n"
)
POINT = "from dataclasses import dataclass\n@dataclass\nclass Point:\n    x: int\n"
SOLUTION = """
class Solution:
    def two(self, nums, k):
        def go(): return [1, 0]
        return go()
"""


RIGHT = [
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
    (body("return x"), "f(\u201ca b\u201d) \u279e \u2018a b\u2019."),
    (body("return x"), "f([true, null, \u22122]) => [True, None, -2]"),
    (body("return x"), "f([]) should return an empty list."),
    (body("return 'a, b. c'"), "f('a)') -> 'a, b. c', since it is so"),
    (body("return x"), ">>> f([1,\n...    2])\n[1,\n 2]"),
    (body("return x"), '>>> f("a")\n"a"'),
    (body("return x"), ">>> f(list(range(20)))\n[0, 1, ..., 19]"),
    (body("print('Hi,', x)"), ">>> f('Al')\nHi, Al"),
    (body("print('Hi,', x)"), "f('Al') should print 'Hi, Al'"),
    (body("return x.day"), "f(datetime.date(2024, 1, 6)) == 6"),
    ("import datetime\n" + body("return x.day"), "f(datetime(2024, 1, 6)) == 6"),
    (body("return x / 2"), "f(Decimal('1')) == Fraction(1, 2)"),
    (body("return x / 2"), "f(math.tau) == math.pi"),
    (body("return 1 / x"), "f(0) -> ZeroDivisionError"),
    (body("return 1 / x"), "f(0) should raise a `ZeroDivisionError`."),
    (body("return 1 / x"), "f(0) raises ZeroDivisionError('no')"),
    (
        body("return 1 / x"),
        ">>> f(0)\nTraceback (most recent call last):\n  ...\nZeroDivisionError: no",
    ),
    (
        body("return 1 / x"),
        "with pytest.raises(ZeroDivisionError):\n    f(0)\nassert f(1) == 1",
    ),
    ("class Empty(Exception): pass\n" + body("raise Empty"), "f(0) should raise Empty"),
    (
        "class Empty(Exception): pass\n" + body("raise Empty"),
        ">>> f(0)\nTraceback (most recent call last):\nstack.Empty: nothing here",
    ),
    (body("return open(x)"), "f('gone.txt') should raise FileNotFoundError"),
    (POINT + body("return Point(x)"), "f(1) == Point(1)\n>>> f(1)\nPoint(x=1)"),
    (TALLY, "t = Tally()\nt.add(2)\nassert t.get() == 2\nt.add(1)\nt.n == 3"),
    (TALLY, ">>> from tally import Tally\n>>> t = Tally()\n\nThen:\n\n>>> t.get()\n0"),
    (SOLUTION, "Input: nums = [2,7], k = 9\nOutput: [1,0]\nExplanation: 2 + 7"),
    ("seen = []\n" + body("seen.append(x)", "return len(seen)"), ">>> f(0)\n1\n>>> f(0)\n2"),
    ({"my/a.py": "from .b import f", "my/b.py": body("return 3")}, "f(2) -> 3"),
    ({"statistics.py": body("return 3")}, "statistics.f(2) -> 3"),
    (
        {
            "src/shop/__init__.py": "# A package.",
            "src/shop/util.py": "N = 3",
            "src/shop/prices.py": "from . import util\nimport shop.util\n" + body("return util.N"),
        },
        "f(2) -> 3",
    ),
    (TALLY, ">>> t = Tally()\n>>> t.add(1); t.add(2)\n>>> t.add(1); t.get()\n4"),
    (
        TALLY,
        ">>> t = Tally()\n>>> t.add(9)  # doctest: +SKIP\n>>> t.n  # doctest: +SKIP\n9\n>>> t.n\n0",
    ),
    (body("print('a\\n\\nb')"), ">>> f(1)\na\n<BLANKLINE>\nb"),
    (body("return x"), ">>> f(2)\n2\n>>> f(_ + 1)\n3"),
    (body("return '3/4'"), "f(2) -> 3/4"),
    (body("yield 3"), "f(2) -> [3]"),
    ("async " + body("return 3"), "f(2) -> 3\n>>> await f(2)\n3\n>>> asyncio.run(f(2))\n3"),
    ("import sys\n" + body("return sys.maxsize > 2**32 and x"), "f(2) -> 2"),
    (body("import threading", "threading.Thread().start()", "return 3"), "f(2) -> 3"),
    ("import sys\nsys.stdout.reconfigure(encoding='utf-8')\n" + body("return 3"), "f(2) -> 3"),
]


def test_right_code_passes_in_silence(tried, capfd):
    pairs = zip(RIGHT, tried(RIGHT), strict=True)
    assert [(case, found) for case, found in pairs if set(passes(found)) != {True}] == []
    assert capfd.readouterr() == ("", "")


WRONG = [
    (body("return 1 - x"), "f(2) -> 3", "f(2) gave -1, and should give 3"),
    (body("return 1"), "f(2) should raise KeyError", "gave 1, and should raise KeyError"),
    (body("raise TypeError('no')"), "f(2) should raise KeyError", "raised TypeError: no"),
    (body("return x / 0"), "f(2) -> 3", "ZeroDivisionError"),
    (body("return x + 'a'"), "f(2) -> 3", "TypeError"),
    (body("return [].push(x)"), "f(2) -> 3", "push"),
    (body("return 3"), "f(2, 1) -> 3", "TypeError"),
    (body("print(3)"), "f(2) should return 3", "gave None"),
    (body("return 1 / x"), "Round to two places. f(3) -> 0.33", "gave 0.333"),
    (body("return zip(x, x) == [(1, 1)]"), "f([1]) -> True", "gave False"),
    (
        body("return 3") + "__import__('os').environ['NO_SUCH']",
        "f(2) raises KeyError",
        "could not start",
    ),
    (body("return 'a\\n' * 10**6"), "f(2) -> 3", ", and should give 3"),
    ("def g(x): return 3", "f(2) -> 3", "'f' is not defined"),
    ("def g(x): return 3", "list(f(2)) == [3]", "'f' is not defined"),
    ("def g(x): return 3", "def f(x):\nInput: x = 2\nOutput: 3", "'f' is not defined"),
    ("def g(x): return 3", ">>> t = Tally()\n>>> t.get()\n0", "'Tally' is not defined"),
    (TALLY, ">>> t = Tally()\n>>> t.add('a')\n>>> t.get()\n0", "raised TypeError"),
    (body("return f(x)"), "f(2) -> 3", "RecursionError"),
    (body("print(3)", "return 99"), "f(2) -> 3", "gave 99 and printed '3'"),
    (body("return 12.54"), "assert f(10) == 12.5", "gave 12.54"),
    (body("return 3.14159"), "assert f(10) == 3.14", "gave 3.14159"),
    (body("return input()"), "f(2) -> 3", "reads the keyboard"),
    ("name = input()\n" + body("return 3"), "f(2) -> 3", "__main__"),
    (
        "import argparse\nargparse.ArgumentParser().error('')\n" + body("pass"),
        "f(2) -> 3",
        "__main__",
    ),
    ("def g(x): return 3", "f(2) should raise an error", "'f' is not defined"),
    (body("raise SystemExit"), "f(2) -> 3", "SystemExit"),
    (body("yield 3"), "f(2) should return [3]", "generator"),
    (body("return '3'"), "f(2) should return 3", "gave '3'"),
    (body("return '3'"), ">>> f(2)\n3", "gave '3'"),
    (body("return x.suffix"), "f(Path('a.txt')) == 'txt'", "gave '.txt'"),
    ("import enum\nC = enum.Enum('C', 'A B')\n" + body("return C.B"), "f(2) == C.A", "C.B"),
    (body("pass"), ">>> f(2)\n3", "gave None"),
    (body("pass"), "f(2) should raise ValueError", "gave None"),
    (body("print('Bye')"), ">>> f(2)\nHi there", "printed 'Bye'"),
    (body("return [1, 3]"), "In any order. f(2) -> [2, 1]", "gave [1, 3]"),
    # No word in a task excuses a failure. The Maker may dispute it.
    (body("return [1, 2]"), "In any order. f(2) -> [2, 1]", "gave [1, 2]"),
    (body("return 4"), "Give a random number. f(6) -> 3", "gave 4"),
    (body("return 4"), "Any of them is also valid. f(6) -> 3", "gave 4"),
    (body("pass"), "Use 0 in place of None. f(6) -> 3", "gave None"),
    (body("return 3.4"), "It is approximate, within a tolerance. f(6) -> 3", "gave 3.4"),
    (body("return 4"), "f(1) = 3\nf(n) = 1 + n / 2, if n is even", "gave 4"),
    ("async " + body("return 4"), "f(2) -> 3", "gave 4"),
    (body("import pytest", "pytest.skip()"), "f(2) -> 3", "Skipped"),
    (TALLY, ">>> t = Tally()\n>>> t.add(1); t.add(2)\n>>> t.get()\n2", "gave 3"),
]


def test_wrong_code_fails_with_what_it_gave(tried):
    for (code, task, said), found in zip(WRONG, tried([x[:2] for x in WRONG]), strict=True):
        assert passes(found) == [False], (code, task, found)
        assert said in re.sub(r"f\d+x", "f", found[0]["said"]), (code, found)
        assert found[0]["said"].isprintable() and len(found[0]["said"]) < 700


NOT_RUN = [
    ("import made_up\n" + body("return 3"), "f(2) -> 3", "it needs the module made_up"),
    (body("return 3"), ">>> import maths\n>>> maths.f(2)\n3", "it needs the module maths"),
]


def test_what_cannot_be_judged_is_not_run(tried):
    for (code, _, why), found in zip(NOT_RUN, tried([x[:2] for x in NOT_RUN]), strict=True):
        assert passes(found) == [None] and f"not run: {why}" in found[0]["said"], (code, found)


def test_a_method_that_is_described_is_not_missing(trials):
    assert False not in passes(
        trials(TALLY, "Write Tally. add(1) returns None, and get() returns 0.")
    )


def test_a_file_that_the_copy_leaves_out_is_not_taken_for_missing(trials):
    write("data.csv", "1\n")
    [found] = trials(body("return open('data.csv').read()"), "f(1) -> '1'")
    assert found["passed"] is None and "--context" in found["advice"]


def test_several_examples_in_a_row(tried):
    joints = [", ", " and ", ", and ", "; ", ". ", "\n", " ", ", but ", "。"]
    found = tried([(body("return 2"), f"f(1) -> 2{joint}f(2) -> 3") for joint in joints])
    assert list(map(passes, found)) == [[True, False]] * len(joints)


def test_a_failed_example_holds_no_address(trials):
    code = body("total, other = x * 2, object()", "return [total, other]")
    [trial] = trials(code, "f(2) -> 3")
    assert trial["got"] == "gave [4, <object object at 0x...>]"


NUMBERS = [
    ("0.1 + 0.2", "0.3", True),
    ("{'a': [(0.1 + 0.2,)]}", "{'a': [(0.3,)]}", True),
    ("2.9999999999999996", "3", True),
    ("3.14159", "3.14", True),
    ("3.14159", "3.14. Round it.", False),
    ("3.14159", "3.1", False),
    ("3.14159", "about 3.1", True),
    ("3.14159", "3", False),
    ("3.04", "3.0", False),
    ("12.54", "12.5", False),
    ("12.504", "12.50", True),
    ("3.15", "3.14", False),
    ("3.149", "3.14", False),
    ("3.149", "3.14...", True),
    ("0.0", "1e-15", False),
    ("1e18", "10**18 + 1", False),
    ("float('nan')", "1.0", False),
    ("1.0", "float('inf')", False),
    ("[1]", "(1,)", False),
    ("[2, 1]", "[1, 2]", False),
    ("[2, 1]", "[1, 2]. Any order will do.", False),
]


def test_results_compare_as_a_person_means_them(tried):
    found = tried([(body(f"return {got}"), f"f(2) should return {x}") for got, x, _ in NUMBERS])
    assert [(*x[:2], *passes(each)) for x, each in zip(NUMBERS, found, strict=True)] == NUMBERS


def test_an_endless_loop_fails_its_own_example_alone(trials, monkeypatch):
    monkeypatch.setattr("maker_checker.checks.running.SECONDS", 1)
    code, task = body("while x: pass", "return 0"), "f(0) -> 0, f(1) -> 0, f(0) == 0"
    assert passes(trials(code, task)) == [True, False, True]


def test_a_draft_that_ends_python_fails_that_example_and_passes_no_later_one(trials):
    code, task = body("import os", "return x and os._exit(0)"), "f(0) -> 0, f(1) -> 0, f(0) == 0"
    assert passes(trials(code, task)) == [True, False, None]


def test_every_example_is_run(trials):
    task = "".join(f"f({n}) -> {n}\n" for n in range(500))
    assert passes(trials(body("return min(x, 494)"), task)) == [True] * 495 + [False] * 5


def test_too_many_examples_are_refused_aloud_and_a_long_task_is_not(trials):
    for task in ("".join(f"f({n}) -> {n}\n" for n in range(501)), "f(" * 20_000):
        with pytest.raises(ValueError, match="--no-examples"):
            loop.run_loop(task)
    fillers = (filler * 5_000 for filler in ("word ", " ", "Input: ", ">>> ", "$ cat <<A\n"))
    assert passes(trials(body("return 3"), "\n".join(["f(2) should be 3", *fillers]))) == [True]


def test_any_text_can_be_read(trials):
    pieces = "f( f(1) ) [ ] { } , : ' \" 1 1e999 0x -> == >>> assert should be # x= \0 \ud800 \\"
    pieces = [*pieces.split(), " ", "\n", "\n>>> ", "f(2) -> ", "def f(x)", "Input: ", "\nOutput: "]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=12)) for _ in range(400)]
    found = trials(body("return 1"), "\n\nSome words come between.\n\n".join(texts))
    assert found and all(trial["said"].isprintable() for trial in found)
    assert not any("ended Python" in t["said"] or "raised Syntax" in t["said"] for t in found)
