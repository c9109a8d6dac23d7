"""Python's parser, for text that is not ours."""

import ast
import gc
import threading
import warnings

ONE_AT_A_TIME = threading.RLock()  # warnings and the collector belong to the whole process


def parse_python(source: str) -> ast.Module:
    """An odd escape in a string is not for the terminal, so warnings are off.

    So is the collector. It may finalise an earlier run's SDK client in mid-parse, and on
    some versions of Python that breaks the parse with a SystemError.
    """
    with ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source)
        finally:
            if collecting:
                gc.enable()
