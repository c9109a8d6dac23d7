"""Requests, tokens, cost and time: counted, and capped."""

import threading
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any, TypeVar

import loop

from ..console import say

T = TypeVar("T")
BLANK_USAGE = {"requests": 0, "tokens": 0, "cost": 0.0, "priced": False, "seconds": 0.0}


class OutOfBudget(loop.Stop):
    status = "out_of_budget"


class Meter:
    """`limits` has the --max- options by their last word, and `save` stores the run."""

    def __init__(self, usage: Any, limits: dict[str, Any], save: Callable[[], None]) -> None:
        self.usage, self.limits, self.save = usage, limits, save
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
            raise loop.Stop("The run is over.")

    def check_limit(self, what: str) -> None:
        limit = self.limits.get(what)
        if limit is not None and self.usage[what] >= limit:
            raise OutOfBudget(f"The budget of --max-{what} {limit:g} is spent.")

    def check_budgets(self) -> None:
        self.check_clock()
        self.check_limit("requests")
        self.check_limit("cost")
        if self.cost_is_unknown and not any(
            map(self.limits.get, ["rounds", "requests", "seconds"])
        ):
            reason = "The server reports no cost, so --max-cost cannot end --max-rounds 0."
            raise OutOfBudget(f"{reason} Add --max-requests or --max-seconds.")

    def count_request(self) -> int:
        with self.lock:
            self.check_budgets()
            self.usage["requests"] += 1
            self.save()
            return int(self.usage["requests"])

    def count_usage(self, usage: dict[str, Any], finished: bool) -> None:
        told = amounts(usage)
        # With the user's own provider key, OpenRouter's cost is only its fee.
        upstream = amounts(usage.get("cost_details")) if usage.get("is_byok") else {}
        costs = [told.get("cost"), upstream.get("upstream_inference_cost")]
        with self.lock:
            self.usage["tokens"] += told.get("prompt_tokens", 0) + told.get("completion_tokens", 0)
            self.usage["cost"] = round(self.usage["cost"] + sum(filter(None, costs)), 10)
            if costs[bool(usage.get("is_byok"))] is not None:
                self.usage["priced"] = True
            elif finished and self.limits.get("cost") and not self.cost_is_unknown:
                self.cost_is_unknown = True
                say("\nThe server reports no cost, so --max-cost cannot be enforced.", "yellow")

    def side_by_side(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Run each job in a thread, while this one stays awake for Ctrl-C and --max-seconds.

        When one job fails the others still finish: their replies are paid for.
        """
        results: dict[int, T] = {}
        errors: list[BaseException] = []

        def work(index: int) -> None:
            try:
                results[index] = jobs[index]()
            except BaseException as error:
                errors.append(error)

        threads = [
            threading.Thread(target=copy_context().run, args=[work, n], daemon=True)
            for n in range(len(jobs))
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join(0.1)
                while thread.is_alive():
                    self.check_clock()
                    thread.join(0.1)
        except BaseException as cause:
            if isinstance(cause, KeyboardInterrupt):  # the clock stops the threads by itself
                with self.lock:
                    self.closed = True
            raise
        if errors:
            raise errors[0]
        return [results[index] for index in range(len(jobs))]


def amounts(fields: Any) -> dict[str, Any]:
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {key: n for key, n in pairs if isinstance(n, (int, float)) and 0 <= n < 1e15}
