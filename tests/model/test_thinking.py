"""A model's thinking is taken off its reply, and nothing else is."""

import pytest

from maker_checker.model.thinking import without_reasoning


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>a</think>\n<Reasoning>b</Reasoning>\n    x = 1\n", "    x = 1"),
        ("<think>never closed", ""),
        ("<|channel|>analysis<|message|>a<|end|><|channel|>final<|message|>x", "x"),
        ("<|channel|>analysis<|message|>cut off", ""),
    ],
)
def test_thinking_is_taken_off(reply, answer):
    assert without_reasoning(reply) == answer


@pytest.mark.parametrize(
    "reply", ["```\n</think>\n```", 'x = "<|channel|>final<|message|>"', "analysis = 1"]
)
def test_tokens_in_a_file_are_part_of_the_file(reply):
    assert without_reasoning(reply) == reply
