"""What the Maker is told beyond the lesson: how to answer, and what to bear in mind."""

import re
from dataclasses import dataclass
from typing import Any

import loop

from ..checks.stop_rules import times_seen
from ..run.formats import BLANK_ROUND
from ..state import Candidate, Round, State, blank_round, files_of
from ..text import paragraphs
from ..turns import hearing_is_due, last_turn, latest, origin, since_turn

LONG_FILE = 80  # lines; a longer file is changed by edits
FITS_A_REPLY = 30_000  # characters, unless --max-tokens says otherwise
REMINDERS, REMINDER_LENGTH = 3, 160

EDIT_RULES = """\
Find the lines that must change. Reply with a SEARCH/REPLACE edit for each place and \
nothing else, no explanation. What you search for must be unique in the file:

{path}```
<<<<<<< SEARCH
the old line, copied exactly, with its indentation
=======
the new line
>>>>>>> REPLACE
```"""
SEVERAL_FILES = """\
You may change {names}, and no other path. Send only those that you change.
Put a whole file in a fenced block, with its path on the line above."""
NEW_FILE = "The file is solution.py, unless the task asks for a language other than Python."
FAIR_PLAY = "Do not special-case the tests or change any other file."
WAY_OUT = "If the task contradicts itself or the tests, reply only BLOCKED: and the reason."
APPEAL = "If you are sure that the objection is wrong, reply only DISPUTE: and the reason."
TRY_ANOTHER_WAY = "This is the second time that the same failure has come. Try another approach."
FOLLOW_UP = "Change the file so that it also does what the user added last."
NO_MAKER = "(No Maker was asked. The file is judged as it stands.)"


@dataclass(frozen=True)
class Maker:
    """loop.make, for files that exist and runs that have a past."""

    first: Candidate  # the user's own files
    prompt: str  # --maker-prompt
    guardrails: bool
    max_tokens: int | None
    review_only: bool

    def __call__(self, state: State, ask: loop.Ask) -> str:
        this = state["pending"]  # all but what was paid for is worked out again
        paid = {key: this[key] for key in ("number", "replies", "models") if key in this}
        this.update({**blank_round(), **paid})
        if self.review_only or hearing_is_due(state):
            this["hearing"] = True
            return NO_MAKER
        return self.make(state, ask)

    def make(self, state: State, ask: loop.Ask) -> str:
        def as_prompted(role: str, prompt: str, *rest: Any, **settings: Any) -> str:
            return ask(
                role, self.prompt if self.prompt and role == "Maker" else prompt, *rest, **settings
            )

        start, rounds = origin(state, self.first)
        rules = paragraphs(*self.reminders(state, rounds), *self.rules(state, rounds))
        begun: Any = start  # several files are shown one by one
        return loop.make({**state, "rounds": rounds}, as_prompted, rules, begun)

    def conversation(self, state: State) -> tuple[str, list[dict[str, Any]]]:
        """The system prompt and the messages that the Maker gets in this round."""
        seen: list[Any] = []

        def listen(role: str, prompt: str, messages: Any, **settings: Any) -> str:
            seen.append((prompt, list(messages)))
            return ""

        self.make(state, listen)
        return seen[-1][0], seen[-1][1]

    def reminders(self, state: State, rounds: list[Round]) -> list[str]:
        """The lesson gives the feedback on the latest file. This is what came before it."""
        drafts = [this for this in rounds if this["candidate"]]
        judged = [this for this in drafts if this["stopped_by"] not in ("syntax", "repeat")]
        older = [this for this in judged if this["candidate"] != drafts[-1]["candidate"]]
        turn, words = last_turn(state), []
        baseline = turn["baseline"] or (
            "" if last_turn(state, "start")["start"] else state["baseline"]
        )
        if all(this["stopped_by"] == "syntax" for this in drafts):
            words.append(baseline)
        elif older and drafts[-1]["stopped_by"] == "syntax":  # that draft has fixed nothing
            words += ["This still holds too:", older.pop()["checker_feedback"]]
        told = {gist(this["checker_feedback"]) for this in drafts[-1:]}
        past = [
            line for r in older[-REMINDERS:] if (line := gist(r["checker_feedback"])) not in told
        ]
        if past:
            lines = [f"- {line}" for line in dict.fromkeys(past)]
            words.append(
                "\n".join(["Earlier drafts had these faults. Do not undo the cures:", *lines])
            )
        if self.guardrails and times_seen(since_turn(state)) == 2:
            words.append(TRY_ANOTHER_WAY)
        if turn["hint"] and turn["start"] and not drafts:
            words.append(FOLLOW_UP)
        return words

    def rules(self, state: State, rounds: list[Round]) -> list[str]:
        """The ways out come first, and the form of a reply last, where a model heeds it most."""
        files = files_of(state, latest(state, self.first))
        long = [name for name, text in files.items() if is_long(text)]
        room = 3 * self.max_tokens if self.max_tokens else FITS_A_REPLY
        missed_twice = sum(this["missed"] for this in rounds[-2:]) == 2
        edits = long and not (missed_twice and sum(len(files[name]) for name in long) <= room)

        words = [FAIR_PLAY] if state["options"]["test"] else []
        # A small model that has a fault to find in a long file takes the way out at once.
        if self.guardrails and (rounds or not edits):
            words.append(WAY_OUT)
        last = rounds[-1] if rounds else BLANK_ROUND
        if last["stopped_by"] in ("examples", "review") and not last["dispute"]:
            words.append(APPEAL)

        several = len(files) > 1
        form = EDIT_RULES.format(path=f"{long[0]}\n" * several) if edits else loop.FILE_RULES
        if several:
            form = f"{SEVERAL_FILES.format(names=', '.join(files))} {form}"
        elif not edits:
            named = state["options"]["file"] or any(files.values())
            form = f"The file is {state['name']}. {form}" if named else f"{NEW_FILE} {form}"
        return ["\n".join(words), form]


def is_long(text: str) -> bool:
    lines = text.count("\n")
    return lines > LONG_FILE or (lines > 10 and len(text) > 80 * LONG_FILE)


def gist(feedback: str) -> str:
    """A review says what is wrong at its start, and a test's output at its end."""
    lines = [line for line in feedback.split("\n") if line.strip("`= ")]
    text = " ".join(" ".join(lines).split())
    if feedback.startswith("The test command"):
        return text if len(text) <= REMINDER_LENGTH else f"...{text[-REMINDER_LENGTH:]}"
    text = re.sub(r"^\W*REJECTED\W*", "", text)
    return text if len(text) <= REMINDER_LENGTH else f"{text[:REMINDER_LENGTH]}..."
