"""What a pass is worth: which commands could have failed, and whether the draft let them."""

from ...basics.console import say
from ...basics.text import paragraphs
from ...execute.runner import Outcome
from ...project.languages import is_code, is_test
from ...project.secrets import hide
from ..refusals import what_is_withheld
from .control import Control
from .guarded import scripts_in
from .outputs import tally
from .skipping import see_that_all_ran
from .suite import Suite, report

MOST_BROKEN = 10  # files of one draft, since each costs a run of the tests
GREEN_BEFORE = " It passed before the change too, so it does not show that the task is done."
SKIPPED = "{} of your tests were skipped, and so are no evidence."
CANNOT_FAIL = """\
--test `{}` cannot fail, so it is no evidence: it passes even with {} broken on purpose. \
Perhaps a pipe, `||` or `;` hides its exit code, or it only prints a failure. \
Perhaps it finds no tests, skips them all, or checks some other file than --file."""


def weigh(suite: Suite, outcomes: dict[str, Outcome]) -> tuple[str, str]:
    """The evidence of the commands that fail a control run, and why the others give none."""
    run, files, scripts = suite.run, suite.files, scripts_in(list(outcomes))
    # A broken test always fails, and an untouched file says nothing about the change.
    changed = [name for name in files if files[name] != run.start.get(name)] or list(files)
    names = [name for name in changed if not (is_test(name) or name in scripts)] or changed
    names = sorted(names, key=is_code, reverse=True)[:MOST_BROKEN]
    data, evidence, causes, untested = run.encode(files), [], [], set(names)
    for command, passed in outcomes.items():
        noticed = [x for x in names if Control(suite, command, x).notices(data[x], passed.output)]
        see_that_all_ran(suite, command, passed)
        untested -= set(noticed)
        if noticed:
            proof = f"It fails without a working {', '.join(noticed)}."
            proof += GREEN_BEFORE if run.state["tests"].get("green") else ""
            say(hide(f"Control run: `{command}`. {proof}"), "dim")
            evidence += [report(command, passed), proof]
        else:
            causes.append(hide(CANNOT_FAIL.format(command, ", ".join(names))))
    skipped = sum(tally(passed.output)[1] for passed in outcomes.values())
    if skipped and run.runner.confinement:
        run.this["not_run"].append(
            f"{SKIPPED.format(skipped)} {what_is_withheld(run.runner, 'run')}"
        )
    if evidence and untested:
        evidence.append(f"No test of yours reaches {', '.join(sorted(untested))}.")
        run.this["not_run"].append(evidence[-1])
    return paragraphs(*evidence), "\n".join(causes)
