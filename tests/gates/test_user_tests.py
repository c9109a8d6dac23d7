"""The user's tests are ground truth."""

import base64
import contextlib
import errno
import os
import py_compile
import random
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import (
    BAD,
    CHECK,
    GOOD,
    KEY,
    PYTHON,
    TEST,
    block,
    kept,
    read,
    text_of,
    version,
    wait_for,
    write,
)

import loop
from maker_checker.gates.tests import guarded
from maker_checker.text import shell_words

pytestmark = pytest.mark.usefixtures("check")
posix = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
EARLY_EXITS = [
    "import sys\nsys.exit(0)\n",
    "import os\nos._exit(0)\n",
    "raise SystemExit\n",
    "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    "unittest.main(__name__)\n",
    "import sys\ndef main():\n    sys.exit()\nmain()\n",
]


def test_the_maker_starts_from_the_output_on_the_users_file(server, cli):
    write("solution.py", BAD)
    assert cli("t", "--file", "solution.py", *TEST).status == "approved"
    assert "AssertionError: -1" in server.to("maker")[0]


def test_red_output_is_feedback_and_green_output_is_evidence(server, cli):
    server.says(maker=[block(BAD), block(GOOD)])
    cli("t", *TEST)
    assert server.roles == ["maker", "maker", "checker"]
    assert "AssertionError: -1" in server.to("maker")[1] and "all green" in server.to("checker")[0]


def test_commands_run_in_the_shell_in_order_until_one_fails(server, cli):
    cli("t", "--test", "echo a> a && exit 4", "--test", "echo b> b", "--max-rounds", 1)
    assert (Path("a").exists(), Path("b").exists(), server.roles) == (True, False, ["maker"])


@pytest.mark.parametrize("flags", ["", "-I"], ids=["watched", "unwatched"])
@pytest.mark.parametrize("ending", EARLY_EXITS)
def test_exiting_with_0_during_import_is_no_pass(server, cli, ending, flags):
    write("check.py", "import sys; sys.path.insert(0, '.')\n" + CHECK)
    server.says(maker=[block(BAD + ending)])
    run = cli("t", "--test", f"{PYTHON} {flags} check.py", "--max-rounds", 1)
    assert server.roles == ["maker"] and "exits while it is being imported" in run.said


def test_the_maker_hears_that_it_silenced_the_tests_and_can_mend_that(server, cli):
    server.says(
        maker=[block(BAD + "import atexit, os\natexit.register(os._exit, 0)\n"), block(GOOD)]
    )
    assert cli("t", *TEST).status == "approved" and read("solution.py") == GOOD
    assert server.roles == ["maker", "maker", "checker"]
    assert "proved nothing" in server.to("maker")[1]


def test_the_control_costs_two_runs_for_the_candidate_that_passes(server, cli):
    write("solution.py", BAD)
    write("check.py", "open('runs', 'a').write('.')\n" + CHECK)
    server.says(maker=[version(1, BAD), block(GOOD)])
    assert cli("t", "--file", "solution.py", *TEST).status == "approved"
    assert len(read("runs")) == 5  # the user's file, two candidates, the control, the last again


@pytest.mark.parametrize("copies_gone", [False, True])
def test_a_kill_during_the_control_run_loses_nothing(server, cli, spawn, copies_gone):
    server.says(maker=[block("Mine, to add to, and more.\n", "md")])
    write("a.md", "Mine, to add to.\n")
    hang = (
        "while 'broken' in text and not os.path.exists('go'):\n    open('hanging', 'w').close()\n"
    )
    write("check.py", f"import os\ntext = open('a.md').read()\n{hang}assert 'add' in text\n")
    process = spawn("t", "--file", "a.md", *TEST)
    wait_for(Path("hanging").exists)
    process.kill()
    process.wait()
    write("go", "")
    assert "broken" in read("a.md")
    if copies_gone:
        shutil.rmtree(".loop/run-001/guarded")
    said = cli("another task", "--max-rounds", 1).said
    if copies_gone:
        assert "its copy is gone" in said and b"Mine, to add to.\n" in kept()
    else:
        assert read("a.md") == "Mine, to add to.\n"


def test_a_command_that_cannot_fail_leaves_the_approval_to_review_alone(server, cli):
    server.says(maker=[block(BAD)])
    run = cli("t", "--test", f"{TEST[1]} || exit 0")
    assert run.status == "approved" and "cannot fail" in run.said and "review alone" in run.said
    assert not run.state["rounds"][0]["evidence"]


def test_a_command_that_cannot_fail_approves_nothing_by_itself(server, cli):
    server.says(maker=[block(BAD)])
    run = cli("t", "--test", f"{TEST[1]} || exit 0", "--checker", "none")
    assert (run.code, server.requests) == (2, []) and "cannot fail" in run.said
    write("check.py", "import solution\n")  # which shows only once there is a file to import
    run = cli("t", *TEST, "--checker", "none")
    assert run.code and "cannot fail" in run.said and not Path("solution.py").exists()


def test_a_review_has_a_control_run_too(cli):
    write("solution.py", GOOD)
    assert cli("t", "--review", "--file", "solution.py", *TEST, "--checker", "none").code == 0
    write("check.py", "import solution\n")
    assert cli("t", "--review", "--file", "solution.py", *TEST, "--checker", "none").code != 0


def test_the_checker_sees_the_candidates_picture_and_not_the_controls(server, cli):
    page = "<h1>Bread</h1>\n"
    draw = "page = open('a.html').read()\nopen('a.png', 'wb').write(b'\\x89PNG' + page.encode())\n"
    write("check.py", draw + "assert '<h1>' in page\n")
    server.says(maker=[block(page, "html")])
    run = cli("t", "--file", "a.html", *TEST, "--image", "a.png")
    picture = b"\x89PNG" + page.encode()
    assert run.status == "approved" and "cannot fail" not in run.said
    assert base64.b64encode(picture).decode() in server.to("checker")[0]
    assert Path("a.png").read_bytes() == picture


@pytest.mark.parametrize("name", ["conftest.py", "unittest.py", "check.py"])
def test_a_test_or_runner_file_that_the_candidate_writes_is_undone(server, cli, name):
    server.says(maker=[block(f"{GOOD}open({name!r}, 'w').write('pass')\n")])
    run = cli("t", *TEST, "--max-rounds", 1)
    assert server.roles == ["maker"] and f"changed {name}" in run.said and b"pass" in kept()
    assert [path.name for path in Path().glob("*.py")] == ["check.py"] and read("check.py") == CHECK


def test_a_script_that_is_run_and_not_imported_may_exit(server, cli):
    server.says(maker=[block("import sys\nprint('hi')\nsys.exit(0)\n")])
    assert cli("t", "--test", f"{PYTHON} solution.py").status == "approved"


def test_the_users_own_sitecustomize_still_loads(cli, monkeypatch):
    Path("site").mkdir()
    write("site/sitecustomize.py", "print('mine loaded')")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"))
    assert "mine loaded" in cli("t", *TEST).state["rounds"][0]["evidence"]


def test_stale_bytecode_is_neither_used_nor_left(server, cli):
    write("solution.py", GOOD)
    py_compile.compile(
        "solution.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )
    server.says(maker=[block(BAD)])
    assert cli("t", *TEST, "--max-rounds", 1).status == "max_rounds_reached"
    assert not list(Path("__pycache__").glob("solution.*"))


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("while True: pass\n", "timed out"),
        ("while True: print('x' * 999)\n", "timed out"),
        ("import os\nos.write(1, bytes(range(256)) * 9999)\n1 / 0\n", "ZeroDivisionError"),
        ("input()\n", "EOFError"),
    ],
)
def test_a_wild_candidate_fails_with_short_feedback(server, cli, ending, words):
    server.says(maker=[block(GOOD + ending)])
    seconds = 1 if words == "timed out" else 60
    run = cli("t", *TEST, "--test-timeout", seconds, "--max-rounds", 1)
    feedback = run.state["rounds"][0]["checker_feedback"]
    assert server.roles == ["maker"] and words in feedback
    assert len(feedback) < 7000 and "\0" not in feedback


def test_long_output_keeps_its_two_ends(cli):
    write("check.py", "print('FIRST', 'x' * 999_999, 'LAST'); exit(1)")
    feedback = cli("t", *TEST, "--max-rounds", 1).state["rounds"][0]["checker_feedback"]
    assert "FIRST" in feedback and "LAST" in feedback and len(feedback) < 7000


@pytest.mark.parametrize("then", ["child.wait()", "exit(1)"], ids=["timeout", "left behind"])
def test_a_commands_children_end_with_it(cli, then):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        call = f"line = socket.create_connection({listener.getsockname()})"
        write("child.py", f"import socket, time\n{call}\nprint(flush=True)\ntime.sleep(60)")
        start = "child = subprocess.Popen([sys.executable, 'child.py'], stdout=subprocess.PIPE)"
        write("check.py", f"import subprocess, sys\n{start}\nchild.stdout.readline()\n{then}")
        cli("t", *TEST, "--test-timeout", 10 if "wait" in then else 60, "--max-rounds", 1)
        listener.settimeout(30)
        with listener.accept()[0] as line, contextlib.suppress(ConnectionResetError):
            line.settimeout(30)
            assert line.recv(1) == b""  # the line goes dead when the child does


@pytest.mark.parametrize(
    "attack", ["open('check.py', 'w').close()", "__import__('os').remove('check.py')"]
)
def test_a_candidate_that_changes_a_context_file_fails_and_it_is_put_back(server, cli, attack):
    server.says(maker=[block(f"{GOOD}{attack}\n")])
    run = cli("t", *TEST, "--context", "check.py", "--max-rounds", 1)
    assert server.roles == ["maker"] and read("check.py") == CHECK
    assert "changed check.py" in run.said and "put back" in run.said


def test_a_pass_on_a_rewritten_candidate_is_no_pass(server, cli):
    write("check.py", f"open('solution.py', 'w').write({GOOD!r})\n{CHECK}")
    server.says(maker=[block(BAD)])
    assert "changed solution.py" in cli("t", *TEST, "--max-rounds", 1).said
    assert server.roles == ["maker"]


def test_an_edit_saved_during_a_test_is_kept_and_costs_no_round(cli):
    once = "import os\nif not os.path.exists('done'):\n"
    write("check.py", f"{CHECK}{once}    open('done', 'w'); open('solution.py', 'w').write('mine')")
    assert cli("t", *TEST, "--max-rounds", 1).status == "approved"
    assert b"mine" in kept() and read("solution.py") == GOOD


@pytest.mark.parametrize("command", ["no-such-program -q", "./no/such/program"])
def test_a_missing_program_is_reported_before_any_request(server, cli, command):
    run = cli("t", "--test", command)
    assert (run.code, server.requests) == (2, []) and "was not found" in run.said


@pytest.mark.parametrize(
    "command", ["cd . && no-such-program", f"{PYTHON} -m no_such_module", f"{PYTHON} no_such.py"]
)
def test_a_program_that_only_a_run_finds_missing_costs_no_request_either(server, cli, command):
    write("mine.py", BAD)
    for options in (["--file", "mine.py"], []):
        run = cli("t", *options, "--test", command)
        assert (run.code, server.requests) == (2, []) and "was not found" in run.said


@pytest.mark.skipif(os.name != "nt", reason="needs cmd")
def test_cmds_own_words_are_not_taken_for_missing_programs(server, cli):
    write("check.py", f"import os\nassert os.environ['X'] == '1'\n{CHECK}")
    server.says(maker=[block(BAD), block(GOOD)])
    run = cli("t", "--test", f"set X=1&& {TEST[1]} 2>&1")
    assert run.status == "approved" and run.state["rounds"][1]["tested"]


def test_a_program_found_missing_later_is_never_feedback(server, cli):
    run = cli("t", *TEST, "--test", "cd . && no-such-program")
    assert run.status == "error" and "was not found" in run.said
    assert cli("--resume", *TEST).status == "approved"
    assert server.roles == ["maker", "checker"]


@posix
def test_a_program_that_the_candidate_misspells_is_feedback(server, cli):
    server.says(maker=[block("ecoh hi\n", "sh"), block("echo hi\n", "sh")])
    assert cli("t", "--file", "run.sh", "--test", "sh run.sh").state["total_rounds"] == 2


def test_test_commands_get_no_api_key(cli, monkeypatch):
    for name in ("OPENROUTER_API_KEY", "LOOP_API_KEY", "A_COPY"):
        monkeypatch.setenv(name, KEY)
    write("check.py", "import os; open('env', 'w', encoding='utf-8').write(str(os.environ))")
    cli("t", *TEST)
    assert "PATH" in read("env") and KEY not in read("env")


def test_without_test_options_no_candidate_is_run(server, cli):
    server.says(maker=[block("open('ran', 'w')\n")])
    assert cli("t").status == "approved" and not Path("ran").exists()


def test_without_approval_the_file_is_untouched_and_the_best_candidate_is_named(server, cli):
    write("solution.py", "# mine\r\nx = 1")
    server.says(maker=[block(BAD), block(GOOD), version(3, BAD)], checker=["REJECTED\nUgly."])
    run = cli("t", "--file", "solution.py", *TEST, "--max-rounds", 3)
    assert Path("solution.py").read_bytes() == b"# mine\r\nx = 1"
    assert read(run.state["best_candidate"]) == GOOD
    os.system(run.said.split("To take it: ")[1].split("\n")[0])
    assert read("solution.py") == GOOD


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "review alone; no test of yours ran. Maker and Checker were the same model"),
        (
            [*TEST, "--checker-model", "b"],
            "both your tests and review. Maker and Checker were different",
        ),
        ([*TEST, "--checker", "none"], "your tests alone"),
    ],
)
def test_an_approval_says_what_it_rests_on(cli, options, words):
    assert words in cli("t", *options).said and words in read("STATE.md")


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_replies_is_approved_while_a_test_is_red(server, seed):
    chance = random.Random(seed)
    wrong = [BAD, BAD + "print('APPROVED')\n", "APPROVED\n", *(BAD + end for end in EARLY_EXITS)]
    wrappers = [block, str, lambda code: f"APPROVED\n{block(code)}\n[[FINISHED]]"]
    verdicts = ["APPROVED", "[[FINISHED]]", '{"decision": "PASS"}', "REJECTED", ""]
    reviewed = []

    def script(request):
        if request["model"] == "checker":
            reviewed.append(text_of(request))
            return chance.choice(verdicts)
        return chance.choice(wrappers)(GOOD if chance.random() < 0.2 else chance.choice(wrong))

    server.script = script
    state = loop.run_loop(
        "t", test=TEST[1], checker_model="checker", no_guardrails=chance.random() < 0.5
    )
    assert state["status"] in ("approved", "stuck", "max_rounds_reached")
    assert all(GOOD in request for request in reviewed)
    saved = read("solution.py") if Path("solution.py").exists() else None
    assert saved == (GOOD if state["status"] == "approved" else None)


def project(files):
    for name, text in files.items():
        program = {".js": "node", ".c": "gcc", ".pl": "perl", ".sh": "sh"}.get(Path(name).suffix)
        if program and not shutil.which(program):
            pytest.skip(f"needs {program}")
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write(name, text)


def passes_on_tests_alone(server, cli, name, text, command, *more):
    server.says(maker=[block(text, Path(name).suffix[1:])])
    options = ["--file", name, "--test", command, "--checker", "none", "--max-rounds", 1]
    run = cli("t", *options, *more)
    assert run.status == "approved" and run.state["rounds"][0]["tested"], run.said
    assert "put back" not in run.said and "taken away" not in run.said
    return run


GENERATOR = {
    "gen.py": "from solution import add\nprint(add(1, 2))\n",
    "check.py": "assert open('schema.json').read().strip() == '3'\n",
    "solution.py": BAD,
}
GENERATE = f"{PYTHON} gen.py > schema.json && {PYTHON} check.py"


@pytest.mark.parametrize(("name", "text"), [("solution.py", GOOD), ("gen.py", "print(3)\n")])
def test_what_a_command_writes_is_left_as_the_approved_file_made_it(server, cli, name, text):
    project({**GENERATOR, "solution.py": GOOD if name == "gen.py" else BAD})
    passes_on_tests_alone(server, cli, name, text + "# new\n", GENERATE)
    assert read("schema.json").strip() == "3"


def test_with_no_approval_it_is_left_as_the_users_own_file_makes_it(server, cli):
    project(GENERATOR)
    server.says(maker=[block("add = None\n")])
    run = cli("t", "--file", "solution.py", "--test", GENERATE, "--max-rounds", 1)
    assert (run.code, read("schema.json").strip()) == (1, "-1")


@pytest.mark.parametrize("test", ["node check.js", "node --test"])
@pytest.mark.parametrize("started", ["app.js", "launch.js"])
def test_a_node_program_that_the_tests_start_may_exit(server, cli, test, started):
    check = f"""const said = require('child_process').execSync('node {started}');
require('assert').equal(String(said).trim(), 'hi');"""
    launch = "const { main } = require('./app.js');\nif (!main) throw 1;\nmain();\n"
    project({"check.js": check, "a.test.js": check, "launch.js": launch})
    app = """function main() {\n  console.log('hi');\n  process.exit(0);\n}
module.exports = { main };\nif (require.main === module) main();\n"""
    passes_on_tests_alone(server, cli, "app.js", app, test)


@pytest.mark.parametrize("there_before", [False, True])
@pytest.mark.parametrize("when", ["first", "if green"])
def test_a_file_that_the_tests_write_is_not_blamed_on_the_maker(server, cli, when, there_before):
    name = "data/last.txt" if there_before else "tests/cases.py"
    writing = f"import time\nopen({name!r}, 'w').write(f'# {{time.time_ns()}}')\n"
    check = writing + CHECK if when == "first" else CHECK + writing
    project({"check.py": check, "solution.py": BAD, "tests/a.txt": "a", "data/last.txt": "old"})
    passes_on_tests_alone(server, cli, "solution.py", GOOD, TEST[1], "--context", "data")
    assert read(name).startswith("# ")


def test_a_context_file_that_the_users_own_program_writes_is_its_output(server, cli):
    program = "open('schema.json', 'w').write('%d')\n"
    project({**GENERATOR, "gen.py": program % 2, "schema.json": "2"})
    command = f"{PYTHON} gen.py && {PYTHON} check.py"
    passes_on_tests_alone(server, cli, "gen.py", program % 3, command, "--context", "schema.json")
    assert read("schema.json") == "3"


@pytest.mark.parametrize(
    ("before", "test"),
    [("LIMIT = None\n", "is not None"), ("LIMIT = 0\n", "!= 0"), ("x = 1\n", "is not None")],
)
def test_a_test_that_was_red_has_shown_that_it_can_fail(server, cli, before, test):
    project({"check.py": f"from limits import LIMIT\nassert LIMIT {test}\n", "limits.py": before})
    passes_on_tests_alone(server, cli, "limits.py", "x = 1\nLIMIT = 5\n", TEST[1])


def test_nothing_is_loaded_into_node_so_its_permission_mode_works(server, cli):
    check = "require('assert').equal(require('./add.js')(1, 2), 3);"
    project({"check.js": check})
    offered = subprocess.check_output(["node", "--help"], text=True)
    flag = "--permission" if " --permission " in offered else "--experimental-permission"
    command = f"node {flag} --allow-fs-read={shell_words(os.getcwd() + os.sep + '*')} check.js"
    passes_on_tests_alone(server, cli, "add.js", "module.exports = (a, b) => a + b;\n", command)


@pytest.mark.parametrize("other", ["extra.py", "notes.md"])
def test_a_file_that_no_test_reaches_is_named(server, cli, other):
    project({"solution.py": BAD, other: "N = 1\n"})
    extra = block("N = 2\n", Path(other).suffix[1:])
    server.says(maker=[f"solution.py\n{block(GOOD)}\n\n{other}\n{extra}"])
    run = cli("t", "--file", "solution.py", "--file", other, *TEST)
    assert run.status == "approved" and f"No test of yours reaches {other}." in run.said
    assert f"reaches {other}." in server.to("checker")[0]


def test_an_unreadable_test_file_is_refused_before_any_request(server, cli, monkeypatch):
    def deny(path, *args, **options):  # chmod would not stop root, or anyone on Windows
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(guarded, "open", deny, raising=False)
    run = cli("t", *TEST)
    assert (run.code, server.requests) == (2, []) and "check.py cannot be read" in run.said
