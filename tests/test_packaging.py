"""loop.py runs from a wheel and as a bundle, and keeps its shape."""

import ast
import graphlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import GOOD, ROOT, TEST, read, write

import loop
from maker_checker.parsing import parse_python

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): parse_python(read(path))
    for path in ROOT.glob("maker_checker/**/*.py")
}


@pytest.mark.parametrize("package", ["openrouter", "pydantic-monty"])
def test_every_place_names_the_same_range(package):
    files = ["requirements.txt", "pyproject.toml", "loop.py"]
    ranges = [re.findall(rf'{package}[><=][^"\n]+', read(ROOT / name)) for name in files]
    assert len(ranges[0]) == 1 and ranges[0] == ranges[1] == ranges[2]


def test_imports_go_in_one_direction():
    def imports(name):
        for node in ast.walk(MODULES[name]):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = ".".join([*name.split(".")[: -node.level], *filter(None, [node.module])])
                yield from {base, *(f"{base}.{each.name}" for each in node.names)} & set(MODULES)

    order = list(
        graphlib.TopologicalSorter({name: set(imports(name)) for name in MODULES}).static_order()
    )
    assert order.index("maker_checker.text") < order.index("maker_checker.run.wiring")


def test_scripts_use_only_the_public_names():
    for path in [
        ROOT / "test_connection.py",
        *ROOT.glob("examples/*.py"),
        *ROOT.glob("benchmarks/*.py"),
    ]:
        nodes = list(ast.walk(parse_python(read(path))))
        used = {
            n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "loop"
        }
        assert used <= set(loop.__all__) and not re.search(
            "(import|from) maker_checker", read(path)
        ), path


def test_the_bundle_takes_every_option_and_has_the_lesson_on_top(server, script, check):
    write("one.py", "# my own\n")
    bundle = [sys.executable, "-m", "maker_checker.bundle", Path("one.py").resolve()]
    subprocess.run(bundle, cwd=ROOT, check=True)
    assert (
        read("one.py").startswith(read(ROOT / "loop.py")[:15_000])
        and read("one.py.1.bak") == "# my own\n"
    )
    run = script(
        Path("one.py").resolve(), "Write add", *TEST, "--checker", "logic", "--max-requests", 1
    )
    assert subprocess.run(run.said.split("To carry on: ")[1], shell=True).returncode == 0
    assert read("solution.py") == GOOD and "both your tests and review" in read("STATE.md")


def test_it_runs_from_a_wheel(monkeypatch):
    Path("source").mkdir()
    for name in ("loop.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    shutil.copytree(ROOT / "maker_checker", "source/maker_checker")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "./source"], check=True)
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
def test_without_the_sdk_help_works_and_a_run_says_what_to_install(word, code, words):
    done = subprocess.run([sys.executable, "-I", "-S", ROOT / "loop.py", word], capture_output=True)
    assert done.returncode == code and words.encode() in done.stdout + done.stderr
