"""A model's thinking is taken off its reply, and nothing else is."""

import pytest
from harness import first_round


def answer_in(server, reply):
    return first_round(server, reply, {"a.txt": ""})["maker_output"]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>a</think>\n<Reasoning>b</Reasoning>\nx = 1\n", "x = 1"),
        ("<Reasoning>b</Reasoning>\n    x = 1\n", "    x = 1"),
        ("<|channel|>analysis<|message|>a<|end|><|channel|>final<|message|>x", "x"),
    ],
)
def test_thinking_is_taken_off(server, reply, answer):
    assert answer_in(server, reply) == answer


@pytest.mark.parametrize("reply", ["<think>never closed", "<|channel|>analysis<|message|>cut off"])
def test_thinking_that_never_ends_is_no_answer(server, cli, reply):
    server.says(maker=[reply])
    run = cli("t")
    assert run.status == "error" and "spent the whole reply on thinking" in run.said


@pytest.mark.parametrize(
    "reply", ["```\n</think>\n```", 'x = "<|channel|>final<|message|>"', "analysis = 1"]
)
def test_tokens_in_a_file_are_part_of_the_file(server, reply):
    assert answer_in(server, reply) == reply
