"""--again: the last task once more, where a request that has not changed gets the stored reply."""

import contextlib
from typing import Any

from ..errors import InputError
from ..gates.bench import Bench
from ..lesson import Lesson
from ..project.diffs import unified
from ..project.secrets import hide
from ..report.offers import command
from ..state import State, files_of
from ..store.replies import Reply
from ..store.storing import run_folders, run_in
from ..text import flag_of, paragraphs
from ..turns import hints
from .job import Job
from .ladder import name_of

Shelf = dict[tuple[str, int], Reply]  # by the request, and how often it had been made before


def stored_replies() -> Shelf:
    """Those of every run in this folder. Where several have one, the latest run's counts."""
    shelf: Shelf = {}
    for folder in run_folders():
        with contextlib.suppress(InputError, OSError):
            times: dict[str, int] = {}
            for reply in run_in(folder)[1].replies:
                request = reply["request"]
                if reply["aside"] != "unclear":
                    shelf.setdefault((request, times.get(request, 0)), reply)
                    times[request] = times.get(request, 0) + 1
    return shelf


def prompts_in_use(job: Job) -> dict[str, str]:
    """The prompts and settings. Any other constant that a learner has added may be a secret."""
    found = {f"--checker {name}": prompt for name, prompt in job.checkers.items()}
    for name, value in vars(job.lesson).items():
        is_known = name in Lesson.__annotations__ or name.endswith(("PROMPT", "TEMPERATURE"))
        if name.isupper() and is_known:
            text = "\n".join(map(name_of, value)) if isinstance(value, list) else str(value)
            found[name] = hide(text)
    return found | {"--maker-prompt": job.maker_prompt}


def comparison(earlier: State, state: State) -> dict[str, Any]:
    """What state["again"] holds: how the run before went, and what has changed since."""
    old, new = ({"the task": s["task"], **s["prompts"], **s["start"]} for s in (earlier, state))
    diffs = [unified(name, old.get(name, "") + "\n", text + "\n") for name, text in new.items()]
    lines = [
        hide(f"{flag_of(name)} was {was!r}, and is {state['options'][name]!r}")
        for name, was in earlier["options"].items()
        if was != state["options"][name] and name != "report"
    ]
    lines += [
        f"The {what} changed."
        for what in ("context", "tests", "checks")
        if earlier["judge"].get(what) not in (None, state["judge"][what])
    ]
    lines += [f"That run went on with: {command('--resume', hint)}" for hint in hints(earlier)]
    return {
        "folder": earlier["folder"],
        "name": earlier["name"],
        "changes": paragraphs(*diffs, "\n".join(lines)),
        "status": earlier["status"],
        "results": [this["result"] for this in earlier["rounds"]],
        "requests": earlier["usage"]["requests"],
        "differences": "",  # between the two runs' files, once this run has one
    }


def differences(earlier: State, bench: Bench) -> str:
    """How the last drafts of the two runs differ, and what that does to the examples."""
    drafts = [[r for r in each["rounds"] if r["candidate"]] for each in (earlier, bench.state)]
    if not all(drafts):
        return ""
    was, now = (rounds[-1] for rounds in drafts)
    old, new = files_of(earlier, was["candidate"]), files_of(bench.state, now["candidate"])
    if old == new:
        return "The two runs ended on the same file."
    results = {trial["example"]: trial["said"] for trial in now["examples"]}
    lines = [
        f"Before: {trial['said']}\nNow:    {results[trial['example']]}"
        for trial in was["examples"]
        if results.get(trial["example"], trial["said"]) != trial["said"]
    ]
    diffs = [unified(name, old.get(name) or "\n", text) for name, text in new.items()]
    return paragraphs(*diffs, *lines or ["No example gives another result."])
