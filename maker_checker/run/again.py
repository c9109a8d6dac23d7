"""--again: the last task once more, where a request that has not changed gets the stored reply."""

import contextlib
from collections import Counter

from ..basics.errors import InputError
from ..basics.text import flag_of, paragraphs
from ..parts import Run
from ..project.diffs import unified
from ..project.secrets import hide
from ..state import State, files_of
from ..store.replies import Reply
from ..store.storing import run_folders, run_in
from ..store.turns import hints, last_round

OUTCOME = "{folder}: {status}, after {total_rounds} round(s) and {usage[requests]} request(s)."
NOTHING_NEW = "No prompt or option has changed. The two runs ended on the same file."
ANECDOTE = """\
One pair of runs is an anecdote: a model may answer differently next time. To measure a prompt
on many tasks, use examples/compare.py for the Maker, or examples/grade_checker.py for a Checker."""


def stored_replies() -> dict[str, list[Reply]]:
    """By request: its first reply, its second and so on, each from the latest run that has one."""
    found: dict[str, list[Reply]] = {}
    for folder in run_folders():
        with contextlib.suppress(InputError, OSError):
            times: Counter[str] = Counter()
            for reply in run_in(folder)[1].replies:
                request = reply["request"]
                times[request] += reply["aside"] != "unclear"
                if times[request] > len(found.setdefault(request, [])):
                    found[request].append(reply)
    return found


def prompts_in_use(run: Run) -> dict[str, str]:
    """The prompts and temperatures. Any other constant that a learner has added may be a secret."""
    found = {f"--checker {name}": prompt for name, prompt in run.checkers.items()}
    for name, value in vars(run.lesson).items():
        if name.endswith(("PROMPT", "TEMPERATURE", "QUESTION", "FILE_RULES")):
            found[name] = hide(str(value))
    return found | {"--maker-prompt": run.maker_prompt}


def comparison(earlier: State, state: State) -> str:
    """What has changed since the run before, how the last drafts differ, and both outcomes."""
    was, now = texts_of(earlier), texts_of(state)
    diffs = [unified(name, was.get(name, ""), text) for name, text in now.items()]
    diffs += [
        hide(f"{flag_of(name)} was {old!r}, and is {state['options'][name]!r}")
        for name, old in earlier["options"].items()
        if old != state["options"][name] and name != "report"
    ]
    outcomes = map(OUTCOME.format_map, (earlier, state))
    return paragraphs(paragraphs(*diffs) or NOTHING_NEW, *outcomes, ANECDOTE)


def texts_of(state: State) -> dict[str, str]:
    return {
        "the task and the hints": paragraphs(state["task"], *hints(state)),
        **state["prompts"],
        "the files that it began from": paragraphs(*state["start"].values()),
        **files_of(state, last_round(state)["candidate"]),
    }
