"""loop.py runs from a wheel and as a bundle, and keeps its shape."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import GOOD, ROOT, TEST, block, read, write

import loop
from maker_checker.basics.parsing import parse_python


@pytest.mark.parametrize("name", ["install.py", "loop.py"])
def test_a_python_that_is_too_old_is_told_so_in_one_sentence(name):
    shutil.copy(ROOT / name, name)
    old = f"import runpy, sys; sys.hexversion = 0x030906F0; runpy.run_path({name!r})"
    done = subprocess.run([sys.executable, "-c", old], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "3.10 or later" in done.stderr
    assert os.listdir() == [name]


@pytest.mark.skipif(os.name == "nt", reason="the old Python is a script of sh")
def test_the_install_replaces_an_old_environment_and_keeps_one_that_works():
    shutil.copy(ROOT / "install.py", "install.py")
    write("requirements.txt", "pip\n")
    os.makedirs(".venv/bin")
    write(".venv/bin/python", "#!/bin/sh\nexit 1\n")
    os.chmod(".venv/bin/python", 0o755)
    for is_kept in (False, True):
        write(".venv/mine", "")
        subprocess.run([sys.executable, "install.py"], check=True)
        assert os.path.exists(".venv/mine") == is_kept


def test_scripts_use_only_the_public_names():
    for path in ROOT.glob("examples/*.py"):
        nodes = list(ast.walk(parse_python(read(path))))
        used = {
            n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "loop"
        }
        assert used <= set(loop.__all__), path


@pytest.mark.sandbox
def test_the_bundle_takes_every_option_and_has_the_lesson_on_top(server, script, check):
    write("one.py", "# my own\n")
    server.says(checker=["APPROVED\n" + block("assert add(2, 2) == 4\n")])
    bundle = [sys.executable, "-m", "maker_checker.bundle", Path("one.py").resolve()]
    subprocess.run(bundle, cwd=ROOT, check=True)
    assert (
        read("one.py").startswith(read(ROOT / "loop.py")[:15_000])
        and read(next(Path().glob("one.py.*.bak"))) == "# my own\n"
    )
    run = script(
        Path("one.py").resolve(), "add(1, 2) == 3", *TEST, "--checker", "logic", "--max-requests", 1
    )
    assert subprocess.run(run.said.split("To carry on: ")[1], shell=True).returncode == 0
    basis = json.loads(read(".loop/run-001/state.json"))["basis"]
    assert (read("solution.py"), basis) == (GOOD, ["review", "examples", "checks", "tests"])


def test_it_runs_from_a_wheel(server, monkeypatch):
    Path("source").mkdir()
    for name in ("loop.py", "pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    shutil.copytree(ROOT / "maker_checker", "source/maker_checker")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "./source"], check=True)
    assert "Requires-Dist: openrouter" in read(next(Path("site").glob("*/METADATA")))
    monkeypatch.setenv("PYTHONPATH", "site")
    monkeypatch.setenv(
        "PATH", os.pathsep.join([*map(str, Path("site").glob("*/")), os.environ["PATH"]])
    )
    command = [next(Path("site").glob("*/maker-checker*")), "t", "--max-requests", "1"]
    done = subprocess.run(command, capture_output=True)
    assert b"To carry on: maker-checker --resume" in done.stdout


@pytest.mark.parametrize(
    ("word", "code", "words"),
    [("--version", 0, loop.__version__), ("--help", 0, "--resume"), ("t", 2, "pip install")],
)
def test_without_the_sdk_help_works_and_a_run_says_what_to_install(server, word, code, words):
    done = subprocess.run([sys.executable, "-I", "-S", ROOT / "loop.py", word], capture_output=True)
    assert done.returncode == code and words.encode() in done.stdout + done.stderr
