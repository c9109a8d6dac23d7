"""The user's own tools: which Python, what a command inherits, and what it may read to run."""

import glob
import importlib.util
import os
import shlex
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from os.path import abspath, dirname, exists, isabs, isfile, realpath
from pathlib import Path

from ..project.disk import write_file
from ..project.secrets import is_secret_file
from ..project.values import variables_for
from .copy import Copy
from .inside import PYTEST

PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
SYSTEM = """/bin /sbin /lib* /usr/bin /usr/sbin /usr/lib* /usr/include /usr/share /usr/local/*
    /usr/*-linux-* /etc/* /opt/* /snap /nix/store /proc /sys /dev/zero /dev/*random /dev/fd
    /var/cache/fontconfig /home/linuxbrew/.linuxbrew /System/Library /System/Cryptexes
    /System/Volumes/Preboot /Library/Apple /Library/Developer /Library/Fonts /Library/Frameworks
    /Library/Java /Library/Perl /Library/Preferences /Library/Ruby /Applications/Xcode*.app
    /var/db/dyld /var/db/timezone /var/db/xcode_select_link /var/select"""
IN_HOME = """.pyenv .nvm .volta .asdf .rbenv .sdkman .bun/bin .rustup .cargo/bin .cargo/registry
    go/pkg .m2/repository .local/bin .local/lib .local/pipx .local/share/pipx .local/share/fnm
    .local/share/mise .local/share/pnpm .local/share/uv/python .local/share/uv/tools
    Library/Python .cache/ms-playwright Library/Caches/ms-playwright"""
# Variables that lead out of the copy. In a hook, git's would lead to the user's own index.
LEADING_OUT = "GIT_", "VIRTUAL_ENV", "OLDPWD", "PWD", "CARGO_TARGET"
CACHES = "MPLCONFIGDIR GOCACHE UV_CACHE_DIR PIP_CACHE_DIR npm_config_cache"
BESIDE_PROGRAMS = ". ../lib ../libexec ../include ../pyvenv.cfg"
# The same output in each run, and nothing written beside the user's packages.
SETTINGS = {
    "PYTHONIOENCODING": "utf-8",
    "PYTHONUNBUFFERED": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "UV_NO_SYNC": "1",
}


def projects_python(folder: Path, top: Path) -> str:
    """That of an active virtual environment, else of .venv, else the one that runs the loop."""
    conda = os.getenv("CONDA_DEFAULT_ENV") != "base" and os.getenv("CONDA_PREFIX")
    for home in filter(None, [os.getenv("VIRTUAL_ENV"), conda, folder / ".venv", top / ".venv"]):
        for python in (f"{home}/{PYTHON}", f"{home}/python.exe"):
            if isfile(python) and "py_env-" not in python:  # which is pre-commit's own
                return abspath(python)
    return sys.executable


def write_commands(folder: Path, python: str) -> None:
    """`python`, `python3` and `pytest` all mean the project's Python, though it lack the name."""
    for name, words in {"python": "", "python3": "", "pytest": "-m pytest"}.items():
        script = os.fsencode(f'#!/bin/sh\nexec {shlex.quote(python)} {words} "$@"\n')
        if not Path(python).with_name(name).exists():
            write_file(folder / name, script, 0o755)


def environment(home: Path, copy: Copy, python: str, is_trusted: bool) -> dict[str, str]:
    """`home` is our private folder."""
    scripts, temporary = dirname(python), str(home / "scratch/tmp")
    leading_out = LEADING_OUT if is_trusted else (*LEADING_OUT, "XDG_")
    inherited = variables_for(is_trusted).items()
    variables = SETTINGS | {name: x for name, x in inherited if not name.startswith(leading_out)}
    for name, folder in {"PATH": scripts, "PYTHONPATH": f"{home}/scratch"}.items():
        variables[name] = os.pathsep.join([f"{home}/tools", folder, variables.get(name, folder)])
    if exists(f"{scripts}/../pyvenv.cfg"):
        variables["VIRTUAL_ENV"] = dirname(scripts)
    if not is_trusted:  # a script that tidies ~/Downloads is only being tried
        java = f'{os.getenv("JAVA_TOOL_OPTIONS", "")} "-Djava.io.tmpdir={temporary}"'
        variables["HOME"] = variables["USERPROFILE"] = copy.inside(Path.home().resolve())
        variables |= dict.fromkeys(CACHES.split(), f"{home}/cache") | {"JAVA_TOOL_OPTIONS": java}
    ours = {
        "LOOP_SCRATCH": f"{home}/scratch",
        "LOOP_COPY": copy.root,
        "LOOP_PYTEST": os.pathsep.join(our_pytest()),
    }
    return variables | ours | dict.fromkeys(["TMPDIR", "TEMP", "TMP"], temporary)


def our_pytest() -> list[str]:
    """The folders that hold our own pytest, and what it needs."""
    specs = filter(None, map(importlib.util.find_spec, PYTEST.split()))
    return sorted({str(Path(str(spec.origin)).parents[bool(spec.parent)]) for spec in specs})


def installed(python: str, top: Path) -> Iterator[str]:
    """The system, what is on PATH, and as much as a Python needs to start."""
    for pattern in SYSTEM.split():
        found = filter(exists, glob.glob(pattern))
        yield from (path for path in found if os.stat(path).st_mode & stat.S_IROTH)
    for folder in os.get_exec_path():
        if not Path(folder).is_relative_to(top):
            yield from (f"{folder}/{name}" for name in BESIDE_PROGRAMS.split())
    # A virtual environment leads to the Python that made it by a link.
    yield from [
        f"{dirname(python)}/..",
        f"{realpath(python)}/../..",
        sys.base_prefix,
        *our_pytest(),
    ]


def harmless(paths: Iterable[str], top: Path) -> list[str]:
    """A folder is readable whole or not at all, so none may hold the project, a home or secrets."""
    private = top, Path.home().resolve() / ".local", Path(tempfile.gettempdir()).resolve()
    return [
        path
        for path in {realpath(path) for path in paths if isabs(path)}
        if not (isfile(f"{path}/.env") or is_secret_file(f"{path}/any"))
        if not any(place.is_relative_to(path) for place in private)
    ]
