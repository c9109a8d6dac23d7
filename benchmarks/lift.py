"""Does the loop help on your model? Run examples/compare.py on HumanEval, on any server.

    python -m pip install human-eval
    python benchmarks/lift.py --base-url http://localhost:11434/v1 --model qwen3:14b

Each task goes through the loop once for each --arm: by default as it is (whole), and with
--no-run. The arm no_checks runs the task's examples, but asks the Checker for no checks. The
drafts are judged afterwards, in the sandbox, by HumanEval's tests, which no agent sees.

The tasks are the even-numbered ones with the shortest prompts. HumanEval is by Chen and
others at OpenAI (2021), under the MIT licence.

Replies are cached in .loop/lift, beside a log of each run. The same command carries on
after a failure (exit code 3), and a request that two arms make has one reply, so they
start from the same first draft.
"""

import importlib
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples"))

import compare
from compare import Arm
from shared import measuring
from shared.task_folders import Task

ARMS = ("whole", "no_checks", "no_run")
TASK = "Complete this Python function. Keep its name and all that stands above it.\n\n{}"
# The draft is a module by itself, so it must bring its own imports. The tests get the prompt
# too, as some of them call a helper in it.
TESTS = """\
{prompt}
{test}

def test_the_solution():
    import random, solution
    globals()[{entry_point!r}] = solution.{entry_point}
    random.seed(0)
    check(solution.{entry_point})
"""


def as_task(problem: dict[str, str]) -> Task:
    text = TASK.format(f"```python\n{problem['prompt'].strip()}\n```")
    return Task(problem["task_id"], text, {"tests.py": TESTS.format_map(problem)})


def load_problems(count: int) -> list[dict[str, str]]:
    """The shortest prompts among the even numbers. The odd ones are kept for other trials."""
    try:
        data = importlib.import_module("human_eval.data")
    except ImportError:
        raise ValueError("The tasks are missing. Run: python -m pip install human-eval") from None
    problems = list(data.stream_jsonl(data.HUMAN_EVAL))[::2]
    if count > len(problems):
        raise ValueError(f"There are {len(problems)} even-numbered tasks. Give fewer --tasks.")
    return sorted(problems, key=lambda problem: len(problem["prompt"]))[:count]


def crossed(arms: list[Arm], kinds: list[str]) -> list[Arm]:
    """Each prompt and model, in each kind of --arm."""
    return [
        Arm(
            f"{arm.name}, {kind}" if len(arms) > 1 else kind,
            {**arm.options, "no_run": kind == "no_run"},
            no_checks=kind == "no_checks",
        )
        for arm in arms
        for kind in dict.fromkeys(kinds)
    ]


def main() -> int:
    parser = compare.new_parser(__doc__)
    add = parser.add_argument
    add("--tasks", type=measuring.positive, default=20, help="how many; default 20, at most 82")
    add("--arm", action="append", choices=ARMS, help="repeatable; default whole and no_run")
    args = parser.parse_args()
    arms = crossed(compare.arms_of(args), args.arm or ["whole", "no_run"])
    tasks = [as_task(problem) for problem in load_problems(args.tasks)]
    measuring.say("The tasks are from HumanEval (Chen et al., 2021).")
    compare.get_ready(len(tasks), arms, args, "--tasks")
    return compare.compare(tasks, arms, measuring.cache_folder("lift", args.cache), args)


if __name__ == "__main__":
    sys.exit(measuring.exit_code(main))
