"""Which files decide whether the tests pass, and so are not the candidate's to touch."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from fnmatch import translate
from itertools import islice
from pathlib import Path

from ...errors import InputError
from ...place import as_named, at

WORD = re.compile(r"[^\s\"';&|()<>]+")
# Hidden folders and virtual environments are passed over as well.
NOT_THE_USERS = """node_modules __pycache__ site-packages bower_components vendor build dist target
    out obj _build htmlcov coverage tmp temp output outputs logs reports snapshots __snapshots__
    test-results test-output playwright-report CMakeFiles""".split()  # noqa: SIM905
SOURCE = """.py .pyw .js .mjs .cjs .jsx .ts .mts .cts .tsx .sh .bash .zsh .bats .ps1 .bat .cmd .rb
    .pl .pm .t .php .lua .r .jl .go .rs .c .h .cc .cpp .hpp .cs .fs .java .kt .scala .groovy .swift
    .dart .ex .exs .erl .hs .ml .clj .zig .nim .feature .robot .awk .tcl .mk""".split()  # noqa: SIM905
RUNNER_FILES = """conftest.py *pytest.ini *pytest.toml tox.ini tox.toml setup.cfg pyproject.toml
    noxfile.py .coveragerc *ruff.toml *mypy.ini .flake8 *pylintrc pyrightconfig.json .shellcheckrc
    sitecustomize.py usercustomize.py package.json .npmrc tsconfig*.json deno.json* bunfig.toml
    *.config.*[jt]s *.conf.js jest.setup.* .mocharc* .eslintrc* .babelrc* *[Mm]akefile [Jj]ustfile
    Rakefile .rspec CMakeLists.txt Cargo.toml build.rs pom.xml build.gradle*
    phpunit.xml*""".split()  # noqa: SIM905
RUNNER_FILE = re.compile("|".join(map(translate, RUNNER_FILES)))
RUNNER_MODULES = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "coverage", "mypy"}
TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|t|e2e|features)/"
    r"|(^|/)((?i:tests?|checks?|verify|run_?tests?)[._\d-]|test\w*\.py$|Test[A-Z])[^/]*$"
    r"|([._-](tests?|spec|check)|[a-z\d](Tests?|Spec))\.[^/]*$"
)
MOST_FOLDERS, LONGEST_READ = 5_000, 1_000_000


def is_code(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in SOURCE


def is_test(name: str) -> bool:
    """Source code that is named as a test is, or lies where tests lie."""
    place = os.path.basename(name) if os.path.isabs(name) else name.replace(os.sep, "/")
    return is_code(name) and bool(TEST_PATH.search(place))


def steers_tests(name: str) -> bool:
    """A runner's settings, or a module that `python -m` would take for the runner itself."""
    module = name.removesuffix(".py").removesuffix("/__init__").removesuffix("/__main__")
    shadows = module != name and module in RUNNER_MODULES
    return shadows or bool(RUNNER_FILE.match(os.path.basename(name)))


def guarded_files(commands: Sequence[str]) -> set[Path]:
    """The project's tests, the runners' files, and the scripts that the commands name."""
    words = {os.path.normpath(word) for word in WORD.findall(" ".join(commands))}
    words |= {f"{word}.py" for word in words}  # as in `python -m grader`
    scripts = {name for name in words if is_script(name, "doctest" in words)}
    found = {name for name in project_files() if is_test(name) or steers_tests(name)}
    return {at(name) for name in found | scripts if os.path.isfile(at(name))}


def is_script(name: str, doctest: bool) -> bool:
    holds_doctests = doctest and name.endswith((".txt", ".rst", ".md"))
    inside = not (os.path.isabs(name) or name.startswith("."))
    return inside and (is_code(name) or holds_doctests or text_of(at(name), 2) == "#!")


def project_files() -> Iterator[str]:
    for folder, folders, files in islice(os.walk(at()), MOST_FOLDERS):
        if "pyvenv.cfg" in files or "conda-meta" in folders:
            folders[:] = files[:] = []
        folders[:] = [name for name in folders if name[0] != "." and name not in NOT_THE_USERS]
        start = as_named(Path(folder))
        yield from (f"{start}/{name}".removeprefix("./") for name in files)


def text_of(path: Path, limit: int = LONGEST_READ) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(limit)
    except OSError as error:
        advice = "The tests need it, so make it readable or move it away."
        raise InputError(f"{as_named(path)} cannot be read ({error.strerror}). {advice}") from None


def tests_of(command: str) -> dict[str, str]:
    """The text of each guarded file, by its name."""
    return {as_named(path): text_of(path) for path in guarded_files([command])}
