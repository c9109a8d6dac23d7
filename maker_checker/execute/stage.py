"""Where commands run: a private folder with the copy, a scratch folder and our few helpers."""

import contextlib
import os
import re
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..project.secrets import hide
from ..text import Files, source_of
from . import inside, repository, tools
from .contents import Contents, Item
from .copy import Copy, remove
from .launching import NoSandbox, launch

NOT_TEXT = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # colours, too
GIT_IDENTITY = b"[user]\nname = Sandbox\nemail = sandbox@localhost\n"
WHERE_IT_LOOKS = "import sys; print(sys.prefix, sys.base_prefix, *sys.path, sep='\\n')"


@dataclass
class Stage:
    contents: Contents
    python: str
    confined: bool
    tick: Callable[[], None]
    fill: Callable[[Path], None] | None
    why_not: str = ""
    is_up: bool = False

    def set_up(self) -> None:
        """Once: lay the folder out, and find out whether there is a sandbox."""
        if self.is_up:
            return
        self.home = home = Path(tempfile.mkdtemp(prefix="loop-")).resolve()
        self.is_up, self.scratch, self.copy = True, home / "scratch", Copy(home / "copy")
        for name in ("copy", "scratch", "cache", "tools", "staged", "launcher"):
            (home / name).mkdir()
        # The launcher is not confined, so nothing that a command can write lies on its path.
        (home / "launcher/launcher.py").write_text(source_of(f"{__package__}.launcher"), "utf-8")
        (home / "tools/sitecustomize.py").write_text(source_of(inside.__name__), "utf-8")
        for name, words in {"python": "", "python3": "", "pytest": "-m pytest"}.items():
            if not Path(self.python).with_name(name).exists():
                script = home / "tools" / name
                script.write_bytes(
                    os.fsencode(f'#!/bin/sh\nexec {shlex.quote(self.python)} {words} "$@"\n')
                )
                script.chmod(0o755)
        top = self.contents.top
        if self.fill:
            self.fill(home / "staged")
        self.readable = list(tools.harmless(tools.installed(self.python, top), top))
        # Beside the project lies a home that has the user's tools, and nothing else of theirs.
        self.fixed = {path: Item("shared", path) for path in tools.tools_in_home()}
        self.fixed[str(tools.users_home() / ".gitconfig")] = Item("draft", data=GIT_IDENTITY)
        self.fixed[str(self.contents.folder)] = Item("folder")
        if self.contents.in_git and self.contents.has_tests:
            self.fixed |= repository.stand_in_for_git(top, home / "git")
        try:
            if self.confined:
                self.look_for_packages()
        except NoSandbox as why:
            self.confined, self.why_not = False, f"There is no sandbox on this machine ({why})."

    def look_for_packages(self) -> None:
        """A .venv may be a stranger's program, so even this question is asked in the sandbox."""
        if os.name == "nt":
            raise NoSandbox("Windows has none")
        self.copy.update(self.fixed)
        _, said = self.run([self.python, "-c", WHERE_IT_LOOKS], 60, {"stdin": ""}, False)
        top = self.contents.top
        outside = [path for path in said.splitlines() if not Path(path).is_relative_to(top)]
        self.readable += tools.harmless(outside, top)

    def take_down(self) -> None:
        if self.is_up:
            self.is_up = False
            with contextlib.suppress(OSError):
                remove(str(self.home))

    def put(self, files: dict[str, bytes]) -> None:
        """Bring the copy up to date, with these files in place of the user's."""
        found = self.contents.items()
        if self.fill:
            found = repository.as_staged(found, self.contents.top, self.home / "staged")
        for name, data in files.items():
            path = str(self.contents.real(name))
            mode = found.get(path, Item("new")).mode  # a script stays one that can be started
            found[path] = Item("draft", mode=mode, data=data)
        self.copy.update(self.fixed | found)

    def run(
        self, command: str | list[str], seconds: float, files: Files, is_users: bool
    ) -> tuple[int | None, str]:
        self.tick()
        remove(str(self.scratch))
        (self.scratch / "tmp").mkdir(parents=True)
        for name, text in files.items():
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self.scratch / name).write_bytes(text.encode(errors="replace"))
        shared = [item.source for item in self.copy.items.values() if item.kind == "shared"]
        # One rule for node_modules serves for all of its packages.
        readable = {"".join(path.partition("/node_modules/")[:2]) for path in shared}
        readable.update(tools.harmless(tools.programs_in(command), self.contents.top))
        plan = {
            "command": self.for_the_copy(command) if isinstance(command, str) else command,
            "folder": self.copy.inside(self.contents.folder),
            "stdin": self.scratch / "stdin",
            "environment": self.environment(is_users),
            "confined": self.confined,
            "readable": [*self.readable, *readable, self.home / "tools"],
            "writable": [self.copy.root, self.scratch, self.home / "cache", *tools.DEVICES],
        }
        code, output = launch(self.home / "launcher", plan, seconds, self.tick)
        return code, self.as_known(output).strip()

    def environment(self, is_users: bool) -> dict[str, object]:
        ours, scripts = self.home / "tools", Path(self.python).parent
        paths = [ours, self.scratch, os.environ.get("PYTHONPATH")]
        users = {
            name: self.for_the_copy(each) for name, each in tools.inherited(self.confined).items()
        }
        env: dict[str, object] = {
            **users,
            "PATH": os.pathsep.join(map(str, [ours, scripts, users["PATH"]])),
            "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths))),
            "PWD": self.copy.inside(self.contents.folder),
            "LOOP_SCRATCH": self.scratch,
            "LOOP_COPY": self.copy.root,
            "LOOP_PYTEST": os.pathsep.join(tools.our_pytest()),
        }
        if (scripts.parent / "pyvenv.cfg").exists():
            env["VIRTUAL_ENV"] = scripts.parent
        env |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], self.scratch / "tmp")
        if self.confined or not is_users:  # a script that tidies ~/Downloads is only being tried
            env |= dict.fromkeys(["HOME", "USERPROFILE"], self.copy.inside(tools.users_home()))
            env |= dict.fromkeys(["MPLCONFIGDIR", "GOCACHE"], self.home / "cache")
        return env

    def for_the_copy(self, command: str) -> str:
        """In a command or a variable, the whole path of a project's file means the copy's."""

        def mapped(word: re.Match[str]) -> str:
            path = self.copy.inside(os.path.normpath(word[0]))
            return path if path in self.copy.items and Path(word[0]) != Path.home() else word[0]

        top = re.escape(str(self.contents.top))
        return re.sub(rf"(?<![\w./\\-]){top}[^\s'\":;&|<>]*", mapped, command)

    def as_known(self, output: bytes) -> str:
        """With each path as the user knows it, which is the same in every run, and no secret."""
        folder, text = self.contents.folder, NOT_TEXT.sub("", output.decode(errors="replace"))
        names = {
            self.copy.inside(folder) + os.sep: "",
            self.copy.inside(folder.anchor) + os.sep: folder.anchor,
            str(self.scratch): "$LOOP_SCRATCH",
            str(self.home): "$LOOP",
        }
        for path, name in names.items():
            for slash in ("\\", "\\\\"):  # repr() and JSON double those of Windows
                text = text.replace(path.replace("\\", slash), name.replace("\\", slash))
        return hide(text)
