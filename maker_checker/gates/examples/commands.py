"""Tries an example of a whole program, for driver.py, in the project's own Python."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

from ...execute.driver import Result, Session, Step, brief

NOT_THERE = ("no such file", "not found", "not exist", "cannot open")
SHELL = None if os.name == "nt" else shutil.which("bash")


def tried(example: Step, session: Session) -> Result:
    for file in example["files"]:
        with suppress(OSError):
            os.chmod(file, 0o755)  # for ./backup.sh
    for command in example["setup"]:
        code, output = run(command, example, session)
        is_drafts = any(os.path.basename(file) in command for file in example["files"])
        if code and is_drafts and "$?" not in example["command"]:
            return failure(f"could not be set up: `{command}`", command, example, code, output)
    code, output = run(example["command"], example, session)
    # An example ends at its first empty line, and the output may not.
    if lines_of(example["prints"]) in (lines_of(output), lines_of(output.split("\n\n")[0])):
        return {"passed": True, "did": f"printed {brief(output)}"}
    return failure("", example["command"], example, code, output)


def run(command: str | list[str], example: Step, session: Session) -> tuple[int, str]:
    """Each command has a shell of its own, and is told what those before it would have left."""
    shell = session.names.setdefault("shell", {"code": 0, "before": ""})
    if isinstance(command, str):
        line: str | list[str] = shell["before"] + command.replace(
            "echo $?", f"echo {shell['code']}"
        )
        if command.startswith(("cd ", "export ")) and "&" not in command:
            shell["before"] += f"{command} 2>/dev/null; "
    elif command[0] == "python":
        line = [sys.executable, "-m", f"{__package__}.unprompted", command[1], example["prints"]]
    else:
        line = command
    how = {"shell": True, "executable": SHELL} if isinstance(line, str) else {}
    with tempfile.TemporaryFile() as out:  # what runs on in the background would hold a pipe open
        typed = example.get("typed", "").encode()
        shell["code"] = subprocess.run(line, input=typed, stdout=out, stderr=out, **how).returncode
        out.seek(0)
        output = out.read(1_000_000).decode(errors="replace")
    return shell["code"], output.replace("\r\n", "\n").strip("\n")


def lines_of(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")]


def failure(step: str, command: str | list[str], example: Step, code: int, output: str) -> Result:
    words = str(command).split()
    if "EOFError" in output and not ("typed" in example or {"|", "<", "<<<"} & set(words)):
        return {"passed": None, "did": "it reads the keyboard"}
    if tells_of_a_lack(output) and not tells_of_a_lack(example["prints"]):
        # A task may describe a file in words, or use a program that is not installed.
        named = [word for word in words if "." in word or (code == 127 and word == words[0])]
        for word in named:
            if word in output and not (os.path.exists(word) or shutil.which(word)):
                advice = f"An example needs {word}. If that is a file, give it as --context."
                return {"passed": None, "did": f"it needs {word}", "advice": advice}
    if code and "Traceback (most" in output:
        did = f"crashed with {output.splitlines()[-1]:.300}"
    else:
        did = f"printed {brief(output)}" + (f" and exited with code {code}" if code else "")
    return {"passed": False, "did": f"{step} {did}".strip(), "output": output[-2000:]}


def tells_of_a_lack(text: str) -> bool:
    return any(words in text.lower() for words in NOT_THERE)
