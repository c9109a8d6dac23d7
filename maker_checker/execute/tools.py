"""The user's own tools: which Python, what a command inherits, and what it may read to run."""

import contextlib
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
from ..project.secrets import hide, is_secret_file
from .inside import PYTEST

PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
SYSTEM = """/bin /sbin /lib* /usr/bin /usr/sbin /usr/lib* /usr/include /usr/share /usr/local/*
    /usr/*-linux-* /etc/* /opt/* /snap /nix/store /proc /sys /dev/zero /dev/*random /dev/fd
    /var/cache/fontconfig /home/linuxbrew/.linuxbrew /System/Library /System/Cryptexes
    /System/Volumes/Preboot /Library/Apple /Library/Developer /Library/Fonts /Library/Frameworks
    /Library/Java /Library/Perl /Library/Preferences /Library/Ruby /Applications/Xcode*.app
    /var/db/dyld /var/db/timezone /var/db/xcode_select_link /var/select"""
BESIDE_PROGRAMS = [".", "../lib", "../libexec", "../include", "../pyvenv.cfg"]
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
    if is_the_loops_alone():  # it stands in front of any that the user activated
        homes = (Path(each).parent for each in search_path())
        active = [each for each in homes if (each / "pyvenv.cfg").exists()]
    if os.environ.get("CONDA_DEFAULT_ENV") != "base":
        active.append(os.environ.get("CONDA_PREFIX", ""))
    for home in filter(None, [*active, folder / ".venv", top / ".venv"]):
        for python in (Path(home, PYTHON), Path(home, "python.exe")):
            if os.path.isfile(python):
                return os.path.abspath(python)
    return sys.executable


def is_the_loops_alone() -> bool:
    """Whether pre-commit made the environment that we run in."""
    return Path(sys.prefix).name.startswith("py_env-")


def search_path() -> list[str]:
    cache = Path(sys.prefix).parent.parent if is_the_loops_alone() else None
    return [each for each in os.get_exec_path() if cache not in Path(each).parents]


def inherited(confined: bool) -> dict[str, str]:
    """The user's variables, but no key of a model's, and in the sandbox no secret at all."""
    kept = dict(SETTINGS)
    for name, value in os.environ.items():
        is_key = "API_KEY" in name.upper() or hide_keys(value) != value
        is_secret = confined and (SECRET_NAMES & {*name.upper().split("_")} or hide(value) != value)
        # These lead out of the copy. In a hook, git's would lead to the user's own index.
        leads_out = name.startswith(("GIT_", "VIRTUAL_ENV", "OLDPWD")) or (
            confined and "XDG_" in name
        )
        if not (is_key or is_secret or leads_out):
            kept[name] = value
    return kept | {"PATH": os.pathsep.join(search_path())}


def users_home() -> Path:
    return Path.home().resolve()


def tools_in_home() -> list[str]:
    return list(filter(os.path.exists, (str(users_home() / name) for name in IN_HOME.split())))


@functools.cache
def our_pytest() -> list[str]:
    """The folders that hold our own pytest, and what it needs."""
    specs = filter(None, map(importlib.util.find_spec, PYTEST.split()))
    return sorted({str(Path(str(spec.origin)).parents[bool(spec.parent)]) for spec in specs})


def installed(python: str, top: Path) -> Iterator[str]:
    """The system, what is on PATH, and as much as a Python needs to start."""
    for pattern in SYSTEM.split():
        found = filter(os.path.exists, glob.glob(pattern))
        yield from (path for path in found if os.stat(path).st_mode & stat.S_IROTH)
    for folder in search_path():
        if not Path(folder).is_relative_to(top):
            yield from (f"{folder}/{name}" for name in BESIDE_PROGRAMS)
    prefix = Path(python).parent.parent
    yield from map(str, [prefix, Path(python).resolve().parent.parent, *our_pytest()])
    with contextlib.suppress(OSError):  # a virtual environment names the Python that made it
        for line in (prefix / "pyvenv.cfg").read_text(errors="replace").splitlines():
            if line.startswith("home = "):
                yield os.path.dirname(line.removeprefix("home = "))


def programs_in(command: str | list[str]) -> Iterator[str]:
    """What is on PATH may be only a link to where a program is installed."""
    words = command.split() if isinstance(command, str) else command
    for program in filter(None, map(shutil.which, filter(str.isidentifier, words[:20]))):
        folder, name = os.path.split(os.path.realpath(program))
        names = BESIDE_PROGRAMS if folder.endswith("/bin") else [name]
        yield from (f"{folder}/{each}" for each in names)


def harmless(paths: Iterable[str], top: Path) -> Iterator[str]:
    """A folder is readable whole or not at all, so none may hold the project, a home or secrets."""
    private = top, users_home() / ".local", Path(tempfile.gettempdir()).resolve()
    for path in {os.path.realpath(path) for path in paths if os.path.isabs(path)}:
        has_secrets = os.path.isfile(f"{path}/.env") or is_secret_file(f"{path}/any")
        if not (has_secrets or any(place.is_relative_to(path) for place in private)):
            yield path
