"""Climb from cheap checks to dear ones: the HTML, a real browser, a model's eyes.

Options are passed on to loop.py. Give a --checker-model that can see pictures.
"""

import sys

from shared import judging, scratch

TASK = """Write a landing page for Crumb, a bakery that delivers, as one HTML file that loads \
nothing from elsewhere. It has a title, a viewport tag, one h1, and a button with id="order" \
that reveals a thank-you message with id="thanks". It must look good on a phone 375 px wide."""


def a_browser_starts(no_sandbox: bool) -> bool:
    """Try it where the tests will run, before any request is spent."""
    check = (scratch.EXAMPLES / "inputs" / "landing-page" / "check_browser.py").read_bytes()
    unconfined = no_sandbox or bool(judging.why_no_sandbox())  # as any --test would be
    probe = judging.run(["check_browser.py", "--probe"], {"check_browser.py": check}, unconfined)
    if not probe.passed:
        print(probe.output.strip() or f"The browser {probe.problem}.", file=sys.stderr)
    return bool(probe.passed)


def main(extra: list[str]) -> int:
    if not a_browser_starts("--no-sandbox" in extra):
        return 2
    job = [TASK, "--file", "index.html", "--image", "screenshot.png"]
    job += ["--test", "python check_static.py index.html"]
    job += ["--test", "python check_browser.py index.html screenshot.png"]
    return scratch.exit_code(scratch.run("landing-page", job, extra))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
