"""What a run came to. It is worked out here, and rendered for the terminal and for Markdown."""

from urllib.parse import urlsplit

from ..parts import Run
from ..state import State
from ..store.turns import GAVE_UP, last_round, since_turn
from .basis import basis_in_words
from .offers import is_plain, resume
from .tally import broken_examples, clipped


def facts_in(run: Run) -> dict[str, str]:
    """Each is "" where there is nothing to say."""
    state, last = run.state, last_round(run.state)
    approved, usage = state["status"] == "approved", state["usage"]
    not_run = dict.fromkeys([*last["not_run"], last["hollow"]])
    cast = {f"{x['role'].removesuffix(' again')}: {x['model']}": 0 for x in run.log.replies}
    server = urlsplit(state["options"]["base_url"]).netloc or "OpenRouter"
    where = "this computer" if state["options"]["local"] else server
    cost = f"cost ${usage['cost']:.4f}" if usage["priced"] else "cost not reported"
    return {
        "Approval rests on": basis_in_words(run) if approved else "",
        "An example still fails": failing_example(state),
        "Not run": " ".join(filter(None, not_run)),
        "Removed from the original": last["dropped"] if approved else "",
        "Replies from": f"{', '.join(cast)} (at {where})" if cast else "",
        "Used": f"{usage['requests']} request(s), {usage['tokens']} tokens, {cost}",
    }


def failing_example(state: State) -> str:
    """The first one that the last draft fails, in a run that gave up."""
    tried = [this["examples"] for this in since_turn(state) if this["examples"]]
    failing = (x["said"] for last in tried[-1:] for x in broken_examples(last))
    return next(failing, "") if state["status"] in GAVE_UP else ""


def open_questions(run: Run) -> str:
    questions = last_round(run.state)["questions"]
    if run.state["status"] != "approved" or not questions:
        return ""
    lines = ["The task leaves these open. The approved file does this:"]
    for each in questions:
        original = f" (the original {each['original']})" if each.get("original") else ""
        lines.append(f"  {clipped(each['call'])} {each['result']}{original}")
    call = questions[0]["call"] if is_plain(questions[0]["call"]) else "THE CALL"
    hint = f"{call} WHAT SHOULD HAPPEN" if call.endswith(":") else f"{call} should return None"
    return "\n".join([*lines, f"To settle one: {resume(run, hint)}"])
