"""The cheapest check: read the HTML.  python check_static.py index.html"""

import sys
from html.parser import HTMLParser
from pathlib import Path


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[dict[str, str]] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append({**{name: value or "" for name, value in attrs}, "tag": tag})

    def count(self, **wanted: str) -> int:
        return sum(wanted.items() <= tag.items() for tag in self.tags)


def problems(page: Page) -> list[str]:
    loads = [tag.get("href" if tag["tag"] == "link" else "src", "") for tag in page.tags]
    needs = {
        "a <title>": page.count(tag="title"),
        "a viewport <meta>": page.count(tag="meta", name="viewport"),
        "exactly one <h1>": page.count(tag="h1") == 1,
        'a <button id="order">': page.count(tag="button", id="order"),
        'an element with id="thanks"': page.count(id="thanks"),
        "to load nothing from elsewhere": all(url.startswith("data:") for url in loads if url),
    }
    return [f"The page needs {what}." for what, met in needs.items() if not met]


if __name__ == "__main__":
    found = problems(Page(Path(sys.argv[1]).read_text("utf-8")))
    print("\n".join(found) or "The HTML has all its parts.")
    sys.exit(bool(found))
