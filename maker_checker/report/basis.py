"""What an approval rests on, and which draft came nearest to one."""

from ..project.languages import is_test
from ..state import Round, State, Trial, files_of, role_of
from ..store.replies import Log
from ..turns import GAVE_UP, since_turn
from .tally import proof_of_change


def basis_of(state: State) -> list[str]:
    """For programs to read."""
    if state["status"] != "approved" or not state["rounds"]:
        return []
    last = state["rounds"][-1]
    grounds = {
        "review": last["verdicts"],
        "examples": any(example["passed"] for example in last["examples"]),
        "checks": any(check["passed"] for check in checks_in(last)),
        "tests": last["tested"],
    }
    return [name for name, holds in grounds.items() if holds] + list(last["said"])


def basis_in_words(state: State, log: Log) -> str:
    last, tests = state["rounds"][-1], whose_tests(state)
    examples = [example["passed"] for example in last["examples"]].count
    checks = [check["passed"] for check in checks_in(last)].count
    in_words = {
        "review": "review",
        "examples": f"{examples(True)} example(s) from the task",
        "checks": f"{checks(True)} check(s) that a Checker wrote",
        "tests": tests,
    }
    grounds = [in_words.get(name, f"your check {name}") for name in basis_of(state)]
    *others, final = grounds or ["the checks in loop.py"]
    text = f"{', '.join(others)} and {final}" if others else f"{final} alone"
    if not last["verdicts"]:
        text += "; no Checker reviewed it"
    elif last["tested"]:
        grounds.remove(tests)
        text = f"both {tests} and {', and on '.join(grounds)}"
    else:
        text += f"; {tests} gave no evidence" if last["hollow"] else "; no test of yours ran"
    remarks = {
        f"{examples(False)} example(s) failed.": examples(False),
        f"{examples(None)} example(s) were not run.": examples(None),
        f"The Checker approved though {checks(False)} of its checks failed.": checks(False),
        f"{checks(None)} check(s) were not run.": checks(None),
        f"The Tester's tests, which a model wrote, {last['tester']}.": last["tester"],
        proof_of_change(last["examples"] + checks_in(last), "examples and checks"): True,
        "Your tests passed before the change too.": last["tested"] and state["tests"].get("green"),
        "It was won on appeal: the Maker disputed an objection.": last["dispute"],
        last["ruling"]: last["ruling"],
        "The Maker graded itself.": "self" in last["verdicts"],
    }
    true = [words for words, holds in remarks.items() if words and holds]
    return " ".join([f"{text}.", *true, *who_judged(state, log)])


def whose_tests(state: State) -> str:
    """A --file may itself be a test, or hold the asserts or doctests that a command runs."""
    words, makers = " ".join(state["options"]["test"]).replace("./", "").split(), []
    for name, text in files_of(state, state["rounds"][-1]["candidate"]).items():
        before = state["start"].get(name, "")
        has_checks = "assert" in before + text or ">>>" in before + text
        is_one = has_checks if name.endswith(".py") else has_checks or is_test(name)
        if text != before and is_one and (is_test(name) or name in words):
            makers += [] if state["options"]["review"] else [name]
    return f"tests that the Maker had a hand in ({', '.join(makers)})" if makers else "your tests"


def who_judged(state: State, log: Log) -> list[str]:
    """By the models that really answered. A free endpoint serves the same model as a paid one."""
    last = state["rounds"][-1]
    cast = [
        (reply["role"], reply["model"].removesuffix(":free"))
        for this in state["rounds"]
        if this["candidate"] == last["candidate"]
        for reply in log.of_round(state, this["number"])
    ]
    author = next((model for role, model in cast if role == "Maker"), "")
    if not (last["verdicts"] and author):
        return []
    same = any(dict(cast).get(role_of(name)) == author for name in last["verdicts"])
    return [f"Maker and Checker were {'the same model' if same else 'different models'}."]


def checks_in(this: Round) -> list[Trial]:
    """Those of this round's Checkers, and those that earlier drafts had failed. Each comes once."""
    return list(
        {
            check["source"] + check["said"]: check for check in this["objections"] + this["checks"]
        }.values()
    )


def old_failure(state: State) -> str:
    """If a run gave up on a failure that no hint is likely to mend, what may be its cause."""
    gave_up = state["rounds"] and state["status"] in GAVE_UP
    tested = [this for this in since_turn(state) if this["stopped_by"] not in ("file", "repeat")]
    return tested[-1]["old_failure"] if gave_up and tested else ""


def was_rejected(state: State) -> bool:
    """A review has one round, so its status for a rejection is that of the round cap."""
    return bool(state["options"]["review"]) and state["status"] == "max_rounds_reached"


def best_round(state: State) -> Round | None:
    """The draft with the best evidence, for the task as it now stands."""

    def merit(this: Round) -> tuple[float, ...]:
        examples = sum(bool(example["passed"]) for example in this["examples"])
        approvals = sum(bool(verdict["passed"]) for verdict in this["verdicts"].values())
        return this["height"], examples, approvals, this["score"] or 0, this["number"]

    if state["options"]["review"]:
        return None
    drafts = [r for r in [*since_turn(state, "hint"), state["pending"]] if r.get("candidate")]
    return max(drafts, key=merit, default=None)
