"""What a pass is worth: which commands could have failed, and whether the draft let them."""

from functools import partial
from typing import NamedTuple

from ...console import say
from ...execute.runner import Outcome
from ...place import at
from ...project.languages import is_code, is_test
from ...project.secrets import hide
from ...text import paragraphs
from . import outputs
from .control import (
    CRASH,
    EXITS,
    Control,
    Silenced,
    dropped_check,
    may_exit,
)
from .guarded import scripts_in
from .suite import Suite, report

MOST_BROKEN = 10  # files of one draft, since each costs a run of the tests
GREEN_BEFORE = " It passed before the change too, so it does not show that the task is done."
MASKED = "a pipe, `||` or `;` hides the exit code of what stands before it"


class Worth(NamedTuple):
    evidence: str
    hollow: str  # why a pass is no evidence
    untested: list[str]  # the changed files that no command depends on


def weigh(suite: Suite, outcomes: dict[str, Outcome]) -> Worth:
    """Give each command its control runs, and keep as evidence those that fail one."""
    files, start = suite.files, suite.bench.start
    # A broken test always fails, and an untouched file says nothing about the change.
    changed = [name for name in files if files[name] != start.get(name)] or list(files)
    scripts = scripts_in(suite.commands)
    names = [name for name in changed if not (is_test(name) or name in scripts)] or changed
    names = sorted(names, key=is_code, reverse=True)[:MOST_BROKEN]
    data = suite.bench.workspace.encode(files)
    evidence, causes, untested = [], [], names
    for command, outcome in outcomes.items():
        was_red = suite.known(command).get("can fail") and len(files) == 1
        control = Control(command, outcome, bool(was_red), partial(suite.control, command))
        excuses = {name: control.excuse(name, data[name]) for name in names}
        see_that_all_ran(suite, control, data)
        noticed = [name for name in names if not excuses[name]]
        untested = [name for name in untested if excuses[name]]
        if noticed or not names:
            proof = f"It fails without a working {', '.join(noticed)}." if noticed else ""
            proof += GREEN_BEFORE if suite.bench.state["tests"].get("green") else ""
            say(hide(f"Control run: `{command}`. {proof}"), "dim")
            evidence.append(paragraphs(report(command, outcome), proof))
        else:
            causes.append(cannot_fail(command, names, excuses[names[0]]))
    return Worth(paragraphs(*evidence), "\n".join(causes), untested)


def cannot_fail(command: str, names: list[str], cause: str) -> str:
    return hide(
        f"--test `{command}` cannot fail, so it is no evidence: it passes even with "
        f"{', '.join(names)} broken on purpose. "
        f"Likely cause: {MASKED if outputs.may_mask(command) else cause}."
    )


def see_that_all_ran(suite: Suite, control: Control, data: dict[str, bytes]) -> None:
    """A control run stops at the first test that fails, so it says nothing of the later ones."""
    command, files, start = control.command, suite.files, suite.bench.start
    known, exits = suite.known(command), [name for name in files if may_exit(files[name])]

    ran, skipped = outputs.tally(control.outcome.output)
    before = max(known.get("tally", (0, 0)), control.counted, key=sum)
    if ran < before[0] and (skipped > before[1] or exits):
        raise Silenced(f"only {ran} of {before[0]} tests ran")

    # A plain script counts no tests, so it gets a crash at its end, unless it ends itself.
    for script in scripts_in([command]) if exits else ():
        own = at(script).read_bytes()
        text = own.decode(errors="replace")
        if (is_test(script) or "assert" in text) and not (may_exit(text) or "main(" in text):
            passes = not control.fails(script, data.get(script, own) + CRASH)
            if passes and control.fails(script, CRASH):
                raise Silenced(EXITS.format(exits[0]))

    for name in files if known.get("can fail") else ():
        check = dropped_check(files[name], start.get(name, ""), is_test(name))
        if check and (name in command or is_test(name) or "doctest" in command):
            raise Silenced(f"it drops or changes a check in {name}, `{check[:200]}`")
