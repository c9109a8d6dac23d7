"""The user's own tools: which Python, what a command inherits, and what it may read to run."""

import functools
import glob
import importlib.util
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..keys import hide_keys
from ..place import in_private_python
from ..project.secrets import hide
from .inside import PYTEST

PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
SYSTEM = """/bin /sbin /lib* /usr/bin /usr/sbin /usr/lib* /usr/include /usr/share /usr/local/*
    /usr/*-linux-* /etc/* /opt/* /snap /nix/store /proc /sys /dev/zero /dev/*random /dev/fd
    /var/cache/fontconfig /home/linuxbrew/.linuxbrew /System/Library /System/Cryptexes
    /System/Volumes/Preboot /Library/Apple /Library/Developer /Library/Fonts /Library/Frameworks
    /Library/Java /Library/Perl /Library/Preferences /Library/Ruby /Applications/Xcode*.app
    /var/db/dyld /var/db/timezone /var/db/xcode_select_link /var/select"""
DEVICES = ["/dev/null", "/dev/shm"]  # multiprocessing keeps its locks in the second
IN_HOME = """.pyenv .nvm .volta .asdf .rbenv .sdkman .bun/bin .rustup .cargo/bin .cargo/registry
    go/pkg .m2/repository .local/bin .local/lib .local/pipx .local/share/pipx .local/share/fnm
    .local/share/mise .local/share/pnpm .local/share/uv/python .local/share/uv/tools
    Library/Python .cache/ms-playwright Library/Caches/ms-playwright"""
SECRET_NAMES = {"KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASS", "CREDENTIALS"}
# The same output in each run, and nothing written beside the user's packages.
SETTINGS = {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1", "PYTHONHASHSEED": "0"}
SETTINGS |= {"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1"}


def projects_python(folder: Path, top: Path) -> str:
    """That of an active virtual environment, else of .venv, else the one that runs the loop."""
    active: list[str | Path] = [os.environ.get("VIRTUAL_ENV", "")]
    if in_private_python():  # `uv run` has put its own in front of the one that the user activated
        homes = (Path(each).parent for each in search_path())
        active = [each for each in homes if (each / "pyvenv.cfg").exists()]
    if os.environ.get("CONDA_DEFAULT_ENV") != "base":
        active.append(os.environ.get("CONDA_PREFIX", ""))
    for home in filter(None, [*active, folder / ".venv", top / ".venv"]):
        for python in (Path(home, PYTHON), Path(home, "python.exe")):
            if os.path.isfile(python):
                return os.path.abspath(python)
    return sys.executable


def search_path() -> list[str]:
    """PATH, without what `uv run loop.py` added for the script alone."""
    cache = Path(sys.prefix).parent.parent if in_private_python() else None
    return [each for each in os.get_exec_path() if cache not in Path(each).parents]


def inherited(confined: bool) -> dict[str, object]:
    """The user's variables, but no key of a model's, and in the sandbox no secret at all."""
    kept: dict[str, object] = {**SETTINGS}
    for name, value in os.environ.items():
        is_key = "API_KEY" in name.upper() or hide_keys(value) != value
        is_secret = confined and (SECRET_NAMES & {*name.upper().split("_")} or hide(value) != value)
        # These lead out of the copy. In a hook, git's would lead to the user's own index.
        leads_out = name.startswith(("GIT_", "VIRTUAL_ENV")) or (confined and "XDG_" in name)
        if not (is_key or is_secret or leads_out):
            kept[name] = value
    return kept


def users_home() -> Path:
    return Path.home().resolve()


def tools_in_home() -> list[str]:
    return list(filter(os.path.exists, (str(users_home() / name) for name in IN_HOME.split())))


@functools.cache
def our_pytest() -> list[str]:
    """The folders that hold our own pytest, and what it needs."""
    specs = filter(None, map(importlib.util.find_spec, PYTEST.split()))
    return sorted({str(Path(str(spec.origin)).parents[bool(spec.parent)]) for spec in specs})


def installed(python: str) -> Iterator[str]:
    """The system, what is on PATH, and as much as a Python needs to start."""
    for pattern in SYSTEM.split():
        found = filter(os.path.exists, glob.glob(pattern))
        yield from (path for path in found if os.stat(path).st_mode & stat.S_IROTH)
    for folder in search_path():
        yield from with_libraries(folder)
    for program in (python, os.path.realpath(python)):
        yield str(Path(program).parent.parent)
    yield from [sys.base_prefix, *our_pytest()]


def programs_in(command: str | list[str]) -> Iterator[str]:
    """What is on PATH may be only a link to where a program is installed."""
    words = command.split() if isinstance(command, str) else command
    for program in filter(None, map(shutil.which, filter(str.isidentifier, words[:20]))):
        folder, name = os.path.split(os.path.realpath(program))
        yield from with_libraries(folder) if folder.endswith("/bin") else [f"{folder}/{name}"]


def with_libraries(folder: str) -> list[str]:
    return [
        f"{folder}/{name}" for name in (".", "../lib", "../libexec", "../include", "../pyvenv.cfg")
    ]


def harmless(paths: Iterable[str], top: Path) -> list[str]:
    """A folder is readable whole or not at all. So none may hold the project, a home or a .env."""
    home = users_home() / ".local"
    private = set(
        map(
            str, [top, *top.parents, home, *home.parents, *Path(tempfile.gettempdir(), "x").parents]
        )
    )
    real = {os.path.realpath(path) for path in paths if os.path.isabs(path)}
    return [path for path in real - private if not os.path.isfile(f"{path}/.env")]
