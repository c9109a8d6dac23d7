"""What a test command inherits: the user's own environment, without any API key."""

import os
import shutil
import sys
from pathlib import Path

from ...keys import hide_keys
from ...place import at, in_private_python

SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def environment() -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if "API_KEY" not in name.upper() and hide_keys(value) == value
    }
    if in_private_python():
        leave_private_python(env)
    env.pop("PYTHONPYCACHEPREFIX", None)  # keeps bytecode where forget_bytecode looks
    return {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1", **env}


def leave_private_python(env: dict[str, str]) -> None:
    """Undo uv's activation. The user's Python is the activated one, .venv's, or PATH's."""
    cache = Path(sys.prefix).parent.parent
    path = [Path(each) for each in os.get_exec_path(env) if cache not in Path(each).parents]
    if not ("CONDA_PREFIX" in env or any(is_venv(each.parent) for each in path)):
        path.insert(0, at(".venv", SCRIPTS).absolute())
    env["PATH"] = os.pathsep.join(map(str, path))
    env["VIRTUAL_ENV"] = next((str(each.parent) for each in path if is_venv(each.parent)), "")


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def users_python() -> str:
    """The Python that has the user's packages."""
    if not in_private_python():
        return sys.executable
    path = environment()["PATH"]
    found = [shutil.which(name, path=path) for name in ("python", "python3")]
    # Windows has a python.exe that only opens its shop.
    return next((each for each in found if each and "WindowsApps" not in each), sys.executable)
