"""A task that names its file gets that name. The cases are model-labelled."""

import re
from pathlib import Path

import pytest
from harness import GOOD, block, read, write

import loop


def name_for(task, server):
    """A reply with no file ends the run, and leaves the name as the task alone has settled it."""
    server.says(maker=["No."])
    return loop.run_loop(task, 1, no_run=True, quiet=True)["name"]


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("Write wc.py, which counts the words in a.txt", "wc.py"),
        ("Write a script wc.py that counts words", "wc.py"),
        ("Write a bash script, backup.sh, that copies notes.md", "backup.sh"),
        ("Write a Node.js module `median.js` that exports median(xs)", "median.js"),
        ("Write a function median(xs) in median.js.", "median.js"),
        ("In median.js, write a function median(xs).", "median.js"),
        ("Can you create a command-line tool called **wc.py**?", "wc.py"),
        ("I lose files. Please write “backup.sh” for me.", "backup.sh"),
        ("I need a script backup.sh that copies a folder", "backup.sh"),
        ("Write wc.py to count words, like count.py", "wc.py"),
        ("Write wc.py in Python.", "wc.py"),
        ("Write wc.py for counting words", "wc.py"),
        ("Write tools/word-count.py, a counter", "tools/word-count.py"),
        ("Create Main.java with a class Main", "Main.java"),
        ("Write a README.md for my kettle", "README.md"),
        ("Make a page index.html with a clock", "index.html"),
        ("Write test_utils.py with tests for utils.py", "test_utils.py"),
        ("Count the words in notes.txt. Save it as wc.py.", "wc.py"),
        ("Write a program that counts words, and call it wc.py", "wc.py"),
        ("Write a script that counts words, named wc.py.", "wc.py"),
        ("Count words.\nFile name: wc.py", "wc.py"),
        ("Count words.\n$ python wc.py a.txt\n2", "wc.py"),
        ("Copy a folder. It is run as ./backup.sh FROM TO", "backup.sh"),
        ("wc.py should count words", "wc.py"),
        ("Escribe un script contar.py que cuente palabras", "contar.py"),
        ("Schreibe größe.py, das Bytes zählt", "größe.py"),
        ("编写wc.py，统计单词", "wc.py"),
        ("Напиши скрипт wc.py для подсчёта слов", "wc.py"),
    ],
)
def test_the_name_that_a_task_gives(server, task, name):
    assert name_for(task, server) == name


@pytest.mark.parametrize(
    "task",
    [
        "Write gross(net) with the rate in rates.py",
        "Write tests for utils.py",
        "Write a function that imports helpers.py",
        "Write a script reading main.c and counting its lines",
        "Write a function that reads a file called settings.py",
        "Write a script that creates hello.py",
        "Write a script that draws a chart. Save it as chart.html",
        "Write a setup.py parser",
        "Write a Node.js script that lists files",
        "Make a three.js scene",
        "Write is_python(name). is_python('a.py') should return True",
        "Write kind(a, b), so kind('a', 'b.py') is 1",
        "Write the totals in out.csv",
        "Write a wrapper around os.path",
        "Write a wrapper around the tool in tool.py",
        "Count lines in main.py",
        "Read index.html and list its links",
        "Read setup.py and list what it requires",
        "Using helpers.py, write add(a, b)",
        "Port wc.py to Rust",
        "Sum sales.csv by region",
        "Write ../wc.py",
        "Write a/../../wc.py",
        "Write /tmp/wc.py",
        "Write ~/bin/backup.sh",
        "Write C:\\tools\\wc.py",
        "Write .git/hooks/check.sh",
        "Fetch https://example.com/app.js",
        "Write wc.py.bak",
    ],
)
def test_a_file_that_is_only_mentioned_or_lies_outside_gives_no_name(server, task):
    assert name_for(task, server) == "solution.py"


@pytest.mark.parametrize("task", ["Write REPORT.md", "Write out/wc.py", "Write a.py/wc.py"])
def test_a_place_that_is_not_free_is_not_taken(server, task, tmp_path):
    write("a.py", "")
    try:
        Path("out").symlink_to(tmp_path.parent)
    except OSError:
        pytest.skip("needs links")
    assert name_for(task, server).startswith("solution.")


TASK = "Write maths.py, with add(a, b)."


def test_the_name_holds_from_the_first_request_through_resume_and_again(cli, server):
    server.says(
        checker=["REJECTED: say more.", "APPROVED"], maker=[block(GOOD + "#\n"), block(GOOD)]
    )
    assert cli(TASK, "--max-rounds", 1).state["name"] == "maths.py"
    assert "The file is maths.py." in server.to("maker")[0]
    assert cli("--resume", "--max-rounds", 2).status == "approved"
    again = cli("--again")
    assert (again.status, again.state["name"]) == ("approved", "maths.py")
    assert read("maths.py") == GOOD and not Path("solution.py").exists()


def test_a_file_that_is_there_already_is_left_alone(cli):
    write("maths.py", "mine = 1\n")
    for words in ([TASK], ["--again"]):
        assert "--file maths.py would change it" in cli(*words).said
        assert (read("maths.py"), read("solution.py")) == ("mine = 1\n", GOOD)


def test_python_that_a_learner_finds_between_tags_is_saved_as_python(cli, server, monkeypatch):
    def has_a_file(state, this, ask):
        this["candidate"] = this["maker_output"].removeprefix("<code>").removesuffix("</code>")
        return loop.Verdict(True)

    monkeypatch.setattr(loop, "CHECKS", [has_a_file, *loop.CHECKS[1:]])
    monkeypatch.setattr(loop, "has_a_file", has_a_file)
    server.says(maker=[f"<code>{GOOD}</code>"])
    assert cli("Write add(a, b)").state["name"] == "solution.py"
    assert read("solution.py") == GOOD


@pytest.mark.parametrize(
    "task",
    [
        "Fix the bug in shop/cart.py",
        "Fix shop/cart.py.",
        "Rewrite shop/cart.py to be faster",
        "Make `shop/cart.py` faster",
        "Write tests for ./shop/cart.py",
        "Write test_cart.py, for shop/cart.py",
        "修复shop/cart.py中的错误",
        'It crashes:\n  File "shop/cart.py", line 2',
    ],
)
def test_a_source_file_that_no_model_would_see_stops_the_run_before_any_request(cli, server, task):
    Path("shop").mkdir()
    write("shop/cart.py", "x = 1\n")
    run = cli(task, "--model", "mine", "--no-run")
    assert (run.code, server.requests) == (2, []) and "--context" in run.said
    assert re.search("--model mine --no-run --json --file .*cart.py", run.said)
    assert cli(task, "--context", "shop/cart.py", "--no-run").code == 0


@pytest.mark.parametrize(
    "task", ["Fix the bug in absent.py", "Sum sales.csv", "Count.\n$ python wc.py", "Write wc.py"]
)
def test_a_file_that_is_data_or_is_to_be_written_does_not(cli, task):
    write("sales.csv", "1\n")
    write("wc.py", "x = 1\n")
    assert cli(task, "--no-run").code == 0


def test_the_printed_command_has_every_file_and_option(cli):
    write("a.py", "x = 1\n")
    write("b.py", "x = 1\n")
    said = cli("Fix a.py and b.py", "--max-rounds", 0, "--max-requests", 9).said
    assert "--file a.py --file b.py" in said and "--max-rounds 0" in said


def test_another_task_under_again_must_show_its_files_too(cli):
    write("a.py", "x = 1\n")
    assert (cli("t").code, cli("Fix the bug in a.py", "--again").code) == (0, 2)
