"""The check that reads a file without running it, for a Maker's draft and for a change."""

import pytest
from harness import block, first_round, write
from running import git, needs

AREA = "def area(r):\n    return math.pi * r * r\n"


def review_of_a_change(cli, name, before, after):
    git("init", "-q")
    for text in filter(None, (before, after)):
        git("commit", "-qm.", "--allow-empty")
        write(name, text)
        git("add", name)
    return cli("--review", "--staged", "--no-run")


@needs("git")
def test_a_change_that_removes_an_import_which_is_still_used_is_stopped(cli):
    assert "`math`" in review_of_a_change(cli, "a.py", f"import math\n{AREA}", AREA).said


@needs("git")
@pytest.mark.parametrize(("before", "code"), [("broken", 0), ("sound", 1), ("absent", 1)])
@pytest.mark.parametrize(
    ("name", "sound", "broken"),
    [("a.py", "x = 1\n", "def {{ name }}():\n"), ("a.json", "[1]\n", "[1] // one\n")],
)
def test_a_change_is_not_to_blame_for_a_file_that_never_parsed(
    cli, name, sound, broken, before, code
):
    before = {"broken": broken, "sound": sound, "absent": ""}[before]
    assert review_of_a_change(cli, name, before, f"\n{broken}").code == code


def test_a_maker_has_to_mend_a_file_that_never_parsed(server):
    this = first_round(server, block("\n[1] // one\n", "json"), {"a.json": "[1] // one\n"})
    assert this["stopped_by"] == "syntax"
