"""What the Maker is told beyond the lesson: how to answer, and what to bear in mind."""

from dataclasses import dataclass
from typing import Any

from ..console import say
from ..gates.bench import Bench
from ..lesson import Lesson
from ..state import Ask, Round, State, blank, candidate_of, files_of
from ..text import paragraphs
from ..turns import can_be_disputed, last_turn, latest, origin, review_is_due, since_turn
from .fresh import repair_has_failed, what_goes_along
from .naming import is_named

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
SEVERAL_FILES = "You may change {}, and no other path. Send only those that you change."
WHOLE_FILES = "Put each whole file in a fenced block of its own, with its path on the line above."
NEW_FILES = "Still to be written: {}. A new file comes whole, in a fenced block under its path."
NEW_FILE = "The file is {}, unless the task asks for a language other than Python."
FAIR_PLAY = "Do not special-case the tests or change any other file."
SHIPPED_DEMAND = "correct, complete"  # from MAKER_SYSTEM_PROMPT, as loop.py comes
# A small model reaches for whatever way out it has read of last. So each is offered late in
# the run, and the request ends with the way that it should take.
APPEAL = """\
Feedback is seldom wrong. If it contradicts the task, change nothing and write DISPUTE: with \
the reason."""
OTHERWISE = "Otherwise, write code that gives the right results."
WAY_OUT = """\
As a last resort, if no file at all could do what is asked, send none: write BLOCKED: and \
name the two demands that contradict each other."""
FOLLOW_UP = "Change the file so that it also does what the user added last."
NO_MAKER = "(No Maker was asked. The file is judged as it stands.)"
AFRESH = "The repair did not help. Starting afresh: the Maker is shown none of its earlier code."


@dataclass(frozen=True)
class Maker:
    """loop.py's make, for files that exist and runs that have a past."""

    lesson: Lesson
    bench: Bench
    prompt: str  # --maker-prompt

    def __call__(self, state: State, ask: Ask) -> str:
        this = state["pending"]
        if state["options"]["review"] or review_is_due(state):
            this["hearing"] = True
            return NO_MAKER
        if not state["options"]["no_guardrails"] and repair_has_failed(state):
            this["fresh"] = True
            say(f"\n{AFRESH}", "yellow")
        return self.make(state, ask)

    def make(self, state: State, ask: Ask) -> str:
        def as_prompted(role: str, prompt: str, *rest: Any, **settings: Any) -> str:
            is_replaced = self.prompt and role == "Maker"
            return ask(role, self.prompt if is_replaced else prompt, *rest, **settings)

        start, rounds = origin(state, candidate_of(self.bench.start))
        past = what_goes_along(state, start) if state["pending"]["fresh"] else ""
        form = self.ways_out(state, rounds), self.form(state, rounds)
        rules = paragraphs(*self.reminders(state, rounds), past, *form)
        return str(self.lesson.make({**state, "rounds": rounds}, as_prompted, rules, start))

    def conversation(self, state: State) -> tuple[str, list[dict[str, Any]]]:
        """The system prompt and the messages that the Maker gets in this round."""
        seen = []

        def listen(role: str, prompt: str, messages: Any, **settings: Any) -> str:
            seen.append((prompt, list(messages)))
            return ""

        self.make(state, listen)
        return seen[-1]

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
        told = set(map(gist, drafts[-1:]))
        if past := [f"- {line}" for line in map(gist, older[-REMINDERS:]) if line not in told]:
            title = "Earlier drafts had these faults. Do not undo the cures:"
            words.append("\n".join([title, *dict.fromkeys(past)]))
        if turn["hint"] and turn["start"] and not drafts:
            words.append(FOLLOW_UP)
        # How to do the work is for the system prompt to say, once the user has written their own.
        is_shipped = not self.prompt and SHIPPED_DEMAND in self.lesson.MAKER_SYSTEM_PROMPT
        return [*words, FAIR_PLAY if state["options"]["test"] and is_shipped else ""]

    def ways_out(self, state: State, rounds: list[Round]) -> str:
        """BLOCKED waits for red tests, which cannot be disputed, or for a dispute that was lost."""
        last = rounds[-1] if rounds else blank(Round)
        dead_end = any(r["stopped_by"] == "tests" or r["dispute"] for r in since_turn(state))
        may_appeal = can_be_disputed(last) and not last["dispute"]
        may_give_up = dead_end and not state["options"]["no_guardrails"]
        offers = paragraphs(APPEAL * may_appeal, WAY_OUT * may_give_up)
        return offers and paragraphs(offers, OTHERWISE)

    def form(self, state: State, rounds: list[Round]) -> str:
        """How to answer: with a whole file, with several, or with edits."""
        files = files_of(state, latest(state, candidate_of(self.bench.start)))
        long = [name for name, text in files.items() if is_long(text)]
        room = 3 * (state["options"]["max_tokens"] or 0) or FITS_A_REPLY
        missed_twice = sum(this["missed"] for this in rounds[-2:]) == 2
        edits = long and not (missed_twice and sum(len(files[name]) for name in long) <= room)
        if len(files) > 1:
            new = ", ".join(name for name in files if not files[name])
            how = EDIT_RULES.format(path=f"{long[0]}\n") if edits else WHOLE_FILES
            which = SEVERAL_FILES.format(", ".join(files))
            return paragraphs(which, how, new and NEW_FILES.format(new))
        if edits:
            return paragraphs(f"The file is {state['name']}.", EDIT_RULES.format(path=""))
        which = f"The file is {state['name']}."
        is_settled = state["options"]["file"] or any(files.values()) or is_named(state)
        if not is_settled and state["name"].endswith(".py"):
            which = NEW_FILE.format(self.lesson.OUTPUT_FILE)
        return f"{which} {self.lesson.FILE_RULES}"


def is_long(text: str) -> bool:
    lines = text.count("\n")
    return lines > LONG_FILE or (lines > 10 and len(text) > 80 * LONG_FILE)


def gist(this: Round) -> str:
    """A review says what is wrong at its start, and a test's output at its end."""
    lines = [line for line in this["checker_feedback"].split("\n") if line.strip("`= ")]
    text = " ".join(" ".join(lines).split()).lstrip("*# ").removeprefix("REJECTED").lstrip("*:. ")
    if len(text) <= REMINDER_LENGTH:
        return text
    if this["stopped_by"] == "tests":
        return f"...{text[-REMINDER_LENGTH:]}"
    return f"{text[:REMINDER_LENGTH]}..."
