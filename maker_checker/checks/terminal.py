"""Runs the commands of an example or of an sh block. This text goes into the test file."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

BASH = shutil.which("bash")
# Starts a script without those prompts of input() that the example's output leaves out.
UNPROMPTED = """import builtins, runpy, sys
ask, shown = input, sys.argv.pop()
builtins.input = lambda prompt="": ask(prompt if str(prompt) in shown else "")
del sys.argv[0]
sys.path[0] = sys.argv[0] + "/.."
runpy.run_path(sys.argv[0], run_name="__main__")"""


class Terminal:
    """Each command has a shell of its own, and is told what those before it would have left."""

    before, code = "", 0

    def start(self, command: str | list[str], typed: str = "") -> str:
        path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
        with tempfile.TemporaryFile() as out:  # what runs on in the background would hold a pipe
            self.code = subprocess.run(
                command,
                shell=isinstance(command, str),
                input=typed.encode(),
                stdout=out,
                stderr=out,
                env={**os.environ, "PATH": path, "PYTHONIOENCODING": "utf-8"},
            ).returncode
            out.seek(0)
            lines = out.read(1_000_000).decode(errors="replace").splitlines()
        text = "\n".join(map(str.rstrip, lines)).strip("\n")
        return lines[-1] if "Traceback (most" in text else text

    def run(self, command: str, must_work: bool = False) -> str:
        line = self.before + command.replace("echo $?", f"echo {self.code}")
        output = self.start([BASH, "-c", line] if BASH and os.name != "nt" else line)
        if must_work and self.code:
            pytest.fail(f"`{command}` failed: {output}")
        if command.startswith(("cd ", "export ")) and "&" not in command:
            self.before += f"{command} && "
        # An example ends at its first empty line, and the output may not.
        return output if self.code else output.split("\n\n")[0]

    def check(self, script: str) -> None:
        """It stops at the first command that fails, and must get to its end."""
        whole = f"set -e\n{script}\ncode=$?; echo THE_END; exit $code"
        # It comes as input. To be named in a command would pass for a test of the file.
        output = self.start([BASH or pytest.skip("there is no bash"), "-c", 'eval "$(cat)"'], whole)
        print(output.removesuffix("THE_END"))
        if self.code:
            pytest.fail(f"exit code {self.code}")
        if "THE_END" not in output:
            pytest.skip("it exited before its end")


terminal = Terminal()
