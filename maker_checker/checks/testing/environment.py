"""What a test command inherits: the user's own environment, without any API key."""

import os
import shutil
import sys
from pathlib import Path

from ...keys import hide_keys
from ...place import at

SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def in_private_python() -> bool:
    """Whether this is the environment that `uv run loop.py` made for the script alone."""
    prefix = Path(sys.prefix)
    in_cache = prefix.parent.name.startswith(("environments-v", "builds-v"))
    return in_cache and "UV" in os.environ and prefix.resolve() != at(".venv").resolve()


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
    path = [each for each in env.get("PATH", "").split(os.pathsep) if each]
    path = [each for each in path if cache not in Path(each).parents]
    venvs = [Path(each).parent for each in path if is_venv(Path(each).parent)]
    if not venvs and "CONDA_PREFIX" not in env and is_venv(at(".venv")):
        venvs = [at(".venv").absolute()]
        path.insert(0, str(venvs[0] / SCRIPTS))
    env["PATH"] = os.pathsep.join(path)
    env.pop("VIRTUAL_ENV", None)
    if venvs:
        env["VIRTUAL_ENV"] = str(venvs[0])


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
