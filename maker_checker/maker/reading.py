"""What a Maker's reply does to the files: edits, whole files, or a word in place of either."""

import re
from typing import NamedTuple

from ..checks.syntax import python_fault
from ..errors import NoFile
from ..files.languages import PROSE, language_of
from ..model.thinking import without_reasoning
from ..text import Files, two_ends
from .dropped import what_went
from .edits import Draft, Edit, Miss
from .labels import Names
from .literals import Literals
from .pairing import Block, Fences, is_fence
from .patches import Patch, Patches
from .placeholders import placeholder_in
from .whole import distinct_lines, does_nothing, only_file, several_files

__all__ = ["Miss", "blocked_reason", "dispute_reason", "holds_edits", "read_reply", "refuse_unfit"]

REFUSAL = re.compile(
    r"(I\b|sorry|unfortunately|as an AI|my apologies).{0,100}?\b(can.?t|cannot|unable to"
    r"|not able to|won.t|will not) (help|assist|comply|fulfil|provide|write|create|do th|complete)",
    re.I | re.S,
)
WORD_ALONE = re.compile(r"\W*(BLOCKED|DISPUTE)D?\W*")
FENCED_REMARK = re.compile(r"```(?:text)?\n([A-Z]+:[^`]*)```")
CONFLICT_MARK = re.compile(r"(?:<{7}|>{7})(?: \w|$)")


class Reading(NamedTuple):
    files: Files  # every file that may be changed, as the reply leaves it
    whole: list[str]  # those that came as a whole file


def read_reply(reply: str, current: Files) -> Reading:
    """The files after a reply. Raises NoFile, or its Miss, with a reason for the Maker."""
    answer = answer_in(reply)
    if not answer.strip():
        raise NoFile("the reply was empty")
    if word := WORD_ALONE.fullmatch(answer):
        raise NoFile(f"the word {word[1]} needs a reason after it")
    lines, names = answer.split("\n"), Names(current)
    patches, blocks = parts_of(lines, names, current)
    if patches:
        edited, whole = edited_and_whole(patches, blocks, names, current)
    elif len(current) == 1:
        edited, whole = {}, {names.all[0]: only_file(lines, blocks, names, current[names.all[0]])}
    else:
        edited, whole = {}, several_files(blocks, names, current, beside_edits=False)
    if not (edited or whole):
        raise NoFile(f"the reply names none of {', '.join(current)}. Put a path above each block")
    whole = {name: text.strip("\n") + "\n" for name, text in whole.items()}
    for name, text in whole.items():
        refuse_non_file(name, text, current[name])
    for name, text in (edited | whole).items():
        if not text.strip():
            raise NoFile(f"the reply would leave {name} empty")
        if line := placeholder_in(text, current[name], language_of(name)):
            raise NoFile(f"the line {line!r} is a placeholder for text that was left out")
    return Reading(current | edited | whole, [name for name in current if name in whole])


def answer_in(reply: str) -> str:
    return without_reasoning(reply.replace("\r\n", "\n"))


def parts_of(lines: list[str], names: Names, current: Files) -> tuple[list[Patch], list[Block]]:
    """The edits in a reply, and its other blocks. An edit that a file only quotes is neither."""
    patches = list(Patches(lines, names, current).all())
    taken = {n for patch in patches for n in range(patch.start, patch.end)}
    blocks = list(Fences(lines, names, taken).blocks())
    if not patches:
        return [], blocks
    patch_at = {patch.start: patch for patch in patches}
    known = distinct_lines("\n".join(current.values()))
    fenced, others = set(), []
    for block in blocks:
        inside = [n for n in range(block.start, block.end) if n in patch_at]
        fenced.update(inside)
        if inside and not quotes_edits(block, lines[block.start + 1 : inside[0] + 1], names, known):
            continue
        others.append(block)
        for n in inside:
            del patch_at[n]
    if len(current) == 1 and is_the_bare_file(lines, patches, fenced, current):
        patch_at = {}
    if not patch_at:
        return [], list(Fences(lines, names, set()).blocks())
    return list(patch_at.values()), others


def quotes_edits(block: Block, opening: list[str], names: Names, known: set[str]) -> bool:
    """Whether a block, read as far as its first edit, is a file that holds edits as text."""
    language = block.tag or language_of(block.label.path or names.all[0])
    *above, mark = [line for line in opening if line.strip()]
    if not above or language == "diff":
        return False
    if language == "python":
        return not python_fault(block.text + "\n")
    if language in PROSE and sum(map(is_fence, above)) % 2:
        return len(above) > 1  # it is in an example
    text = "\n".join([*above, ""])
    in_a_string = Literals(f"{text}{block.text}").cover(len(text), language) or text.count("`") % 2
    # Otherwise only a file that had this line before may have it now.
    return bool(in_a_string) or (len(above) > 1 and {mark.strip(), above[-1].strip()} <= known)


def is_the_bare_file(
    lines: list[str], patches: list[Patch], fenced: set[int], current: Files
) -> bool:
    """The same, for a file that came with no fence around it."""
    [(name, original)] = current.items()
    if language_of(name) == "python":
        return not python_fault("\n".join(lines))
    are_examples = all(p.start in fenced and p.edit.label.path != name for p in patches)
    opens_as_the_file = original.startswith(f"{lines[0]}\n") if original else lines[0][:2] == "# "
    return language_of(name) in PROSE and are_examples and opens_as_the_file


def edited_and_whole(
    patches: list[Patch], blocks: list[Block], names: Names, current: Files
) -> tuple[Files, Files]:
    """Apply the edits. Other files, or the same one in full, may have come beside them."""
    blocks = [block for block in blocks if block.closed]
    try:
        edited = apply_all(patches, current)
    except NoFile:
        # Some models show what they changed, loosely, and then send all of it.
        whole = files_beside(blocks, names, current)
        meant = {patch.edit.label.path for patch in patches} & set(current) or set(current)
        if all(name in whole and is_all_of(name, current[name], whole[name]) for name in meant):
            return {}, whole
        raise
    rest = files_beside(blocks, names, current) if len(edited) < len(current) else {}
    return edited, {name: text for name, text in rest.items() if name not in edited}


def files_beside(blocks: list[Block], names: Names, current: Files) -> Files:
    # Beside edits, a block with no path is an illustration, unless there is only one file.
    if len(current) > 1:
        return several_files(blocks, names, current, beside_edits=True)
    name = names.all[0]
    fitting = [block for block in blocks if block.tag == language_of(name)]
    return several_files(fitting, names, current, beside_edits=False)


def is_all_of(name: str, original: str, text: str) -> bool:
    old, new = distinct_lines(original), distinct_lines(text)
    return (
        bool(new - old) and 2 * len(old & new) >= len(old) and not what_went(name, original, text)
    )


def apply_all(patches: list[Patch], current: Files) -> Files:
    """The files that the edits change. They work on copies, so a miss leaves nothing behind."""
    if flaw := next((patch.flaw for patch in patches if patch.flaw), ""):
        raise NoFile(flaw)
    drafts = {name: Draft(name, text) for name, text in current.items()}
    edits = list(dict.fromkeys(patch.edit for patch in patches))  # small models repeat themselves
    touched = {}
    for number, edit in enumerate(edits, 1):
        title = (
            "the edit"
            if len(edits) == 1
            else f"no edit was applied, as edit {number} of {len(edits)}"
        )
        draft = draft_for(edit, drafts, title)
        if not draft.lines and draft.fit(edit)[0]:
            raise NoFile(f"there is no text in {draft.name} to edit yet, so send the whole file")
        draft.apply(edit, title)
        touched[draft.name] = draft
    return {name: draft.text() for name, draft in touched.items()}


def draft_for(edit: Edit, drafts: dict[str, Draft], title: str) -> Draft:
    """The file that an edit names or, failing a name, the only one that it fits."""
    path, firm = edit.label
    if firm and path not in drafts:
        raise NoFile(f"the reply edits {path}, but only {', '.join(drafts)} may be changed")
    if firm or len(drafts) == 1:
        return drafts[path] if firm else next(iter(drafts.values()))
    fitting = [name for name, draft in drafts.items() if draft.fit(edit)[2]]
    if len(fitting) == 1 or path in drafts:
        return drafts[fitting[0] if len(fitting) == 1 else path]
    fits = "more than one" if fitting else "none"
    raise Miss(
        f"{title} names no file, and fits {fits} of {', '.join(drafts)}. Put a path above it"
    )


def refuse_non_file(name: str, text: str, original: str) -> None:
    language = language_of(name)
    if len(text) < 600 and REFUSAL.match(text.lstrip()):
        raise NoFile("the reply was a refusal")
    if language == "python":
        if text.strip() and does_nothing(text) and not name.endswith("__init__.py"):
            raise NoFile("the reply held no code")
    elif language != "diff" and (line := stray_mark(text, original, language in PROSE)):
        raise NoFile(f"the line {line[:80]!r} is the mark of an edit, but no whole edit came")


def stray_mark(text: str, original: str, is_prose: bool) -> str:
    """A piece of an edit that was too broken to be read as one."""
    lines = text.split("\n")
    if {"+", "-"} <= {line[:1] for line in lines} <= {"+", "-", " ", ""} and not is_prose:
        return next(line for line in lines if line.startswith("+"))
    known, in_example = distinct_lines(original), False
    for line in lines:
        in_example ^= is_fence(line)
        if CONFLICT_MARK.match(line) and not in_example and line.strip() not in known:
            return line
    return ""


def blocked_reason(reply: str, names: list[str]) -> str:
    """Why the task cannot be done, if the Maker said BLOCKED in place of a file."""
    return reason_after("BLOCKED", reply, names)


def dispute_reason(reply: str, names: list[str]) -> str:
    """Why an objection is wrong, if the Maker said DISPUTE in place of a file."""
    return reason_after("DISPUTE", reply, names)


def reason_after(word: str, reply: str, names: list[str]) -> str:
    answer = answer_in(reply)
    if remark := FENCED_REMARK.fullmatch(answer):
        answer = remark[1]
    said = re.compile(
        r"(?:\A {0,12}|^)(?:[#*_`]{1,6} ?){0,2}(?:(?:Status|Answer)\W{1,8})?"
        rf"(?:{word}D?|{word.title()}(?=\**:))(?![^\W_]|_+[^\W_])"
        r"(?![.\[]\w| {0,9}[=(]| [A-Z]{2})"  # not a variable or a headline
        r"[*_`:,.;!]*\s*(?:[:\u2013\u2014]|-+\s)?",
        re.M,
    )
    found = said.search(answer)
    if not found:
        return ""
    languages = set(map(language_of, names))
    if "python" in languages and not python_fault(answer) and not does_nothing(answer):
        return ""  # a line of bare code
    holds_a_file = any(mark in answer for mark in ("```", "~~~", "<<<<<", "\n@@"))
    if found.start() > 0 and (holds_a_file or (len(names) == 1 and languages <= set(PROSE))):
        return ""  # a line in a file, or a remark beside one
    return two_ends(answer[found.end() :].strip(), 2000)


def holds_edits(reply: str, files: Files) -> bool:
    """Whether the reply is SEARCH/REPLACE edits or a diff, and so is not itself a file."""
    return bool(parts_of(answer_in(reply).split("\n"), Names(files), files)[0])


def refuse_unfit(name: str, text: str, standing_text: str, reply: str) -> None:
    """Raise NoFile for a whole file that must not be saved, whoever read it from the reply."""
    refuse_non_file(name, text, standing_text)
    if line := placeholder_in(text, standing_text, language_of(name)):
        raise NoFile(f"the line {line!r} is a placeholder for text that was left out")
