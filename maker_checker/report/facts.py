"""What the loop itself knows of a run, for STATE.md, the report and the last message."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from ..state import Round, State, Trial, copies_of, role_of
from ..turns import since_turn


def facts(state: State) -> dict[str, str]:
    usage, approved = state["usage"], state["status"] == "approved"
    records = [*state["rounds"], state["pending"], state]
    cast = [pair for r in records for pair in r.get("models", {}).items()]
    models = ", ".join(
        f"{role}: {model}" for role, model in dict.fromkeys(cast) if not role.endswith(" again")
    )
    server = urlsplit(state["options"].get("base_url", "")).netloc or "OpenRouter"
    cost = f"cost ${usage['cost']:.4f}" if usage["priced"] else "cost not reported"
    return {
        "Approval rests on": basis(state["rounds"]) if approved else "",
        "Removed from the original": state["rounds"][-1]["dropped"] if approved else "",
        "Replies from": models and f"{models} (at {server})",
        "Used": f"{usage['requests']} request(s), {usage['tokens']} tokens, {cost}",
    }


def basis(rounds: list[Round]) -> str:
    """How much an approval is worth."""
    last = rounds[-1]
    results = [example["passed"] for example in last["examples"]]
    examples = f"{results.count(True)} example(s) from the task" if True in results else ""
    if not last["verdicts"]:
        grounds = "your tests" if last["tested"] else "the checks in loop.py"
        grounds += f" and {examples}" if examples else " alone"
        words = [f"{grounds}; no Checker reviewed it."]
    elif last["tested"]:
        words = ["both your tests and review" + (f", and on {examples}." if examples else ".")]
    else:
        why = "your tests gave no evidence" if last["hollow"] else "no test of yours ran"
        words = [f"review {f'and {examples}' if examples else 'alone'}; {why}."]
    words += [f"{results.count(False)} example(s) failed."] if False in results else []
    words += [f"{results.count(None)} example(s) were not run."] if None in results else []
    words += ["It was won on appeal: the Maker disputed an objection."] if last["dispute"] else []
    return " ".join([*words, *who_judged(rounds)])


def who_judged(rounds: list[Round]) -> Iterator[str]:
    """By the models that really answered. A free endpoint serves the same model as a paid one."""
    last = rounds[-1]
    of_this_file = [r["models"] for r in rounds if r["candidate"] == last["candidate"]]
    author = next((models["Maker"] for models in of_this_file if "Maker" in models), "")
    judges = {role: model for models in of_this_file for role, model in models.items()}
    if last["verdicts"] and author:
        same = any(
            judges.get(role_of(name), "").removesuffix(":free") == author.removesuffix(":free")
            for name in last["verdicts"]
        )
        yield f"Maker and Checker were {'the same model' if same else 'different models'}."
    if "self" in last["verdicts"]:
        yield "The Maker graded itself."


def findings(this: Round) -> Iterator[tuple[str, str]]:
    """Each objection in a round and who made it. A list in a review is one per item."""
    rung = this.get("stopped_by", "review")
    if this["result"] != "APPROVED" and not (this.get("verdicts") and rung == "review"):
        lines = [line for line in str(this["checker_feedback"]).split("\n") if line.strip("`= ")]
        source = "loop" if rung in ("file", "syntax", "repeat") else rung
        yield source, " ... ".join(dict.fromkeys(lines[:1] + lines[-2:]))
    for name, verdict in this.get("verdicts", {}).items():
        if not verdict["passed"]:
            head, *items = re.split(r"\n(?:[-*]|\d+[.)]) ", verdict["feedback"])
            head = re.sub(r"^\W*REJECTED\W*(Score: \S+\s*)?", "", head)
            yield from ((name, item) for item in [head, *items] if item.strip())


def basis_of(state: State) -> list[str]:
    """What an approval rests on, for programs to read."""
    if state["status"] != "approved" or not state["rounds"]:
        return []
    last = state["rounds"][-1]
    grounds = {
        "review": last["verdicts"],
        "examples": any(example["passed"] for example in last["examples"]),
        "checks": passed_checks(last),
        "tests": last["tested"],
    }
    return [name for name, holds in grounds.items() if holds] + list(last["said"])


def passed_checks(this: Round) -> list[Trial]:
    """Those of this round's Checkers, and those that earlier drafts had failed."""
    passed = {t["source"]: t for t in [*this["objections"], *this["checks"]] if t["passed"]}
    return list(passed.values())


def best_round(state: State) -> Round | None:
    """The saved candidate that got furthest with the task as it now stands."""

    def merit(this: Round) -> tuple[float, ...]:
        approvals = sum(bool(verdict["passed"]) for verdict in this["verdicts"].values())
        return this["height"], approvals, this["score"] or 0, this["number"]

    if state["options"].get("review"):
        return None
    rounds = [*since_turn(state, "hint"), state["pending"]]
    drafts = [r for r in rounds if r.get("candidate")]
    saved = [r for r in drafts if any(copy.exists() for _, copy in copies_of(state, r))]
    return max(saved, key=merit, default=None)
