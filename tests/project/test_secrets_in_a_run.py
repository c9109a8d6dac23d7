"""No secret reaches a model or a log, and no mark reaches the user's file."""

import re
import subprocess
from pathlib import Path

from gits import save, stage
from harness import BAD, GOOD, PYTHON, block, read, write
from tokens import GITHUB, SLACK, STRIPE, private_key

from maker_checker.project.secrets import hide

KEY = private_key()
SECRETS = [GITHUB, STRIPE, SLACK, KEY.split("\n")[5], "hunter"]
SETTINGS = f'A = "{GITHUB}"\nB = "{STRIPE}"\nKEY = """{KEY}"""\n'
MOVED = f'KEY = """{KEY}"""\nB, A = "{STRIPE}", "{GITHUB}"\n'
FILE = ("--file", "a.py")


def assert_no_leak(server, run):
    """Only the copies of the user's own file, in kept/ and as drafts, hold what it holds."""
    files = filter(Path.is_file, [Path("STATE.md"), *Path(".loop").rglob("*")])
    logs = [read(path) for path in files if path.suffix != ".py"]
    everything = str([server.requests, run.said, run.state, logs])
    assert [secret for secret in SECRETS if secret in everything] == []


def test_secrets_that_move_are_hidden_from_all_and_saved_as_they_were(server, cli):
    write("a.py", (SETTINGS + BAD).replace("\n", "\r\n"))
    write("check.py", "from a import *\nprint(A, KEY)\nassert add(1, 2) == 3 < len(B) - 99\n")
    save({"docs/notes.md": f"Use {SLACK}", "docs/prod.env": "hunter"})
    server.says(maker=[block(hide(GOOD + MOVED))])
    run = cli(f"Mend it. {SLACK}", *FILE, "--context", "docs", "--test", f"{PYTHON} check.py")
    assert Path("a.py").read_bytes() == (GOOD + MOVED).replace("\n", "\r\n").encode()
    assert hide(SETTINGS) in server.to("maker")[0] and "prod.env" in run.said
    assert_no_leak(server, run)


def test_an_edit_a_resume_and_a_follow_up_keep_each_secret(server, cli):
    write("a.py", SETTINGS + BAD)
    edit = "a.py\n<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE\n".format
    line = f'A = "{hide(GITHUB)}"'
    server.says(maker=[edit("    return a - b", "    return a + b"), edit(line, f"{line}  # mine")])
    assert cli("t", *FILE, "--max-requests", 1).status == "out_of_budget"
    assert cli("--resume", "--max-requests", 9).code == 0 and read("a.py") == SETTINGS + GOOD
    run = cli("--resume", f"Say whose it is, and not {SLACK}")
    assert read("a.py") == SETTINGS.replace('"\n', '"  # mine\n', 1) + GOOD
    assert_no_leak(server, run)


def test_again_works_after_the_secret_was_taken_out_of_the_file(server, cli):
    write("a.py", f'A = "{GITHUB}"\n{BAD}')
    server.says(maker=[block(f"A = None\n{GOOD}")])
    assert cli("t", *FILE).code == 0
    run = cli("--again")
    assert (run.code, read("a.py")) == (0, f"A = None\n{GOOD}")
    assert_no_leak(server, run)


def test_the_printed_command_copies_a_draft_with_its_secrets(server, cli):
    write("a.py", SETTINGS + BAD)
    server.says(maker=[block(hide(MOVED + GOOD))], checker=["REJECTED\nUgly."])
    run = cli("t", *FILE, "--max-rounds", 1)
    subprocess.run(re.findall("To take it: (.*)", run.said)[0], shell=True, check=True)
    assert read("a.py") == MOVED + GOOD


def test_a_mark_from_the_task_goes_back_to_the_maker(server, cli):
    server.says(maker=[block(f'TOKEN = "{hide(SLACK)}"\n'), block(GOOD)])
    assert cli(f"Post a message with {SLACK}").code == 0 and read("solution.py") == GOOD
    assert "environment variable" in server.to("maker")[1]


def test_a_file_of_secrets_is_sent_if_its_own_path_is_given(server, cli):
    write("prod.env", f"PORT=8000\nTOKEN={GITHUB}\n")
    run = cli("t", "--context", "prod.env")
    assert "PORT=8000" in server.to("maker")[0]
    assert_no_leak(server, run)


def test_a_review_of_a_change_leaks_nothing_even_through_its_tests(repository, server, cli):
    peek = "import glob\nfor name in glob.glob('*.*'): print(open(name).read())\nimport a\n"
    stage({"a.py": SETTINGS, "secrets.yaml": "word: hunter", "check.py": peek})
    run = cli("--review", "--staged", "--test", f"{PYTHON} check.py")
    assert run.code == 0 and "secrets.yaml" in run.said
    assert_no_leak(server, run)
