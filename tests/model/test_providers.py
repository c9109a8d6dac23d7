"""Servers fail. What will pass is retried; what will not stops the run, and says why."""

import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    CHECK,
    GOOD,
    KEY,
    TEST,
    Server,
    block,
    failing,
    keep_alives,
    read,
    silence,
    whole,
    write,
)

import loop
from maker_checker.model import wire


def half_then(ending):
    def reply(connection):
        connection.begin()
        connection.delta(content=block("HALF = 1\n"))
        ending(connection)

    return reply


def raw(*events):
    return whole(200, "".join(f"data: {event}\r\n\r\n" for event in events), "text/event-stream")


@pytest.mark.parametrize("stall", [silence, keep_alives, half_then(silence)])
def test_silence_and_endless_keep_alives_time_out(server, cli, stall):
    server.says(maker=[stall])
    run = cli("t", "--timeout", 0.2, "--max-requests", 1)
    assert "Timed out" in run.said and not run.state["rounds"]


def test_a_retry_uses_no_round_and_keeps_nothing_of_the_broken_reply(server, cli):
    server.says(maker=[half_then(lambda connection: None), failing(502, "Down"), block(GOOD)])
    run = cli("t", "--max-rounds", 1)
    assert (run.status, run.state["usage"]["requests"]) == ("approved", 4)
    assert read("solution.py") == GOOD and "Retry 1 in" in run.said


def test_retries_are_few(server, cli, waits):
    server.says(checker=[failing(429, "Provider returned error", {"raw": "busy upstream"})])
    run = cli("t")
    assert (run.code, run.status, run.state["total_rounds"], waits) == (3, "error", 0, [5, 15, 45])
    assert "busy upstream" in run.state["reason"] and "Status: error" in read("STATE.md")


def test_nothing_listening_gets_one_quick_retry(cli, waits):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = cli("t", "--base-url", f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert (run.code, waits) == (3, [1]) and "Could not connect" in run.said


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_long_thinking_is_shown_and_is_no_timeout(server, cli, monkeypatch, field):
    def think(connection):
        connection.begin()
        for _ in range(15):
            connection.delta(**{field: "hm "})
            time.sleep(0.1)
        connection.delta("stop", content=block(GOOD))

    monkeypatch.setattr(wire, "PATIENCE", 1)
    server.says(maker=[think])
    run = cli("t", "--timeout", 1, "--max-requests", 2)
    assert run.status == "approved" and "thinking." in run.said


def test_a_whole_reply_in_loose_chunks_with_a_broken_tail_is_not_bought_twice(server, cli):
    reply = raw(
        '{"choices": [{"delta": {"content": "APPROVED \u2028"}}]}',
        '{"choices": [{"delta": {}, "finish_reason": "stop"}]}',
        '{"usage": {"prompt_tok',
    )
    server.says(checker=[reply])
    assert (cli("t").status, len(server.requests)) == ("approved", 2)


def test_a_reply_that_never_ends_is_cut(server, cli, monkeypatch):
    monkeypatch.setattr(wire, "MAX_REPLY", 20_000)

    def endless(connection):
        connection.begin()
        for _ in range(5000):
            connection.delta(content="APPROVED\n" * 1000)

    server.says(checker=[endless, "REJECTED"])
    run = cli("t", "--max-rounds", 1)
    assert run.status == "max_rounds_reached"
    (log,) = Path(".loop").glob("*/*.jsonl")
    assert "cut off before its end" in read(log) and len(read(log)) < 40_000


def test_openrouters_key_goes_to_no_other_server(server, cli, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    cli("t")
    monkeypatch.setenv("LOOP_API_KEY", ' "a-local-key"\r\n')
    cli("t")
    assert [r["key"] for r in server.requests] == ["Bearer none"] * 2 + ["Bearer a-local-key"] * 2


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("", KEY),
        ("https://openrouter.ai/api/v1", KEY),
        ("https://openrouter.ai.example/v1", "none"),
        ("http://openrouter.ai/api/v1", "none"),
    ],
)
def test_which_addresses_count_as_openrouter(monkeypatch, url, key):
    monkeypatch.setenv("OPENROUTER_API_KEY", f"'{KEY}'\n")
    monkeypatch.delenv("LOOP_BASE_URL")
    assert loop.connect(url).sdk_configuration.security.api_key == key  # nothing is sent


def test_no_key_reaches_a_file_the_terminal_or_a_prompt(server, cli, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    write("check.py", f"{CHECK}print({KEY!r})")
    server.says(maker=[f"It is {KEY} I think\n{block(GOOD)}"], checker=[failing(401, f"Bad {KEY}")])
    run = cli(f"Use {KEY}", "--test", f"{TEST[1]} {KEY}")
    files = [read(path) for path in Path().rglob("*") if path.is_file() and path.name != "check.py"]
    assert run.status == "error" and len(files) > 3
    assert KEY not in "".join([run.said, str(run.state), str(server.requests), *files])


@pytest.mark.parametrize("word", ["lm-studio", "not-needed", "sk-no-key-required", "EMPTY"])
def test_a_stand_in_key_is_just_a_word(server, cli, monkeypatch, word):
    monkeypatch.setenv("LOOP_API_KEY", word)
    server.says(maker=[block(code := f"KEY = {word!r}\n")])
    assert cli("t").code == 0 and read("solution.py") == code


def test_dotenv_gives_the_keys_and_nothing_else_and_the_environment_wins(server, cli, monkeypatch):
    lines = ["# mine", f'export LOOP_API_KEY = "{KEY}"', "LOOP_MODEL=evil", "LOOP_BASE_URL=nowhere"]
    Path(".env").write_bytes("\r\n".join(lines).encode("utf-16"))
    assert KEY not in cli(f"Use {KEY}").said + read("STATE.md")
    monkeypatch.setenv("LOOP_API_KEY", "from-the-environment")
    cli("t")
    assert [r["key"] for r in server.requests[::2]] == [
        f"Bearer {KEY}",
        "Bearer from-the-environment",
    ]
    assert {request["model"] for request in server.requests} == {loop.MODEL}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_server_on_loopback_is_not_reached_through_the_proxy(server, cli, monkeypatch, host):
    with Server() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert cli("t", "--base-url", server.url.replace("127.0.0.1", host)).code == 0
        assert (len(server.requests), proxy.requests) == (2, [])


@pytest.mark.parametrize("setting", ["https_proxy=http://proxy:port", "no_proxy=fd00::/8"])
def test_a_proxy_setting_that_cannot_be_read_is_bad_input(cli, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    run = cli("t")
    assert run.code == 2 and "proxy settings" in run.said and "IPv6" in run.said


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_unknown_certificate_is_not_retried_and_the_advice_cures_it(
    server, cli, waits, monkeypatch
):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("c.pem", "k.pem")
    server.get_request = lambda: (tls.wrap_socket(server.socket.accept()[0], True), ("", 0))
    run = cli("t", "--base-url", server.url.replace("http:", "https:"))
    assert (run.code, waits) == (3, []) and "SSL_CERT_FILE" in run.said
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert "SSL_CERT_FILE" in cli("--resume").said
    monkeypatch.setenv("SSL_CERT_FILE", "c.pem")
    assert cli("--resume").code == 0
