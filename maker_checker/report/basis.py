"""What an approval rests on, and which draft came nearest to one."""

from typing import Any

from ..parts import Run
from ..project.languages import is_test
from ..state import Round, State, Trials, files_of, role_of
from ..store.turns import GAVE_UP, last_round, since_turn
from .tally import proof_of_change

CAST = {True: "the same model", False: "different models"}


def basis_of(state: State) -> list[str]:
    """For programs to read."""
    last = last_round(state)
    names = [name for name, count in grounds_in(last).items() if count]
    return [*names, *last["said"]] if state["status"] == "approved" else []


def grounds_in(this: Round) -> dict[str, int]:
    return {
        "review": len(this["verdicts"]),
        "examples": sum(bool(example["passed"]) for example in this["examples"]),
        "checks": sum(bool(check["passed"]) for check in checks_in(this)),
        "tests": this["tested"],
    }


def basis_in_words(run: Run) -> str:
    state = run.state
    last, tests = last_round(state), whose_tests(state)
    counts, trials = grounds_in(last), last["examples"] + checks_in(last)
    in_words = {
        "review": "review",
        "examples": f"{counts['examples']} example(s) from the task",
        "checks": f"{counts['checks']} check(s) that a Checker wrote",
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
    failed = [check["passed"] for check in checks_in(last)].count(False)
    not_run = [trial["passed"] for trial in trials].count(None)
    # By the models that really answered. A free endpoint serves the same model as a paid one.
    models = {reply["role"]: reply["model"].removesuffix(":free") for reply in run.log.replies}
    same = models.get("Maker") in (models.get(role_of(name)) for name in last["verdicts"])
    remarks: list[Any] = [
        failed and f"The Checker approved though {failed} of its checks failed.",
        not_run and f"{not_run} example(s) or check(s) were not run.",
        last["tester"] and f"The Tester's tests, which a model wrote, {last['tester']}.",
        proof_of_change(trials, "examples and checks"),
        last["tested"]
        and state["tests"].get("green")
        and "Your tests passed before the change too.",
        last["dispute"] and "It was won on appeal: the Maker disputed an objection.",
        last["ruling"],
        "self" in last["verdicts"] and "The Maker graded itself.",
        "Maker" in models and last["verdicts"] and f"Maker and Checker were {CAST[same]}.",
    ]
    return " ".join([f"{text}.", *filter(None, remarks)])


def whose_tests(state: State) -> str:
    """A --file may itself be a test, or hold the asserts or doctests that a command runs."""
    words, makers = " ".join(state["options"]["test"]).replace("./", "").split(), []
    for name, text in files_of(state, last_round(state)["candidate"]).items():
        before = state["start"].get(name, "")
        has_checks = any(sign in before + text for sign in ("assert", ">>>", "expect"))
        if text != before and has_checks and (is_test(name) or name in words):
            makers.append(name)
    return f"tests that the Maker had a hand in ({', '.join(makers)})" if makers else "your tests"


def checks_in(this: Round) -> Trials:
    """Those of this round's Checkers, and those that earlier drafts had failed. Each comes once."""
    return list({x["source"] + x["said"]: x for x in this["objections"] + this["checks"]}.values())


def old_failure(state: State) -> str:
    """If a run gave up on a failure that no hint is likely to mend, what may be its cause."""
    tested = [this for this in since_turn(state) if this["stopped_by"] not in ("file", "repeat")]
    return tested[-1]["old_failure"] if tested and state["status"] in GAVE_UP else ""


def was_rejected(state: State) -> bool:
    """A review has one round, so its status for a rejection is that of the round cap."""
    return bool(state["options"]["review"]) and state["status"] == "max_rounds_reached"


def best_round(state: State) -> Round | None:
    """The draft with the best evidence, for the task as it now stands. Of equals, the latest."""
    drafts = [x for x in [*since_turn(state, "hint"), state["pending"]] if x.get("candidate")]
    drafts.sort(key=lambda this: (this["height"], grounds_in(this)["examples"], this["score"] or 0))
    return drafts[-1] if drafts and not state["options"]["review"] else None
