"""Any server: fallback, what each is sent, and faults that can be cured or must be named."""

import pytest
from harness import GOOD, TEST, block, failing, finishing, read, role_of, text_of, whole, write

import loop

GONE = failing(404, "No endpoints found for it")
BUSY = failing(502, "Overloaded")


def error(status, message, **fields):
    return whole(status, {"error": {"message": message, **fields}})


def models(server):
    return [request["model"] for request in server.requests]


def unless(server, reply, refuses):
    """Give this reply to each request that it refuses, and the usual ones to the rest."""
    server.script = lambda request: reply if refuses(request) else server.next_reply(request)


def answered_by(model, text):
    def reply(connection):
        connection.model = model
        connection.stream(text)

    return reply


def from_ollama(text, prompt_tokens=None, completion_tokens=1):
    def reply(connection):
        connection.begin()
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": "stop"}
        connection.event(choices=[choice], system_fingerprint="fp_ollama")
        tokens = prompt_tokens or int(connection.headers["Content-Length"]) // 4
        connection.event(usage={"prompt_tokens": tokens, "completion_tokens": completion_tokens})

    return reply


@pytest.mark.parametrize(("failure", "tries"), [(GONE, 1), (BUSY, 4)])
def test_fallbacks_are_asked_in_turn_and_the_dead_model_is_left_alone(server, cli, failure, tries):
    unless(server, failure, lambda request: request["model"] != "c")
    run = cli(
        "t", "--model", "a", "--fallback-model", "b", "--fallback-model", "c", "--max-rounds", 1
    )
    assert (run.code, models(server)) == (0, ["a"] * tries + ["b"] * tries + ["c", "c"])
    assert "Falling back from b to c" in run.said and "Maker: c" in read("STATE.md")


def test_with_no_model_chosen_openrouter_falls_back_unasked(server, cli, as_host):
    unless(server, GONE, lambda request: request["model"] == loop.MODEL)
    cli("t", "--max-requests", 1)
    run = cli("--resume", "--max-requests", 9)
    assert run.code == 0 and "to openrouter/free" in run.said
    chosen = cli("t", "--model", loop.MODEL)
    assert chosen.code == 3 and "try openrouter/free" in chosen.said


def test_another_server_is_never_asked_for_openrouters_router(server, cli):
    server.says(maker=[GONE])
    assert (cli("t").code, models(server)) == (3, [loop.MODEL])


@pytest.mark.parametrize(
    ("words", "judge", "found"),
    [([], "y", "different models"), (["--checker-model", "b"], "x:free", "the same model")],
)
def test_same_and_different_go_by_who_really_answered(server, cli, words, judge, found):
    server.says(maker=[answered_by("x", block(GOOD))], checker=[answered_by(judge, "APPROVED")])
    assert found in cli("t", "--model", "a", *words).said
    assert f"Maker: x, Checker: {judge}" in read("STATE.md")


@pytest.mark.parametrize(
    ("url", "fields"),
    [
        ("", {"max_tokens": 900, "reasoning": {"effort": "low"}}),
        ("https://api.openai.com/v1", {"max_completion_tokens": 900, "reasoning_effort": "low"}),
        ("http://localhost:11434/v1", {"max_tokens": 900, "reasoning_effort": "low"}),
    ],
)
def test_each_server_gets_its_own_spelling_and_no_others_fields(server, cli, as_host, url, fields):
    cli("t", "--base-url", url, "--max-tokens", 900, "--effort", "low", "--max-requests", 1)
    run = cli("--resume", "--max-requests", 3, "--report")
    if not url:
        off = [{"id": "context-compression", "enabled": False}]
        fields = {**fields, "session_id": run.state["session"], "plugins": off}
    usual = {"model", "messages", "temperature", "stream", "stream_options", "bytes", "key"}
    assert [{k: v for k, v in r.items() if k not in usual} for r in server.requests] == [fields] * 3


MUST_THINK = failing(400, "Reasoning is mandatory for this endpoint and cannot be disabled.")
CURES = {
    "temperature": (
        error(400, "Unsupported value", param="temperature"),
        lambda r: "temperature" in r,
    ),
    "effort": (error(400, '"m" does not support thinking'), lambda r: "reasoning_effort" in r),
    "must think": (MUST_THINK, lambda r: "reasoning_effort" in r),
}


@pytest.mark.parametrize("kind", CURES)
def test_what_can_be_cured_costs_one_request_and_no_round(server, cli, kind):
    refusal, refuses = CURES[kind]
    replies = [block(GOOD), "APPROVED"]
    server.script = lambda request: refusal if refuses(request) else replies.pop(0)
    run = cli("Write add", "--max-rounds", 1, "--effort", "low", "--max-tokens", 65536)
    assert (run.code, run.state["usage"]["requests"], len(server.requests)) == (0, 3, 3)
    assert all(s in text_of(server.requests[1]) for s in (loop.MAKER_SYSTEM_PROMPT, "Write add"))


def test_a_cure_that_does_not_help_is_not_tried_for_ever(server, cli):
    server.says(maker=[CURES["temperature"][0]])
    assert (cli("t").code, len(server.requests)) == (3, 2)


def test_credit_in_flight_and_an_empty_reply_are_waited_out(server, cli, waits):
    in_flight = failing(
        402,
        "Insufficient credits",
        {"reason": "in_flight_budget_exhausted"},
        **{"Retry-After": "2"},
    )
    server.says(maker=[in_flight, "", block(GOOD)], checker=[" \n", "APPROVED"])
    run = cli("t", "--max-rounds", 1)
    assert (run.code, run.state["usage"]["requests"], waits) == (0, 5, [2, 3, 1])


@pytest.mark.parametrize(("own_key", "cost"), [(True, 5.25), (False, 0.25)])
def test_the_cost_on_the_users_own_provider_key_counts_once(server, cli, own_key, cost):
    usage = {"cost": 0.25, "is_byok": own_key, "cost_details": {"upstream_inference_cost": 5}}
    server.says(maker=[finishing(block(GOOD), **usage)])
    run = cli("t", "--max-cost", 0.1)
    assert (run.status, run.state["usage"]["cost"]) == ("out_of_budget", cost)


@pytest.mark.parametrize(
    ("lines", "tokens"), [(4000, 4096), (4000, 5000), (1600, 4096), (4000, 2050)]
)
def test_a_review_of_a_prompt_that_ollama_cut_is_no_approval(server, cli, lines, tokens):
    write("spec.txt", "Some words.\n" * lines)
    server.says(checker=[from_ollama("APPROVED", tokens), from_ollama("APPROVED")])
    run = cli("t", "--context", "spec.txt")
    assert run.code == 3 and "OLLAMA_CONTEXT_LENGTH" in run.said
    assert cli("--resume").code == 0 and [role_of(r) for r in server.requests].count("maker") == 1


def test_a_prompt_that_happens_to_be_as_long_as_a_smaller_context_is_not_cut(server, cli):
    server.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": 32768}]}
    write("spec.txt", "Some words.\n" * 1200)
    server.says(checker=[from_ollama("APPROVED", 4096)])
    assert cli("t", "--context", "spec.txt", "--model", "m").code == 0


@pytest.mark.parametrize(("can", "code"), [(["completion"], 3), (["completion", "vision"], 0)])
def test_a_review_of_a_picture_that_the_model_cannot_see_is_no_approval(
    server, cli, check, can, code
):
    write("check.py", read("check.py") + "open('a.png', 'wb').write(b'\\x89PNG and so on')")
    server.pages["/api/show"] = {"capabilities": can}
    server.says(checker=[from_ollama("APPROVED")])
    run = cli("t", *TEST, "--image", "a.png")
    assert run.code == code and ("cannot see pictures" in run.said) == bool(code)


@pytest.mark.parametrize(("written", "code"), [(1096, 0), (1097, 3)])
def test_a_review_that_outgrew_ollamas_context_is_no_approval(server, cli, written, code):
    server.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": 4096}]}
    server.says(checker=[from_ollama("APPROVED", 3000, written)])
    run = cli("t", "--model", "M")
    assert run.code == code and ("OLLAMA_CONTEXT_LENGTH" in run.said) == bool(code)


def test_a_model_that_must_think_is_asked_again_without_the_effort(server, cli, as_host):
    unless(server, MUST_THINK, lambda request: "reasoning" in request)
    assert cli("t", "--effort", "none").code == 0
    assert [r.get("reasoning") for r in server.requests] == [{"effort": "none"}, None, None]
