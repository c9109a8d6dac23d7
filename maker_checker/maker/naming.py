"""The name of a file that came with no --file: the task says it, or the reply gives its suffix."""

import os
import re
from pathlib import Path

from ..fences import blocks_in, without_blocks
from ..gates.syntax import python_fault
from ..place import at
from ..project.languages import (
    LANGUAGE_NAMED,
    PROGRAMMING_LANGUAGES,
    PROGRAMS,
    SUFFIX_OF,
    language_of,
)
from ..state import Candidate, State, note

# A task also mentions files that it reads, imports or imitates. So a name counts only in a few
# places, and to miss one does little harm: the file is then solution.py, as for any other task.
LETTER = r"[\w\u00c0-\u024f]"
QUOTE = r"[`'\"*\u2018\u201c]*"
# The words before the first that starts to speak of something else.
OPENING = (
    r"(?:(?!(?:that|which|to|for|of|from|with|on|by|like|than|and|about|\w+ing|should)\b)"
    r"[\w(),-]{1,30} )"
)
NAMED = re.compile(
    rf"""(?:
      (?:^|\.\ )(?:please\ )?(?:write|create|make|implement|build)\ (?:me\ )?(?:
        (?P<any_kind>(?:an?\ |the\ )?)            # Write a README.md
        |{OPENING.replace(" ", "[ ]")}{{1,8}}?)   # Write a bash script, backup.sh, that
      |\b(?:called|named|(?:call|name)\ it|file(?:\ ?name)?(?::|\ is))\ +
      |\bsaved?\ (?:it\ |this\ |the\ (?:script|program|code|file)\ )?(?:as|in)\ +
      |(?:^|\$\ |`|\bas\ )(?:(?:python3?|node|bash|sh)\ |(?=\./))   # $ python wc.py a.txt
      |\A(?:in\ )?(?!in\ )(?:{OPENING.replace(" ", "[ ]")}(?<!\ in\ )){{0,3}}?[^\0-\x7f]{{0,20}}?
        (?=\S+\.(?:py|sh|js)\b)                   # the first words, in any language
    ){QUOTE}(?:\./)?(?<!{LETTER})
    (?!(?:node|vue|next|react|express|three|d3|p5|chart)\.js)
    (?P<name>(?:{LETTER}(?:{LETTER}|[.-]){{0,60}}/){{0,5}}{LETTER}(?:{LETTER}|[.-]){{0,60}}\.\w+)
    (?![\w/(\\]|\.\w|\S*\ (?:to|into|in)\ (?-i:[A-Z])|\S*\ \w+(?:er|or|files)\b(?<!for))""",
    re.M | re.I | re.X | re.A,
)
# "go" and "c" are a word and a variable, so a short name counts only with its capital.
WORD = re.compile(r"(?<![\w+#])(?:[A-Z][\w+#]*|[\w+#]{3,}|go(?=\.?$)|js\b)")
# "Write it in Rust." holds even if the reply is Python. "In Rust files" would be about data.
DEMAND = re.compile(r"\b[Ii]n ([A-Z][\w+#]*)(?=[.,:]|$| (?:that|which|to)\b)")


def file_named_in(task: str) -> str:
    """The path that the task gives to the file that it asks for, or ""."""
    for any_kind, name in (found.groups() for found in NAMED.finditer(task)):
        suffix = name.rpartition(".")[2]
        if LANGUAGE_NAMED.get(suffix) in (PROGRAMS if any_kind is None else SUFFIX_OF):
            return name
    return ""


def is_named(state: State) -> bool:
    """Whether the task names its file. The name is then settled before the first request."""
    return bool(file_named_in(state["task"]))


def first_name(state: State, usual: str, earlier: str) -> str:
    """For a new run. `earlier` is the name in the run that --again repeats."""
    name = file_named_in(state["task"]) or usual
    if name in (usual, earlier) or is_free(name):
        return name
    instead = str(Path(usual).with_suffix(Path(name).suffix))
    note(
        state, f"{name} is there already, so this file is {instead}. --file {name} would change it."
    )
    return instead


def is_free(name: str) -> bool:
    """Nothing lies there, no link leads out of the folder, and the run has no log of that name."""
    path = at(name)
    stays_inside = Path(os.path.realpath(path)).is_relative_to(at().resolve())
    return stays_inside and not os.path.lexists(path) and name not in ("STATE.md", "REPORT.md")


def choose_suffix(state: State, usual: str, reply: str, standing: Candidate) -> None:
    """The Maker has read the task, so its first file decides on the language."""
    options = state["options"]
    is_settled = standing or any(this["candidate"] for this in state["rounds"]) or is_named(state)
    if usual.endswith(".py") and not (options["file"] or is_settled):
        tested = options["write_tests"] or "py" in " ".join(options["test"])
        state["name"] = usual.removesuffix(".py") + suffix_for(state["task"], reply, tested)


def suffix_for(task: str, reply: str, tested: bool) -> str:
    """The tag on the Maker's fence, unless the task or the tests, which are Python, say no."""
    words = WORD.findall(without_blocks(task))  # code that is pasted in asks for nothing
    named = [language_of(word) for word in words]
    blocks = blocks_in(reply)
    tags = [language_of(block.language) for block in blocks]
    # A command or an output beside the file must not outvote the file.
    code = [tag for tag in tags if tag in PROGRAMMING_LANGUAGES]
    choices = [tag for tag in code or tags if tag in named and tag in SUFFIX_OF]
    if "python" not in named:
        if "python" not in tags and not tested:
            choices += code
        if "like " not in task:
            choices += PROGRAMMING_LANGUAGES.intersection(map(language_of, DEMAND.findall(task)))
        # A small model gives no tag, or tags everything as Python.
        text = blocks[0].text if blocks else reply
        if text.startswith("<"):
            choices.append("html")
        elif (blocks or text.startswith("#!")) and "def " not in text and python_fault(text):
            choices += [each for each in named if each in PROGRAMS]
    return SUFFIX_OF[choices[0]] if choices else ".py"
