"""The main job: a task goes in, and approved code comes out."""

import io
import os
import sys
from functools import partial
from pathlib import Path

import pytest
from harness import BAD, GOOD, block, failing, finishing, read, version, write
from openrouter import OpenRouter

import loop


def test_a_rejection_goes_back_to_the_maker_and_an_approval_is_saved(server, script):
    server.says(maker=[block(BAD), block(GOOD)], checker=["REJECTED\nIt subtracts.", "APPROVED"])
    run = script("loop.py", "Write add")
    assert (run.code, read("solution.py")) == (0, GOOD)
    for words in ["ROUND 2", "[MAKER]:", "[CHECKER]:", "4 request(s)", "Code: solution.py"]:
        assert words in run.said
    assert "LOOP COMPLETE: Code approved after 2 round(s)!" in run.said
    assert "\x1b" not in run.said and block(GOOD) in run.said


def test_the_round_cap_ends_the_run_and_writes_no_solution(server, cli):
    server.says(maker=map(version, range(9)), checker=["REJECTED\nNo."])
    run = cli("Write add")
    assert (run.code, run.status, run.state["total_rounds"]) == (1, "max_rounds_reached", 4)
    assert "LOOP ENDED: max_rounds_reached" in run.said
    assert not Path("solution.py").exists()


def test_the_maker_gets_the_task_its_latest_file_and_the_feedback_once_each(server, cli):
    server.says(maker=map(version, range(3)), checker=["REJECTED\nOld.", "REJECTED\nNew."])
    cli("Write add", "--max-rounds", 3)
    third = server.to("maker")[2]
    assert [third.count(s) for s in ("Write add", "version 1", "New.")] == [1, 1, 1]
    assert "version 0" not in third


def test_feedback_outlives_a_reply_with_no_file(server, cli):
    server.says(
        maker=[block(BAD), "I cannot help with that.", block(GOOD)],
        checker=["REJECTED\nIt subtracts."],
    )
    cli("Write add", "--max-rounds", 3)
    assert all(
        words in server.to("maker")[2] for words in (BAD, "It subtracts.", "Nothing was saved")
    )


def test_the_checker_gets_no_prose_and_no_earlier_draft(server, cli):
    server.says(maker=[block(BAD), f"Trust me.\n{block(GOOD)}"], checker=["REJECTED", "APPROVED"])
    cli("Write add")
    second = server.to("checker")[1]
    assert "Write add" in second and GOOD in second
    assert "Trust me" not in second and BAD not in second


def test_a_dropped_function_shows_in_the_diff_for_the_checker_and_the_user(server, cli):
    write("maths.py", GOOD + "def precious(): ...\n")
    run = cli("Tidy it", "--file", "maths.py")
    assert "precious" in server.to("maker")[0]
    assert "-def precious" in server.to("checker")[0] and "-def precious" in run.said


def test_what_never_changes_is_at_the_front_of_each_request(server, cli):
    write("spec.txt", "The spec.")
    server.says(maker=map(version, range(3)), checker=["REJECTED\nNo."])
    cli("Write add", "--context", "spec.txt", "--max-rounds", 3)
    for role in ("maker", "checker"):
        assert "The spec." in os.path.commonprefix(server.to(role))


def test_models_and_the_maker_prompt_can_be_chosen(server, cli):
    write("prompt.txt", "Be terse.")
    cli("t", "--model", "a", "--checker-model", "b", "--maker-prompt", "prompt.txt", "--report")
    assert [request["model"] for request in server.requests] == ["a", "b", "a"]
    assert server.requests[0]["messages"][0]["content"] == "Be terse."


def test_the_task_can_be_the_default_a_file_or_standard_input(cli, monkeypatch):
    write("task.txt", "From a file\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("From a pipe".encode("utf-16"))))
    assert "parse_csv_safely" in cli().state["task"]
    assert cli("--task-file", "task.txt").state["task"] == "From a file"
    assert cli("-").state["task"] == "From a pipe"


def test_run_loop_returns_the_state_and_obeys_edits_to_the_module(server, monkeypatch):
    for name in ("MODEL", "MAKER_SYSTEM_PROMPT", "CHECKER_SYSTEM_PROMPT"):
        monkeypatch.setattr(loop, name, f"my {name}")
    state = loop.run_loop("Write add", 2)
    assert (state["task"], state["status"], state["total_rounds"]) == ("Write add", "approved", 1)
    promised = {"maker_output": block(GOOD), "checker_feedback": "APPROVED", "result": "APPROVED"}
    assert promised.items() <= state["rounds"][0].items()
    assert [(r["model"], r["messages"][0]["content"]) for r in server.requests] == [
        ("my MODEL", "my MAKER_SYSTEM_PROMPT"),
        ("my MODEL", "my CHECKER_SYSTEM_PROMPT"),
    ]


def test_run_loop_raises_for_bad_input_and_returns_for_a_failed_server(server):
    with pytest.raises(ValueError, match="blank"):
        loop.run_loop(" ")
    with pytest.raises(TypeError, match="fiel"):
        loop.run_loop("t", fiel="a.py")
    server.says(maker=[failing(401, "User not found.")])
    assert loop.run_loop("t", file=Path("a.py"))["status"] == "error"


def test_call_agent_prints_and_returns_the_reply(server, capsys, waits):
    server.says(maker=[failing(502, "down"), "Hello there", failing(402, "Pay up")])
    client = OpenRouter(api_key="none", server_url=server.url)
    hello = [{"role": "user", "content": "Hi"}]
    assert loop.call_agent(client, "Poet", "Rhyme.", hello) == "Hello there"
    assert "[POET]:\nHello there" in capsys.readouterr().out
    assert waits == [1]  # our retry, not the SDK's
    with pytest.raises(RuntimeError, match="Pay up"):
        loop.call_agent(client, "Poet", "Rhyme.", hello)


def test_call_agent_obeys_model_temperature_and_quiet(server, capsys, monkeypatch):
    client, hello = loop.connect(), [{"role": "user", "content": "Hi"}]
    server.says(maker=["Hello there"])
    reply = loop.call_agent(client, "Poet", "Rhyme.", hello, model="m", temperature=0, quiet=True)
    assert (reply, capsys.readouterr().out) == ("Hello there", "")
    loop.call_agent(client, "Poet", "Rhyme.", hello)
    monkeypatch.setenv("LOOP_MODEL", "from-env")
    loop.call_agent(client, "Poet", "Rhyme.", hello, temperature=1.5)
    assert [(r["model"], r["temperature"]) for r in server.requests] == [
        ("m", 0),
        (loop.MODEL, loop.MAKER_TEMPERATURE),
        ("from-env", 1.5),
    ]
    assert server.requests[0]["messages"] == [{"role": "system", "content": "Rhyme."}, *hello]


def test_call_agent_returns_an_empty_or_cut_off_reply_as_it_is(server):
    server.says(maker=["", finishing("Half", "length")])
    ask = partial(
        loop.call_agent, loop.connect(), "Poet", "Rhyme.", [{"role": "user", "content": "Hi"}]
    )
    assert ask() == "" and "cut off" in ask().removeprefix("Half")


def test_show_prompts_prints_each_request_and_the_runs_folder_keeps_them(server, cli):
    write("spec.txt", "The spec.")
    quiet, shown = (
        cli("Write add"),
        cli("Write add", "--context", "spec.txt", "--show-prompts", "--report"),
    )
    stored = "".join(map(read, Path(shown.state["folder"], "prompts").iterdir()))
    for request in server.requests[2:]:
        assert all(
            m["content"] in shown.said and m["content"] in stored for m in request["messages"]
        )
    assert loop.MAKER_SYSTEM_PROMPT not in quiet.said
    assert shown.said.index(loop.MAKER_SYSTEM_PROMPT) < shown.said.index("[MAKER]:")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals_without_no_color(server, monkeypatch, no_color, coloured):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setenv("NO_COLOR", no_color)
    loop.run_loop("t")
    assert ("\x1b[" in screen.getvalue()) == coloured


def test_a_closed_pipe_does_not_end_the_run(spawn):
    process = spawn("Write add")
    process.stdout.close()
    assert (process.wait(), read("solution.py")) == (0, GOOD)


def test_with_no_key_there_are_three_ways_forward(cli, monkeypatch):
    monkeypatch.delenv("LOOP_BASE_URL")
    run = cli("t")
    assert (run.code, os.listdir()) == (2, [])
    assert all(way in run.said for way in ("openrouter.ai/keys", "--base-url", "demo.py"))


def test_a_transcript_is_run_on_the_draft_even_if_the_name_in_it_was_taken(server, cli):
    write("wc.py", "print(2)\n")
    server.says(maker=[block("print(1)\n"), block("print(1 + 1)\n")])
    run = cli("Write wc.py.\n$ python wc.py\n2")
    assert [this["stopped_by"] for this in run.state["rounds"]] == ["examples", ""]
    assert (read("wc.py"), read("solution.py")) == ("print(2)\n", "print(1 + 1)\n")
