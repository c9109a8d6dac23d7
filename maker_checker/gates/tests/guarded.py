"""Which files decide whether the tests pass, and so are not the draft's to touch."""

import os
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ...basics.place import at
from ...project.languages import is_code, is_test

SHELL_SIGNS = str.maketrans(dict.fromkeys("\"';&|()<>", " "))
RUNNER_FILES = """conftest.py *pytest.ini *pytest.toml tox.ini tox.toml setup.cfg pyproject.toml
    noxfile.py .coveragerc *ruff.toml *mypy.ini .flake8 *pylintrc pyrightconfig.json .shellcheckrc
    sitecustomize.py usercustomize.py package.json tsconfig*.json deno.json* bunfig.toml
    *.config.*[jt]s *.conf.js jest.setup.* .mocharc* .eslintrc* .babelrc* [Jj]ustfile [Mm]akefile
    Rakefile .rspec CMakeLists.txt Cargo.toml build.rs pom.xml build.gradle* phpunit.xml*"""
RUNNER_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "coverage", "mypy"}


def steers_tests(name: str) -> bool:
    """A runner's settings, or a module that `python -m` would take for the runner itself."""
    shadows = name.endswith(".py") and name[:-3] in RUNNER_MODULES
    return shadows or any(fnmatchcase(Path(name).name, each) for each in RUNNER_FILES.split())


def words_of(command: str) -> list[str]:
    return command.translate(SHELL_SIGNS).split()


def scripts_in(commands: Sequence[str]) -> list[str]:
    """The source files that the commands name, also as in `python -m grader`."""
    words = [os.path.normpath(word) for word in words_of(" ".join(commands))]
    names = [*words, *(f"{word}.py" for word in words)]
    return [name for name in names if is_code(name) and os.path.isfile(at(name))]


def is_guarded(name: str, scripts: list[str]) -> bool:
    may_check = is_code(name) and Path(name).name.startswith(("check", "verify", "run_test"))
    return may_check or is_test(name) or steers_tests(name) or name in scripts
