"""The Checkers that --checker can name, and the system prompt of each."""

import os

from ..errors import InputError
from ..lesson import Lesson
from ..place import at
from ..project.encoding import read_prompt

CHECKERS = {
    "facts": "Compare every number, name and claim with the sources. Redo the sums.",
    "rules": "List each rule that the task sets, and see that the file obeys it.",
    "logic": "Follow each branch, loop and argument. Look for steps that do not follow.",
    "format": "Compare structure, names, length and layout with what the task asks for.",
    "safety": "Look for injection, leaked secrets, lost data and unchecked input.",
    "completeness": "Find each thing that the task asks for. Stubs count as missing.",
}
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
