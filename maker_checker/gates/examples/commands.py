"""Tries an example of a whole program, for driver.py, in the project's own Python."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

from ...execute.driver import Result, Session, Step, brief

NOT_THERE = ("no such file", "not found", "not exist", "cannot open", "not recognized")
SHELL = None if os.name == "nt" else shutil.which("bash")


def tried(example: Step, session: Session) -> Result:
    for file in example["files"]:
        with suppress(OSError):
            os.chmod(file, 0o755)  # for ./backup.sh
    os.environ["LOOP_EXPECTED"] = expected = example["prints"]
    for command in example["setup"]:
        code, output = run(command, "", session)
        is_drafts = any(os.path.basename(file) in command for file in example["files"])
        if code and is_drafts and "$?" not in example["command"]:
            result = failure(command, example, code, output)
            return result | {"did": f"could not be set up, as `{command}` {result['did']}"}
    code, output = run(example["command"], example.get("typed", ""), session)
    # An example ends at its first empty line, and the output may not.
    if lines_of(expected) in (lines_of(output), lines_of(output.split("\n\n")[0])):
        return {"passed": True, "did": f"printed {brief(output)}"}
    return failure(example["command"], example, code, output)


def run(command: str, typed: str, session: Session) -> tuple[int, str]:
    """Each command has a shell of its own, and is told what those before it would have left."""
    before, code = session.notes.get("shell", ("", 0))
    line = before + command.replace("echo $?", f"echo {code}")
    with tempfile.TemporaryFile() as out:  # what runs on in the background would hold a pipe open
        code = subprocess.run(
            line, shell=True, executable=SHELL, input=typed.encode(), stdout=out, stderr=out
        ).returncode
        out.seek(0)
        output = out.read(1_000_000).decode(errors="replace")
    if command.startswith(("cd ", "export ")) and "&" not in command and not code:
        before += f"{command} && "
    session.notes["shell"] = before, code
    return code, output.replace("\r\n", "\n").strip("\n")


def lines_of(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")]


def failure(command: str, example: Step, code: int, output: str) -> Result:
    if "EOFError" in output and not ("typed" in example or "|" in command or "<" in command):
        return {"passed": None, "did": "it reads the keyboard"}
    # A task may describe a file in words, or use a program that is not installed.
    if tells_of_a_lack(output) and not tells_of_a_lack(example["prints"]):
        program, *words = command.split()
        for word in (program, *(word for word in words if "." in word)):
            if word in output and not (os.path.exists(word) or shutil.which(word)):
                advice = f"An example needs {word}. If that is a file, give it as --context."
                return {"passed": None, "did": f"it needs {word}", "advice": advice}
    did = f"printed {brief(output)}" + (f" and exited with code {code}" if code else "")
    if code and "Traceback (most" in output:
        did = f"crashed with {output.splitlines()[-1]:.300}"
    return {"passed": False, "did": did, "output": output[-2000:]}


def tells_of_a_lack(text: str) -> bool:
    return any(words in text.lower() for words in NOT_THERE)
