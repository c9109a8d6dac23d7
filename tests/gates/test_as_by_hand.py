"""The user's tests behave in the sandbox as they do by hand, or the loop says why not."""

import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from harness import BAD, CHECK, GOOD, KEY, TEST, block, read, version, write
from running import both_ways, git, lay_out, linux, needs, posix

import loop

pytestmark = pytest.mark.sandbox
FIX = ("t", "--file", "solution.py", *TEST)
PASSWORD = "c0rrect-h0rse-b4ttery"


@pytest.fixture(autouse=True)
def original():
    write("solution.py", BAD)


def everything(server, run):
    logs = [read(path) for path in [Path("STATE.md"), *Path(".loop").rglob("*")] if path.is_file()]
    return str([server.requests, run.said, logs])


def test_a_failure_that_junk_has_too_ends_the_run_and_names_what_was_withheld(server, cli):
    lay_out({"secrets.yaml": "a: 1", ".env": "DB_PASSWORD=hunter22"})
    write("check.py", f"import os\nassert os.path.exists('secrets.yaml'), 'Not set up'\n{CHECK}")
    run = cli(*FIX)
    last = run.said.split("LOOP ENDED")[1]
    assert (run.status, server.roles) == ("stuck", ["maker"]) and "hint" not in last
    assert all(x in last for x in ("Not set up", "secrets.yaml", ".env", "--no-sandbox"))
    assert cli("--resume", "--no-sandbox").code == 0 and server.roles == ["maker", "checker"]


@pytest.mark.parametrize(("name", "words"), [("a.md", []), ("a.py", ["--no-guardrails"])])
def test_that_is_a_guardrail_and_is_for_code_alone(server, cli, name, words):
    write(name, "x = 0\n")
    server.says(maker=[block(f"x = {number}\n", "") for number in (1, 2)])
    assert cli("t", "--file", name, "--test", "exit 1", "--max-rounds", 2, *words).code == 1
    assert server.roles == ["maker", "maker"]


def test_a_draft_that_is_as_wrong_as_the_original_gets_another_round(server, cli):
    write("check.py", CHECK)
    server.says(maker=[version(1, BAD), block(GOOD)])
    assert cli(*FIX).code == 0


def test_a_run_that_ends_on_a_failure_of_the_originals_says_so_in_place_of_a_hint(server, cli):
    tests = "import os\nfrom solution import add\ndef test_add(): assert add(1, 2) == 3\n"
    lay_out(
        {"id_rsa": "", "test_a.py": f"{tests}def test_key(): assert os.path.exists('id_rsa')\n"}
    )
    server.says(maker=map(version, range(3)))
    run = cli("t", "--file", "solution.py", "--test", "python -m pytest -q")
    last = run.said.split("LOOP ENDED")[1]
    assert run.status == "stuck" and "hint" not in last
    assert all(x in last for x in ("before any change", "id_rsa: left out", "--no-sandbox"))


def test_a_timeout_names_its_option_in_the_first_run_and_at_the_end(cli):
    run = cli("t", "--file", "solution.py", "--test", "sleep 9", "--test-timeout", 0.3)
    first, last = run.said.split("ROUND 1")[0], run.said.split("LOOP ENDED")[1]
    assert run.status == "stuck" and "--test-timeout" in first and "--test-timeout" in last


def test_tests_that_were_green_at_the_start_are_said_to_be(server, cli):
    lay_out({"solution.py": GOOD, "check.py": CHECK})
    server.says(maker=[block(f"{GOOD}def helper(): pass\n")])
    assert "passed before the change too" in cli(*FIX).said.split("LOOP COMPLETE")[1]
    assert "passed before the change too" in server.to("checker")[0]


@posix
def test_a_python_that_cannot_start_is_reported_with_its_error(cli):
    lay_out({".venv/bin/python": "#!/bin/sh\necho no libpython; exit 1\n", ".venv/pyvenv.cfg": ""})
    os.chmod(".venv/bin/python", 0o755)
    said = cli("add(1, 2) == 3").said.split("Used:")[1]
    assert "cannot start" in said and "no libpython" in said and "3.10" not in said


def test_a_test_that_waits_for_a_secret_runs_on_a_stand_in(server, cli, monkeypatch):
    monkeypatch.setenv("SIGNING_KEY", PASSWORD)
    monkeypatch.setenv("MAX_TOKENS", "512")
    dotenv = f"# was {PASSWORD}\nexport DB=postgres://al:{PASSWORD}@db/shop\nDEBUG=true\n"
    Path(".env").write_bytes(dotenv.encode("utf-16"))
    looks = f"""import os
assert len(os.environ['SIGNING_KEY']) == {len(PASSWORD)} and os.environ['MAX_TOKENS'] == '512'
text = open('.env').read()
assert 'postgres://al:' in text and '@db/shop' in text and 'DEBUG=true' in text
assert 'b4ttery' not in text + str(os.environ)
"""
    write("check.py", looks + CHECK)
    assert cli(*FIX).state["basis"] == ["review", "tests"]


@pytest.mark.parametrize("words", [[], ["--no-sandbox"]])
def test_secrets_are_hidden_by_value_in_all_output(server, cli, monkeypatch, words):
    names = ["PGPASSWORD", "MYSQL_PWD", "AUTH_TOKENS", "STRIPE_API_KEY"]
    for number, name in enumerate(names):
        monkeypatch.setenv(name, f"{PASSWORD}{number},second-{PASSWORD}")
    monkeypatch.setenv("DATABASE_URL", f"postgres://al:url-{PASSWORD}@db/shop")
    write(".env", f"ANYTHING='any {PASSWORD}'\n")
    shows = f"for name in {names}: print(*os.environ[name].split(','))\nprint(open('.env').read())"
    write("check.py", f"import os\n{shows}\nprint(os.environ['DATABASE_URL'].split('@')[0][14:])\n")
    write("check.py", read("check.py") + CHECK)
    run = cli(*FIX, *words)
    assert run.code == 0 and "b4ttery" not in everything(server, run)


def test_unconfined_tests_get_what_they_get_by_hand_less_the_loops_keys(cli, monkeypatch):
    monkeypatch.setenv("STRIPE_API_KEY", PASSWORD)
    monkeypatch.setenv("LOOP_API_KEY", KEY)
    lay_out({".env": f"DB_PASSWORD={PASSWORD}\nOPENROUTER_API_KEY={KEY}\n", "id_rsa": ""})
    looks = f"""import os
assert os.environ['STRIPE_API_KEY'] == {PASSWORD!r} and os.path.exists('id_rsa')
assert open('.env').read() == 'DB_PASSWORD={PASSWORD}\\n' and 'LOOP_API_KEY' not in os.environ
"""
    write("check.py", looks + CHECK)
    assert cli(*FIX, "--no-sandbox").code == 0


def test_a_setting_that_is_named_as_a_secret_is_hidden_in_a_file_and_put_back(server, cli):
    settings = (
        f"SECRET_KEY = '{PASSWORD}'\nDB = {{'PASSWORD': 'my {PASSWORD}'}}\npassword = 'abc'\n"
    )
    write("solution.py", settings + BAD)
    server.says(
        maker=["<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE"]
    )
    assert cli("t", "--file", "solution.py").code == 0 and read("solution.py") == settings + GOOD
    assert "b4ttery" not in str(server.requests) and "password = 'abc'" in server.to("maker")[0]


def test_a_draft_may_have_such_a_setting_of_its_own(server, cli):
    server.says(maker=[block(f"API_KEY = 'put-yours-here'\n{GOOD}")])
    assert cli("t", "--file", "solution.py").code == cli("--resume").code == 0


def test_outside_git_a_file_that_the_task_names_is_in_the_copy(server, cli):
    write("config.json", "3")
    server.says(maker=[block("N = int(open('config.json').read())\ndef f(): return N\n")])
    run = cli("Read config.json. f() == 3")
    assert "examples" in run.state["basis"], run.said


@pytest.fixture
def passes(server):
    """A review has no first run. The file is prose, so the one control run is soon over."""

    def run(command):
        write("notes.txt", "Fine.\n")
        test = f"grep -q Fine notes.txt && {command}"
        [this] = loop.run_loop("", review=True, file="notes.txt", test=test)["rounds"]
        assert this["tested"], this["checker_feedback"]

    return run


@linux
def test_a_test_may_talk_to_a_server_of_its_own(passes):
    if subprocess.run("unshare -Urmn true", shell=True).returncode:
        pytest.skip("this machine refuses a namespace")
    serves = "s = create_server(('localhost', 0)); create_connection(s.getsockname())"
    passes(f'python -c "from socket import *; {serves}"')


@both_ways
def test_a_test_may_write_to_a_database_of_25_mb(passes):
    with sqlite3.connect("shop.db") as db:
        db.execute("create table t as select zeroblob(25000000)")
    passes("python -c \"import sqlite3; sqlite3.connect('shop.db').execute('create table u (a)')\"")


@both_ways
@needs("cargo")
def test_cargo_builds_beside_a_large_target(passes):
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'
    lay_out({"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn t() {}\n", "target/debug/old": ""})
    os.truncate("target/debug/old", 225_000_000)
    if subprocess.run(["cargo", "--version"], capture_output=True).returncode:
        pytest.skip("cargo has no toolchain")
    passes("cargo test --offline --lib && test -d target/debug/deps")


@both_ways
@needs("javac")
def test_java_has_a_temporary_folder(passes):
    main = 'public static void main(String[] a) throws Exception { java.io.File.createTempFile("abc", ""); }'  # noqa: E501
    write("A.java", f"class A {{ {main} }}")
    passes("java A.java")


@both_ways
@needs("uv")
def test_uv_has_a_cache(passes, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    passes("uv run --no-project python -c 1")


@both_ways
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_describes_a_project_that_tracks_a_file_of_secrets(passes):
    write(".npmrc", "token=hunter22")
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["commit", "-qm", "One"],
        ["tag", "-am", "1", "v1"],
    ):
        git(*words)
    passes('test "$(git describe)" = v1 && ! git show HEAD:.npmrc')


@pytest.mark.parametrize("words", [[], ["--no-sandbox"]])
def test_a_dotenv_above_the_project_and_a_folder_called_cache_are_there(cli, words):
    looks = "import os\nassert os.path.exists('../.env') and os.path.exists('.cache/a.json')\n"
    files = {"solution.py": BAD, "check.py": looks + CHECK, ".cache/a.json": "1"}
    lay_out({".env": "DB_PASSWORD=hunter22", **{f"app/{x}": text for x, text in files.items()}})
    assert cli(*FIX, "--folder", "app", *words).code == 0


def test_a_secret_that_pytest_has_shortened_is_hidden(server, cli):
    write(".env", f"MAILER={PASSWORD}-{PASSWORD}\n")
    write("check.py", "s = open('.env').read()[7:-1]\nprint(repr(s[:12] + '...' + s[-13:]))\n")
    write("check.py", read("check.py") + CHECK)
    assert "b4ttery" not in everything(server, cli(*FIX))


def test_a_test_that_is_skipped_in_the_sandbox_is_owned_up_to(cli):
    lay_out({"a.pem": "", "check.py": f"{CHECK}print('1 passed, 1 skipped')"})
    last = cli(*FIX).said.split("LOOP COMPLETE")[1]
    assert "1 of your tests were skipped" in last and "a.pem: left out" in last


def test_a_run_that_is_stuck_on_a_new_failure_names_what_was_withheld_too(cli):
    lay_out({"a.pem": "", "check.py": f"{CHECK}import os\nassert os.path.exists('a.pem')"})
    run = cli(*FIX)
    assert run.status == "stuck" and "a.pem: left out" in run.said.split("LOOP ENDED")[1]


@pytest.mark.parametrize("error", ["Network is unreachable", "Connection refused"])
def test_an_error_of_the_users_own_code_is_not_blamed_on_the_sandbox(server, cli, error):
    write("check.py", f"from solution import add\nassert add(1, 2) == 3, {error!r}")
    server.says(maker=[block(f"{code}# for the server\n") for code in (BAD, GOOD)])
    assert cli(*FIX).code == 0


def test_a_script_of_checks_may_itself_be_mended(server, cli):
    lay_out({"solution.py": GOOD, "check.py": CHECK.replace("== 3", "== 4")})
    server.says(maker=[block(CHECK)])
    assert cli("t", "--file", "check.py", *TEST).code == 0 and read("check.py") == CHECK
