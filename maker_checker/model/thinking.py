"""The thinking that some models put in front of their answer."""

import re

from ..fences import blocks_in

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
# Some servers swallow the opening tag. The closing one then opens a line, or ends a sentence.
LONE_CLOSER = re.compile(r"^</think>|(?<=[.!?])</think>", re.M)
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
    elif thinking := LEADING_THOUGHTS.match(reply) or lone_closer(reply):
        answer = reply[thinking.end() :]
    else:
        return reply
    return answer.lstrip("\r\n").rstrip()


def lone_closer(reply: str) -> re.Match[str] | None:
    """The tag is only text inside a block, an edit or a string, or after its own opening tag."""
    closer = LONE_CLOSER.search(reply)
    before = reply[: closer.start()] if closer else ""
    in_a_block = not all(block.closed for block in blocks_in(before))
    in_an_edit = before.rfind("<<<<") > before.rfind(">>>>")
    in_a_string = before.count('"""') % 2 or before.rpartition("\n")[2].count('"') % 2
    return None if in_a_block or in_an_edit or in_a_string or "<think>" in before else closer
