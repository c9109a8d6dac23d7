"""Independent Checkers, scores and pictures."""

import base64
import json
import threading

from harness import (
    GOOD,
    SPECIALISTS,
    TEST,
    block,
    read,
    role_of,
    text_of,
    version,
    write,
)

import loop

SIX = [word for name in SPECIALISTS for word in ("--checker", name)]
PNG = b"\x89PNG\r\n\x1a\n and so on"


def test_six_checkers_work_at_once_unseen_by_each_other_and_any_one_vetoes(server, cli):
    together = threading.Barrier(6, timeout=30)

    def script(request):
        if role_of(request) == "maker":
            return block(GOOD)
        together.wait()
        name = request["messages"][0]["content"].split()[3]
        return (
            f"REJECTED\n{f'Fault of {name}. ' * 20}" if name in ("logic", "safety") else "APPROVED"
        )

    server.script = script
    run = cli("t", *SIX, "--max-rounds", 2, "--no-run")
    assert run.status == "max_rounds_reached" and len(set(server.to("checker"))) == 6
    assert not any("Fault of" in request for request in server.to("checker"))
    assert all(f"Fault of {name}" in server.to("maker")[1] for name in ("logic", "safety"))
    assert f"[CHECKER LOGIC]:\nREJECTED\n{'Fault of logic. ' * 20}" in run.said


def test_a_prompt_file_adds_a_checker_and_checkers_run_colder(server, cli):
    write("mine.txt", "Hunt for typos.")
    assert cli("t", "--checker", "mine.txt", "--checker", "mine.txt").status == "approved"
    maker, checker = server.requests
    assert checker["messages"][0]["content"] == "Hunt for typos." + loop.VERDICT_RULES
    assert checker["temperature"] < maker["temperature"]


def test_each_specialist_gets_the_verdict_rules(server, cli):
    cli("t", *SIX)
    prompts = [request["messages"][0]["content"] for request in server.requests[1:]]
    assert sorted(prompt.split()[3] for prompt in prompts) == sorted(SPECIALISTS)
    assert all(prompt.endswith(loop.VERDICT_RULES) for prompt in prompts)


def test_a_json_verdict_gives_its_score_its_feedback_and_an_error_log(server, cli):
    issues = [{"severity": "critical", "description": "Bad total"}, "No | title"]
    server.says(checker=[json.dumps({"decision": "FAIL", "score": 40, "issues": issues})])
    run = cli("t", "--checker", "facts", "--max-rounds", 1)
    [this] = run.state["rounds"]
    assert this["score"] == 40 and "Bad total" in this["checker_feedback"]
    assert "No \\| title" in read("STATE.md").split("## Error Log")[1]


def test_min_score_needs_a_score_that_high(server, cli):
    scores = ["APPROVED", "APPROVED\nScore: 79", "REJECTED\nScore: 99", "APPROVED\nScore: 80"]
    server.says(maker=map(version, range(4)), checker=scores)
    run = cli("t", "--min-score", 80, "--no-run")
    assert (run.status, run.state["total_rounds"]) == ("approved", 4)
    assert "Score: N/100" in server.to("checker")[0] and "takes a score of 80" in run.said


def test_self_review_happens_in_the_makers_own_conversation(server, cli):
    server.says(maker=[f"I am proud of this.\n{block(GOOD)}"])
    run = cli("t", "--checker", "self", "--model", "a", "--checker-model", "b")
    made, graded = server.requests
    assert graded["model"] == "a" and graded["messages"][:2] == made["messages"]
    assert "I am proud" in graded["messages"][2]["content"]
    assert "The Maker graded itself" in run.said


def test_the_picture_that_a_test_wrote_goes_to_the_checkers_alone(server, cli):
    write("shot.png", "my old picture")
    write("check.py", f"open('shot.png', 'wb').write({PNG!r})")
    assert cli("t", *TEST, "--image", "shot.png").status == "approved"
    picture = server.requests[1]["messages"][-1]["content"][1]["image_url"]["url"]
    assert picture == "data:image/png;base64," + base64.b64encode(PNG).decode()
    assert "base64" not in text_of(server.requests[0])
    assert read("shot.png") == "my old picture"
