"""test_checks.py: the examples and checks that an approved file passed, for the user to keep."""

from pathlib import Path

from ..basics.place import at
from ..parts import Run
from ..project.disk import write_file
from ..project.inputs import mentioned_in
from ..report.basis import checks_in
from ..state import Trial, files_of
from ..store.turns import last_round
from .reading import tests_in
from .running import run_tests
from .writing import text_of

TOP = '''\
"""Tests that the approved code passed: the examples in the task, and those that a model wrote.

Run them with pytest from the folder that you work in. That is with your own rights, so read them.
"""

'''
IN_A_COPY = """\
import os
import shutil
import tempfile
from pathlib import Path

import pytest

# These tests may make or change files, so they work on a copy of those that they need.
REAL, COPY = os.getcwd(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
for pattern in {}:
    for path in filter(Path.is_file, Path().glob(pattern)):
        Path(COPY.name, path).parent.mkdir(parents=True, exist_ok=True)
        os.chmod(shutil.copy(path, Path(COPY.name, path)), 0o755)


def move_to_the_copy():
    patch = pytest.MonkeyPatch()
    patch.syspath_prepend(REAL)
    patch.setenv("PYTHONPATH", REAL, prepend=os.pathsep)
    patch.setenv("HOME", COPY.name)
    patch.setenv("USERPROFILE", COPY.name)
    patch.chdir(COPY.name)
    return patch


@pytest.fixture(autouse=True, scope="module")
def in_the_copy():
    patch = move_to_the_copy()
    patch.syspath_prepend(COPY.name)
    yield
    patch.undo()


WHILE_IMPORTING = move_to_the_copy()
"""
# By hand there is no sandbox, and a script that tidies its folder would tidy the user's.
MAY_WRITE = "terminal.", "subprocess", "unlink(", "os.remove(", "rmtree(", "__file__"


def keep_checks(run: Run) -> None:
    state, runner, last = run.state, run.runner, last_round(run.state)
    files = files_of(state, last["candidate"])
    passed = [trial for trial in last["examples"] + checks_in(last) if trial["passed"]]
    tests = tests_in(passed, files, last_only=True)
    if passed and (any(map(f"{tests} {files}".count, MAY_WRITE)) or runner.changed()):
        names = map(runner.inside, [*run.context, *mentioned_in(f"{state['task']} {files}")])
        wanted = [*map(with_its_neighbours, map(runner.inside, files)), *names]
        tests = tests._replace(first=IN_A_COPY.format([x for x in wanted if ".." not in x]))
    # Tests may clash, or lean on one that is left out. So any file that has not yet run as it
    # stands is run now.
    if tests.first or passed != last["examples"]:
        for result in run_tests(runner, tests, files):
            if not result.passed:
                tests.by_name.pop(result.piece, "")
    state["kept"] = [Trial(source=tests.source_of(name)) for name in tests.by_name]
    path = state["kept_checks"] = f"{state['folder']}/test_checks.py" if tests.by_name else ""
    if path:
        write_file(at(path), (TOP + text_of(tests, files)).encode())


def with_its_neighbours(name: str) -> str:
    """A pattern for a file's whole folder or, at the top, for the files of its kind."""
    top, *below = Path(name).parts
    return f"{top}/**/*" if below else f"*{Path(name).suffix}"
