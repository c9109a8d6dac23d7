"""Find the examples in a task: a call with literal arguments, and what it must give."""

import builtins
import itertools
import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text import two_ends
from . import stance
from .literals import LONGEST, read_value, scan, spell_call
from .outcomes import CONTRAST, Outcome, correction, read_outcome, read_transcript
from .pairs import with_calls

MOST_EXAMPLES = 50
MOST_CALLS_READ = 500  # more than are kept, so that a late contradiction still counts
MOST_CHARACTERS_SCANNED = 1_000_000  # with the above, bounds the work on any task
COST_OF_A_CALL = 100  # in characters, for reading the words around it
LONGEST_NAME = 120
ENDS_READ = 50_000  # of a huge task, only the two ends are searched for what it is about
DESCRIBING = ("says", "transcript", "beside")  # people also tell what happened in these forms
SHOWN = 200  # characters of a call or a value in a line for people

# Searching for the bracket, and only then for the name before it, keeps a huge task quick.
ARGUMENTS = re.compile(
    r"\((?<=\w\()(?=\s{0,40}(?:[-+.\d\"'(\[{)\u2018\u201c\u201d\u2212]|[rb][\"']|\w{1,40} ?="
    r"|set\(|float\(|(?i:true|false|none|null)\b))"
)
CALLED = re.compile(r"(?<![\w.])(?:(?P<owner>\w+)\.)?(?P<name>[^\W\d]\w*)\Z")
BULLET = re.compile(r"\s*(?:(?:[-*+>#|]+|//|>>>|\d+[.)])\s+)*")
OPERAND = re.compile(r"(?:[\w)\]] ?(?:[+*/%^&<@\u00d7]|\*\*|//|[<>=!]?=)|[\d)] ?-|[-~\[]|\w\() ?\Z")
DASH = re.compile(r"[^\W\d]{2} - \Z")
PROMPT = re.compile(r"(?:>>>|In \[\d+\]:) *\Z")
PRINT = re.compile(r"\bprint\(\Z")
ASSERT = re.compile(r"\bassert +(?P<negated>not +)?\Z")
ASSERT_EQUAL = re.compile(r"(?:\w+\.)?assert(?:Equal|_equal)\(\Z")
SECOND_ARGUMENT = re.compile(r",\s*")
WITH_RAISES = re.compile(r"with [\w.]*[rR]aises\((?P<error>\w+)[^\n]*\):\s*\Z")
LINE_END = re.compile(r"`?[ \t]*(?:#.*|, *[\"'].*)?(?:\n|\Z)")
# A line of a transcript that may change what later calls give: it calls something, silently.
SETUP = re.compile(r">>> (?:\w+ = )?(?P<name>[\w.]+)\(.{0,300}\)\n(?=[ \t]*>>>)")
NO_POSITIONAL = re.compile(r"\(\s*(?:\)|\w+ *=)")
BLANK_LINE = re.compile(r"\n[ \t]*\n")
MODULE = re.compile(r"\b(\w{1,60})\.py\b|\bimport (\w{1,60})")
DEFINED = re.compile(r"^def (\w+)", re.MULTILINE)
TO_WRITE = re.compile(r"\b(?:def|function|[wW]rite|[iI]mplement|called|named|own|[fF]ix) `?(\w+)")

# What the task says, anywhere, about how closely a result must match.
LEEWAY = {
    "any order": re.compile(
        r"\b(?:any|no particular|arbitrary) order|\border\b[^.\n]{0,40}"
        r"(?:(?:not|n['\u2019]t) (?:matter|important)|irrelevant|unimportant)",
        re.IGNORECASE,
    ),
    "in place": re.compile(r"\bin.place\b", re.IGNORECASE),
    "rounds": re.compile(r"\bround(?:ed|s|ing)?\b|\bdecimal(?:s| places?)\b", re.IGNORECASE),
    "about": re.compile(
        r"\b(?:approximate|tolerance)|\b(?:examples|shown|below)\b[^.\n]{0,20}\brounded"
        r"|\b(?:not|n['\u2019]t|without|no) round",
        re.IGNORECASE,
    ),
}


class Example(NamedTuple):
    call: str  # spelled one way, so that equal calls compare equal
    text: str  # the whole example in one line
    value: str = ""  # the source of the literal that it must give, or
    raises: str = ""  # the name of the error that it must raise
    notes: frozenset[str] = frozenset()  # how to compare: keys of LEEWAY, and an Outcome's notes


def clipped(text: str, limit: int = SHOWN) -> str:
    """One line of bounded length, with nothing in it that a terminal would obey."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: limit + 1])
    return line if len(line) <= limit else line[: limit - 3] + "..."


def demand(value: str, raises: str, notes: frozenset[str]) -> str:
    """What follows "should"."""
    if raises:
        return f"raise {raises}"
    if "truth" in notes:
        return f"give a {value.lower()} value"
    return f"give {clipped(value)}"


def examples_in(text: str, code: str = "") -> list[Example]:
    """The examples that the text clearly requires. When in doubt, none is taken.

    `code` is what stood before the text was written. To say what one of its functions
    "returns" is as likely a complaint as a wish, so that needs a word such as "should".
    """
    text = with_calls(text.replace("\r\n", "\n").replace("\u00a0", " "))
    gist = two_ends(text, 2 * ENDS_READ)
    claims: dict[str, list[Outcome]] = {}
    for call, outcome in requirements(text, gist, code):
        claims.setdefault(call, []).append(outcome)
    agreed = {
        call: outcomes[0]
        for call, outcomes in claims.items()
        if len({(outcome.value, outcome.raises) for outcome in outcomes}) == 1
    }
    leeway = {name for name, words in LEEWAY.items() if agreed and words.search(gist)}
    examples = []
    for call, outcome in itertools.islice(agreed.items(), MOST_EXAMPLES):
        notes = outcome.notes | leeway
        line = f"{clipped(call)} should {demand(outcome.value, outcome.raises, notes)}"
        examples.append(Example(call, line, outcome.value, outcome.raises, notes))
    return examples


def requirements(text: str, gist: str, code: str) -> Iterator[tuple[str, Outcome]]:
    stated = list(itertools.islice(statements(text), MOST_CALLS_READ))
    if not stated:
        return
    spans = [(found.start(), outcome.end) for found, _, outcome in stated]
    prose = stance.without_strings(text, spans)
    nearby = [prose[max(0, start - 200) : end + 200] for start, end in spans]
    report = stance.is_report(prose if gist == text else "\n".join([gist, *nearby]))
    modules = {found[1] or found[2] for found in MODULE.finditer(gist)}
    to_write = set(TO_WRITE.findall(gist))
    existing = set() if stance.NEW_CODE.match(text) else set(DEFINED.findall(code))
    for found, call, outcome in stated:
        if found["owner"] and found["owner"] not in modules:
            continue  # a method, of an object whose history is unknown
        if hasattr(builtins, found["name"]) and found["name"] not in to_write:
            continue
        if stance.is_supposed(prose, found.start()):
            continue
        better = correction(text, outcome.end)
        reported = report or (found["name"] in existing and outcome.form in DESCRIBING)
        if required := what_is_required(prose, found.start(), outcome, better, reported):
            yield call, required


def what_is_required(
    prose: str, start: int, said: Outcome, better: Outcome | None, report: bool
) -> Outcome | None:
    """What was said of a call, or the correction that follows it, or neither."""
    if said.form == "should":
        return said
    if said.form != "observed" and CONTRAST.match(prose, said.end):
        # "Gives 3 instead of 4" wants 4 in a complaint, and 3 after "make sure that".
        wish = stance.last_cue(stance.sentence_before(prose, start), report)
        if wish is None and not report:
            return said if said.form in ("equals", "arrow") and not better else None
        return said if wish else better
    if better or said.form == "observed":
        return better
    if said.form == "assert":
        return said  # even "this assert fails" asks for it to pass
    if stance.is_objected_to(prose, said.end, said.form in DESCRIBING):
        return None
    by_default = said.form == "equals" or not (report or said.form == "pasted")
    return said if stance.is_wanted(prose, start, report, by_default) else None


def statements(text: str) -> Iterator[tuple[re.Match[str], str, Outcome]]:
    """Every call of which the text says what it gives, be that a wish or a complaint."""
    allowance, done = MOST_CHARACTERS_SCANNED, 0
    for opening in ARGUMENTS.finditer(text):
        start = opening.start()
        if start < done:
            continue
        brackets, reached = scan(text, start)
        allowance -= reached - start + COST_OF_A_CALL
        if allowance < 0:
            return
        found = CALLED.search(text, max(0, start - LONGEST_NAME), start) if brackets else None
        if not found or keyword.iskeyword(found["name"]):
            continue
        done = reached
        outcome = outcome_of(text, found, reached)
        if outcome and (call := spell_call(found["name"], brackets)):
            done = outcome.end
            # "main() -> None" and "log(level=1) -> None" are signatures.
            is_signature = outcome.value == "None" and "->" in text[reached : outcome.end]
            if not (is_signature and NO_POSITIONAL.match(brackets)):
                yield found, call, outcome


def outcome_of(text: str, found: re.Match[str], end: int) -> Outcome | None:
    """What the words around one call say that it gives."""
    start = found.start()
    before = stance.sentence_before(text, start)
    if raises := WITH_RAISES.search(text, max(0, start - 120), start):
        alone = LINE_END.match(text, end, end + LONGEST)
        return Outcome("assert", end, raises=raises["error"]) if alone else None
    if ASSERT_EQUAL.search(before) and (comma := SECOND_ARGUMENT.match(text, end)):
        value, end = read_value(text, comma.end())
        return Outcome("assert", end, value) if value and text[end : end + 1] in ")," else None
    if asserted := ASSERT.search(before):
        if LINE_END.match(text, end, end + LONGEST):
            truth = str(not asserted["negated"])
            return Outcome("assert", end, truth, notes=frozenset({"truth"}))
        return None if asserted["negated"] else read_outcome(text, end, asserted=True)

    printed = bool(PRINT.search(before)) and text.startswith(")", end)
    if printed:
        before, end = PRINT.sub("", before), end + 1
    outcome = None
    if PROMPT.search(before):
        if follows_setup(text, start, found["name"]):
            return None
        outcome = read_transcript(text, end)
    elif is_operand(before):
        return None
    else:
        outcome = read_outcome(text, end)
    if outcome and printed:
        return outcome._replace(notes=outcome.notes | {"as text"})
    return outcome


def is_operand(before: str) -> bool:
    """Whether the call is only part of an expression, as in "2 * f(3) == 12"."""
    bullet = BULLET.match(before)
    words = before[bullet.end() if bullet else 0 :]
    return bool(OPERAND.search(words)) and not DASH.search(words)


def follows_setup(text: str, start: int, name: str) -> bool:
    transcript = BLANK_LINE.split(text[max(0, start - stance.REACH) : start])[-1]
    return any(line["name"] != name for line in SETUP.finditer(transcript))
