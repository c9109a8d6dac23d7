"""The process that holds the sandbox. It builds the guest if need be, then runs job after job.

It is started apart from the package, and imports nothing from it. Each line that it reads names
the folder of one job.
"""

import contextlib
import importlib.util
import json
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker

WORLD = "package loop:sandbox; world sandbox { export run: func(job: string) -> string; }"
PYTEST = ("pluggy", "iniconfig", "packaging", "pygments", "_pytest", "pytest")
MAX_MEMORY = 512 << 20
MAX_STACK = 2 << 20  # the most that wasmtime allows
MAX_FILE = 64 << 20


def build(engine: Engine, compiled: Path, guest: str) -> None:
    """Make the guest, and compile it for this machine. The file appears whole or not at all."""
    work = compiled.with_suffix(".build")
    shutil.rmtree(work, ignore_errors=True)  # what a killed build left
    library = work / "lib/site-packages"
    for name in PYTEST:
        spec: Any = importlib.util.find_spec(name)
        shutil.copytree(Path(spec.origin).parent, library / name)
    os.chdir(work)
    shutil.copy(Path(spec.origin).parents[1] / "py.py", library)  # a part of pytest
    Path("sandbox_guest.py").write_text(guest, "utf-8")
    Path("world.wit").write_text(WORLD)
    os.environ["VIRTUAL_ENV"] = str(work)  # or it would go looking for the user's packages
    sys.argv[1:] = ["--quiet", "-d", "world.wit", "componentize", "sandbox_guest"]
    importlib.import_module("componentize_py").script()
    with open("compiled", "wb", buffering=0) as file:
        file.write(Component.from_file(engine, "index.wasm").serialize())
        os.fsync(file)
    os.replace("compiled", compiled)
    os.chdir("..")
    shutil.rmtree(work, ignore_errors=True)


def load(engine: Engine, compiled: Path) -> Any:
    """The guest, or None if it is missing, cut short, or made for another kind of machine."""
    with contextlib.suppress(WasmtimeError, OSError):
        if os.name == "nt":  # mapping the file into memory is not known to work there
            return Component.deserialize(engine, compiled.read_bytes())
        return Component.deserialize_file(engine, str(compiled))


def run(engine: Engine, component: Component, folder: Path) -> None:
    """Each job has a fresh interpreter, one folder, and no network or environment."""
    linker: Any = Linker(engine)
    linker.add_wasip2()
    job = (folder / "job").read_text()
    try:
        with Store(engine) as store:
            wasi = WasiConfig()
            wasi.preopen_dir(f"{folder}/root", "/")
            wasi.stdout_file, wasi.stderr_file = f"{folder}/output", f"{folder}/reports"
            store.set_wasi(wasi)
            store.set_limits(memory_size=MAX_MEMORY)
            problem = linker.instantiate(store, component).get_func(store, "run")(store, job)
    except Exception as trap:
        problem = "stack" if "call stack exhausted" in str(trap) else "ended Python abruptly"
    (folder / "problem").write_text(problem, "utf-8")
    (folder / "done").mkdir()


def serve(path: str, guest: str) -> None:
    config = Config()
    config.cranelift_opt_level, config.max_wasm_stack = "none", MAX_STACK
    engine, compiled = Engine(config), Path(path)
    if not (component := load(engine, compiled)):
        from filelock import FileLock

        with FileLock(compiled.with_suffix(".lock"), timeout=900):
            if not load(engine, compiled):  # another worker may have built it meanwhile
                build(engine, compiled, guest)
        component = load(engine, compiled) or sys.exit(f"{path} cannot be loaded")
    if sys.platform != "win32":  # the parent counts what is written, but not in a nameless file
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE, MAX_FILE))
    threading.stack_size(4 * MAX_STACK)
    folder = ""
    for line in sys.stdin:  # this ends when the parent does, however it goes
        folder = json.loads(line)
        threading.Thread(target=run, args=(engine, component, Path(folder))).start()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
