"""Programs that drive the loop: folders, silence, checks of their own, and wrong types."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from harness import CHECK, GOOD, TEST, block, failing, read, role_of, text_of, version, write

import loop


def test_twenty_runs_go_side_by_side_in_threads(server, capfd, monkeypatch):
    all_at_once = Barrier(20, timeout=120)

    def model(request):
        number = text_of(request).partition("Task: Return ")[2].split()[0]
        if role_of(request) == "checker":
            return "APPROVED" if f"return {number}\n" in text_of(request) else "REJECTED"
        all_at_once.wait()
        return block(f"def f():\n    return {number}\n")

    def run(number):
        return loop.run_loop(f"Return {number}", folder=f"out/{number}", quiet=True)

    server.script = model
    with monkeypatch.context() as patch, ThreadPoolExecutor(20) as pool:
        patch.delattr(os, "chdir")
        states = list(pool.map(run, range(20)))
    assert (os.listdir(), *capfd.readouterr()) == (["out"], "", "")
    for number, state in enumerate(states):
        assert (state["status"], state["usage"]["requests"], state["notes"]) == ("approved", 2, [])
        assert f"return {number}\n" in read(f"out/{number}/solution.py")
        assert f"Task: Return {number}\n" in read(f"out/{number}/STATE.md")


def test_every_path_is_taken_from_the_folder(server, cli):
    Path("job").mkdir()
    files = {"task.txt": "add(1, 2) == 3", "check.py": CHECK, "spec.md": "The spec."}
    files |= {"maker.txt": "Be brief.", "judge.txt": "Be strict.", "solution.py": "# Mine\n"}
    for name, text in files.items():
        write(f"job/{name}", text)
    words = ["--task-file", "task.txt", "--file", "solution.py", "--context", "*.md", *TEST]
    words += ["--maker-prompt", "maker.txt", "--checker", "judge.txt", "--max-requests", 1]
    assert cli("--folder", "job", *words).status == "out_of_budget"
    run = cli("--folder", "job", "--resume", "--max-requests", 2)
    assert (run.code, read("job/solution.py"), run.state["folder"]) == (0, GOOD, ".loop/run-001")
    assert all(text in server.to("maker")[0] for text in ("Be brief.", "The spec.", "# Mine"))
    assert "Be strict." in server.to("checker")[0] and len(server.requests) == 2
    assert cli("--folder", "job", "--report").code == 0 and Path("job/REPORT.md").exists()
    assert os.listdir() == ["job"]


def test_a_folder_that_is_a_file_is_refused(cli):
    write("job", "")
    run = cli("t", "--folder", "job")
    assert run.code == 2 and "--folder job cannot be used" in run.said


def test_quiet_prints_errors_and_nothing_else(server, cli, check):
    run = cli(
        "add(1, 2) == 3", "--quiet", "--report", *TEST, "--checker", "logic", "--checker", "facts"
    )
    assert (run.status, run.said) == ("approved", "")
    server.says(maker=[failing(402, "Pay up")])
    run = cli("t", "--quiet")
    assert (run.code, run.said) == (3, run.state["reason"] + "\n")
    assert "blank" in cli(" ", "--quiet").said


def is_not_the_first(state, this, ask):
    return loop.Verdict("version 0" not in this["candidate"], "Not that one.")


def test_a_programs_checks_come_before_the_checker_and_join_the_basis(server, check):
    server.says(maker=map(version, range(2)))
    server.says(checker=["APPROVED\n" + block("assert add(2, 2) == 4\n")])
    write("solution.py", "def add(a, b):\n    return 0\n")
    options = {"file": "solution.py", "test": TEST[1], "checks": [is_not_the_first]}
    state = loop.run_loop("add(1, 2) == 3", **options)
    assert (
        server.roles == ["maker", "maker", "checker"] and "Not that one." in server.to("maker")[1]
    )
    assert state["basis"] == ["review", "examples", "checks", "tests", "is_not_the_first"]
    server.says(checker=["APPROVED"])
    assert loop.run_loop("t")["basis"] == ["review"] and len(loop.CHECKS) == 3


def test_a_resumed_run_does_without_those_checks_only_if_it_is_told_to(server, cli):
    server.says(maker=[version(0)])
    state = loop.run_loop("t", checks=[is_not_the_first], quiet=True)
    assert (state["status"], state["basis"]) == ("stuck", [])
    for flag in ("--resume", "--again"):
        run = cli(flag)
        assert run.code == 2 and "is_not_the_first" in run.said
    assert loop.run_loop("", resume=True, checks=[])["basis"] == ["review"]
    assert server.roles == ["maker"] * 3 + ["checker"]


@pytest.mark.parametrize("answer", [None, True, "APPROVED"])
def test_a_check_that_gives_no_verdict_approves_nothing(server, answer):
    state = loop.run_loop("t", checks=[lambda state, this, ask: answer])
    assert state["status"] == "error" and "loop.Verdict" in state["reason"]
    assert not Path("solution.py").exists()


@pytest.mark.parametrize(
    "wrong",
    [
        {"task": 5},
        {"task": ["t"]},
        {"test": [is_not_the_first]},
        {"checks": ["pytest"]},
        {"file": 3},
        {"context": {"a.txt"}},
        {"model": ["a"]},
        {"max_rounds": "4"},
        {"max_rounds": 2.5},
        {"max_requests": True},
        {"max_cost": float("nan")},
        {"no_run": "no"},
        {"quiet": "no"},
        {"again": "yes"},
        {"resume": "a hint"},
        {"folder": 7},
    ],
    ids=lambda wrong: min(wrong),
)
def test_an_option_of_the_wrong_type_is_a_value_error_before_anything_is_done(server, wrong):
    with pytest.raises(ValueError, match=min(wrong).replace("_", ".")):
        loop.run_loop(**{"task": "t", **wrong})
    assert (server.requests, os.listdir()) == ([], [])
