"""Does a passage say what the code should do, or what it does now?

"f(2) returns -1" is a requirement in a specification and a complaint in a bug report. The
nearest cue decides: in the sentence, then in the line that leads in, then in the whole task.
"""

import re

REACH = 3000  # how far back a lead-in may stand, in characters
FAULT = (
    r"bug(?:s|gy)?|broken?|(?:it|this) breaks|wrong(?:ly)?"
    r"|incorrect(?:ly)?|fail(?:s|ed|ing)|crash(?:es|ed)?"
    r"|regression|unexpected(?:ly)?|faulty|mistakes?|off.by.one|is off|weird|oops|not what"
    r"|(?:not|n['\u2019]t) (?:work(?:ing)?|right|correct)"
)
PRESENT = (
    r"currently|(?:right |for )?now|today|at (?:the moment|present)|presently|still|so far"
    r"|used to|previously|actual(?:ly)?|observed|reproduce|repro|what happens|happened"
    r"|(?:current|old|existing|my) (?:behaviou?r|output|results?|code|version|implementation)"
    r"|(?:I|we)(?: am|['\u2019]m| just| keep)? (?:get|got|see|saw|ran|tried|getting|seeing|noticed)"
)
NOW = re.compile(
    rf"\b(?:{FAULT}|{PRESENT}|counter-?examples?|why|however|fix (?:this|it|these)(?=:)"
    r"|(?:problem|issue|symptom|before|current|got|bad|avoid)s?(?=\W{0,3}:)"
    r"|the (?:problem|issue) is|(?:should|supposed to|meant to) [^\n]{0,100}\b(?:but|yet)"
    r"|(?:not|never|n['\u2019]t)(?: \w+){0,3}(?=\W{0,3}:\W*\Z))\b",
    re.IGNORECASE,
)
WANTED = re.compile(
    r"\b(?:should|must|shall|ought|expect(?:ed|s)?|desired|intended|wanted|want|required?"
    r"|so(?: that)?|such that|make sure|ensure|satisf(?:y|ies)|after(?:wards| the fix)|once fixed"
    r"|(?:after|correct\w*(?: \w+)?|spec\w*)(?=\W{0,3}:))\b"
    r"|(?:^|(?<=\. ))[#* ]*(?:examples?|tests?(?: cases)?)(?=\W{0,3}(?::|$))",
    re.IGNORECASE | re.MULTILINE,
)
# A bare "so" after a complaint introduces the symptom as often as the cure.
WEAK_WANT = "so"
REPORT = re.compile(
    rf"\b(?:{FAULT}|fix(?:ing)?|be fixed|debug|repair|currently|right now|at the moment|observed"
    r"|actual|reproduce|what happens|current behaviou?r|but (?:it )?should|the (?:problem|issue) is"
    r"|I(?: am|['\u2019]m)? (?:get|got|see|getting)|why (?:does|is|do)"
    r"|my (?:session|code|function|attempt)|sort (?:this|it) out|what(?: is|'s) going on)\b"
    r"|^\W{0,4}(?:please )?(?:change|modify|update|correct|problem:|issue:)",
    re.IGNORECASE | re.MULTILINE,
)
# "Return None if the date is wrong" describes an input, and reports nothing.
ABOUT_INPUT = re.compile(r"\b(?:if|whether|unless|for|on|counts?|returns? the)\b[^.:;\n]*\Z", re.I)
CERTAIN_REPORT = re.compile(r"bug|fix|currently|regression|but", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s|\n")
CLAUSE_END = re.compile(r"[,:;(]|\be\.g\b|\b(?:example|so|such|then)\b", re.IGNORECASE)
SUPPOSED = re.compile(
    r"\b(?:if|elif|while|whether|unless|until|suppose|assum(?:e|ing)|imagine|not|never|neither|nor"
    r"|either|or|no longer|maybe|perhaps|ignore|instead of|rather than|def|lambda)\b|n['\u2019]t\b"
    r"|\b(?:when|return|does)\W*\Z",
    re.IGNORECASE,
)
HAS_CALL = re.compile(r"\w\(|>>>")
HAS_WORDS = re.compile(r"[^\W\d]{3}")
NOT_PROSE = re.compile(
    r"\s*(?:```|~~~|[\[({'\"\d]|True|False|None|Traceback|File |\w+Error|Python )"
)
OPEN_DOCSTRING = re.compile(r":\n\s*r?(\"\"\"|''')(?:(?!\1).)*\Z", re.DOTALL)
SAME_SENTENCE = r"(?:[^.\n]|\.(?!\s)){0,80}?"
COMPLAINT = re.compile(
    rf"{SAME_SENTENCE}(?:\b(?:{FAULT}|currently|now|today|at the moment|at present|actual|instead"
    r"|should(?:n['\u2019]t| not)|but (?:it|that|this|I|we|should|the))\b|[\u274c\u2717\u2718])"
    r"|[\s`.,)]{0,20}(?:but\b(?! (?:for|if|when|do|not|`?\w+\())|why\b"
    rf"|(?:that|this|which|these|those|both)\b[^.\n]{{0,25}}\b(?:{FAULT})\b)",
    re.IGNORECASE,
)
NEW_CODE = re.compile(r"\W*(?:please )?(?:write|implement|create|define|complete)\b", re.IGNORECASE)
QUOTED = re.compile(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*'|\u201c[^\u201d\n]*\u201d)""")
PARAMETERS = re.compile(r"(?<=\w)\([\w, ]{1,100}\)")
REST_OF_TRANSCRIPT = re.compile(r"(?:\n[ \t]*>>>.*\n.*)*")
# "It should be positive." objects to what was shown. "It should be 0 for []." adds a case.
OBJECTION = re.compile(
    r"[\s`.;,)]{0,20}(?:(?:it|that|this|these|those|they|both) (?:should|ought|needs? to)"
    r"|I (?:want|need|expect|would)|(?:please )?(?:make|handle|stop|change|prevent) (?:it|th\w+))"
    r"(?![^.\n]*\b(?:also|for|if|when|on|with|in)\b)",
    re.IGNORECASE,
)


def is_report(task: str) -> bool:
    """Whether the task is about code that is there already, and wrong."""
    task = PARAMETERS.sub("()", task)  # one may well be called "actual"
    for cue in REPORT.finditer(task):
        before = task[max(0, cue.start() - 60) : cue.start()]
        if CERTAIN_REPORT.match(cue[0]) or not ABOUT_INPUT.search(before):
            return True
    return False


def without_strings(task: str, spans: list[tuple[int, int]]) -> str:
    """The task with the strings of its examples blanked: a result of "failed" is no complaint."""
    parts, done = [], 0
    for start, end in spans:
        blanked = QUOTED.sub(lambda text: "'" + "_" * (len(text[0]) - 2) + "'", task[start:end])
        parts += [task[done:start], blanked]
        done = end
    return "".join([*parts, task[done:]])


def is_objected_to(task: str, end: int, describing: bool) -> bool:
    """Whether the words after an example, or after its transcript, ask for something else."""
    rest = REST_OF_TRANSCRIPT.match(task, end, end + REACH)
    cues = [COMPLAINT, OBJECTION] if describing and not NEW_CODE.match(task) else [COMPLAINT]
    places = {end, rest.end() if rest else end}
    return any(cue.match(task, place, place + REACH) for cue in cues for place in places)


def sentence_before(task: str, start: int) -> str:
    return SENTENCE_END.split(task[max(0, start - 400) : start])[-1]


def is_supposed(task: str, start: int) -> bool:
    """Whether the example at `start` is denied, or only a condition."""
    sentence = sentence_before(task, start).removesuffix("assert not ")
    return bool(SUPPOSED.search(CLAUSE_END.split(sentence)[-1]))


def last_cue(words: str, report: bool) -> bool | None:
    """True for a wish, False for an observation, None when the words hold neither."""
    words = PARAMETERS.sub("()", words)
    now = [
        cue.end()
        for cue in NOW.finditer(words)
        if report or not ABOUT_INPUT.search(words[max(0, cue.start() - 60) : cue.start()])
    ]
    wanted = [
        cue.end() for cue in WANTED.finditer(words) if not (now and cue[0].lower() == WEAK_WANT)
    ]
    return max(wanted, default=0) > max(now, default=0) if now or wanted else None


def lead_in(before: str) -> str:
    """The last sentence above a run of examples."""
    *lines, own = before.split("\n")
    for line in reversed([*lines, own]):
        sentences = [part for part in SENTENCE_END.split(line) if HAS_WORDS.search(part)]
        if line is own:
            sentences = SENTENCE_END.split(line)[:-1]
        for sentence in reversed(sentences):
            introduces = sentence.rstrip("* ").endswith(":")
            if introduces or not (HAS_CALL.search(sentence) or NOT_PROSE.match(sentence)):
                return sentence
    return ""


def is_wanted(task: str, start: int, report: bool, by_default: bool) -> bool:
    """Whether the example at `start`, which has no "should" of its own, is a requirement."""
    cue = last_cue(sentence_before(task, start), report)
    if cue is not None:
        return cue
    before = task[max(0, start - REACH) : start]
    if OPEN_DOCSTRING.search(before):
        return True
    lead = lead_in(before)
    cue = last_cue(lead, report)
    # "It should add." followed by a transcript may well go on to show that it does not.
    if cue and report and not lead.rstrip("* ").endswith(":") and not lead.startswith("#"):
        cue = None
    return by_default if cue is None else cue
