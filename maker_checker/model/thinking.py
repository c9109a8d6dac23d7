"""The thinking that some models put in front of their answer.

Thinking is only what a reply opens with. A closing mark further on may be a quotation.
"""

import re

CLOSER_OF = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
PAIRS = "|".join(rf"{re.escape(a)}.*?(?:{re.escape(b)}|\Z)" for a, b in CLOSER_OF.items())
LEADING_THOUGHTS = re.compile(rf"(?:\s*(?:{PAIRS}))+", re.S | re.I)


def without_reasoning(reply: str) -> str:
    """The reply, less the thinking in front of it. A reply with none is left as it came."""
    thinking = LEADING_THOUGHTS.match(reply)
    return reply[thinking.end() :].lstrip("\r\n").rstrip() if thinking else reply
