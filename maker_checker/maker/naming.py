"""The name of a file that the user did not name. The Maker has read the task, so it decides."""

import re

from ..fences import blocks_in, without_blocks
from ..gates.syntax import python_fault
from ..project.languages import PROGRAMMING_LANGUAGES, SHELLS, SUFFIX_OF, language_of
from ..state import State

# "go" and "c" are a word and a variable, so a short name counts only with its capital.
WORD = re.compile(r"(?<![\w+#])(?:[A-Z][\w+#]*|[\w+#]{3,}|go(?=\.?$)|js\b)")
# "Write it in Rust." holds even if the reply is Python. "In Rust files" would be about data.
DEMAND = re.compile(r"\b[Ii]n ([A-Z][\w+#]*)(?=[.,:]|$| (?:that|which|to)\b)")


def choose_name(state: State, reply: str) -> None:
    options = state["options"]
    if not options["file"] and lesson.OUTPUT_FILE.endswith(".py"):
        tested = options["write_tests"] or "py" in " ".join(options["test"])
        state["name"] = lesson.OUTPUT_FILE.removesuffix(".py") + suffix_for(
            state["task"], reply, tested
        )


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
            choices += [each for each in named if each in (*PROGRAMMING_LANGUAGES, *SHELLS)]
    return SUFFIX_OF[choices[0]] if choices else ".py"
