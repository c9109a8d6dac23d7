"""test_checks.py: the examples and checks that an approved file passed, for the user to keep."""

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
IN_A_COPY = '''\
@pytest.fixture(autouse=True, scope="module")
def in_a_copy(tmp_path_factory):
    """These tests may make or change files, so they work on a copy of those that they need."""
    folder = tmp_path_factory.mktemp("copy")
    for name in filter(os.path.isfile, {}):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.chmod(shutil.copy(name, folder / name), 0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.getcwd(), prepend=os.pathsep)
        patch.chdir(folder)
        yield'''


def keep_checks(run: Run) -> None:
    state, runner, last = run.state, run.runner, last_round(run.state)
    files, trials = files_of(state, last["candidate"]), last["examples"] + checks_in(last)
    passed = {trial["source"]: trial for trial in trials if trial["passed"]}
    tests = tests_in(passed.values(), files, last_only=True)
    # By hand there is no sandbox, and a script that tidies its folder would tidy the user's.
    text = "".join(passed)
    starts_programs = "terminal." in text or ("subprocess" in text and "tmp_path" not in text)
    if is_untidy := passed and (starts_programs or runner.changed()):
        names = map(runner.inside, [*files, *run.context, *mentioned_in(state["task"])])
        tests.shared.append(IN_A_COPY.format([name for name in names if ".." not in name]))
    # Tests by two authors may clash, or lean on one that is left out. Then the whole file is run.
    if is_untidy or len({(x.get("by"), x["passed"]) for x in trials}) > 1 or last["objections"]:
        for result in run_tests(runner, tests, files):
            if not result.passed:
                tests.by_name.pop(result.piece, "")
    state["kept"] = [Trial(source=tests.source_of(name)) for name in tests.by_name]
    path = state["kept_checks"] = f"{state['folder']}/test_checks.py" if tests.by_name else ""
    if path:
        write_file(at(path), (TOP + text_of(tests, files)).encode())
