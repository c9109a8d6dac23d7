"""Whose failure it is decides what follows: a retry, the next model, or a stop with advice."""

import json

import pytest
from harness import GOOD, KEY, block, failing, finishing, whole

import loop


@pytest.fixture
def meeting(server, waits):
    """Ask model a, which gives these replies, with b behind it. The last reply repeats."""

    def ask(*replies, fallbacks=("b",)):
        server.requests.clear()
        server.says(maker=replies)
        server.script = lambda sent: server.next_reply(sent) if sent["model"] == "a" else "From b."
        no_review = {"checker": "none", "checks": [lambda *_: loop.Verdict(False)]}
        state = loop.run_loop("t", 1, model="a", fallback_model=fallbacks, **no_review)
        said = state["rounds"][0]["maker_output"] if state["rounds"] else state["reason"]
        return "".join(request["model"] for request in server.requests), said

    return ask


def error(status, message, **fields):
    return whole(status, {"error": {"message": message, **fields}})


def raw(*events):
    return whole(200, "".join(f"data: {event}\r\n\r\n" for event in events), "text/event-stream")


def streamed(*chunks):
    return raw(*map(json.dumps, chunks))


def choice(finish=None, native="", **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish, "native_finish_reason": native}]}


def from_provider(status, cause, own_key=False):
    details = {"raw": cause, "provider_name": "Some", "is_byok": own_key}
    return failing(status, "Provider returned error", details)


def asking_for(prompt, reply):
    return failing(
        400,
        "This endpoint's maximum context length is 32768 tokens. However, you requested about "
        f"{prompt + reply} tokens ({prompt} of text input, {reply} in the output).",
    )


HALF, BROKE = choice(content="Half "), {"error": {"code": 502, "message": "It broke"}}
MAY_PASS = {
    "upstream": from_provider(429, "busy upstream"),
    "the model's minute": failing(429, "limit_rpm/a. Limited to 1 requests per minute"),
    **{str(status): failing(status, "Down") for status in (408, 500, 502, 503)},
    "html": whole(504, "<h1>Gateway timeout</h1>", "text/html"),
    "hang-up": lambda connection: None,
    "dropped": streamed(HALF),
    "error chunk": streamed(HALF, BROKE),
    "error finish": streamed(HALF, choice("error")),
    "error finish, then a stop": streamed(HALF, choice("error"), choice("stop")),
    "chunk that is no object": raw("12", json.dumps(choice("stop", content="Half"))),
    "damaged chunk": raw('{"choi', json.dumps(choice("stop"))),
    "error in a 200": whole(200, BROKE),
    "empty": "",
    "classifier": "User Safety: safe",
    "longer classifier": "User Safety: unsafe\nResponse Safety: safe\nSafety Categories: Other\n",
}


@pytest.mark.parametrize("kind", MAY_PASS)
def test_what_may_pass_is_retried_and_then_goes_to_the_next_model(meeting, kind):
    assert meeting(MAY_PASS[kind], "Whole.") == ("aa", "Whole.")
    assert meeting(MAY_PASS[kind]) == ("aaaab", "From b.")


THE_MODELS = [
    (failing(429, "Rate limit exceeded: limit_rpd/a. Daily limit reached for a"), "for today"),
    (from_provider(429, "Quota exceeded for requests per day"), "for today"),
    (failing(403, "a is only available on agentic harnesses"), "--fallback-model"),
    (from_provider(400, "DEGRADED function cannot be invoked"), "--fallback-model"),
    (from_provider(402, "Insufficient credit"), "--fallback-model"),
    (from_provider(401, "Bad key"), "--fallback-model"),
    (error(400, "System role not supported"), "--fallback-model"),
    (failing(418, "Never seen before"), "--fallback-model"),
    (failing(400, "a is not a valid model ID"), "openrouter/free"),
    (failing(404, "No endpoints found for a"), "openrouter/free"),
    (error(404, "model 'a' not found", code=None), "/v1"),
    (error(403, "No", availability={"code": "region_restricted"}), "--fallback-model"),
    (error(503, "Retired", availability={"retryable": False}), "will not help"),
    (failing(503, "Away", **{"Retry-After": "3600"}), "a wait of 60 minutes"),
    (error(404, "No", availability={"code": "privacy_restricted"}), "settings/privacy"),
    (failing(404, "No endpoints found matching your data policy"), "settings/privacy"),
    (failing(404, "No endpoints found that support image input"), "see pictures"),
    (failing(403, "No", {"error_type": "refusal"}), "model refused"),
    (streamed({"error": {"code": 400, "metadata": {"error_type": "refusal"}}}), "model refused"),
    (streamed(choice("stop", refusal="I cannot help with that.")), "model refused"),
    (streamed(choice("content_filter", "refusal")), "model refused"),
    (streamed(choice("refusal", content="No.")), "model refused"),
]


@pytest.mark.parametrize(("reply", "advice"), THE_MODELS)
def test_any_failure_of_one_model_goes_to_the_next_at_once(meeting, reply, advice):
    assert meeting(reply) == ("ab", "From b.")
    assert advice in meeting(reply, fallbacks=[])[1]


NO_MODEL_CURES = [
    (failing(429, "Rate limit exceeded: free-models-per-day"), "midnight UTC"),
    (failing(401, "User not found."), "key was refused"),
    (whole(200, {"error": {"code": 401, "message": "User not found."}}), "key was refused"),
    (failing(402, "Insufficient credits"), "needs credit"),
    (failing(402, "You requested up to 65536 tokens, but can only afford 14114"), "--max-tokens"),
    (from_provider(402, "Insufficient credit", own_key=True), "needs credit"),
    (error(429, "You exceeded your plan.", code="insufficient_quota"), "needs credit"),
    (failing(403, "Key limit exceeded"), "its own limit"),
    (failing(400, "The maximum context length is 4096 tokens"), "too long"),
    (failing(502, "Provider error", {"error_type": "context_length_exceeded"}), "too long"),
    (from_provider(400, "prompt is too long"), "too long"),
    (asking_for(40000, 100), "too long"),
    (asking_for(120, 64000), "lower --max-tokens"),
    (error(400, "max_tokens is too large: 64000. The context length is 32768."), "--max-tokens"),
    (failing(403, "Flagged by moderation"), "content filter"),
    (failing(403, "No", {"reasons": ["violence"]}), "content filter"),
    (finishing("Half", "content_filter"), "content filter"),
    (failing(400, "Provider error", {"error_type": "image_too_large"}), "smaller picture"),
    (failing(413, "Too much", {"error_type": "image_too_large"}), "smaller picture"),
    (error(400, "image exceeds 5 MB maximum: 6000000 bytes"), "smaller picture"),
    (failing(400, "No", {"error_type": "unsupported_image_format"}), "PNG or a JPEG"),
    (whole(200, {"error": "Unexpected endpoint or method."}), "ends in /v1"),
    (whole(200, "<html>Welcome</html>", "text/html"), "ends in /v1"),
    (raw('{"choices": "nonsense"}'), "ends in /v1"),
    (whole(200, {"choices": [{"message": {"content": "A"}, "finish_reason": "stop"}]}), "streamed"),
    (streamed(choice("stop", content=[{"type": "text", "text": "A"}])), "as plain text"),
]


@pytest.mark.parametrize(("reply", "advice"), NO_MODEL_CURES)
def test_the_accounts_or_the_requests_failure_stops_at_once(meeting, reply, advice):
    asked, said = meeting(reply)
    assert asked == "a" and advice in said


def test_the_accounts_minute_is_waited_out_and_no_other_model_is_asked(meeting, waits):
    asked, said = meeting(failing(429, "Rate limit exceeded: free-models-per-min."))
    assert (asked, waits) == ("aaaa", [5, 15, 45]) and "your account's" in said


def test_the_wait_honours_the_servers_hint(meeting, waits):
    assert meeting(failing(429, "a", **{"Retry-After": "7"}), "Yes.") == ("aa", "Yes.")
    assert waits == [7]


@pytest.mark.parametrize(
    "reply", [streamed(choice("length", reasoning="Hm.")), finishing("<think>Hm.", "length")]
)
def test_a_reply_of_thinking_alone_is_asked_for_once_more_and_then_of_the_fallback(meeting, reply):
    assert meeting(reply) == ("aab", "From b.")


def test_40000_tokens_of_thinking_with_their_details_are_not_too_long(meeting):
    details = [{"type": "reasoning.text", "text": "hmm ", "format": "unknown", "index": 0}]
    thought = json.dumps(choice(reasoning="hmm ", reasoning_details=details))
    answer = json.dumps(choice("stop", content=block(GOOD)))
    assert meeting(raw(*[thought] * 40_000, answer)) == ("a", block(GOOD))


def test_a_review_that_begins_like_a_classifier_is_a_review(meeting):
    review = "User Safety: at risk.\nREJECTED"
    assert meeting(review) == ("a", review)


def test_a_reply_is_mended_across_its_chunks(meeting, monkeypatch, capsys):
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    pieces = "a\r", "\nb \ud83d", "\ude00 " + KEY[:9], KEY[9:]
    reply = streamed(*(choice(content=piece) for piece in pieces), choice("stop"))
    assert meeting(reply) == ("a", "a\nb \U0001f600 [hidden key]")
    assert KEY not in capsys.readouterr().out
