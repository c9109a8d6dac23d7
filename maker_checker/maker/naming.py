"""The name of a file that came with no --file: the task says it, or the reply gives its suffix."""

import os
import re
from pathlib import Path

from ..basics.fences import blocks_in
from ..basics.place import at
from ..gates.syntax import python_fault
from ..parts import Run
from ..project.inputs import mentioned_in, unwritten
from ..project.languages import PROGRAMMING_LANGUAGES, PROGRAMS, SUFFIX_OF, language_of
from ..report.keeping import keep_original
from ..state import State, note
from ..store.turns import latest

# A task also mentions files that it reads, imports or imitates. So a name counts only in a few
# places. To miss one does little harm: the file is then solution.py, as for any other task.
SENTENCE = r"(?:^|[.;:] |\b(?:please|you|I) )"
# A word of the opening phrase, which ends where the task turns to something else.
OPENING = (
    r"(?:(?!(?:that|which|to|for|of|from|with|on|around|like|and|should|\w+ing"
    r"|use|read|import|given)\b)[\w(),-]{1,30}(?:\.js)? )"
)
SCRIPT = r"(?=\S{1,200}\.(?:py|sh|js)\b)"
PLACES = [
    # Write a bash script, backup.sh, that ...
    rf"{SENTENCE}(?:write|create|make|implement|build|need|want) {OPENING}{{0,8}}?",
    # Save it as wc.py. But a page or a table may be what the program is to save.
    r"\b(?:(?:call|name|save|put) (?:it|this|the (?:file|script|program|code))(?: as| in| to)?"
    r"|(?:script|program|file) (?:should|must) be (?:called|named)|^file(?: ?name)?:) "
    r"(?!\S{1,200}\.(?:html|md|sql|yaml))",
    rf", (?:called|named) {SCRIPT}",
    # $ python wc.py a.txt
    rf"(?:^|\$ |`|\b(?:as|usage:) )(?:(?:python3?|node|bash|sh) |(?=\./)){SCRIPT}",
    # The first few words, in any language: Escribe wc.py, que ...
    rf"\A(?:in )?(?:(?!in ){OPENING}){{0,3}}?[^!-\u024f\n]{{0,30}}?{SCRIPT}",
]
# No path can start with /, ~ or a dot, so it stays in the folder.
PART = r"[\w\u00c0-\u024f][\w\u00c0-\u024f.-]{0,60}"
NAMED = re.compile(
    rf"(?:{'|'.join(PLACES)})[`'\"*\u2018\u201c]*(?:\./)?"
    r"(?!(?:node|vue|next|react|express|three|d3|p5|chart)\.js)"  # libraries
    rf"((?:{PART}/){{0,5}}{PART}\.\w+)(?![\w/(\\]|\.\w)"
    # Not "wc.py into Rust", and not "a setup.py parser".
    r"(?!\S* (?:to|into|in) (?-i:(?!Python|JavaScript|Bash)[A-Z])| \w{3,}[eo]r\b)",
    re.MULTILINE | re.IGNORECASE | re.ASCII,
)
SEARCHED = 20_000  # characters of the task
LOGS = ("state.md", "report.md")
DATA = (".csv", ".txt", ".json", ".xml")


def file_named_in(task: str) -> str:
    """The path that the task gives to the file that it asks for, or ""."""
    names = (name for name in NAMED.findall(task[:SEARCHED]) if language_of(name) in SUFFIX_OF)
    return next((name for name in names if not name.endswith(DATA)), "")


def unseen_sources(task: str) -> list[str]:
    """The source files of the user's that the task speaks of, and does not ask to have written.

    "Make cart.py faster" and "Rewrite cart.py" name their file too, but mean the one that is there.
    """
    talk = "\n".join(line for line in task.split("\n") if not line.lstrip().startswith("$ "))
    new = file_named_in(talk)
    before = talk.partition(new)[0].lower().split() if new else []
    is_new = any(word.startswith(("write", "create", "name", "call", "save")) for word in before)
    others = (name for name in mentioned_in(talk) if not (is_new and name.endswith(new)))
    return [name for name in others if language_of(name) in PROGRAMS]


def first_name(state: State, usual: str, earlier: str) -> str:
    """For a new run. `earlier` is the name in the run that --again repeats."""
    name = file_named_in(state["task"]) or usual
    if name in (usual, earlier) or is_free(name):
        return name
    note(state, f"{name} is there already, and was left alone. --file {name} would change it.")
    return str(Path(usual).with_suffix(Path(name).suffix))


def is_free(name: str) -> bool:
    """Nothing lies there or in its way, and no link leads out of the folder."""
    folders = map(at, Path(name).parents[:-1])
    in_the_way = any(folder.is_symlink() or folder.is_file() for folder in folders)
    return not (in_the_way or os.path.lexists(at(name)) or name.lower() in LOGS)


def suffix_is_open(run: Run) -> bool:
    """Whether nothing has yet said which language the file is in."""
    is_settled = run.options.file or latest(run.state, "") or file_named_in(run.state["task"])
    is_tried = any(this["candidate"] for this in run.state["rounds"])
    return run.lesson.OUTPUT_FILE.endswith(".py") and not (is_settled or is_tried)


def choose_suffix(run: Run, reply: str, found: str) -> None:
    """The Maker has read the task, so the tag on its first file decides on the language."""
    if not suffix_is_open(run):
        return
    named = [language_of(word.strip(".,:")) for word in run.state["task"].split()]
    tags = [language_of(block.language) for block in blocks_in(reply)]
    # A command or an output beside the file must not outvote the file.
    code = [tag for tag in tags if tag in PROGRAMMING_LANGUAGES]
    choices = [tag for tag in code or tags if tag in named and tag in SUFFIX_OF]
    if not ("python" in named + tags or run.options.write_tests or "py" in str(run.options.test)):
        choices += code
    if "def " not in found and python_fault(found):  # A small model's tag may be missing, or wrong.
        choices += ["html"] if found.startswith("<") else [x for x in named if x in PROGRAMS]
    suffix = SUFFIX_OF[choices[0]] if choices else ".py"
    name = run.state["name"] = run.lesson.OUTPUT_FILE.removesuffix(".py") + suffix
    if name not in run.own:
        run.own[name] = unwritten(name)
        keep_original(run, name)
