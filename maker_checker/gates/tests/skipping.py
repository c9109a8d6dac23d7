"""A draft may pass the tests by keeping some of them from running, or by deleting them."""

import re
from pathlib import Path

from ...basics.keys import text_in
from ...execute.runner import Outcome
from ...project.languages import is_test
from .control import CRASH, EXITS, Control, Silenced
from .guarded import scripts_in
from .outputs import tally
from .suite import Suite

OWN_CHECK = re.compile(
    r"""(?:^|:)[ \t]*(
      >>>\ .*(?:\n(?![ \t]*(?:>>>|['"`]{3}|$)).*)?             # a doctest and its result
    | (?:self\.)?assert.*\w\([-\d'"\[{].*                      # an assertion on literal values
    | unittest\.main | _?(?:check|test)\w*\(\)                 # the call that runs them
    | (?:async\ )?def\ test\w* | func\ Test\w* | (?:it|test)\(.[^'"`\n]*  # a test's name
    )""",
    re.M | re.X,
)


def see_that_all_ran(suite: Suite, command: str, passed: Outcome) -> None:
    """A control run stops at the first test that fails, so it says nothing of the later ones."""
    known, exits = (
        suite.known(command),
        [name for name in suite.files if may_exit(suite.files[name])],
    )

    ran, skipped = tally(passed.output)
    tallies = (tally(each[command].output) for each in suite.controls.values())
    most, skipped_then = max([known.get("tally", (0, 0)), *tallies], key=sum)
    if ran < most and (skipped > skipped_then or exits):
        raise Silenced(f"only {ran} of {most} tests ran")

    # A plain script counts no tests, so it gets a crash at its end, unless it ends itself.
    for script in scripts_in([command]) if exits else ():
        text = text_in(script)
        if (is_test(script) or "assert" in text) and not (may_exit(text) or "main(" in text):
            control = Control(suite, command, script)
            if not control.fails(suite.files.get(script, text).encode() + CRASH) and control.fails(
                CRASH
            ):
                raise Silenced(EXITS.format(exits[0]))

    # Tests that live in the Maker's own file can be silenced with the delete key.
    for name, text in suite.files.items() if known.get("can fail") else ():
        kept = list(map(squeezed, OWN_CHECK.findall(text)))
        is_run = name in command or is_test(name) or "doctest" in command
        for check in OWN_CHECK.findall(suite.run.start.get(name, "")) if is_run else ():
            only_tests = is_test(name) or Path(name).stem in ("check", "checks", "verify")
            may_change = only_tests and "assert" in check  # mending a wrong test may be the task
            if not may_change and squeezed(check) not in kept:
                raise Silenced(f"it drops or changes a check in {name}, `{check[:200]}`")


def may_exit(text: str) -> bool:
    """Only a reason for one more control run. It rejects nothing."""
    return "exit" in text.lower() or "quit" in text


def squeezed(code: str) -> str:
    """The same however a formatter has spaced and quoted it."""
    return "".join(code.partition("  #")[0].split()).replace("'", '"')
