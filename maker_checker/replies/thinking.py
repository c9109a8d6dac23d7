"""The thinking that some models put in front of their answer."""

import re

THINKING = r"<(think|thinking|thought|reasoning)>.*?(</\1>|\Z)"


def without_reasoning(reply: str) -> str:
    """The reply, less the thinking in front of it."""
    answer = re.sub(rf"\A(?:\s*{THINKING})+", "", reply, flags=re.S | re.I)
    # Some servers swallow the opening tag. A tag inside a code block is just code.
    before, tag, after = answer.partition("</think>")
    at_edge = before.endswith("\n") or after.startswith("\n")
    if tag and at_edge and "<think>" not in before and before.count("```") % 2 == 0:
        answer = after
    return answer.lstrip("\n").rstrip()
