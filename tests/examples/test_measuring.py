"""examples/measuring.py: the cache of replies that the grader and the benchmarks share."""

import os
from pathlib import Path

import pytest
from harness import BAD, GOOD, block
from shared import measuring

import loop


def run(**options):
    cache = measuring.cache_folder("replies")
    return measuring.run_cached(
        "Write add", {"max_rounds": 3, "model": "m", "no_run": True, **options}, cache
    )


def test_a_rerun_is_free_and_a_run_leaves_nothing_behind(server):
    server.says(maker=[block(BAD), block(GOOD)], checker=["REJECTED", "APPROVED"])
    call_agent = loop.call_agent
    first, second = run(), run()
    assert len(first.replies) == len(server.requests) == 4
    assert (second.replies, second.state["status"]) == (first.replies, "approved")
    assert loop.call_agent is call_agent and os.listdir() == [".loop"]


@pytest.mark.parametrize("change", [{"model": "another"}, {"max_tokens": 99}])
def test_other_settings_are_asked_afresh(server, change):
    run()
    run(**change)
    assert len(server.requests) == 4


def test_a_request_repeated_in_one_run_gets_a_fresh_reply(server):
    server.says(maker=["one", "two", "three"])
    client, cache = loop.connect(), measuring.cache_folder("replies")
    request = (client, "Maker", "Be brief", [{"role": "user", "content": "Hello"}])
    for _ in range(2):
        replies = measuring.Replies(cache, {}, offline=False)
        said = [replies.ask(*request, model="m", temperature=1, quiet=True) for _ in range(2)]
        assert (said, len(server.requests)) == (["one", "two"], 2)


def test_a_damaged_reply_is_asked_again(server):
    run()
    for path in Path(".loop/replies").glob("*.json"):
        path.write_text('{"rep')
    assert (run().state["status"], len(server.requests)) == ("approved", 4)


def test_intervals_are_wilsons():
    assert measuring.wilson(0, 12) == pytest.approx((0, 0.2425), abs=1e-4)
    assert measuring.wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)


def test_the_sign_test_is_exact():
    splits = [(0, 0), (3, 3), (5, 0), (0, 6), (8, 2)]
    assert [measuring.sign_test(*split) for split in splits] == [1, 1, 2 / 32, 2 / 64, 112 / 1024]


def test_a_mean_has_an_interval():
    assert measuring.mean([2, 4] * 50) == "3.0 (2.8-3.2)"
