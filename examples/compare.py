"""Which Maker prompt, or which model, does better? Run the loop on many tasks, and count.

    python examples/compare.py --maker-prompt default --maker-prompt mine.txt --limit 7
    python examples/compare.py --model ONE --model ANOTHER

`default` is the prompt in your loop.py. Each prompt is tried with each model, and each such
pair is compared with the first. Hidden tests, which no agent sees, say which drafts are right.

A folder of tasks has a folder for each, with task.txt and tests.py, which imports the draft
as `solution`. It may also have a solution that passes, such as right.py, and a folder inputs.

Replies are cached in .loop/compare, beside a log of each run. After a stop (exit code 3),
the same command carries on.
"""

import argparse
import functools
import itertools
import json
import operator
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from shared import judging, measuring, task_folders
from shared.measuring import Run, say, share
from shared.task_folders import Task

from maker_checker.basics import keys

EVERYDAY_TASKS = Path(__file__).parent / "tasks"
REQUESTS_A_RUN = 3  # about; a draft that is approved at once takes two
FREE_REQUESTS = 50  # a day, on OpenRouter
NO_KEY = """\
There is no key. Set OPENROUTER_API_KEY (see openrouter.ai/keys), or give --local to use a model
on this machine, or --base-url to use another server."""
Result = dict[str, Any]  # how one arm did on one task
Row = dict[str, Any]  # one task: its name, and a Result under the name of each arm


class Arm(NamedTuple):
    """One way to run the loop, and so one column of the table."""

    name: str
    options: dict[str, Any]  # for run_loop
    no_checks: bool = False  # the Checker is asked for none


# ---- Running the tasks ---------------------------------------------------------------


def run_task(arms: list[Arm], cache: Path, no_sandbox: bool, task: Task) -> Row:
    """The arms take turns, so that a request which two of them make is paid for once."""

    @functools.cache
    def is_right(draft: str) -> bool:
        return bool(draft) and task.judge(draft, no_sandbox).right

    row: Row = {"task": task.name}
    for arm in arms:
        run = run_arm(arm, task, cache, no_sandbox)
        if run.problem:
            raise measuring.Unfinished(f"{task.name}: {run.problem}")
        rounds = measuring.rounds_of(run.state)
        drafts = [this["candidate"] for this in rounds]
        last = next(filter(None, reversed(drafts)), "")
        row[arm.name] = {
            "status": "unclear" if run.state["status"] == "error" else run.state["status"],
            "first_right": is_right(drafts[0]),
            "last_right": is_right(last),
            "best_right": is_right(last if run.state["status"] == "approved" else run.best),
            "drafts_right": [is_right(draft) for draft in drafts],
            "rounds": len(rounds),
            "fresh_starts": sum(this["fresh"] for this in rounds),
            "requests": len(run.replies),
        }
    return row


def run_arm(arm: Arm, task: Task, cache: Path, no_sandbox: bool) -> Run:
    options = {**arm.options, "context": list(task.inputs), "no_sandbox": no_sandbox}
    log = cache / quote(f"{task.name}-{arm.name[-100:]}.log", safe="")
    return measuring.run_cached(
        task.text, options, cache, files=task.inputs, log=log, no_checks=arm.no_checks
    )


def get_ready(count: int, arms: list[Arm], args: argparse.Namespace, flag: str) -> None:
    """Refuse what cannot work, and say what the rest will cost. `flag` asks for fewer tasks."""
    judging.need_a_sandbox(args.no_sandbox)
    on_openrouter = not (args.base_url or args.local)
    keys.load_dotenv()
    if on_openrouter and not keys.read_key("OPENROUTER_API_KEY"):
        raise ValueError(NO_KEY)
    each = REQUESTS_A_RUN * len(arms)
    say(f"{count} task(s), each run {len(arms)} time(s), take about {count * each} requests.")
    if count * each > FREE_REQUESTS and on_openrouter:
        fewer = f"{flag} {max(1, FREE_REQUESTS // each)}"
        say(f"A free key has {FREE_REQUESTS} a day, so this would stop and carry on another day.")
        say(f"To finish today, press Ctrl-C now and give {fewer}, or --local.")


# ---- Counting ------------------------------------------------------------------------


def is_right_approval(result: Result) -> bool:
    return bool(result["status"] == "approved" and result["last_right"])


def is_wrong_approval(result: Result) -> bool:
    return bool(result["status"] == "approved" and not result["last_right"])


def figures(results: list[Result]) -> dict[str, str]:
    """One arm's column."""
    tasks = len(results)
    wrong_at_first = [result for result in results if not result["first_right"]]
    mended = sum(map(is_right_approval, wrong_at_first))
    right, wrong = sum(map(is_right_approval, results)), sum(map(is_wrong_approval, results))
    requests = [result["requests"] for result in results]
    return {
        "Right first drafts": share(tasks - len(wrong_at_first), tasks),
        "Right approvals": share(right, tasks),
        "Wrong approvals, of the approvals": share(wrong, right + wrong),
        "Wrong first drafts mended and approved": share(mended, len(wrong_at_first)),
        "Right in the end, approved or not": share(sum(r["best_right"] for r in results), tasks),
        "Requests a task": measuring.mean(requests),
        "Requests in all": str(sum(requests)),
    }


COMPARED: dict[str, Callable[[Result], int]] = {
    "Right first drafts": operator.itemgetter("first_right"),
    "Right approvals": is_right_approval,
    "Wrong approvals": is_wrong_approval,
    "Requests": operator.itemgetter("requests"),
}


def difference(pairs: list[tuple[int, int]]) -> str:
    """Both arms did the same tasks, so only the tasks on which they differ say anything."""
    more = sum(second > first for first, second in pairs)
    fewer = sum(second < first for first, second in pairs)
    if not more and not fewer:
        return "the same on every task."
    chance = measuring.sign_test(more, fewer)
    verdict = "is unlikely to be chance" if chance < 0.05 else "may be chance"
    p = f"p = {chance:.3f}" if chance >= 0.001 else "p < 0.001"
    return f"more on {more} task(s) and fewer on {fewer}. That {verdict} ({p})."


# ---- Printing ------------------------------------------------------------------------


def story(result: Result) -> str:
    first, last = ("right" if result[key] else "wrong" for key in ("first_right", "last_right"))
    ending = "WRONGLY APPROVED" if is_wrong_approval(result) else result["status"]
    return f"{first} -> {last}, {ending.replace('_', ' ')}, {result['requests']} request(s)"


def progress(row: Row) -> str:
    stories = [f"{name}: {story(result)}." for name, result in row.items() if name != "task"]
    return " ".join([f"{row['task']}.", *stories])


def print_tables(rows: list[Row], names: list[str]) -> None:
    lines = [[row["task"], *(story(row[name]) for name in names)] for row in rows]
    print(measuring.markdown(["Task: first -> last draft", *names], lines), end="\n\n")
    columns = [figures([row[name] for row in rows]) for name in names]
    lines = [[figure, *(column[figure] for column in columns)] for figure in columns[0]]
    print(measuring.markdown(["Figure", *names], lines), end="\n\n")
    print("In brackets: 95% intervals. Requests include cached ones, but no retries.")


def print_differences(rows: list[Row], first: str, second: str) -> None:
    print(f"\n{second}, compared with {first}:")
    for figure, value in COMPARED.items():
        pairs = [(value(row[first]), value(row[second])) for row in rows]
        print(f"- {figure}: {difference(pairs)}")


# ---- The command line, which benchmarks/lift.py shares -------------------------------


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = measuring.new_parser(description)
    add = parser.add_argument
    add("--maker-prompt", action="append", help="a file, or default; repeatable")
    add("--model", action="append", help="as for loop.py; repeatable")
    add("--checker-model", help="as for loop.py")
    add("--max-rounds", "--rounds", type=measuring.positive, default=4, help="default 4")
    add("--cache", type=Path, help="the folder for replies and logs")
    measuring.add_no_sandbox(parser)
    return parser


def arms_of(args: argparse.Namespace) -> list[Arm]:
    """Each prompt with each model. An arm's name says what sets it apart."""
    prompts = list(dict.fromkeys(args.maker_prompt or ["default"]))
    models = list(dict.fromkeys(args.model or [""]))
    arms = []
    for model, prompt in itertools.product(models, prompts):
        options = measuring.loop_options(args, model)
        options.update(max_rounds=args.max_rounds, checker_model=args.checker_model)
        if prompt != "default":
            judging.read(Path(prompt))  # a slip in its name must cost no request
            options["maker_prompt"] = os.path.abspath(prompt)
        name = f"{prompt} on {options['model']}" if len(models) > 1 else prompt
        arms.append(Arm(name if len(prompts) > 1 else options["model"], options))
    return arms


def compare(tasks: list[Task], arms: list[Arm], cache: Path, args: argparse.Namespace) -> int:
    """Run every arm on every task, print the result, and give the exit code."""
    say(f"Replies and logs are kept in {cache}. A reply that is there costs nothing.")
    work = functools.partial(run_task, arms, cache, args.no_sandbox)
    models = list(dict.fromkeys(arm.options["model"] for arm in arms))
    with measuring.serving(args, *models, args.checker_model):
        rows = measuring.gather(work, tasks, args.jobs, progress)

    first, *others = names = [arm.name for arm in arms]
    if args.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        rounds = f"at most {args.max_rounds} round(s)"
        print(f"\n{len(rows)} task(s) on {', '.join(models)}, with {rounds}.\n")
        print_tables(rows, names)
        for other in others:
            print_differences(rows, first, other)
    if left := len(tasks) - len(rows):
        say(f"{left} task(s) are unfinished, and are in no figure. {measuring.CARRY_ON}")
    return 3 if left else 0


def main() -> int:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("--tasks", type=Path, default=EVERYDAY_TASKS, help="a folder; default examples/tasks")
    add("--limit", type=measuring.positive, help="use only this many tasks, the shortest")
    args = parser.parse_args()
    arms, tasks = arms_of(args), task_folders.read_tasks(args.tasks)
    get_ready(len(tasks[: args.limit]), arms, args, "--limit")
    tasks = task_folders.usable(tasks, args.limit, args.no_sandbox)
    return compare(tasks, arms, measuring.cache_folder("compare", args.cache), args)


if __name__ == "__main__":
    sys.exit(measuring.exit_code(main))
