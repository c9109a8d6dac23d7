"""Running the tests that the Tester wrote."""

from pathlib import Path

from .environment import users_python

WRITTEN_TESTS = "written_tests.py"

# Needs unittest alone, and takes plain test_ functions too.
RUNNER = """\
import sys, unittest
sys.path[:0] = sys.argv[1:]
unittest.main = lambda *args, **options: None
import written_tests as tests
suite = unittest.defaultTestLoader.loadTestsFromModule(tests)
for name, test in vars(tests).items():
    if name.startswith("test") and callable(test):
        suite.addTest(unittest.FunctionTestCase(test))
result = unittest.TextTestRunner().run(suite)
sys.exit(not (result.testsRun > len(result.skipped) and result.wasSuccessful()))
"""


def written_command(folder: Path, name: str) -> list[str]:
    """The command that runs WRITTEN_TESTS in `folder` against the file `name`."""
    return [users_python(), "-c", RUNNER, str(folder.resolve()), str(Path(name).parent.resolve())]
