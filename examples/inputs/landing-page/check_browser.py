"""Use the page in a real browser at phone width, and take its picture.

python check_browser.py index.html screenshot.png
python check_browser.py --probe      only see whether a browser starts
"""

import os
import shutil
import sys
from pathlib import Path

try:
    from playwright.sync_api import Browser, Error, Playwright, sync_playwright
except ImportError:
    sys.exit(f"This needs Playwright. Run: {sys.executable} -m pip install playwright")

WIDTH = 375
WHOLE_BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome", "msedge"]
NO_BROWSER = """\
No browser would start: {}
Run `python -m playwright install --only-shell chromium`, which gets one that works in the sandbox.
A whole browser, on PATH or named in CHROMIUM, needs --no-sandbox."""


def launch(playwright: Playwright) -> Browser:
    """A headless shell is tried first. A whole browser opens a socket, which a sandbox refuses."""
    named = [os.environ.get("CHROMIUM"), shutil.which("chromium-headless-shell")]
    playwrights_own = None
    whole = map(shutil.which, WHOLE_BROWSERS)
    for path in [*filter(None, named), playwrights_own, *filter(None, whole)]:
        try:
            return playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        except Error as error:
            problem = error.message.splitlines()[0]
    sys.exit(NO_BROWSER.format(problem))


def problems(browser: Browser, html: Path, picture: str) -> list[str]:
    found: list[str] = []
    page = browser.new_page(viewport={"width": WIDTH, "height": 667}, offline=True)
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: found.append(f"Script error: {error.message}"))
    page.on(
        "console",
        lambda line: found.append(f"Console error: {line.text}") if line.type == "error" else None,
    )
    page.goto(html.resolve().as_uri())
    if page.is_visible("#thanks"):
        found.append("#thanks shows before the button is clicked.")
    try:
        page.click("#order")
        page.wait_for_selector("#thanks", timeout=2000)
    except Error:
        found.append("Clicking #order does not reveal #thanks.")
    if (width := page.evaluate("document.documentElement.scrollWidth")) > WIDTH:
        found.append(f"The page overflows: it is {width} px wide on a {WIDTH} px phone.")
    page.screenshot(path=picture, full_page=True)
    return found


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = launch(playwright)
        if sys.argv[1] != "--probe":
            found = problems(browser, Path(sys.argv[1]), sys.argv[2])
            print("\n".join(found) or "No errors, the button works, and nothing overflows.")
            sys.exit(bool(found))
