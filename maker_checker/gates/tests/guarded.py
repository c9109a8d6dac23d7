"""Which files decide whether the tests pass, and so are not the draft's to touch."""

import os
import re
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ...execute.contents import Contents, is_code
from ...place import at

SHELL_SIGNS = str.maketrans(dict.fromkeys("\"';&|()<>", " "))
RUNNER_FILES = """conftest.py *pytest.ini *pytest.toml tox.ini tox.toml setup.cfg pyproject.toml
    noxfile.py .coveragerc *ruff.toml *mypy.ini .flake8 *pylintrc pyrightconfig.json .shellcheckrc
    sitecustomize.py usercustomize.py package.json tsconfig*.json deno.json* bunfig.toml
    *.config.*[jt]s *.conf.js jest.setup.* .mocharc* .eslintrc* .babelrc* [Jj]ustfile [Mm]akefile
    Rakefile .rspec CMakeLists.txt Cargo.toml build.rs pom.xml build.gradle* phpunit.xml*"""
RUNNER_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "coverage", "mypy"}
TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|t|e2e|features)/(?!.*snapshots)"
    r"|(^|/)((?i:tests?|checks?|verify|run_?tests?)[._\d-]|test\w*\.py$|Test[A-Z])[^/]*$"
    r"|([._-](tests?|spec|check)|[a-z\d](Tests?|Spec))\.[^/]*$"
)


def is_test(name: str) -> bool:
    """Source code that is named as a test is, or lies where tests lie."""
    place = os.path.basename(name) if os.path.isabs(name) else name.replace(os.sep, "/")
    return is_code(name) and bool(TEST_PATH.search(place))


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
    return is_test(name) or steers_tests(name) or name in scripts


def guarded_files(commands: Sequence[str]) -> set[Path]:
    """The project's tests, the runners' files, and the scripts that the commands name."""
    contents, scripts = Contents(at().resolve(), [], True), scripts_in(commands)
    files = (path for path, item in contents.items().items() if item.kind == "file")
    names = (os.path.relpath(path, contents.folder) for path in files)
    return {
        at(name) for name in names if is_guarded(name, scripts) and os.access(at(name), os.R_OK)
    }
