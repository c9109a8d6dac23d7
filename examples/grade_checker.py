"""Find out whether a Checker prompt is any good, on code whose truth is known.

    python examples/grade_checker.py
    python examples/grade_checker.py --checker review --checker my_prompt.txt --checker self

A folder of cases has one folder for each task, which holds task.txt, tests.py and any
number of solutions (the other .py files). A solution is right if it passes the tests,
which import it as `solution`. The Checker sees neither the tests nor the file's name.
"""

import argparse
import contextlib
import itertools
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import loop

CACHE = loop.HOME / "grades"
Row = dict[str, Any]


class Case(NamedTuple):
    name: str
    task: str
    code: str
    right: bool


class Question(NamedTuple):
    """One case put to one Checker, and where the reply is cached."""

    checker: str
    case: Case
    agent: loop.Agent
    cached: Path


def load_cases(folder: Path, limit: int | None = None) -> list[Case]:
    """Right and wrong solutions in turn, so that a --limit gets as many of each."""
    cases = []
    for task_file in sorted(folder.glob("*/task.txt")):
        task = loop.read_prompt(str(task_file), "The task")
        tests = loop.read_prompt(str(task_file.with_name("tests.py")), "The test file")
        for path in sorted(set(task_file.parent.glob("*.py")) - {task_file.with_name("tests.py")}):
            name = f"{path.parent.name}/{path.name}"
            code = loop.read_prompt(str(path), "The solution") + "\n"
            cases.append(Case(name, task, code, passes(name, code, tests)))
    if not cases:
        layout = "Each task needs a folder with task.txt, tests.py and a solution."
        raise loop.InputError(f"There are no cases in {folder}. {layout}")
    pairs = itertools.zip_longest([c for c in cases if c.right], [c for c in cases if not c.right])
    return [case for pair in pairs for case in pair if case][:limit]


def passes(name: str, code: str, tests: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "solution.py").write_text(code, "utf-8")
        Path(scratch, loop.WRITTEN_TESTS).write_text(tests, "utf-8")
        command = [sys.executable, "-c", loop.WRITTEN_TESTS_RUNNER, scratch]
        try:
            done = subprocess.run(
                command,
                cwd=scratch,
                env=loop.environment(scratch),
                input=b"",
                capture_output=True,
                timeout=20,
            )
        except subprocess.TimeoutExpired:
            return False
    if b"Ran 0 tests" in done.stderr or b"ModuleNotFoundError" in done.stderr:
        advice = "tests.py needs test_ functions or unittest classes, and what it imports."
        raise loop.InputError(f"{name} cannot be labelled: {advice}")
    return done.returncode == 0 and b"\nOK" in done.stderr


def question(case: Case, checker: str, options: loop.Options) -> Question:
    """The request that loop.py itself would send for this file."""
    prompts = {checker: loop.checker_prompt(checker)}
    inputs = loop.Inputs("solution.py", brief=f"Task: {case.task}", checkers=prompts)
    this = {**loop.BLANK_ROUND, "candidate": case.code}
    this["maker_output"] = loop.fenced(case.code, "python")  # for `self`: "you wrote this"
    agent = loop.checker(loop.Run(loop.BLANK_STATE, options, inputs), this, checker)
    key = loop.digest(json.dumps([options.base_url, *agent[1:]]).encode())
    return Question(checker, case, agent, CACHE / f"{key}.txt")


def ask_all(questions: list[Question], options: loop.Options) -> int:
    """Fill the cache. Returns the number of requests used."""
    todo = {q.cached: q for q in questions if not q.cached.exists()}
    loop.say(f"This needs {len(todo)} request(s); {len(questions) - len(todo)} are cached.")
    if not todo:
        return 0
    client, meter = loop.connect(options.base_url), loop.Meter(options)
    loop.write_file(CACHE / ".gitignore", b"*\n")
    try:
        for count, q in enumerate(todo.values(), 1):
            loop.say(f"[{count}/{len(todo)}] {q.checker} on {q.case.name}")
            loop.write_file(q.cached, loop.consult(client, q.agent, meter, quiet=True).encode())
    except (loop.Stop, KeyboardInterrupt) as cause:
        loop.say(f"{loop.ending_for(cause)[1]}\nRun the same command again to carry on.")
    return int(meter.usage["requests"])


def grade(questions: list[Question]) -> Row:
    """One Checker's row. An unclear verdict counts as neither approval nor rejection."""
    answered = [q for q in questions if q.cached.exists()]
    verdicts = [(q.case, loop.read_verdict(q.cached.read_text("utf-8")).passed) for q in answered]
    missed = {
        "wrong_approved": [c.name for c, passed in verdicts if passed and not c.right],
        "right_rejected": [c.name for c, passed in verdicts if passed is False and c.right],
        "unclear": [c.name for c, passed in verdicts if passed is None],
    }
    right = sum(q.case.right for q in answered)
    return {
        "checker": questions[0].checker,
        "model": questions[0].agent.model,
        "right": right,
        "wrong": len(answered) - right,
        **{kind: len(names) for kind, names in missed.items()},
        "unanswered": len(questions) - len(answered),
        "missed": missed,
    }


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval for a share. It stays sensible with few cases, and at 0 and 1."""
    z = 1.96
    spread = z * math.sqrt(count * (total - count) / total + z * z / 4)
    centre = count + z * z / 2
    return max(0, (centre - spread) / (total + z * z)), min(1, (centre + spread) / (total + z * z))


def share(count: int, total: int) -> str:
    return "{}/{} ({:.0%}-{:.0%})".format(count, total, *wilson(count, total)) if total else "-"


def print_table(rows: list[Row]) -> None:
    table = [["Checker", "Model", "Wrong approved", "Right rejected", "Unclear"]] + [
        [
            row["checker"],
            row["model"],
            share(row["wrong_approved"], row["wrong"]),
            share(row["right_rejected"], row["right"]),
            share(row["unclear"], row["right"] + row["wrong"]),
        ]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        loop.say("  ".join(map(str.ljust, line, widths)).rstrip())
    loop.say("In brackets: 95% intervals. Where two overlap, the difference may be luck.\n")
    for row in rows:
        for kind, names in row["missed"].items():
            if names:
                who = f"{row['checker']} ({row['model']})"
                loop.say(f"{who}, {kind.replace('_', ' ')}: {', '.join(names)}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--checker", action="append", help="a name or prompt file, as for loop.py; repeatable")
    add("--model", action="append", help="repeatable; each model is tried with each Checker")
    add("--base-url", help="as for loop.py")
    add("--timeout", type=float, help="as for loop.py")
    add("--max-requests", type=int, help="stop after this many; a rerun carries on")
    add("--cases", type=Path, default=Path(__file__).parent / "checker_cases", help="a folder")
    add("--limit", type=int, help="use only this many cases")
    add("--json", action="store_true", help="print the rows as JSON, and nothing else")
    args = parser.parse_args()
    if args.limit is not None and args.limit < 1:
        parser.error("--limit must be 1 or more")
    return args


def main() -> int:
    args = parse_arguments()
    shared = {name: getattr(args, name) for name in ("base_url", "timeout", "max_requests")}
    with contextlib.redirect_stdout(sys.stderr):
        try:
            models = [loop.check_options({**shared, "model": m}) for m in args.model or [None]]
            cases = load_cases(args.cases, args.limit)
            panels = [
                [question(case, checker, options) for case in cases]
                for options in models
                for checker in args.checker or ["review"]
            ]
            # Case by case, so that an unfinished day still compares like with like.
            in_turn = [q for group in zip(*panels, strict=True) for q in group]
            requests = ask_all(in_turn, models[0])
        except (loop.InputError, OSError) as error:
            loop.say(loop.ending_for(error)[1])
            return 2 if isinstance(error, loop.InputError) else 3
    rows = [grade(panel) for panel in panels]
    unanswered = sum(row["unanswered"] for row in rows)
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)
        loop.say(f"Requests used: {requests}. Still to ask: {unanswered}. Cache: {CACHE}")
    return 3 if unanswered else 0


if __name__ == "__main__":
    sys.exit(main())
