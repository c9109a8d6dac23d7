"""benchmarks/: the figures are right when the replies are known.

These are slow, so they are run only if LOOP_TEST_BENCHMARKS is set.
"""

import importlib
import json
import os
import subprocess

import pytest
from harness import BAD, GOOD, ROOT, block, failing, role_of, text_of

pytestmark = pytest.mark.skipif(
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
def lift(script):
    pytest.importorskip("human_eval")
    return lambda *words, **options: script("benchmarks/lift.py", "--tasks", 1, *words, **options)


def as_json(tool, *words):
    done = tool(*words, "--json", stderr=subprocess.DEVNULL)
    return done.code, json.loads(done.said)


def test_the_arms_share_a_first_draft_and_the_examples_catch_a_wrong_one(server, lift):
    server.says(maker=[block(WRONG), block(RIGHT)])
    code, [row] = as_json(lift)
    assert (code, row["task"], row["same_first_draft"]) == (0, "HumanEval/34", True)
    same = {"status": "approved", "first_right": False, "fresh_starts": 0}
    assert row["whole"] == {**same, "last_right": True, "rounds": 2, "requests": 3}
    assert row["no_run"] == {**same, "last_right": False, "rounds": 1, "requests": 2}
    assert not any("def check(" in text_of(request) for request in server.requests)

    table = lift().said
    assert "| Wrong approvals, of the approvals | 0/1 (0%-79%) | 1/1 (21%-100%) |" in table
    assert "| Requests | 3 (3.0 a task) | 2 (2.0 a task) |" in table
    assert len(server.requests) == 4


def test_only_one_arm_asks_for_checks_and_runs_them(server, lift):
    review = "APPROVED\n" + block("assert unique([1]) == []\n")
    server.says(maker=[block(RIGHT)], checker=[review, "APPROVED", review])
    _, [row] = as_json(lift, "--arm", "whole", "--arm", "no_checks")
    assert (row["whole"]["requests"], row["no_checks"]["requests"]) == (3, 2)
    assert ["assert name(" in text for text in server.to("checker")] == [True, True, False]


def test_a_server_failure_is_no_result_and_an_unclear_checker_is_one(server, lift):
    server.says(maker=[block(RIGHT)], checker=["Hm.", failing(401, "User not found."), "Hm."])
    assert as_json(lift) == (3, [])
    code, [row] = as_json(lift)
    assert (code, row["whole"]["status"]) == (0, "unclear")
    assert row["whole"]["last_right"] and len(server.to("maker")) == 1


def test_a_server_that_is_down_is_not_asked_for_every_task(server, lift):
    server.says(maker=[failing(401, "User not found.")])
    done = lift("--tasks", 10)
    assert (done.code, len(server.requests)) == (3, 2)
    assert "User not found." in done.said and "10 task(s) are unfinished" in done.said


def test_bad_input_to_lift_is_refused_before_any_request(server, lift):
    for words in (["--tasks", 83], ["--jobs", 0], ["--timeout", -1]):
        assert lift(*words).code == 2
    assert not server.requests


def test_the_tasks_are_the_shortest_even_numbers(benchmark_module):
    pytest.importorskip("human_eval")
    problems = benchmark_module("lift").load_problems(82)
    assert sorted(problem.number for problem in problems) == list(range(0, 164, 2))
    lengths = [len(problem.prompt) for problem in problems]
    assert lengths == sorted(lengths)


def test_a_draft_is_judged_alone_and_must_reach_the_end(benchmark_module, monkeypatch):
    lift = benchmark_module("lift")
    prompt = "from operator import neg\ndef add(a, b):\n    'Add.'\n"
    problem = lift.Problem(0, prompt, "add", "def check(f):\n    assert f(1, 2) == neg(-3)\n")
    monkeypatch.setenv("LOOP_API_KEY", "secret")
    assert lift.is_right(problem, GOOD + "if __name__ == '__main__':\n    input()\n")
    assert lift.is_right(problem, GOOD + "import os\nassert 'LOOP_API_KEY' not in os.environ\n")
    for draft in ("", BAD, "def add(a, b):\n    return a - neg(b)\n", "raise SystemExit(0)"):
        assert not lift.is_right(problem, draft)
    monkeypatch.setattr(lift, "SECONDS_TO_JUDGE", 0.5)
    assert not lift.is_right(problem, "while True: pass")


def test_each_fault_breaks_one_line_of_a_real_module(benchmark_module):
    edits = benchmark_module("edits")
    assert len({fault.module for fault in edits.FAULTS}) == 10
    for fault in edits.FAULTS:
        original = edits.source(fault)
        broken = original.replace(fault.good, fault.bad)
        pairs = zip(original.splitlines(), broken.splitlines(), strict=True)
        assert sum(before != after for before, after in pairs) == 1
        assert edits.same_code(broken, broken) and not edits.same_code(broken, original)


def test_edits_are_sized_and_sorted_into_their_outcomes(server, script, benchmark_module):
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

    def tool(*words, **options):
        return script("benchmarks/edits.py", "--limit", 4, *words, **options)

    code, rows = as_json(tool, "--jobs", 2)
    outcomes = [(row["applied"], row["restored"]) for row in rows]
    assert (code, outcomes) == (0, [(True, True), (False, False), (True, False), (True, True)])
    assert [row["reply_bytes"] for row in rows] == [len(reply) for reply in replies.values()]
    assert "| Replies that restored the line | 2/4 " in tool().said
    assert [role_of(request) for request in server.requests] == ["maker"] * 4


@pytest.mark.skipif(os.name == "nt", reason="peak memory is read the POSIX way")
def test_overhead_runs_only_the_rows_asked_for(script):
    done = script("benchmarks/overhead.py", "--repeats", 1, "--only", "hex")
    assert (done.code, len(done.said.splitlines())) == (0, 3), done.said
    assert script("benchmarks/overhead.py", "--only", "aider-diff").code == 2
