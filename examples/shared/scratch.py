"""What the example jobs share: run loop.py on a scratch copy of their inputs."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parent.parent
LOOP = EXAMPLES.parent / "loop.py"

State = dict[str, Any]
PYTEST = "python -m pytest -q --tb=short"


def run(inputs: str, arguments: list[str], extra: list[str]) -> State:
    """Run loop.py on a copy of examples/inputs/<inputs>. `extra` is the user's options."""
    folder = Path(tempfile.mkdtemp(prefix=f"maker-checker-{inputs or 'demo'}-"))
    if inputs:
        for path in (EXAMPLES / "inputs" / inputs).glob("*.*"):
            shutil.copyfile(path, folder / path.name)
    extra = [os.path.abspath(word) if os.path.isfile(word) else word for word in extra]
    command = [sys.executable, str(LOOP), *arguments, *extra, "--folder", str(folder), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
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
