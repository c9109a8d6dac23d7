"""Two tests that contradict each other, with and without the stop rules.

Options are passed on to loop.py. The second run spends up to six requests on purpose.
"""

import sys

from shared import scratch

TASK = "Make shipping_cost pass the tests."
JOB = [TASK, "--file", "shipping.py", "--context", "test_shipping.py", "--max-rounds", "6"]


def main(extra: list[str]) -> int:
    job = [*JOB, "--test", scratch.PYTEST]
    guarded = scratch.run("impossible", job, extra)
    unguarded = scratch.run("impossible", [*job, "--no-guardrails"], extra)

    row = "{:<18}{:<20}{:>8}{:>10}{:>9}".format
    print("\n" + row("", "status", "rounds", "requests", "tokens"))
    for name, state in [("with guardrails", guarded), ("--no-guardrails", unguarded)]:
        used = state["usage"]
        print(row(name, state["status"], state["total_rounds"], used["requests"], used["tokens"]))
    return 0 if guarded["status"] in ("blocked", "stuck") else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
