"""As much of a run as examples and checks need: a runner in the sandbox, and a round."""

from contextlib import contextmanager
from types import SimpleNamespace

from maker_checker.execute.runner import Runner


def encode(files):
    return {name: text.encode() for name, text in files.items()}


@contextmanager
def bench_of(names):
    options = {"has_tests": False, "no_sandbox": False, "may_ask": False, "tick": lambda: None}
    with Runner(list(names), encode, **options) as runner:
        yield SimpleNamespace(runner=runner, state={"pending": {"not_run": []}})
