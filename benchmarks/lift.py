"""Does the loop help on your model? Measure it on HumanEval, on any server.

    python -m pip install human-eval
    python benchmarks/lift.py --base-url http://localhost:11434/v1 --model qwen3:14b

Each task goes through the loop once for each --arm: by default as it is, and with --no-run.
The arm no_checks runs the task's examples, but asks the Checker for no checks. The drafts are
judged afterwards by HumanEval's tests, which no agent sees. THAT RUNS CODE THAT THE MODEL
WROTE, with a time limit but with no sandbox. Use a container if you do not trust the model.

The tasks are the even-numbered ones with the shortest prompts. HumanEval is by Chen and
others at OpenAI (2021), under the MIT licence.

Replies are cached in .loop/lift, beside a log of each run. The same command carries on
after a failure (exit code 3), and a request that two arms make has one reply, so they
start from the same first draft.
"""

import functools
import importlib
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples"))

import measuring
from measuring import say, share

ARMS = {"whole": "As it is", "no_checks": "Examples, no checks", "no_run": "With --no-run"}
TASK = "Complete this Python function. Keep its name and all that stands above it.\n\n{}"
SECONDS_TO_JUDGE = 20
# The draft is a module by itself, so it must bring its own imports. The tests get the prompt
# too, as some of them call a helper in it. The mark shows that they ran to their end.
JUDGE = """\
import contextlib, pathlib, random, sys
with contextlib.suppress(ImportError, ValueError, OSError):
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
name, mark = sys.argv[1], pathlib.Path("passed").resolve()
import tests, solution
setattr(tests, name, getattr(solution, name))
random.seed(0)
tests.check(getattr(solution, name))
mark.touch()
"""
Row = dict[str, Any]


class Problem(NamedTuple):
    number: int
    prompt: str
    entry_point: str
    test: str


def load_problems(count: int) -> list[Problem]:
    """The shortest prompts among the even numbers. The odd ones are kept for other trials."""
    try:
        data = importlib.import_module("human_eval.data")
    except ImportError:
        raise ValueError("The tasks are missing. Run: python -m pip install human-eval") from None
    problems = [
        Problem(number, task["prompt"], task["entry_point"], task["test"])
        for task in data.stream_jsonl(data.HUMAN_EVAL)
        if (number := int(task["task_id"].partition("/")[2])) % 2 == 0
    ]
    if count > len(problems):
        raise ValueError(f"There are {len(problems)} even-numbered tasks. Give fewer --tasks.")
    return sorted(problems, key=lambda problem: (len(problem.prompt), problem.number))[:count]


@functools.cache
def is_right(problem: Problem, draft: str) -> bool:
    files = {"solution.py": draft, "tests.py": f"{problem.prompt}\n{problem.test}"}
    with measuring.scratch_folder({**files, "judge.py": JUDGE}) as folder:
        measuring.run_python(["judge.py", problem.entry_point], folder, SECONDS_TO_JUDGE)
        return (folder / "passed").exists()


def measure(options: dict[str, Any], arms: list[str], cache: Path, problem: Problem) -> Row:
    """Each arm of one task. They take turns, so that a later one finds the first's replies."""
    row: Row = {"task": f"HumanEval/{problem.number}", "function": problem.entry_point}
    task = TASK.format(f"```python\n{problem.prompt.strip()}\n```")
    first_drafts = set()
    for arm in arms:
        log, settings = cache / f"{problem.number}-{arm}.log", {"no_run": arm == "no_run"}
        run = measuring.run_cached(
            task, options | settings, cache, log=log, no_checks=arm == "no_checks"
        )
        if run.problem:
            raise measuring.Unfinished(f"{row['task']}: {run.problem}")
        rounds = measuring.rounds_of(run.state)
        drafts = [this["candidate"] for this in rounds]
        first_drafts.add(drafts[0])
        row[arm] = {
            "status": "unclear" if run.state["status"] == "error" else run.state["status"],
            "first_right": is_right(problem, drafts[0]),
            "last_right": is_right(problem, next(filter(None, reversed(drafts)), "")),
            "rounds": len(drafts),
            "fresh_starts": sum(this["fresh"] for this in rounds),
            "requests": len(run.replies),
        }
    return {**row, "same_first_draft": len(first_drafts) == 1}


def story(run: Row) -> str:
    first, last = ("right" if run[key] else "wrong" for key in ("first_right", "last_right"))
    ending = run["status"].replace("_", " ")
    if ending == "approved" and not run["last_right"]:
        ending = "WRONGLY APPROVED"
    return f"{first} -> {last}, {ending}, {run['requests']} request(s)"


def progress(row: Row) -> str:
    return " ".join([f"{row['task']}.", *(f"{a}: {story(row[a])}." for a in ARMS if a in row)])


def figures(runs: list[Row]) -> dict[str, str]:
    """One arm's column."""
    approved = [run for run in runs if run["status"] == "approved"]
    right = sum(run["last_right"] for run in approved)
    requests = sum(run["requests"] for run in runs)
    wrong_at_first = [run["last_right"] for run in runs if not run["first_right"]]
    return {
        "First draft right": share(sum(run["first_right"] for run in runs), len(runs)),
        "Last draft right": share(sum(run["last_right"] for run in runs), len(runs)),
        "Wrong first drafts that end right": share(sum(wrong_at_first), len(wrong_at_first)),
        "Blocked": share(sum(run["status"] == "blocked" for run in runs), len(runs)),
        "Approvals": share(len(approved), len(runs)),
        "Wrong approvals, of the approvals": share(len(approved) - right, len(approved)),
        "Right approvals, of the tasks": share(right, len(runs)),
        "Requests": f"{requests} ({requests / len(runs):.1f} a task)",
    }


def print_tables(rows: list[Row], arms: list[str]) -> None:
    titles = [ARMS[arm] for arm in arms]
    lines = [[f"{r['task']} `{r['function']}`", *(story(r[arm]) for arm in arms)] for r in rows]
    print(measuring.markdown(["Task: first -> last draft", *titles], lines), end="\n\n")
    columns = [figures([row[arm] for row in rows]) for arm in arms]
    lines = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print(measuring.markdown(["Figure", *titles], lines), end="\n\n")
    print("In brackets: 95% Wilson intervals. Requests include cached ones, but no retries.")
    paired = sum(row["same_first_draft"] for row in rows)
    print(f"Every arm began with the same draft in {paired} of {len(rows)} tasks.")


def main() -> int:
    parser = measuring.new_parser(__doc__)
    add = parser.add_argument
    add("--model", help="as for loop.py")
    add("--checker-model", help="as for loop.py")
    add("--tasks", type=measuring.positive, default=20, help="how many; default 20, at most 82")
    add("--max-rounds", "--rounds", type=measuring.positive, default=4, help="default 4")
    add("--arm", action="append", choices=ARMS, help="repeatable; default whole and no_run")
    args = parser.parse_args()
    options = {**measuring.loop_options(args, args.model), "max_rounds": args.max_rounds}
    if args.checker_model:
        options["checker_model"] = args.checker_model
    arms = args.arm or ["whole", "no_run"]
    problems, cache = load_problems(args.tasks), measuring.cache_folder("lift")

    say(f"{len(problems)} task(s) on {options['model']}. Replies and logs: {cache}")
    say("The model's code will be run on this machine, with no sandbox, to judge it.")
    work = functools.partial(measure, options, arms, cache)
    rows = measuring.gather(work, problems, args.jobs, progress)

    if args.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        print(f"\n{options['model']}, at most {args.max_rounds} round(s), on {len(rows)} of the")
        print(f"{len(problems)} shortest even-numbered tasks of HumanEval (Chen et al., 2021).\n")
        print_tables(rows, arms)
    if left := len(problems) - len(rows):
        say(f"{left} task(s) are unfinished, and are in no figure. {measuring.CARRY_ON}")
    return 3 if left else 0


if __name__ == "__main__":
    sys.exit(measuring.exit_code(main))
