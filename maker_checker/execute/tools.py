"""The user's own tools: which Python, what a command inherits, and what it may read to run."""

import glob
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from ..keys import hide_keys
from ..place import in_private_python
from ..project.secrets import hide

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
WHERE_IT_LOOKS = "import sys; print(sys.prefix, sys.base_prefix, *sys.path, sep='\\n')"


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


def inherited(confined: bool) -> dict[str, str]:
    """The user's variables, but no key of a model's, and in the sandbox no secret at all."""
    kept = {}
    for name, value in os.environ.items():
        # In a hook, git's variables would lead the tests to the user's own index.
        unwanted = name.startswith("GIT_") or "API_KEY" in name.upper() or hide_keys(value) != value
        if confined and not unwanted:
            secret = not SECRET_NAMES.isdisjoint(name.upper().split("_")) or hide(value) != value
            unwanted = secret or name.startswith("XDG_")  # which lead out of the copy's home
        if not unwanted:
            kept[name] = value
    return kept


def tools_in_home() -> list[str]:
    return [
        str(path) for name in IN_HOME.split() if (path := Path.home().resolve() / name).exists()
    ]


def installed(python: str) -> list[str]:
    """The system, what is on PATH, and as much as a Python needs to start."""
    system = [path for pattern in SYSTEM.split() for path in glob.glob(pattern)]
    public = [
        path for path in system if os.path.exists(path) and os.stat(path).st_mode & stat.S_IROTH
    ]
    folders = [each for each in search_path() if os.path.isabs(each)]
    beside = [f"{each}/../{name}" for each in folders for name in ("lib", "libexec", "include")]
    prefixes = [f"{os.path.dirname(each)}/.." for each in (python, os.path.realpath(python))]
    return [*public, *folders, *beside, *prefixes, sys.base_prefix]


def harmless(paths: Iterable[str], top: Path) -> list[str]:
    """A folder is readable whole or not at all. So none may hold the project, a home or a .env."""
    private = {top, *top.parents, Path.home().resolve(), *Path.home().resolve().parents}
    private |= {Path.home().resolve() / ".local"}
    real = {os.path.realpath(path) for path in paths if os.path.isabs(path)}
    return [
        path for path in real if Path(path) not in private and not os.path.isfile(f"{path}/.env")
    ]
