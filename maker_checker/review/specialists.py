"""The Checkers that --checker can name, and the system prompt of each."""

import os

from ..basics.errors import InputError
from ..basics.place import at
from ..lesson import Lesson
from ..options import CHECKERS
from ..project.encoding import read_prompt

CONCRETE = """
Reject only for a concrete defect, and show where it is. If you find none, approve."""


def prompt_for(lesson: Lesson, name: str, encoding: str) -> str:
    """Empty for `review` and `self`, whose prompts are loop.py's own."""
    if name in ("review", "self"):
        return ""
    if name in CHECKERS:
        prompt = f"You are the {name} Checker, and judge nothing else. {CHECKERS[name]}{CONCRETE}"
    elif os.path.exists(at(name)):
        prompt = read_prompt(name, "--checker", encoding)
    else:
        known = ", ".join(["review", *CHECKERS, "self", "none"])
        raise InputError(f"--checker {name} is unknown. Give a prompt file, or one of: {known}.")
    return prompt + lesson.VERDICT_RULES
