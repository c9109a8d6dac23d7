"""benchmarks/lift.py and edits.py: the figures are right when the replies are known."""

import importlib
import os

import pytest
from harness import BAD, GOOD, ROOT, block, role_of, text_of

slow = pytest.mark.skipif(
    not os.environ.get("LOOP_TEST_BENCHMARKS"), reason="set LOOP_TEST_BENCHMARKS=1"
)

# The shortest even-numbered task asks for unique(l): the sorted items, each once.
RIGHT = "def unique(l):\n    return sorted(set(l))\n"
WRONG = "def unique(l):\n    return sorted(l)\n"


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


@pytest.fixture
def lift(benchmark_module, judge_here):
    pytest.importorskip("human_eval")
    return benchmark_module("lift")


@slow
def test_the_arms_share_a_first_draft_and_the_examples_catch_a_wrong_one(server, tool, lift):
    server.says(maker=[block(WRONG), block(RIGHT)])
    [row] = tool(lift, "--tasks", 1, "--json").rows
    assert (row["task"], server.roles.count("maker")) == ("HumanEval/34", 2)
    assert (row["whole"]["drafts_right"], row["whole"]["requests"]) == ([False, True], 3)
    assert (row["no_run"]["drafts_right"], row["no_run"]["status"]) == ([False], "approved")
    assert not any("def check(" in text_of(request) for request in server.requests)


def test_only_one_arm_asks_for_checks_and_runs_them(server, tool, lift):
    review = "APPROVED\n" + block("assert unique([1]) == []\n")
    server.says(maker=[block(RIGHT)], checker=[review, "APPROVED", review])
    [row] = tool(lift, "--tasks", 1, "--arm", "whole", "--arm", "no_checks", "--json").rows
    assert (row["whole"]["requests"], row["no_checks"]["requests"]) == (3, 2)
    first, _, last = server.to("checker")
    assert "```python block" in first and "```python block" not in last


def test_bad_input_to_lift_is_refused_before_any_request(server, tool, lift):
    for words in (["--tasks", 83], ["--jobs", 0], ["--timeout", -1]):
        assert tool(lift, *words).code == 2
    assert not server.requests


def test_the_tasks_are_the_shortest_even_numbers(lift):
    order = [(len(p["prompt"]), int(p["task_id"].split("/")[1])) for p in lift.load_problems(82)]
    assert order == sorted(order)
    assert sorted(number for _, number in order) == list(range(0, 164, 2))


def test_a_draft_is_judged_alone(benchmark_module, judge_here):
    problem = {
        "task_id": "add",
        "prompt": "from operator import neg\ndef add(a, b):\n    'Add.'\n",
        "entry_point": "add",
        "test": "def check(f):\n    assert f(1, 2) == neg(-3)\n",
    }
    task = benchmark_module("lift").as_task(problem)
    assert task.judge(GOOD + "if __name__ == '__main__':\n    input()\n", False).right
    for draft in ("", BAD, "def add(a, b):\n    return a - neg(b)\n"):
        assert not task.judge(draft, False).right


@slow
def test_each_fault_breaks_one_line_of_a_real_module(benchmark_module):
    edits = benchmark_module("edits")
    assert len({fault.module for fault in edits.FAULTS}) == 10
    for fault in edits.FAULTS:
        original = edits.source(fault)
        broken = original.replace(fault.good, fault.bad)
        pairs = zip(original.splitlines(), broken.splitlines(), strict=True)
        assert sum(before != after for before, after in pairs) == 1
        assert edits.same_code(broken, broken) and not edits.same_code(broken, original)


@slow
def test_edits_are_sized_and_sorted_into_their_outcomes(server, tool, benchmark_module):
    edits = benchmark_module("edits")
    exact, missing, useless, whole = edits.FAULTS[:4]

    def edit(fault, search, replace):
        [line] = [line for line in edits.source(fault).splitlines() if fault.good in line]
        old, new = (line.replace(fault.good, text) for text in (search, replace))
        return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"

    replies = {
        exact: edit(exact, exact.bad, exact.good),
        missing: edit(missing, "return nothing_like_it", missing.good),
        useless: edit(useless, useless.bad, "pass"),
        whole: block(edits.source(whole)),
    }
    server.script = lambda request: next(replies[f] for f in replies if f.task in text_of(request))

    rows = tool(edits, "--limit", 4, "--jobs", 2, "--json").rows
    outcomes = [(row["applied"], row["restored"]) for row in rows]
    assert outcomes == [(True, True), (False, False), (True, False), (True, True)]
    assert [row["reply_bytes"] for row in rows] == [len(reply) for reply in replies.values()]
    assert "| Replies that restored the line | 2/4 " in tool(edits, "--limit", 4).said
    assert [role_of(request) for request in server.requests] == ["maker"] * 4
