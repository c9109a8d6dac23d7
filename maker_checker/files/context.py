"""--context: from files, folders and globs to the text that the agents may read."""

import contextlib
import fnmatch
import glob
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..text import Files
from .encoding import MAX_INPUT, check_size, decode, is_binary, read_text
from .locks import LOCK

LOGS = ("STATE.md", "REPORT.md")
RUNS_FOLDER = ".loop"
WILDCARD = re.compile(r"[*?\[]")
SNIFF = 8192  # bytes that show a binary file for what it is, however large
NAMES_SHOWN = 5
WRITABLE = "given as --file"

Parts = tuple[str, ...]  # a path or a pattern, cut at its slashes
LeftOut = dict[str, str]  # the reason, by name


class Context(NamedTuple):
    files: Files
    summary: str


def gather(patterns: Sequence[str], writable: Sequence[str], encoding: str = "") -> Context:
    """The files in the order of their patterns, and sorted by name within each."""
    files: Files = {}
    left_out: LeftOut = {}
    changeable = set(map(identity, writable))
    taken: set[str] = set()
    for pattern in patterns:
        skipped: LeftOut = {}
        one_file = is_one_file(pattern)
        names = [pattern.replace(os.sep, "/")] if one_file else sorted(walk(pattern, skipped))
        size, found = 0, False
        for name in names:
            real = identity(name)
            if real in changeable:
                skipped[name] = WRITABLE
            elif real not in taken:
                if one_file:
                    files[name] = read_text(name, "--context", encoding)[0]
                elif (data := read_unless_binary(name, encoding, skipped)) is not None:
                    size += len(data)
                    check_size(size, f"--context {pattern}", MAX_INPUT)
                    files[name] = decode(data, f"--context {name}", encoding, name)[0]
                else:
                    continue
                taken.add(real)
            found = True
        if not found and not (one_file or identity(pattern) in changeable):
            raise nothing_in(pattern, skipped)
        left_out |= skipped
    left_out = {name: why for name, why in left_out.items() if identity(name) not in taken}
    return Context(files, summarize(files, left_out) if patterns else "")


def identity(name: str) -> str:
    try:
        return os.path.normcase(os.path.realpath(name))
    except ValueError:  # no file has that name, as reading it will tell
        return name


def is_one_file(pattern: str) -> bool:
    """A path that exists is never a glob, so `[id].tsx` is just a name."""
    if os.path.lexists(pattern):
        return not os.path.isdir(pattern)
    return not WILDCARD.search(pattern)


def read_unless_binary(name: str, encoding: str, left_out: LeftOut) -> bytes | None:
    try:
        name.encode()  # a name that is not Unicode could be neither sent nor stored
        with open(name, "rb") as file:
            data = file.read(SNIFF)
            if not is_binary(data, encoding):
                data += file.read(MAX_INPUT)
    except (OSError, UnicodeError):
        left_out[name] = "unreadable"
        return None
    if is_binary(data, encoding):
        left_out[name] = "binary"
        return None
    return data


# ---- Patterns, as globs and .gitignore both write them -------------------------------


def places_after(pattern: Parts, path: Parts) -> set[int]:
    """Each place in the pattern that this path can have reached. Its end means a match."""
    places = {0}
    for name in path:
        for index, part in enumerate(pattern[:-1]):
            if part == "**" and index in places:  # it may stand for no folder at all
                places.add(index + 1)
        open_places = places - {len(pattern)}
        places = {at + 1 for at in open_places if fnmatch.fnmatch(name, pattern[at])}
        places |= {at for at in open_places if pattern[at] == "**"}
    return places


class Rule(NamedTuple):
    """One line of a .gitignore."""

    depth: int  # of the folder that it is about
    pattern: Parts
    folders_only: bool
    ignores: bool  # a line that starts with ! takes a file back


ESCAPED = re.compile(r"\\(.)")
TRAILING_SPACE = re.compile(r"(?<![\\ ]) +$")
EXCLUDES_FILE = re.compile(r'^[ \t]*excludesfile[ \t]*=[ \t]*"?([^"\n#;]+)', re.I | re.M)


def settings_in(path: Path) -> str:
    with contextlib.suppress(InputError):
        if os.path.isfile(path):
            return read_text(str(path), "", "latin-1")[0]
    return ""


def rules_in(path: Path, folder: Path) -> list[Rule]:
    rules = []
    for line in settings_in(path).split("\n"):
        text = TRAILING_SPACE.sub("", line).removeprefix("!").replace("[^", "[!")
        text = ESCAPED.sub(lambda found: glob.escape(found[1]), text)
        if text.strip("/") and not line.startswith("#"):
            parts = tuple(text.strip("/").split("/"))
            pattern = parts if "/" in text.rstrip("/") else ("**", *parts)
            rules.append(Rule(len(folder.parts), pattern, text.endswith("/"), line[0] != "!"))
    return rules


def rules_above(folder: Path) -> list[Rule]:
    """What git would bring to this folder. Git is not run, as it may not be installed."""
    line = [folder, *folder.parents]
    top = next((each for each in line if os.path.exists(each / ".git")), None)
    rules = []
    if top:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
        configs = [
            settings / "config",
            Path(os.path.expanduser("~/.gitconfig")),
            top / ".git/config",
        ]
        named = EXCLUDES_FILE.findall("\n".join(map(settings_in, configs)))
        own = top / os.path.expanduser(named[-1].strip()) if named else settings / "ignore"
        rules = rules_in(own, top) + rules_in(top / ".git/info/exclude", top)
    else:  # with no repository, the project starts where this folder and the current one meet
        top = next((each for each in line if Path().resolve().is_relative_to(each)), folder)
    for each in reversed(line[1 : line.index(top) + 1]):
        rules += rules_in(each / ".gitignore", each)
    return rules


def is_ignored(path: Path, is_folder: bool, rules: list[Rule]) -> bool:
    parts = path.parts
    for rule in reversed(rules):  # the last word counts
        may_match = (is_folder or not rule.folders_only) and fnmatch.fnmatch(
            parts[-1], rule.pattern[-1]
        )
        if may_match and len(rule.pattern) in places_after(rule.pattern, parts[rule.depth :]):
            return rule.ignores
    return False


# ---- Walking -------------------------------------------------------------------------


def split(pattern: str) -> tuple[Path, Parts]:
    """The folder that the user named, and the pattern for what is below it."""
    path = Path(pattern if os.path.lexists(pattern) else os.path.expanduser(pattern))
    base = next((each for each in [path, *path.parents] if os.path.isdir(each)), Path())
    below = path.parts[len(base.parts) :]
    return base, (*below, "**") if not below or pattern.endswith(("/", os.sep)) else below


def walk(pattern: str, left_out: LeftOut) -> Iterator[str]:
    """The names that a folder or a glob gives. A folder that the user named is never left out."""
    base, wanted = split(pattern)
    root = base.resolve()
    seen = set()
    folders: deque[tuple[Parts, list[Rule]]] = deque([((), rules_above(root))])
    while folders:
        parts, rules = folders.popleft()
        folder = root.joinpath(*parts)
        visit = (identity(str(folder)), frozenset(places_after(wanted, parts)))
        if visit in seen:
            continue
        seen.add(visit)
        rules = rules + rules_in(folder / ".gitignore", folder)
        try:
            entries = sorted(each for each in os.listdir(folder) if not each.endswith(LOCK))
        except OSError:
            left_out[f"{base.joinpath(*parts).as_posix()}/"] = "unreadable"
            continue
        for entry in entries:
            path, places = folder / entry, places_after(wanted, (*parts, entry))
            is_folder = os.path.isdir(path)
            if not (places - {len(wanted)} if is_folder else len(wanted) in places):
                continue
            name = base.joinpath(*parts, entry).as_posix()
            if reason := reason_to_leave(path, is_folder, rules, root):
                left_out[name + "/" * is_folder] = reason
            elif not is_folder:
                yield name
            elif os.path.islink(path):  # last, so that a file goes by its own name if it can
                folders.append(((*parts, entry), rules))
            else:
                folders.appendleft(((*parts, entry), rules))


def reason_to_leave(path: Path, is_folder: bool, rules: list[Rule], root: Path) -> str:
    if path.name.startswith(".") or has_hidden_attribute(path):
        return "hidden"
    if is_ignored(path, is_folder, rules):
        return "git-ignored"
    if path.name in LOGS and (
        path.parent == Path().resolve() or (path.parent / RUNS_FOLDER).is_dir()
    ):
        return "the loop's own"
    if not is_folder and not os.path.isfile(path):
        return "not a regular file"
    if os.path.islink(path) and not is_safe_link(path, root):
        return "a link that leads back, out or to a hidden file"
    return ""


def has_hidden_attribute(path: Path) -> bool:
    """Windows hides a file by an attribute, not by its name."""
    with contextlib.suppress(OSError):
        return bool(getattr(path.lstat(), "st_file_attributes", 0) & 2)
    return False


def is_safe_link(link: Path, root: Path) -> bool:
    """A link in a folder that someone else wrote must not send the user's secrets to a model."""
    target = link.resolve()
    homes = [home for home in (root, Path().resolve()) if target.is_relative_to(home)]
    if not homes or link.parent.resolve().is_relative_to(target):
        return False
    return not any(part.startswith(".") for part in target.relative_to(homes[0]).parts)


# ---- Saying what happened ------------------------------------------------------------


def nothing_in(pattern: str, left_out: LeftOut) -> InputError:
    if left_out:
        return InputError(
            f"--context {pattern} gives no file. {what_was_left(left_out)} "
            "To send a hidden or ignored file, give its own path."
        )
    return InputError(f"--context {pattern} gives no file. Check the path or the pattern.")


def summarize(files: Files, left_out: LeftOut) -> str:
    size = sum(len(text.encode()) for text in files.values())
    amount = f"{size:,} bytes" if size < 10_000 else f"{size / 1000:,.0f} kB"
    count = f"{len(files):,} file{'s' * (len(files) != 1)}"
    took = f"{count}, {amount}, about {size // 4:,} tokens: {some_of(list(files))}"
    return f"Context: {took if files else 'no files'}.\n{what_was_left(left_out)}".strip()


def what_was_left(left_out: LeftOut) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in sorted(left_out.items()):
        by_reason.setdefault(reason, []).append(name)
    groups = [f"{some_of(names, 3)} ({reason})" for reason, names in sorted(by_reason.items())]
    return f"Left out: {'; '.join(groups)}." if groups else ""


def some_of(names: list[str], shown: int = NAMES_SHOWN) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]).encode(errors="replace").decode() + more
