"""Checks that a model wrote. Run this file with pytest, from the folder that you work in."""

import contextlib  # noqa: F401
import importlib
import pathlib
import sys

import pytest  # noqa: F401


def _import_files_under_test(*files: str) -> None:
    """Import the files under test afresh, and let the checks use their names directly."""
    modules = {}
    for file in files:
        path = pathlib.Path(file)
        sys.path[:0] = [str(folder.resolve()) for folder in path.parents]
        parts = path.with_suffix("").parts
        module = ".".join(parts) if "_".join(parts).isidentifier() else path.stem
        sys.modules.pop(module, None)
        modules[module] = path.stem
    for module, stem in modules.items():
        loaded = globals()[stem] = importlib.import_module(module)
        if stem not in sys.stdlib_module_names:
            sys.modules[stem] = loaded
        for name, value in vars(loaded).items():
            if not name.startswith(("__", "test", "Test")):
                globals()[name] = value
