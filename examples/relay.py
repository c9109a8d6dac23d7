"""The loop's gate, for when the Maker and the Checker are outside agents or people.

It calls no model and needs only the standard library. The gate is open when the test
command passes and the review file exists and has no line that matches the blocker.

    python relay.py --gate --test "pytest -q" --review-out review.md
    python relay.py --tick --test "pytest -q" --review-out review.md --max 3

Exit codes: 0 complete, 1 not yet, 2 too many failed ticks, 64 wrong usage or bad state.
"""

import argparse
import codecs
import contextlib
import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TextIO
from unicodedata import normalize

COMPLETE, CONTINUE, GIVE_UP, USAGE = 0, 1, 2, 64
OUTPUT_SHOWN = 3000  # the last characters of a failed test's output

HIDDEN = "[hidden key]"
KEY_VARIABLE = re.compile(r"API_?KEY|(^|_)(KEY|TOKEN|SECRET|PASSWORD)($|_)", re.I)
KEY_SHAPE = re.compile(
    r"(?<![A-Za-z0-9])(sk-|gsk_|xai-|hf_|nvapi-|AIza|gh[pousr]_|github_pat_)(?=[\w-]{0,80}[A-Z0-9])"
    r"[\w-]{20,}",
    re.ASCII,
)
# "lm-studio", "not-needed", "EMPTY": words, where a key is noise.
WORD = r"([A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
STAND_IN = re.compile(rf"{WORD}([-_.]{WORD}){{0,5}}([-_]?\d{{1,4}})?|.{{0,7}}")
CONTROL = re.compile(r"[\0-\b\v-\x1f\x7f-\x9f]")
UNSEEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\xad\u200b-\u200f\ufeff]")

# A byte order mark names a file's encoding. UTF-32's come first, as one begins like UTF-16's.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Control codes; a line end of one-byte text, read as UTF-16; ISO-2022, which passes for ASCII
NOT_TEXT = re.compile(r"[\0-\b]|\u0a0d|\x1b\$[@B()]")
TWO_ENCODINGS = re.compile(rb"[ -~]{7}(\r?\n[^\0]|\r?\n?\Z)")


class UsageError(Exception):
    pass


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")  # argparse would exit 2: "give up"

    def print_help(self, file: Any = None) -> None:
        say(self.format_help().rstrip())


class Closed(NamedTuple):
    """Why the gate is closed, and who can open it."""

    move: str
    reason: str


def gate(args: argparse.Namespace) -> Closed | None:
    if problem := run_test(args.test, args.test_timeout):
        return Closed("Maker", problem)
    pattern = re.compile(args.blocker_pattern, re.IGNORECASE)
    try:
        review = read_review(Path(args.review_out).read_bytes(), args.encoding, pattern)
    except (OSError, UnicodeError) as error:
        return Closed("Checker", f"There is no readable review in {args.review_out}: {error}")
    if not review.strip():
        return Closed("Checker", f"The review in {args.review_out} is empty.")
    if blockers := blockers_in(review, pattern):
        return Closed("Maker", "\n".join(["Fix these, then get a new review:", *blockers]))
    return None


def blockers_in(review: str, pattern: re.Pattern[str]) -> list[str]:
    """A line counts as a person sees it, whatever its colours and however an accent is stored."""
    blockers = []
    for line in review.splitlines():
        seen = UNSEEN.sub("", line)
        spellings = {normalize("NFC", seen), normalize("NFD", seen), normalize("NFKC", seen)}
        if any(map(pattern.search, {line, seen, *spellings})):
            blockers.append(seen)
    return blockers


def run_test(command: str, timeout: float) -> str:
    """What went wrong, or "" if the command passed."""
    env = {name: value for name, value in os.environ.items() if "API_KEY" not in name.upper()}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            shell=True,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            code = process.wait(timeout)
            problem = f"The test failed with exit code {code}." if code else ""
        except subprocess.TimeoutExpired:
            problem = f"The test timed out after {timeout:g} s."
        finally:
            stop(process)
        # Keys are hidden before the last cut, which could leave half of one to be shown.
        log.seek(max(0, log.seek(0, os.SEEK_END) - 100 * OUTPUT_SHOWN))
        output = printable(log.read().decode(errors="replace"))[-OUTPUT_SHOWN:]
        return problem and f"{problem}\n{output}".strip()


def stop(process: "subprocess.Popen[bytes]") -> None:
    """End a command and its children."""
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)  # a Ctrl-C inside an earlier wait can leave a bare one stuck


def read_review(data: bytes, encoding: str, pattern: re.Pattern[str]) -> str:
    """A misread review would hide its blockers, so the encoding is never guessed."""
    # Two shells that append to one file mix UTF-16 and UTF-8, and either reading garbles half.
    if b"\0" in data and TWO_ENCODINGS.search(data):
        raise UnicodeError("it mixes two encodings. Save it as UTF-8.")
    marked = [codec for mark, codec in MARKS.items() if data.startswith(mark)]

    # One agent may write UTF-8 and the next the named encoding, so both readings count.
    readings = []
    for codec in marked[:1] or ["utf-8", encoding or "utf-8"]:
        with contextlib.suppress(UnicodeError):
            text = data.decode(codec)
            if not NOT_TEXT.search(text):
                readings.append(text)

    # A few Chinese or Korean letters in a legacy encoding can pass for UTF-8. They then come
    # out as letters below U+0800, where no pattern in that script would find them.
    by_chance = "\x7f" < max("".join(readings), default="") < "\u0800" <= max(pattern.pattern)
    if not readings or (by_chance and not marked and not encoding):
        raise UnicodeError(
            "it is not text, or its encoding is not clear. Save it as UTF-8, or name the encoding "
            "with --encoding (such as gbk, cp1251, euc-kr, shift_jis or cp1252)."
        )
    return max(readings, key=lambda text: len(blockers_in(text, pattern)))


def printable(text: str) -> str:
    """The text without control codes, and without keys."""
    text = CONTROL.sub("", UNSEEN.sub("", text))
    values = [value for name, value in os.environ.items() if KEY_VARIABLE.search(name)]
    for key in sorted((value.strip("\"' \t\r\n") for value in values), key=len, reverse=True):
        if not STAND_IN.fullmatch(key) and not os.path.exists(key):
            text = text.replace(key, HIDDEN)
    return KEY_SHAPE.sub(HIDDEN, text)


def say(text: str, stream: TextIO | None = None) -> None:
    """A console that lacks a character, or a closed pipe, must not change the exit code."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        print(printable(text).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
    except OSError:  # Python flushes once more as it exits
        with contextlib.suppress(OSError), open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def tick(args: argparse.Namespace) -> int:
    path = Path(args.state)
    state = read_state(path)
    goal = args.goal or state["goal"]
    closed = gate(args)
    failed = state["failed_ticks"] + bool(closed)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".draft")
    draft.write_text(json.dumps({"format_version": 1, "goal": goal, "failed_ticks": failed}))
    os.replace(draft, path)

    if goal:
        say(f"Goal: {goal}")
    if not closed:
        say("COMPLETE: the test passes and the review has no blocker.")
        return COMPLETE
    say(closed.reason)
    if failed > args.max:
        say(f"STOP: {failed} ticks have failed, and --max is {args.max}. Ask a person, or --reset.")
        return GIVE_UP
    say(f"CONTINUE: attempt {failed} of {args.max} failed. It is the {closed.move}'s move.")
    return CONTINUE


def read_state(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {"goal": "", "failed_ticks": 0}
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        state = json.loads(path.read_bytes())
        count = state["failed_ticks"]
        if state["format_version"] == 1 and isinstance(count, int) and count >= 0:
            return {"goal": str(state["goal"]), "failed_ticks": count}
    raise UsageError(f"{path} is damaged, newer, or not a relay state. Delete it or use --state.")


def quoted(words: list[str]) -> str:
    """A command line for this platform's shell: sh, or cmd on Windows."""
    if os.name != "nt":
        return shlex.join(words)
    line = subprocess.list2cmdline(words[1:])
    return subprocess.list2cmdline(words[:1]) + " " + re.sub(r'["^&|<>()%!]', r"^\g<0>", line)


def check_command(args: argparse.Namespace) -> str:
    words = [sys.executable, str(Path(__file__).resolve()), "--gate"]
    for name in ("test", "review_out", "blocker_pattern", "test_timeout", "encoding"):
        flag, value = "--" + name.replace("_", "-"), str(getattr(args, name))
        if value:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return quoted(words)


def print_check(args: argparse.Namespace) -> None:
    """A "?" in place of a letter would be another command, so this one is never narrowed."""
    command = check_command(args)
    try:
        print(command)
    except UnicodeError:
        sys.stdout.buffer.write(f"{command}\n".encode(errors="surrogateescape"))


def self_test() -> int:
    """Run the truth table through main(), on temporary files."""
    reviews = {
        "clean": b"Looks right.\n",
        "blocker": b"Blocker: it crashes.\n",
        "UTF-16 blocker": "BLOCKER: it crashes.\r\n".encode("utf-16"),
        "empty": b"",
        "missing": None,
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, data in reviews.items():
            review = Path(folder, name)
            if data is not None:
                review.write_bytes(data)
            for test in ("exit 0", "exit 1"):
                expected = COMPLETE if (test, name) == ("exit 0", "clean") else CONTINUE
                words = ["--gate", "--test", test, "--review-out", str(review)]
                rows.append((f"test `{test}`, {name} review", words, expected))
        clean = ["--review-out", str(Path(folder, "clean"))]
        ticks = ["--tick", "--test", "exit 1", *clean, "--max", "1", "--state", f"{folder}/state"]
        rows += [
            ("no test", ["--gate", *clean], USAGE),
            (
                "bad pattern",
                ["--gate", "--test", "exit 0", *clean, "--blocker-pattern", "("],
                USAGE,
            ),
            ("first failed tick of 1", ticks, CONTINUE),
            ("second failed tick of 1", ticks, GIVE_UP),
        ]
        wrong = 0
        for name, words, expected in rows:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(sys.stdout):
                code = main(words)
            wrong += code != expected
            say(f"{'ok   ' if code == expected else 'WRONG'} {name}: exit {code}")
    say(f"{len(rows) - wrong} passed, {wrong} failed")
    return int(wrong > 0)


def parse(words: list[str]) -> argparse.Namespace:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    mode = parser.add_mutually_exclusive_group(required=True).add_argument
    mode("--gate", action="store_true", help="exit 0 if the gate is open")
    mode("--tick", action="store_true", help="the same, and count the failed attempts")
    mode("--reset", action="store_true", help="clear the count")
    mode("--print-check", action="store_true", help="print the --gate command, quoted")
    mode("--self-test", action="store_true", help="run the truth table")
    add = parser.add_argument
    add("--test", default="", metavar="CMD", help="a shell command that must exit with 0")
    add("--test-timeout", type=float, default=600, metavar="S", help="default 600")
    add("--review-out", default="", metavar="FILE", help="where the Checker writes its review")
    add("--blocker-pattern", default="BLOCKER", metavar="REGEX", help="default BLOCKER, any case")
    add("--encoding", default="", metavar="NAME", help="of a review that is not UTF-8")
    add("--goal", default="", metavar="TEXT", help="shown at each tick")
    add("--max", type=int, default=3, metavar="N", help="failed ticks to allow, default 3")
    add("--state", default=".relay.json", metavar="FILE", help="default .relay.json")
    args = parser.parse_args(words)
    if not (args.reset or args.self_test) and not (args.test.strip() and args.review_out):
        parser.error("both --test and --review-out are needed")
    if args.max < 0 or not 0 < args.test_timeout < 1e6:
        parser.error("--max must be 0 or more, and --test-timeout a number above 0")
    try:  # in an ASCII locale, Python leaves the bytes of any other letter undecoded
        args.blocker_pattern = args.blocker_pattern.encode(errors="surrogateescape").decode()
        if re.search(args.blocker_pattern, ""):
            parser.error("--blocker-pattern matches an empty line, so nothing could pass")
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        parser.error(f"--blocker-pattern is not a regular expression: {error}")
    try:
        b"text".decode(args.encoding or "utf-8", "replace")
    except (LookupError, ValueError):
        parser.error(f"--encoding {args.encoding} is not a text encoding. Try gbk or cp1251")
    return args


def main(words: list[str]) -> int:
    try:
        args = parse(words)
        if args.self_test:
            return self_test()
        if args.tick:
            return tick(args)
        if args.gate:
            closed = gate(args)
            say(f"CLOSED. {closed.reason}\nIt is the {closed.move}'s move." if closed else "OPEN")
            return CONTINUE if closed else COMPLETE
        if args.print_check:
            print_check(args)
        else:
            read_state(Path(args.state))  # never delete a file that is not ours
            Path(args.state).unlink(missing_ok=True)
            say("The count is cleared.")
        return COMPLETE
    except (UsageError, OSError) as error:
        say(f"relay: {error}", sys.stderr)
        return USAGE
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
