"""Run this command, on this draft, in a copy of the project, confined."""

import contextlib
import functools
import importlib.util
import os
import re
import shlex
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..console import complain
from ..place import at
from ..project.secrets import hide
from ..text import Files, source_of
from . import inside, refusals, repository, tools
from .contents import Contents, Item, is_secret
from .copy import Copy, bytes_at, remove
from .launching import NoSandbox, launch

LONGEST_REPORT = 10_000_000
NOT_TEXT = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # colours, too
GIT_IDENTITY = b"[user]\nname = Sandbox\nemail = sandbox@localhost\n"
NO_SANDBOX = "There is no sandbox on this machine ({})."
QUESTION = """
Code that a model wrote would run in a copy of your project, but with your rights: it could
read, change or send any file of yours. Run it anyway, for this run? [y/N]"""
NOT_RUN = "So a model's code was not run. --no-sandbox runs it with your own rights."


class Outcome(NamedTuple):
    passed: bool | None  # None is "not run": there is no sandbox, or it refused something
    output: str
    problem: str  # "" for a pass, "failed with exit code 1", or a sentence on why it was not run
    code: int | None = None  # None if it timed out, or never started
    report: str = ""  # what the command left in $LOOP_SCRATCH/report


class Runner:
    """One for a run. It makes nothing until the first command, and runs one at a time."""

    def __init__(
        self,
        named: list[str],
        encode: Callable[[Files], dict[str, bytes]],
        *,
        has_tests: bool,
        no_sandbox: bool,
        may_ask: bool,
        tick: Callable[[], None],
        fill: Callable[[Path], None] | None = None,
    ) -> None:
        self.folder = at().resolve()
        self.contents = Contents(self.folder, list(map(self.real, named)), has_tests)
        self.python = tools.projects_python(self.folder, self.contents.top)
        self.encode, self.tick, self.fill = encode, tick, fill
        self.confined, self.allowed, self.may_ask = not no_sandbox, no_sandbox, may_ask
        self.why_not = ""  # why there is no sandbox, once that is known
        self.lock, self.cleanup = threading.Lock(), contextlib.ExitStack()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        with self.lock, contextlib.suppress(OSError):
            self.cleanup.close()

    def real(self, name: str) -> Path:
        return Path(os.path.realpath(self.folder / name))

    def run(
        self,
        command: str | list[str],
        draft: Files,
        seconds: float,
        *,
        stdin: str = "",
        scratch: Files | None = None,
        consented: bool = False,
        instead: dict[str, bytes] | None = None,  # further files, in place of the user's
        follows: bool = False,  # go on in the copy as the last command left it
    ) -> Outcome:
        with self.lock:
            if not hasattr(self, "copy"):
                self.prepare()
            if not (self.confined or consented or self.has_consent()):
                return Outcome(None, "", f"{self.why_not} {NOT_RUN}")
            if not follows:
                self.copy.update(self.items(self.encode(draft) | (instead or {})))
            code, output = self.launch(command, seconds, {"stdin": stdin, **(scratch or {})})
            report = bytes_at(self.home / "scratch/report", LONGEST_REPORT) or b""
            output = self.as_known(NOT_TEXT.sub("", output)).strip()
            refused = self.refusal_in(output) if code else ""
        problem = f"failed with exit code {code}" if code else ""
        if code is None:
            problem = f"timed out after {seconds:g} s"
        passed = None if refused else not problem
        said = self.as_known(report.decode(errors="replace"))
        return Outcome(passed, output, refused or problem, code, said)

    def has_consent(self) -> bool:
        if self.may_ask and not self.allowed:
            self.may_ask = False
            complain(f"\n{self.why_not}{QUESTION}")
            with contextlib.suppress(EOFError):
                self.allowed = input().strip().lower() in ("y", "yes")
        return self.allowed

    def prepare(self) -> None:
        """Lay out our own folder, and find out whether there is a sandbox."""
        self.home = home = Path(tempfile.mkdtemp(prefix="loop-")).resolve()
        self.cleanup.callback(remove, str(home))
        for name in ("copy", "scratch", "cache", "tools", "staged"):
            (home / name).mkdir()
        (home / "launcher.py").write_text(source_of(f"{__package__}.launcher"), "utf-8")
        (home / "tools/sitecustomize.py").write_text(source_of(inside.__name__), "utf-8")
        for name, words in {"python": "", "python3": "", "pytest": "-m pytest"}.items():
            if not Path(self.python).with_name(name).exists() and os.name != "nt":
                script = f'#!/bin/sh\nexec {shlex.quote(self.python)} {words} "$@"\n'
                (home / "tools" / name).write_text(script)
                (home / "tools" / name).chmod(0o755)
        top = self.contents.top
        if self.fill:
            self.fill(home / "staged")
        wants_git = self.contents.in_git and self.contents.has_tests
        self.git = repository.stand_in_for_git(top, home / "git") if wants_git else {}
        self.copy = Copy(home / "copy")
        self.readable = tools.harmless([*tools.installed(self.python), *our_pytest()], top)
        try:
            if self.confined:
                self.look_for_packages()
        except NoSandbox as why:
            self.confined, self.why_not = False, NO_SANDBOX.format(why)

    def look_for_packages(self) -> None:
        """A .venv may be a stranger's program, so even this question is asked in the sandbox."""
        if sys.platform == "win32":
            raise NoSandbox("Windows has none")
        self.copy.update(self.surroundings())
        _, said = self.launch([self.python, "-c", tools.WHERE_IT_LOOKS], 60, {"stdin": ""})
        ours = self.contents.top, self.home
        outside = [
            each for each in said.splitlines() if not any(map(Path(each).is_relative_to, ours))
        ]
        self.readable += tools.harmless(outside, self.contents.top)

    def surroundings(self) -> dict[str, Item]:
        """The folder to start in, and a home that has the user's tools and nothing else."""
        home = Path.home().resolve()
        items = {path: Item("shared", path) for path in tools.tools_in_home()}
        items[str(home / ".gitconfig")] = Item("draft", data=GIT_IDENTITY)
        return (items if self.confined else {}) | {str(self.folder): Item("folder")}

    def items(self, files: dict[str, bytes]) -> dict[str, Item]:
        found = self.contents.items()
        if self.fill:
            found = repository.as_staged(found, self.contents.top, self.home / "staged")
        for name, data in files.items():
            found[str(self.real(name))] = Item("draft", str(self.real(name)), data=data)
        return found | self.git | self.surroundings()

    def launch(
        self, command: str | list[str], seconds: float, files: Files
    ) -> tuple[int | None, str]:
        self.tick()
        scratch = self.home / "scratch"
        remove(str(scratch))
        (scratch / "tmp").mkdir(parents=True)
        for name, text in files.items():
            (scratch / name).write_bytes(text.encode(errors="replace"))
        shared = [item.source for item in self.copy.items.values() if item.kind == "shared"]
        # One rule for node_modules serves for all of its packages.
        shared = [
            path.rpartition("/node_modules/")[0] + "/node_modules"
            if "/node_modules/" in path
            else path
            for path in shared
        ]
        plan = {
            "command": self.for_the_copy(command) if isinstance(command, str) else command,
            "folder": self.copy.inside(self.folder),
            "stdin": str(scratch / "stdin"),
            "environment": self.environment(),
            "confined": self.confined,
            "readable": [*self.readable, *set(shared), str(self.home / "tools")],
            "writable": [self.copy.root, str(scratch), str(self.home / "cache"), *tools.DEVICES],
        }
        return launch(self.home, plan, seconds, self.tick)

    def environment(self) -> dict[str, str]:
        env = {"PYTHONIOENCODING": "utf-8", **tools.inherited(self.confined)}
        scratch, ours = str(self.home / "scratch"), str(self.home / "tools")
        scripts = Path(self.python).parent
        env["PATH"] = os.pathsep.join([ours, str(scripts), *tools.search_path()])
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [ours, scratch, env.get("PYTHONPATH")]))
        env["VIRTUAL_ENV"] = str(scripts.parent) if (scripts.parent / "pyvenv.cfg").exists() else ""
        env |= {"LOOP_SCRATCH": scratch, "LOOP_COPY": self.copy.root}
        env["LOOP_PYTEST"] = os.pathsep.join(our_pytest())
        env |= dict.fromkeys(["PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "UV_NO_SYNC"], "1")
        env |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], os.path.join(scratch, "tmp"))
        env["PWD"] = self.copy.inside(self.folder)
        if self.confined:
            env |= dict.fromkeys(["MPLCONFIGDIR", "GOCACHE"], str(self.home / "cache"))
            env["HOME"] = self.copy.inside(Path.home().resolve())
        return env

    def for_the_copy(self, command: str) -> str:
        """A command that names a file of the project by its whole path means the one in the copy."""

        def mapped(word: re.Match[str]) -> str:
            path = self.copy.inside(word[0])
            return path if os.path.lexists(path) else word[0]

        return re.sub(
            rf"(?<![\w./\\-]){re.escape(str(self.contents.top))}[^\s'\";&|<>]*", mapped, command
        )

    def as_known(self, text: str) -> str:
        """With each path as the user knows it, which is the same in every run, and no secret."""
        names = {
            self.copy.inside(self.folder) + os.sep: "",
            self.copy.inside(self.folder.anchor) + os.sep: self.folder.anchor,
            str(self.home / "scratch"): "$LOOP_SCRATCH",
            str(self.home): "$LOOP",
        }
        for path, name in names.items():
            text = text.replace(path, name)
            # As repr() and JSON write the paths of Windows.
            text = text.replace(path.replace("\\", "\\\\"), name.replace("\\", "\\\\"))
        return hide(text)

    def refusal_in(self, text: str) -> str:
        """A sentence on what this output or error shows that the sandbox refused, or ""."""
        if self.confined and any(map(refusals.NO_NETWORK.search, text.splitlines())):
            return refusals.OFFLINE
        here = self.copy.inside(self.folder)
        for path in refusals.paths_that_were(refusals.DENIED, text, here) if self.confined else ():
            is_ours = Path(os.path.realpath(os.path.join(here, path))).is_relative_to(self.home)
            if not is_ours:
                return refusals.OUTSIDE.format(path)
        for path in refusals.paths_that_were(refusals.MISSING, text, str(self.folder)):
            real = self.real(path)
            is_tool = any(map(real.is_relative_to, self.readable))
            if (
                os.path.exists(real)
                and not is_tool
                and self.copy.inside(real) not in self.copy.items
            ):
                if self.confined and not real.is_relative_to(self.contents.top):
                    return refusals.OUTSIDE.format(path)
                if is_secret(str(real)) or not self.fill:  # what is not staged is truly missing
                    return refusals.LEFT_OUT.format(path)
        return ""

    def read(self, name: str, limit: int) -> bytes | None:
        """The start of a file in the copy, as the last command left it."""
        return bytes_at(self.copy.inside(self.real(name)), limit)


@functools.cache
def our_pytest() -> list[str]:
    """The folders that hold our own pytest, and what it needs."""
    specs = filter(None, map(importlib.util.find_spec, inside.PYTEST.split()))
    return sorted({str(Path(str(spec.origin)).parents[bool(spec.parent)]) for spec in specs})
