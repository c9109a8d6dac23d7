"""Every option, declared once: its name, its default and its help."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

LOCAL_MODEL = "HuggingFaceTB/SmolLM3-3B"
CHECKERS = {  # those that --checker can name, and what each looks for
    "facts": "Compare every number, name and claim with the sources. Redo the sums.",
    "rules": "List each rule that the task sets, and see that the file obeys it.",
    "logic": "Follow each branch, loop and argument. Look for steps that do not follow.",
    "format": "Compare structure, names, length and layout with what the task asks for.",
    "safety": "Look for injection, leaked secrets, lost data and unchecked input.",
    "completeness": "Find each thing that the task asks for. Stubs count as missing.",
}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def option(default: Any, metavar: str, help: str, action: str = "store") -> Any:
    """The metadata is for argparse."""
    how = {"metavar": metavar, "help": help, "action": action}
    return field(default_factory=lambda: copy.copy(default), metadata=how)


def switch(help: str) -> Any:
    return field(default=False, metadata={"help": help, "action": "store_true"})


@dataclass
class WhatToMake:
    """what to make"""

    file: list[str] = option([], "PATH", "a file to write or improve (solution.py)", "append")
    context: list[str] = option([], "PATH", "a read-only file, folder or glob", "append")
    encoding: str = option("", "NAME", "for input files that are not Unicode")
    maker_prompt: str = option("", "PATH", "replace the Maker's prompt with this file")


@dataclass
class HowToCheck:
    """how to check it"""

    review: bool = switch("no Maker: judge --file as it is")
    staged: bool = switch("with --review: judge what is staged in git")
    since: str = option("", "REF", "with --review: judge the commits since REF")
    test: list[str] = option([], "CMD", "a shell command that must exit with 0", "append")
    test_timeout: float = option(60, "S", "seconds for each command (60)")
    no_examples: bool = switch("do not run the examples in the task")
    no_run: bool = switch("run no examples and no checks by a Checker")
    no_sandbox: bool = switch("run a model's code with your own rights, still in a copy")
    write_tests: bool = switch("have a Tester write tests, as evidence")
    image: str = option("", "PATH", "show the Checkers a picture that a test wrote")
    checker: list[str] = option(
        ["review"], "NAME", f"review, {', '.join(CHECKERS)}, self, none, or a prompt file", "append"
    )
    min_score: float = option(0, "N", "approval also needs N out of 100")


@dataclass
class WhichModels:
    """which models"""

    local: bool = switch("run a model on this computer, with no key")
    model: str = option("", "M", "the model (LOOP_MODEL, or MODEL in loop.py)")
    checker_model: str = option("", "M", "another model for the Checkers and the Tester")
    fallback_model: list[str] = option([], "M", "for when a model is gone or busy", "append")
    base_url: str = option("", "URL", "any OpenAI-compatible server (LOOP_BASE_URL)")
    max_tokens: int | None = option(None, "N", "the longest reply, thinking included")
    effort: str = option("", "LEVEL", f"how hard to think: {', '.join(EFFORTS)}")
    timeout: float = option(0, "S", "the longest silence from the server")


@dataclass
class WhenToStop:
    """when to stop"""

    max_rounds: int = option(0, "N", "the round cap (4); 0 needs a budget")
    max_requests: int | None = option(None, "N", "a budget of requests, retries included")
    max_seconds: float | None = option(None, "S", "a budget of time")
    max_cost: float | None = option(None, "USD", "a budget of money")
    min_gain: float = option(0, "N", "stop when the score rises by less")
    min_change: float = option(0, "PERCENT", "stop when the file changes by less")
    no_guardrails: bool = switch("never stop as stuck")


@dataclass
class WhatToShow:
    """what to show"""

    show_prompts: bool = switch("print each request before it is sent")
    report: bool = switch("write REPORT.md; with no task, from STATE.md")


@dataclass
class Options(WhatToMake, HowToCheck, WhichModels, WhenToStop, WhatToShow):
    """The classes above are the sections of --help. loop.py has the defaults that are 0 there."""

    checks: Sequence[Any] = ()  # from Python only

    @property
    def of_a_change(self) -> bool:
        return self.staged or bool(self.since)

    def stored(self) -> dict[str, Any]:
        """As state.json has them. One file is a string, and two switches are for one sitting."""
        files = self.file if len(self.file) > 1 else "".join(self.file)
        stored = {name: getattr(self, name) for name in FIELDS}
        return stored | {"file": files, "show_prompts": False, "no_sandbox": False}


FIELDS = [each.name for each in fields(Options) if each.metadata]
NUMBERS: dict[Any, type] = {int: int, int | None: int, float: float, float | None: float}
