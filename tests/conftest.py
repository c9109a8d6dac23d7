"""Every test has an empty folder and no keys. Those that need one get a server on loopback.

The scripted replies, here and in cases/, are model-labelled. No test measures time. Two sets run
only on request: model/test_real_model.py, with LOOP_TEST_BASE_URL and LOOP_TEST_MODEL set, and
examples/test_benchmarks.py, with LOOP_TEST_BENCHMARKS=1 and the package human-eval.
"""

import functools
import json
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from harness import CHECK, KEY, ROOT, Server, first_round, write

import loop
from maker_checker.basics.place import Place, working_in
from maker_checker.execute import runner as runner_module
from maker_checker.execute.runner import Runner
from maker_checker.execute.supplies import Supplies

# A shell's background jobs ignore Ctrl-C, and the programs that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Each new client reads all the certificates, which takes longer than most tests.
ssl.create_default_context = functools.cache(ssl.create_default_context)


@functools.cache
def why_no_sandbox():
    with tempfile.TemporaryDirectory() as folder, working_in(Place(Path(folder), quiet=True)):
        runner = Runner(Supplies([], [], has_tests=False), dict)
        with runner:
            runner.run([sys.executable, "-c", ""], {}, 60)
        return runner.why_not


@pytest.fixture(autouse=True)
def sandbox_or_consent(request, monkeypatch):
    """Where there is no sandbox, its own tests are skipped, and the others do without it."""
    if why_no_sandbox():
        if request.node.get_closest_marker("sandbox"):
            pytest.skip(why_no_sandbox())
        monkeypatch.setattr(Runner, "has_consent", lambda self: True)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "OPENROUTER_API_KEY",
        "LOOP_API_KEY",
        "LOOP_MODEL",
        "NO_COLOR",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # for each pytest that a run starts
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("LOOP_BASE_URL", "http://127.0.0.1:0/v1")  # so that no request can go astray


@pytest.fixture(params=["with a namespace", "without"])
def namespace_or_none(request, monkeypatch):
    """Where Linux refuses a namespace, the launcher's call for one fails. So it does here."""
    if request.param == "without":
        real = runner_module.source_of
        monkeypatch.setattr(
            runner_module, "source_of", lambda x: real(x).replace("0x50020000", "-1")
        )


@pytest.fixture
def server(empty_folder, monkeypatch):
    with Server() as server:
        monkeypatch.setenv("LOOP_BASE_URL", server.url)
        yield server


@pytest.fixture
def check():
    """The user's test: check.py, which harness.TEST runs."""
    write("check.py", CHECK)


@pytest.fixture
def waits(monkeypatch):
    """The waits before retries, recorded in place of being slept."""
    seconds, sleep = [], time.sleep
    monkeypatch.setattr(
        time, "sleep", lambda wait: sleep(wait) if wait < 1 else seconds.append(wait)
    )
    return seconds


@pytest.fixture
def cli(server, monkeypatch, capsys, waits):
    """Run the command line in this process."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["loop.py", *map(str, words), "--json"])
        try:
            code = loop.main()
        except SystemExit as stop:
            code = stop.code
        out, said = capsys.readouterr()
        state = json.loads(out) if out else {}
        assert not said.count("A mistake in the code"), said
        return SimpleNamespace(code=code, said=said, state=state, status=state.get("status"))

    return run


@pytest.fixture
def spawn(server):
    """Start one of the project's scripts as a process of its own."""
    processes = []

    def start(*words, script="loop.py", **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        command = [sys.executable, str(ROOT / script), *map(str, words)]
        processes.append(subprocess.Popen(command, **{**pipes, **options}))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()


@pytest.fixture
def script(spawn):
    """Run one of the project's scripts to its end."""

    def run(name, *words, **options):
        process = spawn(*words, script=name, **options)
        said = process.communicate(timeout=300)[0]
        return SimpleNamespace(code=process.returncode, said=said)

    return run


@pytest.fixture
def as_host(server, monkeypatch):
    """Every request, whatever its address, goes to the server on loopback."""
    send = httpx.HTTPTransport.handle_request

    def rerouted(transport, request):
        request.url = httpx.URL(f"{server.url}/chat/completions")
        return send(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", rerouted)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("LOOP_BASE_URL")
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    monkeypatch.setattr(loop, "MODEL", "some/default:free")


@pytest.fixture
def fault_in(server):
    """What the Maker is told of a draft before anything is run or reviewed, or ""."""

    def feedback(name, text, original=""):
        reply = "````\n" + text.removesuffix("\n") + "\n````"
        return first_round(server, reply, {name: original})["checker_feedback"]

    return feedback
