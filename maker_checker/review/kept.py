"""The checks that an approved file passed are kept, and can be run again on a later one."""

import ast
import os
from textwrap import indent

from ..execute.driver import modules_used_in, place_of
from ..execute.runner import Runner
from ..place import at
from ..project.disk import write_file
from ..state import State, Trial, names_in
from .checks import Trier
from .statements import IMPORTS, is_test, kind_of, statements_in, text_of

TOP = '''\
"""Checks that a model wrote. --run-checks runs them again in the sandbox.

pytest can run this file too, from the folder that you work in. That is with your own rights,
so read it first.
"""

import contextlib
import importlib
import sys

import pytest


def _import_afresh():
    """Let the checks use the names of the files under test directly."""
    for folder, name in {places}:
        sys.path.insert(0, folder)
        sys.modules.pop(name, None)
        stem = name.split(".")[-1]
        module = globals()[stem] = sys.modules[stem] = importlib.import_module(name)
        globals().update(x for x in vars(module).items() if not x[0].startswith(("__", "test")))


_import_afresh()
_before_each_test = pytest.fixture(autouse=True)(_import_afresh)
'''


def kept_in(state: State) -> list[Trial]:
    """Those of the last round that was approved."""
    approved = [this for this in state["rounds"] if this["result"] == "APPROVED"]
    return [check for this in approved[-1:] for check in this["checks"] if check["passed"]]


def keep_checks(state: State) -> None:
    """Write them down for people. --run-checks takes them from the state."""
    languages = {check["source"]: check.get("language") for check in kept_in(state)}
    texts, tests, state["kept_checks"] = {}, [], ""
    for number, (source, language) in enumerate(languages.items(), 1):
        if language == "sh":
            texts[f"check-{number}.sh"] = f"set -e\n{source}"
        else:
            tests += as_a_test(source, number)
    if tests:
        places = [place_of(at(name)) for name in names_in(state) if name.endswith(".py")]
        top = TOP.format(places=[(os.path.relpath(root, at()), name) for root, name in places])
        texts["test_checks.py"] = "\n\n".join([top, *dict.fromkeys(tests)])
    for name, text in texts.items():
        state["kept_checks"] = f"{state['folder']}/{name}"
        write_file(at(state["kept_checks"]), text.encode())


def as_a_test(source: str, number: int) -> list[str]:
    """The statements that a test file needs for one check."""
    *before, last = statements_in(source)
    imports = [f"import {name}\n" for name in modules_used_in(ast.Module([*before, last], []))]
    imports += [text_of([node]) for node in before if isinstance(node, IMPORTS)]
    steps = [lenient(node) for node in before if not isinstance(node, IMPORTS)]
    if is_test(last):
        last.name += f"_{number}"  # two Checkers may have chosen one name
        return [*imports, *steps, text_of([last])]
    opening = "async def" if "await " in source else "def"
    body = indent("".join([*steps, text_of([last])]), "    ")
    return [*imports, f"{opening} test_{number}():\n{body}"]


def lenient(node: ast.stmt) -> str:
    """An earlier check or call may prepare for this one, but what came of it does not count."""
    if kind_of(node, []) == "set-up":
        return text_of([node])
    return f"with contextlib.suppress(Exception):\n{indent(text_of([node]), '    ')}"


def run_kept(runner: Runner, state: State) -> list[Trial]:
    """On the user's files as they now are."""
    return Trier(runner, names_in(state), {}).again(kept_in(state))
