"""Requests, tokens, cost and time: counted, and capped."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import Any, TypeVar

from ..console import say
from ..errors import Stop

T = TypeVar("T")
BLANK_USAGE = {"requests": 0, "tokens": 0, "cost": 0.0, "priced": False, "seconds": 0.0}
OTHER_LIMITS = ("rounds", "requests", "seconds")


class OutOfBudget(Stop):
    status = "out_of_budget"


class Meter:
    """`limits` has the --max- options by their last word."""

    def __init__(self, usage: Any, limits: dict[str, Any]) -> None:
        self.usage, self.limits = usage, limits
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
        limit = self.limits.get(what)
        if limit is not None and self.usage[what] >= limit:
            raise OutOfBudget(f"The budget of --max-{what} {limit:g} is spent.")

    def check_budgets(self) -> None:
        self.check_clock()
        self.check_limit("requests")
        self.check_limit("cost")
        if self.cost_is_unknown and not any(map(self.limits.get, OTHER_LIMITS)):
            reason = "The server reports no cost, so --max-cost cannot end --max-rounds 0."
            raise OutOfBudget(f"{reason} Add --max-requests or --max-seconds.")

    def count_request(self) -> int:
        with self.lock:
            self.check_budgets()
            self.usage["requests"] += 1
            return int(self.usage["requests"])

    def count_usage(self, usage: dict[str, Any], finished: bool) -> None:
        told = amounts(usage)
        fee, cost = 0, told.get("cost")
        if usage.get("is_byok"):  # With the user's own provider key, that is only OpenRouter's fee.
            fee, cost = cost or 0, amounts(usage.get("cost_details")).get("upstream_inference_cost")
        with self.lock:
            self.usage["tokens"] += told.get("prompt_tokens", 0) + told.get("completion_tokens", 0)
            self.usage["cost"] = round(self.usage["cost"] + fee + (cost or 0), 10)
            if cost is not None:
                self.usage["priced"] = True
            elif finished and self.limits.get("cost") and not self.cost_is_unknown:
                self.cost_is_unknown = True
                say("\nThe server reports no cost, so --max-cost cannot be enforced.", "yellow")

    def side_by_side(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Run each job in a thread, while this one stays awake for Ctrl-C and --max-seconds.

        When one job fails the others still finish: their replies are paid for.
        """
        futures = list(map(in_a_thread, jobs))
        try:
            while wait(futures, 0.1).not_done:
                self.check_clock()
        except KeyboardInterrupt:  # the clock stops the threads by itself
            with self.lock:
                self.closed = True
            raise
        return [future.result() for future in futures]


def in_a_thread(job: Callable[[], T]) -> Future[T]:
    """An executor would wait for the server at exit. A daemon thread does not."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


def amounts(fields: Any) -> dict[str, Any]:
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {key: n for key, n in pairs if isinstance(n, (int, float)) and 0 <= n < 1e15}
