"""Watch the loop with no key and no model: the replies are scripted, the rest is real."""

import argparse
import itertools
import os
import sys

import impossible
import landing_page
import roman
import sales_report
from shared import judging, scratch
from shared.demo_replies import SCRIPTS
from shared.scripted_server import Request, ScriptedServer

NOTICE = "DEMO: these replies are scripted, not a model's. The loop, SDK and tests are real."
UNCONFINED = "It runs with --no-sandbox. That is safe here, as all its code is in examples/."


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
    parser.add_argument("--no-sandbox", action="store_true", help="as for loop.py")
    args = parser.parse_args()
    name = args.name
    lines = {agent: itertools.cycle(replies) for agent, replies in SCRIPTS[name].items()}

    def script(request: Request) -> str:
        if request["model"] == "scripted-maker":
            return next(lines["Maker"])
        prompt = request["messages"][0]["content"]
        return next(lines[next((kind for kind in lines if f"{kind} Checker" in prompt), "Checker")])

    os.environ["no_proxy"] = "127.0.0.1"
    options = ["--model", "scripted-maker", "--checker-model", "scripted-checker"]
    print(NOTICE, flush=True)
    if args.no_sandbox or judging.why_no_sandbox():
        print(UNCONFINED, flush=True)
        options.append("--no-sandbox")
    with ScriptedServer(script) as server:
        code = JOBS[name](["--base-url", server.url, *options])
    print(f"{NOTICE}\nIts token counts are estimates, at four bytes a token.")
    return code


if __name__ == "__main__":
    sys.exit(main())
