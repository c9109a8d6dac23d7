"""Write prose from a CSV, past two Checkers and a score. Options are passed on to loop.py."""

import sys

from shared import scratch

TASK = """Write a sales report of under 150 words from sales.csv. It has a title, a table of \
revenue by region, the total revenue, and one sentence that names the best region."""
CHECKS = ["--checker", "facts", "--checker", "format", "--min-score", "85"]


def main(extra: list[str]) -> int:
    files = ["--file", "sales.md", "--context", "sales.csv"]
    state = scratch.run("sales-report", [TASK, *files, *CHECKS], extra)
    print("\nScores by round")
    for this in state["rounds"]:
        scores = [
            f"{name} " + ("none" if verdict["score"] is None else f"{verdict['score']:g}")
            for name, verdict in this["verdicts"].items()
        ]
        print(f"  {this['number']}: {', '.join(scores) or 'not reviewed'} -> {this['result']}")
    return scratch.exit_code(state)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
