"""Runs the Tester's tests in the user's Python, which need not have pytest.

The arguments are the folders to import from. Plain test_ functions are taken too.
"""

import importlib
import sys
import unittest

if __name__ == "__main__":
    sys.path[:0] = sys.argv[1:]
    vars(unittest)["main"] = lambda *args, **options: None
    tests = importlib.import_module("written_tests")
    suite = unittest.defaultTestLoader.loadTestsFromModule(tests)
    for name, test in vars(tests).items():
        if name.startswith("test") and callable(test):
            suite.addTest(unittest.FunctionTestCase(test))
    result = unittest.TextTestRunner().run(suite)
    sys.exit(not (result.testsRun > len(result.skipped) and result.wasSuccessful()))
