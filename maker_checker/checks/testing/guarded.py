"""Which files decide whether the tests pass, and so are not the candidate's to touch."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from .commands import WORD


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Hidden folders and virtual environments are passed over as well.
NOT_THE_USERS = words(
    """node_modules __pycache__ site-packages bower_components vendor build dist target out obj
    _build htmlcov coverage tmp temp output outputs logs reports snapshots __snapshots__
    test-results test-output playwright-report CMakeFiles"""
)
SOURCE = words(
    """.py .pyw .js .mjs .cjs .jsx .ts .mts .cts .tsx .sh .bash .zsh .bats .ps1 .bat .cmd .rb .pl
    .pm .t .php .lua .r .jl .go .rs .c .h .cc .cpp .hpp .cs .fs .java .kt .scala .groovy .swift
    .dart .ex .exs .erl .hs .ml .clj .zig .nim .feature .robot .awk .tcl .mk"""
)
TEST_FOLDERS = words("test tests __tests__ __mocks__ spec specs t e2e features")
TEST_NAME = re.compile(
    r"(?i:^(conftest|tests?|checks?|verify|run_?tests?)([._\d-]|$)|[._-](tests?|spec|check)\.)"
    r"|^test\w*\.py$|^Test[A-Z]|[a-z\d](Tests?|Spec)\."
)
RUNNER_FILE = re.compile(
    r"\.?pytest\.(ini|toml)|tox\.(ini|toml)|setup\.cfg|pyproject\.toml|noxfile\.py|\.coveragerc"
    r"|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json|\.shellcheckrc"
    r"|(site|user)customize\.py|package\.json|\.npmrc|tsconfig.*\.json|deno\.jsonc?|bunfig\.toml"
    r"|(jest|vitest|vite|playwright|karma|babel|eslint|ava)\.(conf|config|setup)\.\w+"
    r"|\.(mocha|eslint|babel)rc(\.\w+)?|(GNUm|M|m)akefile|[Jj]ustfile|Rakefile|\.rspec"
    r"|CMakeLists\.txt|Cargo\.toml|build\.rs|pom\.xml|build\.gradle(\.kts)?|phpunit\.xml(\.dist)?"
)
# `python -m` looks in the current folder first, so a file of such a name replaces the real one.
RUNNER_MODULES = sys.stdlib_module_names | words(
    "pytest _pytest pluggy iniconfig py nose2 hypothesis coverage mypy ruff flake8 pylint"
)
PYTHON_MODULE = re.compile(r"\s-m\s*([\w.]+)")
WRITTEN_TO = re.compile(
    r"""(?:>|\btee(?:\s+-a)?\s|\s(?:-o|--out[\w-]*)[\s=])\s*("[^"]*"|'[^']*'|[^\s;&|]+)"""
)
QUOTED = re.compile(r"\"([^\"]+)\"|'([^']+)'")
NEXT_STEP = re.compile(r"&&|;")
MAKES_FILES = re.compile(r"\b(cp|copy|mv|make|build|protoc|\w*gen(erate)?)\b")
MOST_FOLDERS = 5_000


def is_test(path: Path) -> bool:
    """Source code that is named as a test is, or lies where tests lie."""
    in_place = not path.is_absolute() and not TEST_FOLDERS.isdisjoint(path.parts[:-1])
    return path.suffix.lower() in SOURCE and (in_place or bool(TEST_NAME.search(path.name)))


def guarded_files(commands: Sequence[str]) -> set[Path]:
    """The test and runner files under the current folder. Never what a test run writes."""
    modules = RUNNER_MODULES | {
        name.partition(".")[0] for command in commands for name in PYTHON_MODULE.findall(command)
    }
    found = {
        path
        for path in project_files()
        if is_test(path) or RUNNER_FILE.fullmatch(path.name) or shadows(path, modules)
    }
    for command in commands:
        found.update(scripts_in(command))
    outputs = {Path(name.strip("\"'")) for each in commands for name in WRITTEN_TO.findall(each)}
    return {path for path in found - outputs if os.path.isfile(path) and not is_compiled(path)}


def project_files() -> Iterator[Path]:
    """Nearest first, so that the limit costs a huge tree only its depths."""
    folders = [Path()]
    for folder in folders:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        if folder.parts and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                if could_matter(entry.name):
                    yield folder / entry.name
            elif is_the_users(entry.name) and len(folders) < MOST_FOLDERS:
                folders.append(folder / entry.name)


def could_matter(name: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in SOURCE or suffix == ".pyc" or bool(RUNNER_FILE.fullmatch(name))


def is_the_users(folder_name: str) -> bool:
    return not (folder_name.startswith(".") or folder_name in NOT_THE_USERS)


def shadows(path: Path, modules: frozenset[str]) -> bool:
    if path.suffix not in (".py", ".pyc"):
        return False
    if len(path.parts) == 1:
        return path.stem in modules
    return len(path.parts) == 2 and path.parts[0] in modules and path.stem.startswith("__")


def scripts_in(command: str) -> Iterator[Path]:
    """Scripts that a command names, but for those that an earlier step of it may have made."""
    may_be_made = False
    for step in NEXT_STEP.split(command):
        quoted = [double or single for double, single in QUOTED.findall(step)]
        named = [inside_project(word.partition("::")[0]) for word in WORD.findall(step) + quoted]
        scripts = [path for path in named if path and is_script(path, step)]
        yield from (path for path in scripts if is_test(path) or not may_be_made)
        may_be_made |= bool(MAKES_FILES.search(step)) or not all(map(is_test, scripts))


def is_script(path: Path, step: str) -> bool:
    suffix = path.suffix.lower()
    holds_doctests = "doctest" in step and suffix in (".txt", ".rst", ".md")
    return suffix in SOURCE or holds_doctests or (not suffix and has_shebang(path))


def is_compiled(path: Path) -> bool:
    """As add.test.js is, when add.test.ts lies beside it."""
    if path.name.endswith(".d.ts"):
        return True
    return path.suffix == ".js" and os.path.isfile(path.with_suffix(".ts"))


def inside_project(word: str) -> Path | None:
    try:
        path = Path(os.path.relpath(word)) if os.path.isfile(word) else None
    except ValueError:  # another drive
        return None
    if path is None or ".." in path.parts or not NOT_THE_USERS.isdisjoint(path.parts[:-1]):
        return None
    return None if any(os.path.isfile(up / "pyvenv.cfg") for up in path.parents[:-1]) else path


def has_shebang(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(2) == b"#!"
    except OSError:
        return False
