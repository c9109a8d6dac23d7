"""What confined code can and cannot do. It is aimed only at files and sockets made here."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from harness import ROOT, wait_for
from running import both_ways, lay_out, linux, needs, posix, python, runner_for

from maker_checker.execute import contents
from maker_checker.execute import runner as module
from maker_checker.execute.runner import Runner
from maker_checker.gates.refusals import refusal_in

sandbox = pytest.mark.sandbox
HAS_CONSENT = Runner.has_consent  # where there is no sandbox, conftest.py gives it for us


@sandbox
@both_ways
def test_the_users_files_are_out_of_reach_and_that_is_neither_a_pass_nor_a_fault():
    lay_out("private.txt project/.env project/id_rsa project/a.py project/data.csv", "project")
    os.symlink("../private.txt", "link.py")
    private, env, real = map(os.path.abspath, ["../private.txt", ".env", "a.py"])
    attempts = {
        f"open({private!r})": "--no-sandbox",
        f"open({env!r})": "--no-sandbox",
        f"open({real!r}, 'w')": "--no-sandbox",
        f"import os; os.remove({private!r})": "--no-sandbox",
        "open('link.py')": "--no-sandbox",
        "open('id_rsa')": "id_rsa",
        "open('data.csv')": "--context",
    }
    with runner_for("a.py") as runner:
        for code, words in attempts.items():
            outcome = python(runner, code)
            assert not outcome.passed and words in refusal_in(runner, outcome.output), code
    assert Path(private).exists() and Path(real).read_text()


def test_a_drafts_own_errors_stay_its_own():
    errors = [
        "PermissionError: Permission denied",
        "PermissionError: [Errno 13] Permission denied: 'read_only.txt'",
        "PermissionError: [Errno 13] Permission denied: '/made/up/by/a/mock'",
        "/bin/sh: 1: ./run.sh: Permission denied",
        "/bin/sh: 1: cannot open typo.txt: No such file",
        "FileNotFoundError: [Errno 2] No such file or directory: 'typo.csv'",
        "git: error: couldn't create cache file '/tmp/xcrun_db-a1' (errno=Operation not permitted)",
        "ConnectionError: the network is down",
    ]
    with runner_for() as runner:
        assert python(runner, "exit(3)")[:4] == (False, "", "failed with exit code 3", 3)
        assert not any(refusal_in(runner, error) for error in errors)
        assert runner.run(["no-such-program"], {}, 60).code == 127


@sandbox
@both_ways
def test_no_socket_can_be_reached(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp,
        socket.create_server("stream", family=socket.AF_UNIX),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as letters,
        runner_for() as runner,
    ):
        udp.bind(("127.0.0.1", 0))
        letters.bind("letters")
        for attempt in (
            f"create_connection({tcp.getsockname()})",
            f"socket(AF_UNIX).connect('{tmp_path}/stream')",
            f"socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '{tmp_path}/letters')",
        ):
            assert not python(runner, f"from socket import *; {attempt}").passed, attempt
        python(runner, f"from socket import *; socket(2, 2).sendto(b'x', {udp.getsockname()})")
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)


@sandbox
@both_ways
def test_it_cannot_read_the_variables_of_the_program_that_watches_it():
    with runner_for() as runner:
        assert not python(runner, "import os; open(f'/proc/{os.getppid()}/environ').read()").passed


@sandbox
@linux
@both_ways
def test_what_runs_unasked_changes_no_mode_or_date_of_the_users(monkeypatch):
    lay_out("private.txt project/a.py project/venv/pyvenv.cfg project/data/big", "project")
    monkeypatch.setattr(contents, "LARGE", 10)
    paths = [Path(x).resolve() for x in ("../private.txt", "venv", "venv/pyvenv.cfg", "data/big")]
    paths[0].chmod(0o600)
    before = [(path.stat().st_mode, path.stat().st_mtime) for path in paths]
    with runner_for("a.py", has_tests=True) as runner:
        runner.run(f"chmod -R 644 * {paths[0]}; touch -c -d 2001-01-01 {paths[0]} data/*", {}, 60)
    assert [(path.stat().st_mode, path.stat().st_mtime) for path in paths] == before


EVERYDAY = """import asyncio, mimetypes, multiprocessing, pathlib, sqlite3, sys, tempfile
if __name__ == '__main__':
    asyncio.run(asyncio.sleep(0))
    with multiprocessing.Pool(1) as pool:
        print(pool.map(abs, [-1]), mimetypes.guess_type('a.html')[0], input())
    sqlite3.connect(tempfile.mktemp()).execute('create table t (a)')
    (pathlib.Path.home() / '.todo').write_text('')
"""


@pytest.mark.parametrize(
    ("command", "text", "said"),
    [
        ("echo typed| python a", EVERYDAY, "[1] text/html typed"),
        pytest.param("bash a", "cat <(echo hi) > /dev/stdout", "hi", marks=[posix, needs("bash")]),
        pytest.param("node a", "console.log(1 + 1)", "2", marks=needs("node")),
        pytest.param("gcc -xc a && ./a.out", "int main() {}", "", marks=[posix, needs("gcc")]),
    ],
    ids=["python", "bash", "node", "gcc"],
)
def test_everyday_tools_work(command, text, said):
    with runner_for() as runner:
        assert runner.run(command, {"a": text}, 60)[:3] == (True, said, "")
    assert not (Path.home() / ".todo").exists()


def test_the_users_own_sitecustomize_still_loads(monkeypatch):
    lay_out({"site/sitecustomize.py": "import sys; sys.mine = 'loaded'"})
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"))
    with runner_for() as runner:
        assert python(runner, "import sys; print(sys.mine)").output == "loaded"


def test_time_and_output_are_bounded_and_a_report_outlives_a_timeout():
    flood = "import os; os.write(1, b'FIRST' + bytes(range(256)) * 9999 + b'\\x1b[31mLAST')"
    note = (
        "import os, time, mine; open(os.environ['LOOP_SCRATCH'] + '/report', 'w').write('so far')"
    )
    with runner_for() as runner:
        said = python(runner, flood).output
        assert said.startswith("FIRST") and said.endswith("LAST") and len(said) <= 200_000
        assert "\0" not in said and "\x1b" not in said
        for seconds in (1, 5, 25):  # a busy machine may need that long to start Python
            slow = python(runner, f"{note}; time.sleep(600)", {}, seconds, scratch={"mine.py": ""})
            if slow.report:
                break
    assert slow == (False, "", f"timed out after {seconds} s", None, "so far")


@sandbox
@linux
def test_memory_and_files_are_bounded():
    with runner_for() as runner:
        assert "MemoryError" in python(runner, "bytes(5 << 30)").output
        assert "File too large" in python(runner, "open('a', 'w').truncate(2 << 30)").output


def sleepers(mark):
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if (each.info["cmdline"] or [""])[-1] == str(mark)]


def daemon(mark, then=""):
    """Code that starts a process which leaves its session, as a server does."""
    words = [sys.executable, "-c", "import time; time.sleep(60)", str(mark)]
    return f"import subprocess, time\nsubprocess.Popen({words}, start_new_session=True)\n{then}"


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS lets nobody adopt an orphan")
@pytest.mark.parametrize("no_sandbox", [False, True])
def test_nothing_outlives_a_command_even_when_the_clock_ends_it(tmp_path, no_sandbox):
    def tick():
        if waiting and sleepers(tmp_path):
            raise KeyboardInterrupt

    with runner_for(no_sandbox=no_sandbox, tick=tick) as runner:
        waiting = False
        assert python(runner, daemon(tmp_path)).passed and not sleepers(tmp_path)
        waiting = True
        with pytest.raises(KeyboardInterrupt):
            python(runner, daemon(tmp_path, "time.sleep(60)"))
        assert not sleepers(tmp_path)


@linux
def test_nothing_outlives_a_loop_that_is_killed(tmp_path):
    code = "from running import *\n"
    code += f"python(runner_for(), {daemon(tmp_path, 'time.sleep(60)')!r}, consented=True)"
    paths = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])}
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | paths) as loop:
        wait_for(lambda: sleepers(tmp_path))
        loop.send_signal(signal.SIGKILL)
    wait_for(lambda: not sleepers(tmp_path))


@sandbox
def test_the_probe_finds_a_sandbox_that_leaks(monkeypatch):
    monkeypatch.setattr(Runner, "has_consent", HAS_CONSENT)
    monkeypatch.setattr(module, "DEVICES", [*module.DEVICES, os.environ["TMPDIR"]])
    with runner_for() as runner:
        outcome = python(runner, "print('ran')")
    assert outcome[:2] == (None, "") and "could still read a file outside" in outcome.problem


@pytest.fixture
def old_kernel(monkeypatch):
    def refuse(self):
        raise module.NoSandbox("no Landlock")

    monkeypatch.setattr(Runner, "has_consent", HAS_CONSENT)
    monkeypatch.setattr(Runner, "look_for_packages", refuse)


def test_with_no_sandbox_nothing_runs_unasked_but_the_users_own_command(old_kernel, tmp_path):
    mark = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with runner_for() as runner:
        outcome = python(runner, mark)
        assert outcome.passed is None and not Path("ran").exists()
        assert "no Landlock" in outcome.problem and "--no-sandbox" in outcome.problem
        assert python(runner, mark, consented=True).passed and Path("ran").exists()
        assert python(runner, mark).passed is None


@pytest.mark.parametrize(("answer", "passed"), [("y", True), (" Yes", True), ("", None)])
def test_a_person_is_asked_once(old_kernel, monkeypatch, capsys, answer, passed):
    monkeypatch.setattr("builtins.input", [answer].pop)
    with runner_for(may_ask=True) as runner:
        assert [python(runner, "").passed for _ in range(2)] == [passed, passed]
    assert capsys.readouterr().err.count("with your rights") == 1


@posix
def test_without_nono_there_is_no_sandbox(monkeypatch):
    monkeypatch.setattr(Runner, "has_consent", HAS_CONSENT)
    lay_out({"absent/nono_py.py": "raise ModuleNotFoundError(name='nono_py')"})
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("absent"))
    with runner_for() as runner:
        assert python(runner, "").passed is None and "3.10 to 3.14" in runner.why_not
