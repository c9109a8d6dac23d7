"""Names that a file uses and never defines."""

import pytest

PAIR = "def pair(n: int) -> List[int]:\n    return [n, n]\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PAIR, "`List`, on line 1"),
        ("def area(r):\n    return math.pi * r * r\n", "`math`, on line 2"),
        ("def f(items):\n    total = 0\n    return totl\n", "`totl`, on line 3"),
        ("class A:\n    def f():\n        return self.x\n", "`self`, on line 3"),
        ("def f(xs):\n    for x in xs:\n        total += x\n", "`total`, on line 3"),
        ("def f(xs):\n    for x in xs:\n        n = n + x\n", "`n`, on line 3"),
        ("def f(xs):\n    print(last)\n    for x in xs:\n        last = x\n", "`last`, on line 2"),
        ("print(__path__)\n", "`__path__`, on line 1"),
    ],
)
def test_an_undefined_name_is_given_with_its_line(fault_in, text, said):
    assert said in fault_in("a.py", text)


@pytest.mark.parametrize(
    "text",
    [
        "import os\nunused = 1\n",
        "from math import *\nprint(pi)\n",
        "def f():\n    return pi\nfrom math import *\n",
        "try:\n    unicode\nexcept NameError:\n    pass\n",
        "def start():\n    global n\n    n = 0\ndef get():\n    return n\n",
        "globals().update(a=1)\nprint(a)\n",
        "exec('a = 1')\nprint(a)\n",
        "import gettext\ngettext.install('app')\nprint(_('Hello'))\n",
        "def f(x: 'number') -> 'list of words':\n    return x\n",
        "print(__file__, __name__)\nexit()\n",
        "x = " + "1 + " * 500 + "1",
    ],
    ids=lambda text: text[:30],
)
def test_what_may_well_run_is_left_alone(fault_in, text):
    assert fault_in("a.py", text) == ""


def test_a_package_has_a_path(fault_in):
    assert fault_in("shop/__init__.py", "print(__path__)\n") == ""


def test_what_the_original_left_undefined_is_not_the_makers_fault(fault_in):
    assert fault_in("a.py", "\n" + PAIR, PAIR) == ""
    said = fault_in("a.py", PAIR + "print(extra)\n", PAIR)
    assert "`extra`" in said and "List" not in said
