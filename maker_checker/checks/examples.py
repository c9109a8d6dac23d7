"""The rung that runs the task's own examples, in the sandbox."""

from collections.abc import Callable, Sequence

import loop

from ..console import say
from ..files.languages import language_of
from ..sandbox.examples import Example, examples_in
from ..sandbox.running import run_examples
from ..state import Round, State, files_of
from ..text import digest, paragraphs
from .ladder import Check, appealed_against

MOST_SHOWN = 8  # examples of each kind that a model is told of


def examples_of(texts: Sequence[str], code: str) -> list[Example]:
    """Those in the task and in each hint. A later one overrules an earlier one."""
    return list({each.call: each for text in texts for each in examples_in(text, code)}.values())


def examples_hold(examples: list[Example], gate: bool, seconds_left: Callable[[], float]) -> Check:
    """Without the `gate`, as beside --test, a failing example is only evidence."""

    def check(state: State, this: Round, ask: loop.Ask) -> loop.Verdict:
        files = files_of(state, this["candidate"])
        python = {name: text for name, text in files.items() if language_of(name) == "python"}
        if not (examples and python):
            return loop.Verdict(True)
        trials = run_examples(examples, python, seconds_left())
        this["examples"] = [{"passed": trial.passed, "said": trial.said} for trial in trials]
        passed = [trial.example.text for trial in trials if trial.passed]
        failed = [trial.said for trial in trials if trial.passed is False]
        not_run = [trial.said for trial in trials if trial.passed is None]
        counts = f"{len(passed)} passed, {len(failed)} failed, {len(not_run)} not run"
        say(f"\n[EXAMPLES]: {counts}", "cyan")
        if not_run:
            say(not_run[0], "dim")
        if failed and gate and not appealed_against(state, this):
            this["failure"] = digest("\n".join(failed))
            return loop.Verdict(False, listed("These examples from the task fail", failed))
        this["evidence"] = paragraphs(
            listed("These examples from the task could not be run. Trace them yourself", not_run),
            listed("These examples from the task were run, and pass", passed),
            listed(
                "These examples from the task fail. Judge if the file or the example is wrong",
                failed,
            ),
        )
        return loop.Verdict(True)

    return check


def listed(title: str, lines: list[str]) -> str:
    more = [f"- and {len(lines) - MOST_SHOWN} more"] if len(lines) > MOST_SHOWN else []
    items = [f"- {line}" for line in lines[:MOST_SHOWN]]
    return "\n".join([f"{title}:", *items, *more]) if lines else ""
