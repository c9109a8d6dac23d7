"""Run this command, on this draft, in a copy of the project, confined."""

import os
import re
import tempfile
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from os.path import dirname, exists, normpath, relpath
from pathlib import Path
from typing import NamedTuple

from ..basics.console import agrees
from ..basics.text import Files, source_of
from ..project.inputs import real_path
from ..project.values import hide_values
from . import repository, tools
from .contents import Item
from .copy import Copy, bytes_at, remove
from .launching import NoSandbox, launch
from .supplies import Supplies

LONGEST_REPORT = 10_000_000
QUESTION = """
Code that a model wrote would run in a copy of your project, but with your rights: it could
read, change or send any file of yours. Run it anyway, for this run? [y/N]"""
NOT_RUN = "So a model's code was not run. --no-sandbox runs it with your own rights."
NOT_TEXT = re.compile(  # colours too, and what Java says of a setting of ours
    r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]|Picked up JAVA_TOOL_OPTIONS.*\n"
)
DEVICES = ["/dev/null", "/dev/shm"]  # multiprocessing keeps its locks in the second
GIT_IDENTITY = b"[user]\nname = Sandbox\nemail = sandbox@localhost\n"
WHERE_IT_LOOKS = "import sys; print(sys.prefix, sys.base_prefix, *sys.path, sep='\\n')"


class Outcome(NamedTuple):
    passed: bool | None  # None is "not run": there is no sandbox, and no consent
    output: str
    problem: str  # "" for a pass, "failed with exit code 1", or a sentence on why it was not run
    code: int | None = None  # None if it timed out, or never started
    report: str = ""  # what the command left in $LOOP_SCRATCH/report. Show it through as_known.


@dataclass
class Runner(AbstractContextManager["Runner"]):
    """One for a run. It makes nothing until the first command, and runs one at a time."""

    supplies: Supplies
    encode: Callable[[Files], dict[str, bytes]]
    no_sandbox: bool = False
    may_ask: bool = False
    tick: Callable[[], object] = int
    fill: Callable[[Path], None] | None = None  # writes the files as git holds them
    confinement: str = ""  # "private" has a namespace too, "plain" has not, and "" is none
    why_not: str = ""  # why there is none, once a command has shown that
    python_problem: str = ""

    def __post_init__(self) -> None:
        self.folder, self.top = self.supplies.folder, self.supplies.top
        self.python = tools.projects_python(self.folder, self.top)
        self.lock = threading.Lock()

    def __exit__(self, *error: object) -> None:
        with (
            self.lock,
            suppress(OSError, AttributeError),
        ):  # It may never have been made.
            remove(str(self.home))

    def run(
        self,
        command: str | list[str],
        draft: Files,
        seconds: float,
        *,
        scratch: Files | None = None,  # files for $LOOP_SCRATCH, which is on Python's path
        consented: bool = False,  # the command is the user's own
        instead: dict[str, bytes] | None = None,  # further files, in place of the user's
        follows: bool = False,  # go on in the copy as the last command left it
    ) -> Outcome:
        with self.lock:
            if not hasattr(self, "home"):
                self.set_up()
            if not (self.confinement or consented or self.has_consent()):
                return Outcome(None, "", f"{self.why_not} {NOT_RUN}")
            if self.python_problem and not consented and command[0] == self.python:
                return Outcome(None, "", self.python_problem)
            if not follows:
                self.fill_copy(self.encode(draft) | (instead or {}), consented)
            code, output = self.start(command, seconds, scratch or {}, consented)
            report = bytes_at(self.scratch / "report", LONGEST_REPORT).decode(errors="replace")
        problem = f"failed with exit code {code}" if code else f"timed out after {seconds:g} s"
        return Outcome(code == 0, self.as_known(output), "" if code == 0 else problem, code, report)

    def set_up(self) -> None:
        """Lay a private folder out, and find the best sandbox that this machine has."""
        self.home = home = Path(tempfile.mkdtemp(prefix="loop-")).resolve()
        self.scratch, self.copy = home / "scratch", Copy(home / "copy")
        for name in ("copy", "scratch", "cache", "tools", "staged", "launcher"):
            (home / name).mkdir()
        # The launcher is not confined, so nothing that a command can write lies on its path.
        (home / "launcher/launcher.py").write_text(source_of(f"{__package__}.launcher"), "utf-8")
        (home / "tools/sitecustomize.py").write_text(source_of(f"{__package__}.inside"), "utf-8")
        tools.write_commands(home / "tools", self.python)
        self.readable = tools.harmless(tools.installed(self.python, self.top), self.top)
        # Beside the project lies a home that has the user's tools, and nothing else of theirs.
        users = Path.home().resolve()
        paths = filter(exists, (str(users / name) for name in tools.IN_HOME.split()))
        self.fixed = {path: Item("shared", path) for path in paths}
        self.fixed[str(users / ".gitconfig")] = Item("draft", data=GIT_IDENTITY)
        self.fixed[str(self.folder)] = Item("folder")
        if self.fill:
            self.fill(home / "staged")
        if self.supplies.needs_git:
            self.fixed |= repository.stand_in_for_git(self.top, home / "git")
        for kind in () if self.no_sandbox else ("private", "plain"):
            self.confinement = kind
            try:
                return self.look_for_packages()
            except NoSandbox as why:
                self.why_not = f"There is no sandbox on this machine ({why})."
        self.confinement = ""

    def look_for_packages(self) -> None:
        """A .venv may be a stranger's program, so even this question is asked in the sandbox."""
        if os.name == "nt":
            raise NoSandbox("Windows has none")
        self.copy.update(self.fixed, may_lead_out=True)
        code, said = self.start([self.python, "-c", WHERE_IT_LOOKS], 60, {}, False)
        if code != 0:
            self.python_problem = (
                f"{self.python} cannot start in the sandbox: {self.as_known(said)}"
            )
        outside = [path for path in said.splitlines() if not Path(path).is_relative_to(self.top)]
        self.readable += tools.harmless(outside, self.top)

    def has_consent(self) -> bool:
        if self.may_ask and not self.no_sandbox:
            self.may_ask, self.no_sandbox = False, agrees(f"\n{self.why_not}{QUESTION}", "no")
        return self.no_sandbox

    def fill_copy(self, files: dict[str, bytes], is_users: bool) -> None:
        """Bring the copy up to date, with these files in place of the user's."""
        found = self.supplies.users_files()
        if self.fill:
            found = repository.as_staged(found, self.top, self.home / "staged")
        self.supplies.take_secrets_out(found, is_users and not self.confinement)
        for name, data in files.items():
            path = str(real_path(name))
            mode = found.get(path, Item("new")).mode | (0 if is_users else 0o111)  # for ./a.sh
            found[path] = Item("draft", mode=mode, data=data)
        self.copy.update(self.fixed | found, may_lead_out=bool(self.confinement or is_users))

    def start(
        self, command: str | list[str], seconds: float, files: Files, is_users: bool
    ) -> tuple[int | None, str]:
        remove(str(self.scratch))
        (self.scratch / "tmp").mkdir(parents=True)
        for name, text in files.items():
            (self.scratch / name).write_text(text, "utf-8")
        shared = (item.source for item in self.copy.items.values() if item.kind == "shared")
        # One rule for node_modules serves for all of its packages.
        readable = {dirname(path) if "/node_modules/" in path else path for path in shared}
        is_trusted = is_users and not self.confinement
        variables = tools.environment(self.home, self.copy, self.python, is_trusted)
        plan = {
            "command": self.for_the_copy(command) if isinstance(command, str) else command,
            "folder": self.copy.inside(self.folder),
            "environment": {name: self.for_the_copy(value) for name, value in variables.items()},
            "confinement": self.confinement,
            "may_chmod": is_users,
            "readable": [*self.readable, *readable, self.home / "tools"],
            "writable": [self.copy.root, self.scratch, self.home / "cache", *DEVICES],
        }
        return launch(self.home / "launcher", plan, seconds, self.tick)

    def for_the_copy(self, command: str) -> str:
        """In a command or a variable, the whole path of a project's file means the copy's."""

        def mapped(word: re.Match[str]) -> str:
            path = self.copy.inside(normpath(word[0]))
            is_copied = self.copy.items.get(path, Item("shared")).kind != "shared"
            return path if is_copied and Path(word[0]) != Path.home() else word[0]

        return re.sub(rf"(?<![\w./\\-]){re.escape(str(self.top))}[^\s'\":;&|<>]*", mapped, command)

    def as_known(self, output: str) -> str:
        """With each path as the user knows it, which is the same in every run, and no secret."""
        text, root = NOT_TEXT.sub("", output), self.folder.anchor
        names = {
            self.copy.inside(self.folder) + os.sep: "",
            self.copy.inside(root) + os.sep: root,
            str(self.scratch): "$LOOP_SCRATCH",
            str(self.home): "$LOOP",
        }
        for path, name in names.items():  # repr() doubles the slashes of Windows
            text = text.replace(path, name).replace(path.replace("\\", "\\\\"), name)
        return hide_values(text, self.supplies.secrets).strip()

    def inside(self, name: str) -> str:
        """The path by which a command finds one of the user's files, wherever that lies."""
        return relpath(real_path(name), self.folder)

    def read(self, name: str, limit: int) -> bytes:
        """The start of a file in the copy, as the last command left it."""
        return bytes_at(self.copy.inside(real_path(name)), limit)

    def changed(self, or_rewritten: bool = False) -> dict[str, bool]:
        """By name, what commands have changed in the copy, and whether it was there before."""
        here, paths = self.copy.inside(self.folder), self.copy.changes(or_rewritten)
        return {relpath(path, here): path in self.copy.items for path in paths}
