"""Requests, tokens, cost and time: counted, and capped."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import Any

from ..basics.console import say
from ..basics.errors import Stop
from ..basics.place import in_a_thread
from .failures import part_of

NO_COST = "The server reports no cost, so --max-cost cannot be enforced."


class OutOfBudget(Stop):
    status = "out_of_budget"


class Meter:
    """`options` has the budgets, such as max_cost."""

    def __init__(self, usage: Any, options: dict[str, Any]) -> None:
        self.usage, self.options = usage, options
        self.started = time.monotonic() - usage["seconds"]
        self.lock = threading.RLock()  # Checkers count and save from their own threads
        self.closed = False  # tells those threads that the run is over
        self.cost_is_unknown = False

    def check_clock(self) -> None:
        self.check_open()
        self.usage["seconds"] = round(time.monotonic() - self.started, 2)
        self.check_limit("seconds")

    def check_open(self) -> None:
        if self.closed:
            raise Stop("The run is over.")

    def check_limit(self, what: str) -> None:
        limit = self.options.get(f"max_{what}")
        if limit and self.usage[what] >= limit:
            raise OutOfBudget(f"The budget of --max-{what} {limit:g} is spent.")

    def check_budgets(self) -> None:
        self.check_clock()
        self.check_limit("requests")
        self.check_limit("cost")
        other_limits = map(self.options.get, ("max_rounds", "max_requests", "max_seconds"))
        if self.cost_is_unknown and not any(other_limits):
            raise OutOfBudget(f"{NO_COST} Add --max-requests or --max-seconds.")

    def count_request(self) -> int:
        with self.lock:
            self.check_budgets()
            self.usage["requests"] += 1
            return int(self.usage["requests"])

    def count_usage(self, usage: dict[str, Any], finished: bool) -> None:
        told = amounts(usage)
        if usage.get("is_byok"):  # With the user's own provider key, "cost" is OpenRouter's fee.
            told["cost"] += amounts(part_of(usage, "cost_details"))["upstream_inference_cost"]
        with self.lock:
            self.usage["tokens"] += told["prompt_tokens"] + told["completion_tokens"]
            self.usage["cost"] = round(self.usage["cost"] + told["cost"], 10)
            self.usage["priced"] |= "cost" in told
            if finished and "cost" not in told and self.options.get("max_cost"):
                self.cost_is_unknown = True
                say(f"\n{NO_COST}", "yellow")

    def side_by_side(self, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        """Run each job in a thread, while this one stays awake for Ctrl-C and --max-seconds.

        When one job fails the others still finish: their replies are paid for.
        """
        futures = list(map(in_a_thread, jobs))
        try:
            while wait(futures, 0.1).not_done:
                self.check_clock()
        except KeyboardInterrupt:  # the clock stops the threads by itself
            self.closed = True
            raise
        return [future.result() for future in futures]


def amounts(fields: dict[str, Any]) -> Counter[str]:
    return Counter(
        {key: n for key, n in fields.items() if type(n) in (int, float) and 0 <= n < 1e15}
    )
