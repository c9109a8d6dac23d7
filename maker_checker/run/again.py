"""--again: the last task once more, where a request that has not changed gets the stored reply."""

import contextlib
from typing import Any

import loop

from ..errors import InputError
from ..model.asking import Shelf
from ..place import at
from ..project.diffs import unified
from ..report.offers import command
from ..state import State, records_in
from ..store.storing import state_in
from ..text import flag_of, paragraphs
from ..turns import hints
from .ladder import name_of
from .texts import Texts

TOO_OLD = "An older version stored that run, so no reply is reused, and each file is as it is now."


def prompts_in_use(texts: Texts) -> dict[str, str]:
    """Each prompt file, and all that loop.py sets in capitals, a learner's own names too."""
    found = {f"--checker {name}": prompt for name, prompt in texts.checkers.items()}
    for name, value in vars(loop).items():
        if name.isupper() and isinstance(value, list):
            found[name] = "\n".join(
                name_of(each) if callable(each) else str(each) for each in value
            )
        elif name.isupper() and isinstance(value, (str, int, float)):
            found[name] = str(value)
    return found | {"--maker-prompt": texts.maker_prompt}


def comparison(earlier: State, state: State) -> dict[str, Any]:
    """What state["again"] holds: how the run before went, and what has changed since."""
    old, new = ({"the task": s["task"], **s["prompts"], **s["start"]} for s in (earlier, state))
    diffs = [unified(n, old.get(n, "") + "\n", new.get(n, "") + "\n") for n in old | new]
    lines = [
        f"{flag_of(name)} was {was!r}, and is {state['options'][name]!r}"
        for name, was in earlier["options"].items()
        if was != state["options"][name] and name != "report"
    ]
    lines += [
        f"The {what} changed."
        for what in ("context", "tests", "checks")
        if earlier["judge"].get(what) != state["judge"][what]
    ]
    lines += [f"That run went on with: {command('--resume', hint)}" for hint in hints(earlier)]
    return {
        "folder": earlier["folder"],
        "changes": paragraphs(*diffs, "\n".join(lines)) if earlier["prompts"] else TOO_OLD,
        "status": earlier["status"],
        "results": [this["result"] for this in earlier["rounds"]],
        "requests": earlier["usage"]["requests"],
    }


def stored_replies(state: State) -> Shelf:
    """The replies of the run before, by the fingerprint of the request, in their order."""
    shelf: Shelf = {}
    with contextlib.suppress(InputError, OSError):  # it may have been cleared away since
        for record in records_in(state_in(at(state["again"]["folder"]))) if state["again"] else []:
            for role, request in record["asked"].items():
                if role in record["replies"]:
                    reply = record["replies"][role], record["models"][role]
                    shelf.setdefault(request, []).append(reply)
    return shelf
