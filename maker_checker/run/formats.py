"""The keys of state.json in each format, and the way from an old format to today's."""

import copy
import os
from pathlib import Path
from typing import Any

from ..files.disk import mode_of, read_bytes
from ..text import digest

FORMAT = 2

ROUND_1: dict[str, Any] = {
    "number": 0,
    "maker_output": "",
    "checker_feedback": "",
    "result": "",
    "candidate": "",  # the file in the Maker's reply; with several, their texts by name
    "height": 0,  # how many rungs it passed
    "blocked": "",  # the Maker's reason for giving up
    "failure": "",  # a fingerprint of what went wrong before any review
    "evidence": "",  # what the Checkers were told besides the file
    "verdicts": {},  # by Checker
    "score": None,  # the lowest that a Checker gave
    "replies": {},  # by role: all that was paid for
    "models": {},  # by role: the model that really answered
}
BLANK_ROUND: dict[str, Any] = {
    **ROUND_1,
    "stopped_by": "",  # the rung that said no
    "hearing": False,  # no Maker was asked: the file was judged as it stood
    "missed": False,  # the Maker's edits did not apply
    "dispute": "",  # the Maker's answer to an objection
    "dropped": "",  # what the candidate lost of the original
    "examples": [],  # each has `passed`, None if it was not run, and `said`
    "tested": False,  # tests that can fail have passed
    "hollow": "",  # why the tests' pass is no evidence
}
STATE_1: dict[str, Any] = {
    "format_version": 1,
    "task": "",
    "status": "running",
    "reason": "",
    "total_rounds": 0,
    "rounds": [],
    "pending": {},  # the round under way
    "options": {},
    "usage": {"requests": 0, "tokens": 0, "cost": 0.0, "priced": False, "seconds": 0.0},
    "baseline": "",  # how the user's own files did in the tests
    "replies": {},  # the Tester's
    "models": {},
    "original": "",  # the name, in kept/, of the user's first file as it was
    "undo": {},  # how to put the user's files right if we die during a test
    "notes": [],
    "folder": "",
    "best_candidate": "",
    "reported": "",  # the ending that REPORT.md tells of
}
BLANK_STATE: dict[str, Any] = {
    **STATE_1,
    "format_version": FORMAT,
    "name": "",  # of the file that the Maker writes; several are joined by commas
    "turns": [],  # each time that the user stepped in
    "left": {},  # a fingerprint of each of the user's files, to notice their edits by
    "judge": {},  # what decides on a file, to notice a change of it by
    "tests": {},  # what is known of the test commands
    "chose_model": False,
    "session": "",  # keeps a run with one provider, and so with its cache
}
BLANK_TURN: dict[str, Any] = {
    "after": 0,  # this many rounds had been played
    "hint": "",
    "edited": False,  # the user had changed a file
    "start": "",  # the candidate that work goes on from, if not the last round's
    "hearing": False,  # another judge sees the latest file first
    "baseline": "",
    "unfinished": {},  # by role: replies of a round that this turn made void
}
RUNGS_1 = ["file", "syntax", "tests", "repeat", "review", ""]


def upgraded(state: Any, folder: Path) -> dict[str, Any] | None:
    """The state in today's format, or None if it is damaged."""
    if is_sound(state, STATE_1, ROUND_1) and undo_fits(state, file="", candidate="", context={}):
        state = from_format_1(state, folder)
    sound = (
        is_sound(state, BLANK_STATE, BLANK_ROUND)
        and all(fits(turn, BLANK_TURN) for turn in state["turns"])
        and undo_fits(state, files={}, lent={})
    )
    return state if sound else None


def from_format_1(old: dict[str, Any], folder: Path) -> dict[str, Any]:
    def copy_of(name: str) -> dict[str, Any]:
        path = folder / "kept" / name
        data = read_bytes(path) if name else None
        if data is None:
            return {"was": "", "copy": "", "mode": None}
        return {"was": digest(data), "copy": f"kept/{name}", "mode": mode_of(path)}

    def round_of(this: dict[str, Any]) -> dict[str, Any]:
        height = min(int(this["height"]), 5)
        return {
            **copy.deepcopy(BLANK_ROUND),
            **this,
            "height": height + (height >= 2),  # the examples are a rung before the tests
            "stopped_by": RUNGS_1[height] if this["result"] else "",
            "tested": bool(this["evidence"] and old["options"].get("test")),
        }

    name, undo = str(old["options"].get("file") or "solution.py"), old["undo"]
    state = {**copy.deepcopy(BLANK_STATE), **old, "format_version": FORMAT, "name": name}
    state["rounds"] = [round_of(this) for this in old["rounds"]]
    state["pending"] = old["pending"] and round_of(old["pending"])
    state["left"] = {name: copy_of(old["original"])["was"]}
    state["session"] = os.urandom(16).hex()
    if undo:
        copies = {**undo["context"], undo["file"]: old["original"]}
        files = {path: copy_of(str(kept)) for path, kept in copies.items()}
        if all(files[path]["copy"] for path, kept in copies.items() if kept):
            state["undo"] = {"files": files, "lent": {undo["file"]: undo["candidate"]}}
        else:  # the copies have been cleared away, so there is nothing to put back
            state["undo"] = {}
    return state


def is_sound(state: Any, blank: dict[str, Any], blank_round: dict[str, Any]) -> bool:
    if not fits(state, blank) or state["format_version"] != blank["format_version"]:
        return False
    rounds = state["rounds"] + ([state["pending"]] if state["pending"] else [])
    return (
        all(fits(this, blank_round) for this in rounds)
        and all(isinstance(text, str) for r in [state, *rounds] for text in r["replies"].values())
        and all(this["candidate"] for this in rounds if this["result"] == "APPROVED")
    )


def undo_fits(state: dict[str, Any], **blank: Any) -> bool:
    return not state["undo"] or fits(state["undo"], blank)


def fits(value: Any, blank: Any, key: str = "") -> bool:
    """Whether a value has the keys and the types of its blank."""
    if isinstance(blank, dict):
        return isinstance(value, dict) and all(
            k in value and fits(value[k], blank[k], k) for k in blank
        )
    if key in ("candidate", "start") and isinstance(value, dict):
        return all(isinstance(text, str) for text in value.values())
    if blank is None or type(blank) in (int, float):
        return value is blank or isinstance(value, (int, float))
    return isinstance(value, type(blank))
