"""Examples of a whole program: a shell's transcript, or what is typed in and what comes out."""

import os
import shutil

import pytest
from harness import with_draft

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the transcripts are those of sh")
WC = "import sys\nprint(len(open(sys.argv[1]).read().split()))\n"
ADD = "a = int(input('First: '))\nb = int(input('Second: '))\nprint(a + b)\n"
MAKE = "$ echo one two > a.txt\n"


@pytest.fixture
def tried(server):
    def run(name, code, *tasks):
        return [with_draft(server, {name: code}, x, no_sandbox=True)["examples"] for x in tasks]

    return run


@pytest.fixture
def results(tried):
    return lambda *given: [[trial["passed"] for trial in each] for each in tried(*given)]


TRANSCRIPTS = [
    f"{MAKE}$ python wc.py a.txt\n2",
    f"Like so:\n\n```console\n{MAKE}$ python3 ./wc.py a.txt\n2\n```\nThanks.",
    "    $ cat a.txt\n    one\n    two\n    $ python wc.py a.txt\n    2\n\nBe quick.",
    "$ cat > a.txt <<'END'\none\n\ntwo\nEND\n$ python wc.py \\\n  a.txt\n2\n$",
    f"$ pip install nothing\n{MAKE}$ python -m wc a.txt > out\n$ cat out\n2",
    f"$ mkdir d\n$ cd d\n{MAKE}$ python ../wc.py a.txt\n2",
    "$ echo 'f(1) == 2' | tr -d = | python wc.py /dev/stdin\n2",
]


@pytest.mark.parametrize(("code", "passed"), [(WC, True), (WC.replace(".split()", ""), False)])
def test_a_transcript_is_run(results, code, passed):
    assert results("wc.py", code, *TRANSCRIPTS) == [[passed]] * len(TRANSCRIPTS)


@pytest.mark.parametrize(
    ("name", "code", "start"),
    [
        ("hi.sh", '#!/bin/sh\necho "Hi $1"; exit 3', "./"),
        ("hi.js", "console.log(`Hi ${process.argv[2]}`); process.exitCode = 3", "node "),
    ],
)
def test_in_any_language_and_with_its_exit_code(tried, name, code, start):
    if name.endswith(".js") and not shutil.which("node"):
        pytest.skip("node is not installed")
    task = f"$ {start}{name} Al\nHi Al\n$ echo $?\n3\n$ {start}{name} Bo\nHello Bo"
    [trials] = tried(name, code, task)
    assert [trial["passed"] for trial in trials] == [True, True, False]
    assert trials[2]["said"] == (f"{start}{name} Bo printed 'Hi Bo', and should print 'Hello Bo'")


def test_a_crash_is_told_in_a_line_and_also_in_a_command_that_only_prepares(tried):
    tasks = "$ python wc.py\n0", "$ python wc.py\n$ ls\nwc.py"
    first, second = (each[0] for each in tried("wc.py", WC, *tasks))
    assert "IndexError: list index out of range" in first["got"]
    assert second["passed"] is False and "`python wc.py` failed" in second["said"]


def test_what_the_task_only_describes_is_not_run_unless_it_is_meant_to_be_missing(tried, results):
    tasks = "$ python wc.py a.txt\n2", "$ python wc.py a.txt\na.txt: not found"
    found = tried("wc.py", WC, *tasks)
    assert [each[0]["passed"] for each in found] == [None, False]
    assert "a.txt" in found[0][0]["said"]
    assert results("add.py", ADD, "$ python add.py\nFirst: 1\nSecond: 2\n3") == [[None]]


PAIRS = [
    "Input:\n2\n3\nOutput:\n5",
    "Input:\n2\n3\n\nOutput:\n5\n\nIt should be quick.",
    "**Sample Input 1:**\n```text\n2\n3\n```\n**Sample Output 1:**\n```text\n5\n```\nThanks.",
    "Input: two whole numbers\nOutput: their sum\n\nExample:\n  Input:\n  2\n  3\n  Output: 5",
    "Input:\n2\n3\nOutput:\nFirst: Second: 5\nExplanation: 2 and 3",
]


@pytest.mark.parametrize(("code", "passed"), [(ADD, True), (ADD.replace("+", "*"), False)])
def test_a_program_is_given_its_input_and_its_prompts_do_not_count(results, code, passed):
    assert results("add.py", code, *PAIRS) == [[passed]] * len(PAIRS)


def test_a_pair_may_be_words_and_the_program_may_be_in_another_language(results):
    task = "Input: hello world\nOutput: world hello\n\nInput: a b\nOutput: a b"
    assert results("swap.sh", 'read a b; echo "$b $a"', task) == [[True, False]]


@pytest.mark.parametrize(
    "task",
    [
        "$ pytest\n1 failed",
        "$ python other.py\n2",
        "Run it so:\n$ python wc.py FILE",
        "$ python wc.py\nTraceback (most recent call last):\nIndexError",
        "It costs\n$ 5 a month\nor more.",
        "Input: a line of text\nOutput: the number of its words",
    ],
)
def test_what_is_no_example_is_left(tried, task):
    assert tried("wc.py", ADD, task) == [[]]


def test_the_draft_may_have_a_command_that_is_called_install(results):
    code = "import sys\nif sys.argv[1] == 'list': print(open('db').read())\n"
    code += "else: open('db', 'w').write(sys.argv[2])"
    task = "$ python pkg.py install foo\n$ python pkg.py list\nfoo"
    assert results("pkg.py", code, task) == [[True]]


def test_a_program_that_asks_for_what_its_arguments_say_fails(results):
    assert results("add.py", ADD, "$ python add.py 1 2\n3") == [[False]]


def test_neither_a_dot_in_an_argument_nor_the_keyboard_excuses_a_wrong_program(results):
    tasks = "$ python a.py 2.5\n1.25", "$ python a.py al@example.com\nexample.com"
    assert results("a.py", "import sys\nint(sys.argv[1])\n", *tasks) == [[False], [False]]
    assert results("a.py", "input()\nprint('hi')\n", "$ python a.py\nhi") == [[False]]
