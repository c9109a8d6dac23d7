"""The checks that an approved file passed are kept, and can be run again on a later one."""

from ..execute.runner import Runner
from ..place import at
from ..project.disk import write_file
from ..state import State, Trial, names_in
from ..text import paragraphs, show
from .checks import Trier


def kept_in(state: State) -> list[Trial]:
    """Those of the last round that was approved."""
    approved = [this for this in state["rounds"] if this["result"] == "APPROVED"]
    return [check for this in approved[-1:] for check in this["checks"] if check["passed"]]


def keep_checks(state: State) -> None:
    """Write them down for people to read. They are run from the state."""
    sources = dict.fromkeys(check["source"] for check in kept_in(state))
    if sources:
        state["kept_checks"] = f"{state['folder']}/checks.md"
        page = paragraphs(*(show(f"Check {n}", source) for n, source in enumerate(sources, 1)))
        write_file(at(state["kept_checks"]), f"{page}\n".encode())


def run_kept(runner: Runner, state: State) -> list[Trial]:
    """On the user's files as they now are."""
    return Trier(runner, names_in(state), {}).again(kept_in(state))
