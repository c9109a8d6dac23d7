"""From the pieces to the text of a pytest file that needs nothing of ours.

People and models leave out imports, so each name that the tests lack is found for them.
"""

import re
import sys

from ..basics.keys import text_in
from ..basics.parsing import globals_of
from ..basics.text import Files, source_of
from .names import is_open_ended, modules_of, names_defined_in, place_of
from .reading import Tests

AT_HAND = {name: f"import {name}" for name in (*sys.stdlib_module_names, "pytest")}
AT_HAND |= {
    "Counter": "from collections import Counter",
    "date": "from datetime import date",
    "datetime": "from datetime import datetime",
    "timedelta": "from datetime import timedelta",
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "Path": "from pathlib import Path",
    "true": "true = True",
    "false": "false = False",
    "null": "null = None",
    "none": "none = None",
    "is_meant": source_of(f"{__package__}.loosely").partition('"""\n\n')[2],
    "terminal": source_of(f"{__package__}.terminal").partition('"""\n\n')[2],
    "synchronous": '''\
import asyncio
import functools


def synchronous(test):
    """Lets pytest run an async test."""
    return functools.wraps(test)(lambda *args, **fixtures: asyncio.run(test(*args, **fixtures)))
''',
}
AT_HAND["awaited"] = AT_HAND["is_meant"]
DJANGO = """\
import contextlib
import django.apps, django.conf, django.core.management, django.test.utils

settings = django.conf.settings
if not settings.configured:  # The tests get an empty database, and never yours. They send no mail.
    in_memory = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.DATABASES = {name: dict(in_memory) for name in settings.DATABASES}
    django.setup()
    settings.MIGRATION_MODULES = dict.fromkeys(django.apps.apps.app_configs)
    with contextlib.suppress(Exception):  # Then only the tests that need a table fail.
        django.test.utils.setup_test_environment()
        django.core.management.call_command("migrate", run_syncdb=True, verbosity=0)
django.setup()"""
ASYNC = re.compile(r"^( *)(?=async def (?:test|ask_))", re.M)


def text_of(tests: Tests, files: Files) -> str:
    pieces = []
    for piece in (*tests.shared, *tests.by_name.values()):
        if "async def" in piece and "IsolatedAsyncio" not in piece:
            piece = ASYNC.sub(r"\1@synchronous\n\1", piece.replace("@pytest.mark.asyncio\n", "\n"))
        # The tests were written to lie in the user's folder, and are kept elsewhere.
        pieces.append(piece.replace("(__file__)", '(os.path.abspath("test_checks.py"))'))
    pieces += ["\nWHILE_IMPORTING.undo()"] if tests.first else []
    body = "".join(f"{x}\n" if "\n" not in x else f"\n\n{x.strip()}\n" for x in pieces)
    lacking = [name for name, how in globals_of(body).items() if how == "used"]
    imports = [import_of(name, files, body) for name in sorted(lacking)]
    imports[:0] = [f"from {m} import *" for m, x in modules_of(files).items() if is_open_ended(x)]
    return "\n".join(
        [*dict.fromkeys(filter(None, [tests.first, *set_up_for(files), *imports])), body]
    )


def set_up_for(files: Files) -> list[str]:
    """What must come before the files can be imported."""
    places = [place_of(name, files) for name in files if name.endswith(".py")]
    lines = [f'sys.path.insert(0, os.path.abspath("{x}"))' for x, _ in [(".", ""), *places]]
    lines += [f'sys.modules.pop("{x}", None)' for _, x in places if x in sys.stdlib_module_names]
    for line in map(str.strip, text_in("manage.py").splitlines()):
        if line.startswith("os.environ.setdefault(") and line.endswith(")"):
            lines.append(f"{line}\n{DJANGO}")
    return ["import os", "import sys\n", *lines, "\n"] if places else []


def import_of(name: str, files: Files, body: str) -> str:
    """The files' own names come first, and then Python's library."""
    if name == "datetime" and ("datetime.date" in body or "datetime.time" in body):
        return "import datetime"  # It names a module as well as a class.
    module = names_defined_in(files).get(name)
    if module is None and name in AT_HAND:
        return AT_HAND[name]
    module = names_defined_in(files, "imported").get(name) if module is None else module
    if module and not module.replace(".", "_").isidentifier():  # as for my-file.py
        return f'{name} = __import__("{module}", fromlist=["*"]).{name}'
    return "" if module is None else f"from {module} import {name}" if module else f"import {name}"
