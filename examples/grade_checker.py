"""Find out whether a Checker prompt is any good, on code whose truth is known.

    python examples/grade_checker.py
    python examples/grade_checker.py --checker review --checker my_prompt.txt --checker self

`review` is the prompt in your loop.py, and `shipped` is that prompt as it was released.
Once you have edited yours, the first command compares the two.

A folder of cases has one folder for each task, which holds task.txt, tests.py and any
number of solutions (the other .py files). A solution is right if it passes the tests in
pytest; they import it as `solution`. The Checker sees neither the tests nor the file's name.
"""

import functools
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from shared import judging, measuring
from shared.labelling import Case, load_cases
from shared.measuring import Run, say, share

import loop  # isort: skip (measuring has put its folder on the path)

SHIPPED = Path(__file__).parent / "prompts" / "shipped.txt"
GRADED = ("has_a_file", "parses", "checker_approves")
Row = dict[str, Any]


class Question(NamedTuple):
    """One case put to one Checker on one model."""

    checker: str
    model: str
    case: Case


Answers = dict[Question, bool | None]  # None is unclear, though the Checker was asked twice


def shipped_prompt() -> str:
    return SHIPPED.read_text("utf-8").removesuffix("\n")


def checkers_for(named: list[str] | None) -> list[str]:
    """After an edit to the prompt in loop.py, the shipped one is there to compare it with."""
    if loop.CHECKER_SYSTEM_PROMPT.strip() == shipped_prompt().strip():
        return named or ["review"]
    edited = "You have edited the Checker's prompt in loop.py."
    if not named:
        say(f"{edited} It is graded as `review`, and the original as `shipped`.")
        say("To grade yours alone, for half the requests, give --checker review.")
    elif "shipped" not in named:
        say(f"{edited} To compare it with the original, add --checker shipped.")
    return named or ["review", "shipped"]


def set_other_checks_aside() -> list[str]:
    """A check of your own, such as a Teacher, would spend requests and blur the grade."""
    others = [check for check in loop.CHECKS if getattr(check, "__name__", "") not in GRADED]
    loop.CHECKS[:] = [check for check in loop.CHECKS if check not in others]
    return [getattr(check, "__name__", "a check") for check in others]


def review(options: dict[str, Any], cache: Path, question: Question, offline: bool = False) -> Run:
    """Put the case to the Checker, as `loop.py --review` would."""
    checker, files = question.checker, {"solution.py": question.case.code}
    prompt = ""
    if checker == "shipped":
        checker, prompt = "review", shipped_prompt()
    elif os.path.isfile(checker):
        if checker.isalpha():  # it may be a built-in name too, and the loop knows which wins
            files[checker] = Path(checker).read_bytes()
        else:
            checker = os.path.abspath(checker)
    options = {**options, "model": question.model, "checker": [checker]}
    # With the task's examples on, they would get the credit for what they catch.
    options.update(review=True, file="solution.py", no_examples=True)
    return measuring.run_cached(
        question.case.task, options, cache, files=files, offline=offline, checker_prompt=prompt
    )


def from_cache(
    questions: list[Question], options: dict[str, Any], cache: Path
) -> tuple[Answers, list[Question]]:
    """The answers that cost nothing, and the questions left. Bad input shows here."""
    answers: Answers = {}
    todo, unseen = [], set()
    for question in questions:
        with measuring.hushed():
            run = review(options, cache, question, offline=True)
        if run.problem:
            todo.append(question)
        elif verdicts := measuring.verdicts(run.state):
            answers[question] = verdicts[0]
        else:
            unseen.add(question.case.name)
    for name in sorted(unseen):
        say(f"{name} is left out: the loop rejects it before any Checker. Does it parse?")
    return answers, todo


def review_within(
    options: dict[str, Any], cache: Path, job: tuple[Question, dict[str, int]]
) -> Run:
    question, budget = job
    return review({**options, **budget}, cache, question)


def ask_all(
    todo: list[Question], options: dict[str, Any], cache: Path, jobs: int, limit: int | None
) -> tuple[Answers, int]:
    """Ask until the server fails or the limit is reached. Also counts the requests used."""
    answers: Answers = {}
    used, problem = 0, ""

    def while_it_can() -> Iterator[tuple[Question, dict[str, int]]]:
        for question in todo:
            if problem or (limit and used >= limit):
                return
            yield question, {"max_requests": limit - used} if limit else {}

    if limit and jobs > 1:
        say("With --max-requests, one request goes at a time, so that the limit is exact.")
    work = functools.partial(review_within, options, cache)
    try:
        for (question, _), run in measuring.side_by_side(
            work, while_it_can(), 1 if limit else jobs
        ):
            used += run.state["usage"]["requests"]
            problem = problem or run.problem
            if not run.problem:
                answers[question] = measuring.verdicts(run.state)[0]
                say(f"[{len(answers)}/{len(todo)}] {question.checker} on {question.case.name}")
    except KeyboardInterrupt:
        problem = "Interrupted."
    if len(answers) < len(todo):
        spent = limit and used >= limit
        say(f"--max-requests {limit} is spent." if spent else problem)
        say(measuring.CARRY_ON)
    return answers, used


def grade(checker: str, model: str, answers: Answers, todo: list[Question]) -> Row:
    """One Checker's row. An unclear verdict counts as neither approval nor rejection."""
    verdicts = [(q.case, passed) for q, passed in answers.items() if q[:2] == (checker, model)]
    missed = {
        "wrong_approved": sorted(c.name for c, passed in verdicts if passed and not c.right),
        "right_rejected": sorted(c.name for c, passed in verdicts if passed is False and c.right),
        "unclear": sorted(c.name for c, passed in verdicts if passed is None),
    }
    right = sum(case.right for case, _ in verdicts)
    return {
        "checker": checker,
        "model": model,
        "right": right,
        "wrong": len(verdicts) - right,
        **{kind: len(names) for kind, names in missed.items()},
        "unanswered": sum(q[:2] == (checker, model) and q not in answers for q in todo),
        "missed": missed,
    }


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
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print("In brackets: 95% intervals. Where two overlap, the difference may be luck.\n")
    for row in rows:
        for kind, names in row["missed"].items():
            if names:
                who = f"{row['checker']} ({row['model']})"
                print(f"{who}, {kind.replace('_', ' ')}: {', '.join(names)}")


def main() -> int:
    parser = measuring.new_parser(__doc__)
    add = parser.add_argument
    add(
        "--checker",
        action="append",
        help="a name or prompt file, as for loop.py, or shipped; repeatable",
    )
    add("--model", action="append", help="repeatable; each model is tried with each Checker")
    add("--max-requests", type=measuring.positive, help="stop after this many; a rerun carries on")
    add("--cases", type=Path, default=Path(__file__).parent / "checker_cases", help="a folder")
    add("--limit", type=measuring.positive, help="use only this many cases")
    add("--no-run", action="store_true", help="grade the review alone, without its checks")
    measuring.add_no_sandbox(parser)
    args = parser.parse_args()
    judging.need_a_sandbox(args.no_sandbox)
    options = measuring.loop_options(args, None)
    options.update(no_run=args.no_run, no_sandbox=args.no_sandbox)
    models, checkers = args.model or [options["model"]], checkers_for(args.checker)
    if others := set_other_checks_aside():
        say(f"Only the Checker is graded, so these are left out of CHECKS: {', '.join(others)}.")
    pairs = list(dict.fromkeys((checker, model) for model in models for checker in checkers))
    cases = load_cases(args.cases, args.limit, args.no_sandbox)
    cache = measuring.cache_folder("grades")

    # Case by case, so that an unfinished day still compares like with like.
    questions = [Question(*pair, case) for case in cases for pair in pairs]
    with measuring.serving(args, *models):
        cached, todo = from_cache(questions, options, cache)
        say(f"This needs {len(todo)} request(s); {len(cached)} are cached.")
        if todo:
            say("A review that is unclear, or at odds with its own checks, costs more.")
        fresh, used = ask_all(todo, options, cache, args.jobs, args.max_requests)

    rows = [grade(*pair, cached | fresh, todo) for pair in pairs]
    unanswered = len(todo) - len(fresh)
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(rows)
        print(f"Requests used: {used}. Still to ask: {unanswered}. Cache: {cache}")
    return 3 if unanswered else 0


if __name__ == "__main__":
    sys.exit(measuring.exit_code(main))
