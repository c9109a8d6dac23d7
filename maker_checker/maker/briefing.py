"""What the Maker is told beyond the lesson's request.

The lesson gives the task, the latest file and the feedback on it. After those come, in this order:
what is known so far, the ways out if there are any, and the form that the answer must have.
"""

from typing import Any

from ..basics.text import paragraphs
from ..parts import Run
from ..state import Round, State, blank, candidate_of, files_of
from ..store.turns import can_be_disputed, last_turn, latest, origin, since_turn
from .fresh import start_afresh
from .naming import suffix_is_open

LONG_FILE = 80  # lines; a longer file is changed by edits
FITS_A_REPLY = 30_000  # characters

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
You may change {}, and no other path. Send only those that you change. \
A file that is not shown above is still to be written, and comes whole, under its path."""
WHOLE_FILES = "Put each whole file in a fenced block of its own, with its path on the line above."
ANY_LANGUAGE = ", unless the task asks for a language other than Python"
# A small model reaches for whatever way out it has read of last. So each is offered late in
# the run, and the request ends with the way that it should take.
APPEAL = """\
Feedback is seldom wrong. If it contradicts the task, change nothing and write DISPUTE: with \
the reason."""
WAY_OUT = """\
As a last resort, if no file at all could do what is asked, send none: write BLOCKED: and \
name the two demands that contradict each other."""
OTHERWISE = "Otherwise, write code that gives the right results."
FOLLOW_UP = "Change the file so that it also does what the user added last."
NO_MAKER = "(No Maker was asked. The file is judged as it stands.)"


def make(run: Run) -> str:
    state, this = run.state, run.this
    this.update(blank(Round) | this)  # the lesson has filled in only its own keys
    if run.options.review or (last_turn(state)["hearing"] and not since_turn(state)):
        this["hearing"] = True
        return NO_MAKER

    def as_prompted(role: str, prompt: str, messages: Any, **settings: Any) -> str:
        if role == "Maker":
            prompt, run.makers_request = run.maker_prompt or prompt, messages
        return run.ask(role, prompt, messages, **settings)

    failure = start_afresh(run)
    start, rounds = origin(state, candidate_of(run.start))
    rules = paragraphs(
        what_is_known(state, rounds), failure, ways_out(run, rounds), form(run, rounds)
    )
    return str(run.lesson.make({**state, "rounds": rounds}, as_prompted, rules, start))


def what_is_known(state: State, rounds: list[Round]) -> str:
    """Until there is a draft to give feedback on, that is how the tests do on the user's files."""
    turn = last_turn(state, "start")
    baseline = turn["baseline"] if turn["start"] else state["baseline"]
    has_a_draft = any(each["candidate"] for each in rounds)
    return "" if has_a_draft else paragraphs(baseline, turn["hint"] and FOLLOW_UP)


def ways_out(run: Run, rounds: list[Round]) -> str:
    """BLOCKED waits for red tests, which cannot be disputed, or for a dispute that was lost."""
    offers = [APPEAL for last in rounds[-1:] if can_be_disputed(last) and not last["dispute"]]
    is_hard = any(x["stopped_by"] == "tests" or x["dispute"] for x in since_turn(run.state))
    if is_hard and not run.options.no_guardrails:
        offers.append(WAY_OUT)
    return paragraphs(*offers, OTHERWISE) if offers else ""


def form(run: Run, rounds: list[Round]) -> str:
    """A whole file, several, or edits. After two edits that missed, a file may come whole."""
    files = files_of(run.state, latest(run.state, candidate_of(run.start)))
    long = {name: len(text) for name, text in files.items() if text.count("\n") > LONG_FILE}
    fits = sum(long.values()) <= FITS_A_REPLY
    by_edits = long and not (fits and sum(each["missed"] for each in rounds[-2:]) == 2)
    if len(files) > 1:
        how = EDIT_RULES.format(path=f"{min(long)}\n") if by_edits else WHOLE_FILES
        return paragraphs(SEVERAL_FILES.format(", ".join(files)), how)
    name = run.lesson.OUTPUT_FILE + ANY_LANGUAGE if suffix_is_open(run) else run.state["name"]
    return (
        f"The file is {name}. {EDIT_RULES.format(path='') if by_edits else run.lesson.FILE_RULES}"
    )
