"""The thinking that some models put in front of their answer."""

import re

THINKING = r"<(think|thinking|thought|reasoning)>.*?(</\1>|\Z)"
LEADING_THOUGHT = re.compile(rf"\s*{THINKING}", re.S | re.I)

# gpt-oss talks in channels. A local server may pass their tokens on, or only their names.
FIRST_CHANNEL = re.compile(r"\s*(<\|start\|>assistant)?<\|channel\|>")
FINAL_CHANNEL = re.compile(r"<\|channel\|>final[^<]{0,20}(<\|constrain\|>\w{0,20})?<\|message\|>")
CHANNEL_END = re.compile(r"<\|(return|end)\|>\s*\Z")
CHANNEL_NAMES = re.compile(r"analysis\S.*?assistantfinal", re.S)


def without_reasoning(reply: str) -> str:
    """The reply, less the thinking in front of it."""
    answer, start = final_channel(reply), 0
    while thought := LEADING_THOUGHT.match(answer, start):
        start = thought.end()
    answer = answer[start:]
    # Some servers swallow the opening tag. A tag inside a code block is just code.
    before, tag, after = answer.partition("</think>")
    at_edge = before.endswith("\n") or after.startswith(("\n", "\r\n"))
    if tag and at_edge and "<think>" not in before and before.count("```") % 2 == 0:
        answer = after
    return answer.lstrip("\r\n").rstrip()


def final_channel(reply: str) -> str:
    """Only a reply that opens with a channel has any: elsewhere the tokens are just text."""
    if names := CHANNEL_NAMES.match(reply):
        return reply[names.end() :]
    if not FIRST_CHANNEL.match(reply):
        return reply
    final = FINAL_CHANNEL.search(reply)
    return CHANNEL_END.sub("", reply[final.end() :]) if final else ""
