"""replies.jsonl: every reply that a run has paid for, one to a line. It holds no request.

--resume finds a reply by its round, turn and role, so an edit to a prompt buys nothing twice.
--again finds one by the fingerprint of its request.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from ..basics.text import load_json
from ..project.disk import read_bytes, write_file
from ..state import State, Usage, blank

LOG = "replies.jsonl"


class Reply(TypedDict):
    round: int  # 0 is before the first round
    turn: int  # see turn_of
    role: str  # with a number after it, if that role was asked before in the round
    reply: str
    model: str  # the one that really answered
    request: str  # a fingerprint
    reused: bool  # --again took it from an earlier run
    aside: str  # why it no longer counts: "unclear" or "outdated"
    usage: Usage  # the run's, so far


def turn_of(state: State, number: int) -> int:
    """The hints and edits before this round. Each makes an unfinished round's replies void."""
    return sum(t["after"] < number for t in state["turns"] if t["hint"] or t["edited"])


@dataclass
class Log:
    replies: list[Reply]
    is_saved: bool = True  # whether the file holds these replies, and nothing else

    def of_round(self, state: State, number: int) -> list[Reply]:
        turn = turn_of(state, number)
        return [each for each in self.replies if each["round"] == number and each["turn"] == turn]

    def add(self, reply: Reply, folder: Path) -> None:
        self.save(folder)
        self.replies.append(reply)
        self.is_saved = False  # and so it stays, if the disk is full
        with open(folder / LOG, "ab") as file:
            file.write(line_of(reply))
            file.flush()
            os.fsync(file.fileno())
        self.is_saved = True

    def set_aside(self, state: State, who: str, why: str) -> None:
        """This Checker's replies in the round under way stay on record, and are asked for again."""
        for each in self.of_round(state, state["total_rounds"] + 1):
            if each["role"].partition(" reconsiders")[0].removesuffix(" again") == who:
                each["aside"], self.is_saved = each["aside"] or why, False

    def save(self, folder: Path) -> None:
        """The whole file is written only after a migration, a torn line or a reply set aside.

        Or after `git clean`, which takes the run's folder away in the middle of it.
        """
        if not (self.is_saved and (folder / LOG).exists()):
            write_file(folder / LOG, b"".join(map(line_of, self.replies)))
            self.is_saved = True


def line_of(reply: Reply) -> bytes:
    return json.dumps(reply).encode() + b"\n"


def log_in(folder: Path) -> Log:
    """A line that a crash has torn is passed over."""
    data = read_bytes(folder / LOG) or b""
    lines = map(load_json, data.decode("utf-8-sig", "replace").split("\n"))
    replies = [blank(Reply) | line for line in lines if isinstance(line, dict)]
    return Log(replies, is_saved=data.endswith(b"\n") or not data)
