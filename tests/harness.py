"""Scripted replies, and ways for a server to misbehave."""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from shared.scripted_server import ScriptedServer

import loop
from maker_checker.basics.text import shell_words
from maker_checker.review.tester import TESTER_SYSTEM_PROMPT

ROOT = Path(__file__).resolve().parent.parent
PYTHON = shell_words(sys.executable)

GOOD = "def add(a, b):\n    return a + b\n"
BAD = "def add(a, b):\n    return a - b\n"
CHECK = "from solution import add\nassert add(1, 2) == 3, add(1, 2)\nprint('all green')\n"
TEST = ("--test", f"{PYTHON} check.py")
SPECIALISTS = ["facts", "rules", "logic", "format", "safety", "completeness"]
KEY = "sk-or-v1-0123456789abcdef"


def block(text, language="python"):
    return f"```{language}\n{text}```"


def version(number, code=GOOD):
    """A reply with a file that differs from every other version."""
    return block(f"{code}# version {number}\n")


def role_of(request):
    """Goes by the prompts as they stand, so that no test depends on their wording."""
    prompt, messages = request["messages"][0]["content"], request["messages"]
    if prompt == TESTER_SYSTEM_PROMPT:
        return "tester"
    if prompt == loop.SUMMARIZER_SYSTEM_PROMPT:
        return "summarizer"
    return "checker" if json.dumps(loop.QUESTION)[1:-1] in json.dumps(messages[1:]) else "maker"


def text_of(request):
    return "\n".join(str(message["content"]) for message in request["messages"])


class Server(ScriptedServer):
    """Each role has a list of replies, and its last one repeats."""

    def __init__(self):
        super().__init__(self.next_reply)
        self.replies = {"maker": [block(GOOD)], "checker": ["APPROVED"], "summarizer": ["Fine."]}

    def says(self, **replies):
        self.replies.update({role: list(each) for role, each in replies.items()})

    def next_reply(self, request):
        queue = self.replies[role_of(request)]
        return queue.pop(0) if len(queue) > 1 else queue[0]

    def to(self, role):
        return [text_of(request) for request in self.requests if role_of(request) == role]

    @property
    def roles(self):
        return [role_of(request) for request in self.requests]


def finishing(text, finish="stop", **cost):
    return lambda connection: connection.stream(text, finish, **cost)


def whole(status, body, kind="application/json", **headers):
    def reply(connection):
        connection.begin(status, kind, **headers)
        connection.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    return reply


def failing(status, message, metadata=None, **headers):
    error = {"code": status, "message": message, "metadata": metadata}
    return whole(status, {"error": error}, **headers)


def keep_alives(connection, count=1200):
    """Ends when the client hangs up, or after a minute."""
    connection.begin()
    for _ in range(count):
        connection.wfile.write(b": PROCESSING\n\n")
        time.sleep(0.05)


def silence(connection):
    connection.rfile.read(1)  # returns when the client hangs up


def after(action, text):
    """Do something while the model is "thinking", then reply."""

    def reply(connection):
        action()
        connection.stream(text)

    return reply


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_alive(pid):
    """On POSIX. A zombie that nobody has collected is dead."""
    return os.popen(f"ps -o stat= -p {int(pid)}").read().strip()[:1] not in ("", "Z")


def read(path):
    return Path(path).read_text("utf-8")


def write(path, text):
    Path(path).write_bytes(text.encode())


def kept():
    return [path.read_bytes() for path in Path(".loop").glob("*/kept/*")]


def edited_lesson(*edits, name="my_loop.py"):
    """A copy of loop.py beside a copy of the package, with each (old, new) replaced in it."""
    clone, source = Path("clone").resolve(), read(ROOT / "loop.py")
    shutil.copytree(ROOT / "maker_checker", clone / "maker_checker", dirs_exist_ok=True)
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    write(clone / name, source)
    return clone / name


def first_round(server, reply, files, task="t", **options):
    """The round that a Maker's reply makes of these files. No Checker is asked.

    A file that is "" does not exist yet, and a lone solution.py is given by no --file.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(files.get, files):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            write(Path(folder, name), files[name])
        options |= {} if list(files) == ["solution.py"] else {"file": list(files)}
        return played(server, reply, task, folder=folder, no_run=True, **options)


def played(server, reply, task="t", **options):
    """One round, as far as it gets with no Checker. So no file of the user's is written."""
    server.says(maker=[reply])
    state = loop.run_loop(task, 1, max_requests=1, **{"quiet": True} | options)
    return {"name": state["name"], **(state["rounds"] or [state["pending"]])[0]}


def with_draft(server, files, task="t", **options):
    """That round, for a Maker who sends these files."""
    reply = "".join(f"{name}\n````\n{text.rstrip()}\n````\n" for name, text in files.items())
    return played(server, reply, task, file=list(files), **options)
