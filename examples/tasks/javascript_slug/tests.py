import subprocess

import pytest


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Hello, World!", "hello-world"),
        ("  (Top 10) -- tips  ", "top-10-tips"),
        ("snake_case/and.dots", "snake-case-and-dots"),
    ],
)
def test_slug(title, slug):
    assert subprocess.check_output(["node", "solution.js", title], text=True).strip() == slug
