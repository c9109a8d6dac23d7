"""What the example jobs share: run loop.py on a scratch copy of their inputs."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parent
LOOP = EXAMPLES.parent / "loop.py"

State = dict[str, Any]
PYTHON = (
    subprocess.list2cmdline([sys.executable]) if os.name == "nt" else shlex.quote(sys.executable)
)
PYTEST = f"{PYTHON} -m pytest -q --tb=short"


def need(module: str) -> None:
    """Stop before any request is spent if a test could not run."""
    if subprocess.run([sys.executable, "-c", f"import {module}"], capture_output=True).returncode:
        print(f"This example needs {module}. Run: python -m pip install {module}", file=sys.stderr)
        sys.exit(2)


def saved_keys() -> dict[str, str]:
    """The keys in this folder's .env, which a run in another folder would not find."""
    data = Path(".env").read_bytes() if os.path.isfile(".env") else b""
    text = data.decode("utf-16" if b"\0" in data else "utf-8-sig", "replace")
    saved = dict(re.findall(r"(?m)^(?:export )? *((?:OPENROUTER|LOOP)_API_KEY) *= *(\S+)", text))
    return {name: key for name, key in saved.items() if not os.environ.get(name)}


def run(inputs: str, arguments: list[str], extra: list[str]) -> State:
    """Run loop.py on a copy of examples/inputs/<inputs>. `extra` is the user's options."""
    folder = Path(tempfile.mkdtemp(prefix=f"maker-checker-{inputs or 'demo'}-"))
    if inputs:
        for path in (EXAMPLES / "inputs" / inputs).glob("*.*"):
            shutil.copyfile(path, folder / path.name)
    extra = [os.path.abspath(word) if os.path.isfile(word) else word for word in extra]
    command = [sys.executable, str(LOOP), *arguments, *extra, "--json"]
    env = {**os.environ, **saved_keys()}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE) as process:
        try:
            output = process.communicate()[0]
        except KeyboardInterrupt:  # loop.py got it too, and is saving its state
            output = process.communicate()[0]
    if not output.startswith(b"{"):  # bad input or --help: there was no run
        print(output.decode(errors="replace"), end="")
        shutil.rmtree(folder)
        sys.exit(process.returncode)
    print(f"\nThose files are in the scratch folder {folder}", flush=True)
    if process.returncode > 1:
        sys.exit(process.returncode)
    return dict(json.loads(output))


def exit_code(state: State) -> int:
    return 0 if state["status"] == "approved" else 1
