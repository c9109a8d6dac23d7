"""--again: the last task once more, where a request that has not changed gets the stored reply."""

from typing import Any

import loop

from ..checks.ladder import name_of
from ..checks.testing.outputs import without_noise
from ..errors import InputError
from ..files.diffs import unified
from ..model.asking import Shelf
from ..options import Options, flag_of, settle
from ..place import at
from ..state import State, records_in
from ..text import paragraphs
from .storing import state_in


def prompts_in_use(prompt_files: dict[str, str]) -> dict[str, str]:
    """Every text, number and list that loop.py sets in capitals, a learner's own among them."""
    found = {}
    for name, value in vars(loop).items():
        if name.isupper() and isinstance(value, (str, int, float, list)):
            items = value if isinstance(value, list) else [value]
            found[name] = "\n".join(name_of(x) if callable(x) else str(x) for x in items)
    return found | {name: text for name, text in prompt_files.items() if text}


def comparison(earlier: State, state: State) -> dict[str, Any]:
    """What state["again"] holds: how the run before went, and what has changed since."""
    was, now = settle(earlier["options"]).stored(), state["options"]
    options = [f"{flag_of(n)} was {was[n]!r}, and is {now[n]!r}" for n in was if was[n] != now[n]]
    old, new = texts_of(earlier), texts_of(state)
    # A run of an older format kept no prompts, so there is nothing to compare them with.
    names = dict.fromkeys([*old, *new]) if earlier["prompts"] else {}
    diffs = [unified(name, old.get(name, "\n"), new.get(name, "\n")) for name in names]
    if earlier["judge"].get("context") != state["judge"].get("context"):
        options.append("The --context files have changed.")
    if earlier["judge"].get("tests") != state["judge"].get("tests"):
        options.append("The test files have changed.")
    if not earlier["prompts"]:
        options.append("That run was stored by an older version, so no reply is reused.")
    return {
        "folder": earlier["folder"],
        "changes": paragraphs(*diffs, "\n".join(options)),
        "status": earlier["status"],
        "results": [this["result"] for this in earlier["rounds"]],
        "requests": earlier["usage"]["requests"],
    }


def texts_of(state: State) -> dict[str, str]:
    texts = {"the task": state["task"], **state["prompts"], **state["start"]}
    return {name: f"{text}\n" for name, text in texts.items()}


def stored_replies(state: State) -> Shelf:
    """The replies of the run before, by the fingerprint of the request, in their order."""
    shelf: Shelf = {}
    try:
        records = records_in(state_in(at(state["again"]["folder"]))) if state["again"] else []
    except (InputError, OSError):  # it has been cleared away since this run began
        records = []
    for record in records:
        for role, request in record["asked"].items():
            if role in record["replies"]:
                reply = record["replies"][role], record["models"][role]
                shelf.setdefault(request, []).append(reply)
    return shelf


def what_matters(options: Options, messages: str) -> str:
    """A request's text, less the timings and temporary paths in the output of tests."""
    settings = options.base_url, options.max_tokens, options.effort
    noisy = options.test or options.write_tests
    return f"{settings} {without_noise(messages, []) if noisy else messages}"
