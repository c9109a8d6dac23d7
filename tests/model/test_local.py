"""--local: what is refused before any work, and the real engine on a very small model."""

import json
import os
import platform
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from socketserver import ThreadingTCPServer
from types import SimpleNamespace

import psutil
import pytest
from harness import ROOT, wait_for, write

import loop
from maker_checker.basics.errors import InputError
from maker_checker.model import local, weights

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
needs_engine = pytest.mark.skipif(not find_spec("mistralrs"), reason="mistralrs has no wheel here")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOP_CACHE", str(tmp_path / "cache"))
    # The engine's threads wait for each other by spinning, which crawls beside other tests.
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    monkeypatch.setenv("CANDLE_NUM_THREADS", "1")


def start(*models):
    with local.serving(*models):
        pass


def test_without_the_engine_it_says_why_and_what_else_to_do(cli, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    run = cli("t", "--local")
    assert run.code == 2 and "Apple silicon" in run.said and "OpenRouter" in run.said


def test_an_old_mac_is_told_before_any_download(cli, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "release", lambda: "23.6.0")
    monkeypatch.setattr(weights, "prepared", None)
    run = cli("t", "--local")
    assert run.code == 2 and "macOS 15" in run.said


def test_swap_that_cannot_be_measured_counts_as_none(monkeypatch):
    def fail():
        raise RuntimeError("PdhAddEnglishCounterW failed")

    with_room(monkeypatch, memory=3e9, disk=0)
    monkeypatch.setattr(psutil, "swap_memory", fail)
    weights.check_memory(1e9)
    with pytest.raises(InputError, match="3.0 GB is free"):
        weights.check_memory(2e9)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A stand-in for Hugging Face, where each file claims 3 GB. It lists what was fetched."""
    import huggingface_hub

    fetched, repo = [], tmp_path / "hub/repo"
    files = ["config.json", "model.safetensors", "modeling.py", "model.bin", "onnx/config.json"]

    def download(name, file, dry_run=False, tqdm_class=None):
        if dry_run:
            return SimpleNamespace(file_size=3e9, will_download=True)
        fetched.append(file)
        (repo / "snapshots/1").mkdir(parents=True, exist_ok=True)
        write(repo / "snapshots/1" / file, "")
        return repo / "snapshots/1" / file

    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name: files)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repo.parent))
    with_room(monkeypatch, memory=99e9, disk=99e9)
    return fetched


def with_room(monkeypatch, memory, disk):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=memory))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=disk))


def test_a_download_is_announced_takes_no_code_and_clears_a_killed_one(hub, capsys):
    Path("hub/repo/blobs").mkdir(parents=True)
    write("hub/repo/blobs/1.2.incomplete", "half")
    weights.downloaded("some/model")
    assert hub == ["config.json", "model.safetensors"] and not os.listdir("hub/repo/blobs")
    assert f"6.0 GB into {Path('hub').absolute()}" in capsys.readouterr().out


def test_of_a_repository_of_gguf_files_only_the_named_one_is_fetched(hub):
    assert weights.prepared("some/model/q4.gguf").name == "q4.gguf" and hub == ["q4.gguf"]


@pytest.mark.parametrize(
    ("memory", "disk", "words"),
    [(3e9, 99e9, "needs 4.6 GB of memory, and 3.0 GB"), (99e9, 7e9, "needs 7.7 GB of disk.*7.0")],
)
def test_too_little_room_is_refused_before_the_download(hub, monkeypatch, memory, disk, words):
    with_room(monkeypatch, memory, disk)
    with pytest.raises(InputError, match=f"(?s){words}.*OpenRouter"):
        local.prepared("some/model")
    assert not hub


@pytest.fixture
def folder():
    """A model's folder with one matrix in it."""
    np = pytest.importorskip("numpy")
    from safetensors.numpy import save_file

    Path("mine").mkdir()
    save_file({"up_proj.weight": np.zeros((4, 256), "f2")}, "mine/model.safetensors")
    write("mine/config.json", "{}")
    write("mine/modeling.py", "")
    return "mine"


@needs_engine
def test_a_conversion_that_was_stopped_starts_again(folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", lambda *_: signal_stop())
        weights.prepared(folder)
    assert not weights.place_of(folder).exists()
    made = sorted(os.listdir(weights.prepared(folder)))
    assert made == ["config.json", "model-0.uqff", "residual.safetensors"]
    assert not list(Path("cache").rglob("*.partial"))


def signal_stop():
    raise KeyboardInterrupt


@needs_engine
def test_a_folder_that_has_changed_is_converted_anew(folder):
    first = weights.prepared(folder)
    assert weights.prepared(f"./{folder}/") == first
    os.utime("mine/model.safetensors", (1, 1))
    assert weights.prepared(folder) != first


@needs_engine
@pytest.mark.parametrize(
    ("name", "words"),
    [("empty", "no safetensors files"), ("not.gguf", "could not be loaded"), ("a b", "made ready")],
)
def test_what_is_no_model_is_bad_input(name, words):
    Path("empty").mkdir()
    write("not.gguf", "text")
    with pytest.raises(InputError, match=f"(?s){words}.*OWNER/NAME"):
        start(name)
    assert not local.ENGINES


@needs_engine
def test_the_wait_for_a_first_token_is_filled_with_signs_of_life():
    from maker_checker.model import engine

    with ThreadingTCPServer(("127.0.0.1", 0), engine.Chat) as server, engine.ONE_AT_A_TIME:
        server.daemon_threads = True
        threading.Thread(target=server.handle_request).start()
        client = loop.connect(f"http://127.0.0.1:{server.server_address[1]}{engine.PATH}")
        with client.chat.send(model="m", messages=[loop.user("t")], stream=True) as chunks:
            assert next(chunks).choices[0].delta.reasoning


@needs_engine
def test_the_real_engine(monkeypatch, capfd):
    """One test, because each start of the engine takes seconds."""
    try:
        weights.downloaded(TINY)
    except Exception as error:
        pytest.skip(f"{TINY} cannot be fetched: {error}")
    write("json.py", "raise SystemExit('a file of the user was imported')")
    few = {"local": True, "model": TINY, "max_tokens": 4, "max_rounds": 1, "quiet": True}

    with local.serving(TINY) as url:
        engine = psutil.Process(local.ENGINES[0].process.pid)
        family = [engine, *engine.children()]  # on Windows, Python has a launcher
        listening = [c for p in family for c in p.net_connections() if c.status == "LISTEN"]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]

        stranger = loop.connect(url.rsplit("/", 2)[0] + "/v1")
        with pytest.raises(RuntimeError, match="403"):
            loop.call_agent(stranger, "A", "", [loop.user("Hi")], model=TINY, retries=0)

        # It makes sense, so the conversion is right. The SDK's own reader takes the chunks.
        question = [loop.user("What is the capital of France?")]
        client = loop.connect(url)
        assert "Paris" in loop.call_agent(client, "A", "", question, model=TINY, temperature=0.01)

        # From here on there is no network, and no second engine.
        monkeypatch.setattr(weights, "downloaded", None)
        monkeypatch.setattr(local, "Engine", None)
        tasks = {"short": "Write add(a, b).", "long": "word " * 9000}
        with ThreadPoolExecutor() as pool:
            short, long = pool.map(lambda k: loop.run_loop(tasks[k], folder=k, **few), tasks)
        assert short["rounds"][0]["maker_output"].endswith(loop.CUT_OFF)
        assert short["usage"]["tokens"] > 50 and url not in json.dumps(short)
        assert long["status"] == "error" and "The prompt is too long" in long["reason"]
    assert not engine.is_running() and "mistralrs" not in "".join(capfd.readouterr())

    os.remove("json.py")
    program = (
        "from maker_checker.model import local\n"
        f"with local.serving({TINY!r}): print('ready', flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, **pipes) as parent:
        assert b"ready" in parent.stdout.readline() + parent.stdout.readline()
        child = psutil.Process(parent.pid).children(recursive=True)[-1]
        parent.kill()
    wait_for(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
