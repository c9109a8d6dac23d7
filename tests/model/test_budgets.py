"""Budgets are checked before each request."""

from pathlib import Path

import pytest
from harness import (
    GOOD,
    SPECIALISTS,
    TEST,
    block,
    failing,
    finishing,
    keep_alives,
    silence,
    version,
    write,
)

import loop


def test_no_cap_on_rounds_runs_until_the_budget_is_spent(server, cli):
    server.says(maker=map(version, range(9)), checker=["REJECTED"])
    run = cli("t", "--max-rounds", 0, "--max-requests", 11)
    assert (run.code, run.status, run.state["total_rounds"]) == (1, "out_of_budget", 5)
    assert len(server.requests) == 11


def test_retries_count(server, cli):
    server.says(maker=[failing(502, "Down")])
    assert (cli("t", "--max-requests", 2).status, len(server.requests)) == ("out_of_budget", 2)


def test_each_of_a_panel_counts_and_half_a_panel_approves_nothing(server, cli):
    six = [word for name in SPECIALISTS for word in ("--checker", name)]
    assert (cli("t", *six, "--max-requests", 4).status, len(server.requests)) == (
        "out_of_budget",
        4,
    )
    assert (cli("--resume", "--max-requests", 7).status, len(server.requests)) == ("approved", 7)


def test_the_summarizer_counts(server, cli):
    run = cli("t", "--max-requests", 2, "--report")
    assert (run.code, len(server.requests)) == (0, 2) and "REPORT.md was not written" in run.said


def test_cost_is_added_up_and_capped(server, cli):
    made = [finishing(version(n), cost=0.02) for n in range(4)]
    server.says(maker=made, checker=[finishing("REJECTED", cost=0.02)])
    run = cli("t", "--max-cost", 0.05, "--max-rounds", 0)
    assert (run.status, len(server.requests)) == ("out_of_budget", 3) and "$0.0600" in run.said


@pytest.mark.parametrize(("rounds", "status"), [(4, "approved"), (0, "out_of_budget")])
def test_max_cost_says_when_the_server_reports_none(cli, rounds, status):
    run = cli("t", "--max-cost", 1, "--max-rounds", rounds)
    assert run.status == status and "reports no cost" in run.said


def test_a_reply_that_breaks_off_is_not_taken_for_a_server_that_reports_no_cost(server, cli):
    def breaking(connection):
        connection.begin()
        connection.delta("error", content="Half")

    server.says(maker=[breaking, finishing(block(GOOD), cost=0.01)])
    assert cli("t", "--max-cost", 1, "--max-rounds", 0).status == "approved"


@pytest.mark.parametrize(
    "stall", [silence, keep_alives, failing(429, "Wait", **{"Retry-After": "99"})]
)
def test_max_seconds_ends_a_request_or_a_wait(server, stall):
    server.says(maker=[stall, block(GOOD)])
    assert loop.run_loop("t", max_seconds=1)["status"] == "out_of_budget"


def test_max_seconds_ends_a_test(cli):
    write("check.py", "import time; time.sleep(30); open('finished', 'w')")
    assert cli("t", *TEST, "--max-seconds", 2).status == "out_of_budget"
    assert not Path("finished").exists() and not Path("solution.py").exists()
