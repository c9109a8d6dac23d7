"""A Checker's reply: a plain yes, a plain no, or a reason to ask again.

Nothing here has to understand English. Only the opening of a reply can decide, and the
words after it can do no more than raise a doubt, which costs one short request.
"""

import json
import re
from typing import Any

from ..model.thinking import without_reasoning
from ..text import tidy, two_ends

MAX_FEEDBACK = 12_000
MAX_REVIEW = 100_000  # no review is that long: the model is going round and round
MAX_OBJECTS = 20  # JSON objects that are tried as a verdict, as each try may read the whole reply

# ---- The opening ---------------------------------------------------------------------

MARKUP = re.compile(
    r"^ ?(```\w*|[-=]{3,}) ?$|^ ?(#+|[-+\u2022]|\d{1,2}[.)]) |[*`]|\b_{1,3}|_{1,3}\b"
    r"|</?(b|strong|p|h\d|verdict|answer|decision)>|[\u2705\u2714\u2713\U0001f44d\ufe0f\ufeff]",
    re.M,
)
PAUSE = r"[.!:,;(\u2013\u2014-]"
TITLE = (
    r"(here is |here's )?((my|the|final|overall|code|review|checker(\'s)?|approval) ){0,3}"
    r"(verdict|decision|result|status|answer|conclusion|review|assessment|overall|approval)"
)
HEADINGS = rf"({TITLE}( (of|for) [\w./-]+)?( is)?( ?[:=\u2013\u2014-]\s?|\n)){{0,3}}"
YES = r"approved?|(?<=\[\[)finished(?=\]\])|((?<=verdict: )|(?<=decision: ))pass"
NO = (
    r"reject(ed)?|(not[\s_]|un|dis)approved|changes[ _]requested|request[ _]changes"
    r"|needs[ _](work|changes|revision)|(revise|fail(ed)?)(?=\.?$| [\u2013\u2014-])"
)
OPENING = re.compile(
    rf"{HEADINGS}([\u274c\u26d4\U0001f6ab] ?)?\[{{0,2}}((?P<yes>{YES})|(?P<no>{NO}))\b\]{{0,2}}",
    re.I | re.M,
)
# The word is a verdict if a pause or a reason follows it: "Approved users may log in" is none.
STANDS_ALONE = re.compile(
    r"(?! ?[:=] ?(none|no|false|0|n/a)\.?$)"  # "Rejected: none" is a line of a form
    rf"( ?($|(?!-\w){PAUSE}|[\[\u274c\U0001f300-\U0001faff])"
    r"|(?-i:(?<=REJECTED)) (?!(or|is|means)\b|[/|?])"
    r"| ((?-i:[A-Z][a-z])|\d|(because|due|since|for|with|as|until|pending|the|this|it)\b))",
    re.I | re.M,
)
SCORE_ALONE = re.compile(r"score|out of|[\W\d_]", re.I)

# ---- Cause for doubt, after a yes ----------------------------------------------------

# In the sentence of the verdict itself: "APPROVED, once...", "APPROVED with changes"
RESERVATION = re.compile(
    r"^\W{0,9}((if|when|after|only|except|not|for|providing)\b|(no|false|0)\W*$|[\u274c\u26d4\U0001f6ab]"
    r"|with (?!no |([\w-]+ ){0,3}(nit|suggestion|note|comment|remark|score))"
    r"|as (?!is\b|written|it |the ))"
    r"|\?|\b(but|however|(al)?though|once|unless|until|after|only if|pending|assuming|contingent"
    r"|condition(al|ally|s)?|subject to|as long as|(?<!the )provided \w+|(?<!the )fix)\b",
    re.I,
)
# In any sentence: another verdict, or second thoughts
SECOND_VERDICT = re.compile(
    r"(?-i:\b(REJECT(ED)?|REVISE|FAIL(ED)?|BLOCKED|UNCLEAR)\b)"
    rf'|(^|: ?"?)({NO}|fail(ed)?) ?($|"|{PAUSE}|because)|"(approved|pass(ed)?)": ?"?false'
    r"|\b(I|we)('d|'ll)? (\w+ ){0,3}(reject|withdraw|retract|take (that|it) back)\b"
    r"|(not|n't) (\w+ ){0,2}(approved?|merged?|ship|ready)\b"
    r"|^(wait|actually|hold on|correction|on (a )?(second|closer|reflection))\b|^no\W*$"
    r"|^(verdict|decision): no\b|\b(code|file|solution) (is|(should|must) be) rejected\W*$",
    re.I,
)
# Something is wrong, or has to be mended
FAULT = re.compile(
    r"\b((must|needs? to|has to|have to|should) be (fixed|corrected|addressed|changed|resolved)"
    r"|(must|please|need to)[ -]fix|^fix|required? (change|fix)\w*|needs (work|fixing|a fix)"
    r"|(critical|major|serious|severe|(?<!non-)block(er|ing))s?(?=[:\].,)]|$| (bug|defect|issue|-))"
    r"|severity\W+high|^(bug|defect)s?(?=:)"
    r"|(is|are|'s|has|found|contains) (still )?(an?|one|two) (\w+ ){0,2}"
    r"((bug|defect|flaw|off-by-one)s?|(syntax|logic\w*) error|vulnerability|infinite loop)"
    r"|(is|are|(returns|gives|prints) the) (still )?"
    r"(wrong|incorrect|not correct|broken|vulnerable|incomplete|flawed)"
    r"|violates|(?<!\d )tests? failed|missing (the|a) required"
    r"|incorrectly|off by one|crashes|leaks|hangs|(will|would) (crash|fail)"
    r"|fails(?! (gracefully|fast|safe|clos|loud))"
    r"|(does|do|did)( not|n't) "
    r"(handle|work|meet|satisfy|implement|compile|(match|return) the (expected|right|correct)))\b",
    re.I,
)
# The review turns, or something has to happen first, unless the sentence calls it optional
PROVISO = re.compile(
    r"^(but|however|unfortunately|once|provided|assuming|pending|unless|as long as|subject to"
    r"|only if|conditional\w*)\b|\b(before|prior to) (\w+ ){0,3}(merg|ship|releas|approv|deploy)"
    r"|\b(once|after|if|when|until) (\S+ ){1,8}(fixed|corrected|addressed|resolved)\b"
    r"|\b(if|once|after) you (fix|add|change|handle|correct|remove|address)\b"
    r"|\b(ready|good to go|merged?|ship|approved?|approval) (\w+ ){0,3}(once|after|when|if)\b",
    re.I,
)
OPTIONAL = re.compile(
    r"\b(minor|nit\w*|optional\w*|non-blocking|consider\w*|could|might|may want|suggest\w*"
    r"|styl(e|istic)|acceptable|not (require|necessary|needed|a (defect|blocker|bug))\w*)\b",
    re.I,
)
# What takes the sting out: "no crashes", "if the parse fails", "Critical: none"
DENIAL = re.compile(
    r"\b(no|not|nothing|none|never|nor|without|avoid\w*|prevent\w*|fixes)\b"
    r"|\b(if|when|whether) (\w+ ){1,3}$",
    re.I,
)
NONE_FOUND = re.compile(r"( \w+){0,2} ?[:\n-]\s?(none|no \w|n/a|0\b)", re.I)
CLAUSE_END = re.compile(r"[;:\u2013\u2014]| - |, the |\b(?:but|however|except|yet|it|this)\b", re.I)
FIRST_SENTENCE_END = re.compile(r"\n(?![a-z])|(?<=[.!?]) ")
SENTENCE_END = re.compile(r"\n(?!none\b|no \w|n/a)|(?<=[.!?])\s", re.I)


def plain_verdict(reply: str) -> bool | None:
    """True or False if the reply opens with a plain verdict. None means: ask again."""
    review = spelled_out(reply)
    words = without_markup(review[:MAX_REVIEW])
    opening = OPENING.match(words)
    if not opening or not STANDS_ALONE.match(words, opening.end()):
        return None
    if opening["no"]:
        return False
    rest = words[opening.end() :]
    reserved = RESERVATION.search(FIRST_SENTENCE_END.split(rest, maxsplit=1)[0])
    if reserved or len(review) > MAX_REVIEW or any(map(gives_doubt, SENTENCE_END.split(rest))):
        return None
    return True


def gives_doubt(sentence: str) -> bool:
    sentence = sentence.lstrip(" .,:;(\u2013\u2014-")
    provisos = [] if OPTIONAL.search(sentence) else list(PROVISO.finditer(sentence))
    for found in [*FAULT.finditer(sentence), *provisos]:
        clause = CLAUSE_END.split(sentence[max(0, found.start() - 80) : found.start()])[-1]
        if not DENIAL.search(clause) and not NONE_FOUND.match(sentence, found.end()):
            return True
    return bool(SECOND_VERDICT.search(sentence))


def as_feedback(reply: str) -> str:
    """The review as the Maker gets it."""
    review = spelled_out(reply)
    return review if len(review) <= MAX_FEEDBACK else two_ends(review, MAX_FEEDBACK - 50)


def gives_no_reason(reply: str) -> bool:
    """Whether the reply is a verdict and at most a score, which leaves nothing to act on."""
    words = without_markup(spelled_out(reply)[:MAX_REVIEW])
    opening = OPENING.match(words)
    return not SCORE_ALONE.sub("", words[opening.end() if opening else 0 :])


def without_markup(text: str) -> str:
    """Plain lines with single spaces, and no empty ones."""
    spaced = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    lines = MARKUP.sub("", spaced).replace("\u2019", "'").split("\n")
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


# ---- A verdict in JSON ---------------------------------------------------------------

JSON_START = re.compile(r'^ {0,3}(```(json)?\n\s{0,40})?(?=\{\s{0,40}")', re.M | re.I)
FENCE_END = re.compile(r"\s*```")
VERDICT_KEYS = ("decision", "verdict", "approved", "passed", "pass")
VAGUE_KEYS = ("status", "result")  # a verdict only if the reply holds nothing else
JSON_YES = re.compile(r"approved?|pass(ed)?|accept(ed)?|true|yes", re.I)
JSON_NO = re.compile(rf"{NO}|false|no", re.I)


def spelled_out(reply: str) -> str:
    """The review without thinking, and each JSON verdict in the words of any other review."""
    answer = without_reasoning(tidy(reply)).lstrip("\ufeff")
    decoder = json.JSONDecoder(object_pairs_hook=tuple)  # so that a repeated key is seen
    done, position, search_from = "", 0, 0
    for _ in range(MAX_OBJECTS):
        if not (found := JSON_START.search(answer, search_from)):
            break
        search_from = found.end() + 1
        try:
            pairs, end = decoder.raw_decode(answer, found.end())
            closing = FENCE_END.match(answer, end) if found[1] else None
            search_from = closing.end() if closing else end
            words = in_words(pairs, alone=found.start() == 0 and search_from == len(answer))
        except (ValueError, RecursionError):
            continue
        before = done + answer[position : found.start()]
        if words and not is_quoted(before):
            done, position = before + words, search_from
    return tidy(done + answer[position:])  # an escape in JSON can spell what tidy takes out


def is_quoted(before: str) -> bool:
    """True after "The program prints:" or in a fence, and false after "My verdict:"."""
    line = before.strip().rpartition("\n")[2]
    introduces = line.endswith(":") and not re.search(TITLE, line[-200:], re.I)
    return introduces or before.count("```") % 2 == 1


def in_words(pairs: tuple[tuple[str, Any], ...], alone: bool) -> str:
    """The verdict, the score and a list of the rest; or "" if this is some other JSON."""
    vague = alone and not any(key.lower() in VERDICT_KEYS for key, _ in pairs)
    votes, scores, findings = [], [], []
    for key, value in pairs:
        if key.lower() in (VAGUE_KEYS if vague else VERDICT_KEYS):
            votes.append(str(value).strip())
        elif key.lower() == "score":
            scores.append(f"Score: {value}" if "/" in str(value) else f"Score: {value}/100")
        elif key.lower() != "confidence" and value:
            items = value if isinstance(value, list) else [value]
            named = items if key.lower() == "issues" else [((key, item),) for item in items]
            findings += [f"- {describe(item)}" for item in named]
    if all(map(JSON_YES.fullmatch, votes)):
        verdict = "APPROVED"
    elif all(map(JSON_NO.fullmatch, votes)):
        verdict = "REJECTED"
    else:
        verdict = f"UNCLEAR: {', '.join(votes)}"
    return "\n".join([verdict, *scores, *findings]) if votes else ""


def describe(item: Any) -> str:
    """One entry of a JSON verdict as a line of text, with its severity first."""
    if isinstance(item, list):
        return ", ".join(map(describe, item))
    if not isinstance(item, tuple):
        return " ".join(str(item).split())
    severities = [str(value).lower() for key, value in item if key.lower() == "severity"]
    return "".join(f"[{each.replace('high', 'major')}] " for each in severities) + "; ".join(
        ("" if key in ("description", "message") else f"{key.replace('_', ' ')}: ")
        + describe(value)
        for key, value in item
        if key.lower() != "severity"
    )
