"""Watch the loop with no key and no model: the replies are scripted, the rest is real."""

import argparse
import itertools
import os
import sys

import impossible
import landing_page
import roman
import sales_report
import scratch
from demo_replies import SCRIPTS
from scripted_server import Request, ScriptedServer

NOTICE = "DEMO: these replies are scripted, not a model's. The loop, SDK and tests are real."


def median(extra: list[str]) -> int:
    return scratch.exit_code(scratch.run("", ["Write median(numbers)."], extra))


JOBS = {
    "median": median,
    "roman": roman.main,
    "impossible": impossible.main,
    "sales-report": sales_report.main,
    "landing-page": landing_page.main,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="median", choices=JOBS)
    name = parser.parse_args().name
    lines = {agent: itertools.cycle(replies) for agent, replies in SCRIPTS[name].items()}

    def script(request: Request) -> str:
        if request["model"] == "scripted-maker":
            return next(lines["Maker"])
        prompt = request["messages"][0]["content"]
        return next(lines[next((kind for kind in lines if f"{kind} Checker" in prompt), "Checker")])

    os.environ["no_proxy"] = "127.0.0.1"
    models = ["--model", "scripted-maker", "--checker-model", "scripted-checker"]
    print(NOTICE, flush=True)
    with ScriptedServer(script) as server:
        code = JOBS[name](["--base-url", server.url, *models])
    print(f"{NOTICE}\nIts token counts are estimates, at four bytes a token.")
    return code


if __name__ == "__main__":
    sys.exit(main())
