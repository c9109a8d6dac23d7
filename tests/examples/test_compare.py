"""examples/compare.py: the figures are right when the replies are known."""

import contextlib
import functools
import importlib.util
import shutil
from pathlib import Path

import compare
import pytest
from harness import BAD, GOOD, block, failing, role_of, text_of, write
from shared import judging, task_folders

from maker_checker.execute.runner import Outcome

TESTS = "from solution import add\ndef test(): assert add(20, 22) == 42\n"
EVERYDAY = task_folders.read_tasks(compare.EVERYDAY_TASKS)
KINDS = {task.name.partition("_")[0] for task in EVERYDAY}
PROGRAMS = {"javascript": "node", "bash": "bash"}


def task(name, **files):
    Path("tasks", name).mkdir(parents=True)
    files = {"task.txt": f"Write add, says {name}", "tests.py": TESTS, "right.py": GOOD, **files}
    for file, text in files.items():
        Path("tasks", name, file).parent.mkdir(exist_ok=True)
        write(f"tasks/{name}/{file}", text)


@pytest.fixture
def run(tool, judge_here):
    task("a")
    return functools.partial(tool, compare, "--tasks", "tasks")


def test_the_everyday_tasks_are_two_of_each_kind():
    assert (len(EVERYDAY), len(KINDS)) == (22, 11)


def marked(task):
    marks = [pytest.mark.extras] * task.name.startswith(("pandas", "flask"))
    return pytest.param(task, marks=marks, id=task.name)


@pytest.mark.parametrize("task", list(map(marked, EVERYDAY)))
def test_an_everyday_tasks_tests_pass_its_solution_and_fail_an_empty_one(judge_here, task):
    kind = task.name.partition("_")[0]
    if kind in ("pandas", "flask") and not importlib.util.find_spec(kind):
        pytest.skip(f"needs {kind}")
    if kind in PROGRAMS and not shutil.which(PROGRAMS[kind]):
        pytest.skip(f"needs {PROGRAMS[kind]}")
    assert task.right and task_folders.why_unusable(task, no_sandbox=False) == ""


def test_two_prompts_are_compared_and_a_rerun_is_free(server, run):
    def model(request):
        if role_of(request) == "checker":
            return "APPROVED"
        return block(BAD if "Be careless" in text_of(request) else GOOD)

    server.script = model
    write("careless.txt", "Be careless")
    words = ["--maker-prompt", "default", "--maker-prompt", "careless.txt"]
    done = run(*words)
    assert done.code == 0 and done.said.index("about 6 requests") < done.said.index("[1/1] a.")
    assert "| Right approvals | 1/1 (21%-100%) | 0/1 (0%-79%) |" in done.said
    assert "| Wrong approvals, of the approvals | 0/1 (0%-79%) | 1/1 (21%-100%) |" in done.said
    assert "Right approvals: more on 0 task(s) and fewer on 1. That may be chance" in done.said
    assert "Requests: the same on every task." in done.said
    assert (run(*words).said, len(server.requests)) == (done.said, 4)
    assert not any("42" in text_of(request) for request in server.requests)


def test_only_a_clear_difference_is_called_one():
    ties = [(1, 1)] * 20
    assert "may be chance (p = 0.062)" in compare.difference(ties + [(0, 1)] * 5)
    assert "is unlikely to be chance (p = 0.031)" in compare.difference(ties + [(0, 1)] * 6)


def test_a_mended_draft_counts_only_if_it_is_approved(server, run):
    server.says(maker=[block(BAD), block(GOOD)] * 2, checker=["REJECTED"] * 3 + ["APPROVED"])
    words = ["--model", "strict", "--model", "kind", "--rounds", 2]
    [row] = run(*words, "--json").rows
    assert row["strict"] == {
        "status": "max_rounds_reached",
        "first_right": False,
        "last_right": True,
        "best_right": True,
        "drafts_right": [False, True],
        "rounds": 2,
        "fresh_starts": 0,
        "requests": 4,
    }
    assert "mended and approved | 0/1 (0%-79%) | 1/1 (21%-100%) |" in run(*words).said


def test_the_best_draft_need_not_be_the_last(server, run):
    server.says(maker=[block(GOOD), block("def add(:\n")], checker=["REJECTED"])
    [row] = run("--model", "m", "--rounds", 2, "--json").rows
    assert (row["m"]["last_right"], row["m"]["best_right"]) == (False, True)


def test_a_server_failure_is_no_result_and_an_unclear_checker_is_one(server, run):
    server.says(checker=["Hm.", failing(429, "free-models-per-day"), "Hm."])
    stopped = run("--model", "m", "--json")
    assert (stopped.code, stopped.rows) == (3, []) and "same command" in stopped.said
    [row] = run("--model", "m", "--json").rows
    assert (row["m"]["status"], len(server.to("maker"))) == ("unclear", 1)


def test_a_server_that_is_down_is_not_asked_for_every_task(server, run):
    task("b")
    task("c")
    server.says(maker=[failing(401, "User not found.")])
    done = run()
    assert (done.code, len(server.requests)) == (3, 2)
    assert "User not found." in done.said and "3 task(s) are unfinished" in done.said


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"right.py": f"import not_installed\n{GOOD}"}, "not_installed"),
        ({"tests.py": "import subprocess\ndef test(): subprocess.run('no-node')"}, "FileNotFound"),
        ({"right.py": BAD}, "its right solution fails"),
        ({"tests.py": "def test(): assert 1 + 1 == 2"}, "no test ran the solution"),
    ],
)
def test_a_task_that_cannot_be_judged_here_is_named_and_left_out(server, run, files, reason):
    task("0", **files)
    done = run("--limit", 1, "--json")
    assert [row["task"] for row in done.rows] == ["a"]
    assert reason in done.said.partition("0 is left out: ")[2].partition("\n")[0]


def test_agents_see_the_inputs_and_no_other_file(server, run):
    task("0", **{"inputs/notes.txt": "an input", "wrong.py": "# a secret"})
    assert run("--limit", 1).code == 0
    assert all("an input" in text and "secret" not in text for text in server.to("maker"))
    assert server.roles == ["maker", "checker"]


@pytest.mark.parametrize(
    "words", [["--maker-prompt", "default", "--maker-prompt", "slip.txt"], ["--tasks", "nowhere"]]
)
def test_bad_input_is_refused_before_any_request(server, run, words):
    done = run(*words)
    assert (done.code, server.requests) == (2, []) and words[-1] in done.said


def test_with_no_sandbox_nothing_runs_unless_that_is_allowed(server, run, monkeypatch):
    judge = judging.run

    def on_windows(arguments, files, no_sandbox):
        return judge(arguments, files, True) if no_sandbox else Outcome(None, "", "--no-sandbox")

    monkeypatch.setattr(judging, "run", on_windows)
    refused = run()
    assert (refused.code, server.requests) == (2, []) and "--no-sandbox" in refused.said
    assert "| Right approvals | 1/1 " in run("--no-sandbox").said


def test_with_no_key_the_local_model_is_named(server, run, monkeypatch):
    monkeypatch.delenv("LOOP_BASE_URL")
    done = run()
    assert done.code == 2 and "no key" in done.said and "--local" in done.said


def test_a_free_key_is_told_what_fits_in_a_day(as_host, tool, monkeypatch):
    monkeypatch.setattr(task_folders, "why_unusable", lambda *_: "stop here")
    said = tool(compare, "--model", "one", "--model", "two").said
    assert "about 132 requests" in said and "--limit 8" in said


def test_local_replies_are_kept_though_the_port_changes(server, run, monkeypatch):
    from maker_checker.model import local
    from maker_checker.options import LOCAL_MODEL

    @contextlib.contextmanager
    def serving(*models):
        with type(server)() as engine:
            engine.script = server.script
            yield engine.url
        asked.extend(request["model"] for request in engine.requests)

    asked = []
    monkeypatch.setattr(local, "serving", serving)
    assert (run("--local").code, run("--local").code) == (0, 0)
    assert asked == [LOCAL_MODEL] * 2
