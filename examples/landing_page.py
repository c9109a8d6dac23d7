"""Climb from cheap checks to dear ones: the HTML, a real browser, a model's eyes.

Options are passed on to loop.py. Give a --checker-model that can see pictures.
"""

import subprocess
import sys

import scratch

TASK = """Write a landing page for Crumb, a bakery that delivers, as one HTML file that loads \
nothing from elsewhere. It has a title, a viewport tag, one h1, and a button with id="order" \
that reveals a thank-you message with id="thanks". It must look good on a phone 375 px wide."""


def main(extra: list[str]) -> int:
    scratch.need("playwright")
    browser_check = scratch.EXAMPLES / "inputs" / "landing-page" / "check_browser.py"
    if subprocess.run([sys.executable, str(browser_check), "--probe"]).returncode:
        return 2
    job = [TASK, "--file", "index.html", "--image", "screenshot.png"]
    job += ["--test", f"{scratch.PYTHON} check_static.py index.html"]
    job += ["--test", f"{scratch.PYTHON} check_browser.py index.html screenshot.png"]
    return scratch.exit_code(scratch.run("landing-page", job, extra))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
