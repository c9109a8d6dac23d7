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
from typing import Any, NamedTuple, NoReturn

COMPLETE, CONTINUE, GIVE_UP, USAGE = 0, 1, 2, 64


class UsageError(Exception):
    pass


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")  # argparse would exit 2: "give up"


class Closed(NamedTuple):
    """Why the gate is closed, and who can open it."""

    move: str
    reason: str


def gate(args: argparse.Namespace) -> Closed | None:
    if problem := run_test(args.test, args.test_timeout):
        return Closed("Maker", problem)
    try:
        review = decode(Path(args.review_out).read_bytes())
    except (OSError, UnicodeError) as error:
        return Closed("Checker", f"There is no readable review in {args.review_out}: {error}")
    if not review.strip():
        return Closed("Checker", f"The review in {args.review_out} is empty.")
    pattern = re.compile(args.blocker_pattern, re.IGNORECASE)
    if blockers := [line for line in review.splitlines() if pattern.search(line)]:
        return Closed("Maker", "\n".join(["Fix these, then get a new review:", *blockers]))
    return None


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
        log.seek(max(0, log.seek(0, os.SEEK_END) - 3000))
        return problem and f"{problem}\n{log.read().decode(errors='replace')}".strip()


def stop(process: "subprocess.Popen[bytes]") -> None:
    """End a command and its children."""
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.wait()


def decode(data: bytes) -> str:
    """A misread review would hide its blockers, so what is not clearly text is refused."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        text = data.decode("utf-32")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16")
    elif b"\0" in data:
        text = data.decode("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeError:
            text = data.decode("cp1252")
    if re.search(r"[\0-\b]", text):
        raise UnicodeError("it is not text; save it as UTF-8")
    # Two shells that append to one file mix UTF-16 and UTF-8, and either reading garbles half.
    if b"\0" in data and re.search(rb"[ -~]{7}(\r?\n[^\0]|\r?\n?\Z)", data):
        raise UnicodeError("it mixes two encodings; save it as UTF-8")
    return text


def say(text: str) -> None:
    text = re.sub(r"[\0-\b\v-\x1f\x7f-\x9f]", "", text)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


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
    with contextlib.suppress(ValueError, LookupError, TypeError):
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
    for name in ("test", "review_out", "blocker_pattern", "test_timeout"):
        flag, value = "--" + name.replace("_", "-"), str(getattr(args, name))
        words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return quoted(words)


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
    add("--goal", default="", metavar="TEXT", help="shown at each tick")
    add("--max", type=int, default=3, metavar="N", help="failed ticks to allow, default 3")
    add("--state", default=".relay.json", metavar="FILE", help="default .relay.json")
    args = parser.parse_args(words)
    if not (args.reset or args.self_test) and not (args.test.strip() and args.review_out):
        parser.error("both --test and --review-out are needed")
    if args.max < 0 or not 0 < args.test_timeout < 1e6:
        parser.error("--max must be 0 or more, and --test-timeout a number above 0")
    try:
        if re.search(args.blocker_pattern, ""):
            parser.error("--blocker-pattern matches an empty line, so nothing could pass")
    except re.error as error:
        parser.error(f"--blocker-pattern is not a regular expression: {error}")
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
            print(check_command(args))
        else:
            read_state(Path(args.state))  # never delete a file that is not ours
            Path(args.state).unlink(missing_ok=True)
            say("The count is cleared.")
        return COMPLETE
    except (UsageError, OSError) as error:
        print(f"relay: {error}", file=sys.stderr)
        return USAGE
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
