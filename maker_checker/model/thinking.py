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
}
PAIRS = "|".join(rf"{re.escape(a)}.*?(?:{re.escape(b)}|\Z)" for a, b in CLOSER_OF.items())
LEADING_THOUGHTS = re.compile(rf"(?:\s*(?:{PAIRS}))+", re.S | re.I)
# gpt-oss talks in channels. A local server may pass their tokens on, or only their names.
CHANNELS = re.compile(
    r"analysis\S.*?assistantfinal|\s*(?:<\|start\|>assistant)?(?=<\|channel\|>).*?"
    r"(?:<\|channel\|>final[^<]{0,20}(?:<\|constrain\|>\w{0,20})?<\|message\|>|\Z)",
    re.S,
)


def without_reasoning(reply: str) -> str:
    """The reply, less the thinking in front of it. A reply with none is left as it came."""
    if thinking := CHANNELS.match(reply):
        answer = reply[thinking.end() :].rstrip().removesuffix("<|return|>").removesuffix("<|end|>")
    elif thinking := LEADING_THOUGHTS.match(reply):
        answer = reply[thinking.end() :]
    else:
        return reply
    return answer.lstrip("\r\n").rstrip()
