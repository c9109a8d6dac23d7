"""Python's parser, for text that is not ours."""

import ast
import gc
import warnings


def parse_python(source: str) -> ast.Module:
    """An odd escape in a string is not for the terminal, so warnings are off.

    So is the collector. It may finalise an earlier run's SDK client in mid-parse, and on
    some versions of Python that breaks the parse with a SystemError.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    finally:
        if collecting:
            gc.enable()
