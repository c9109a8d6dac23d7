"""What the loop itself knows of a run, for STATE.md, the report and the last message."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from ..fences import without_blocks
from ..state import Round, State, Trial, copies_of, files_of, role_of
from ..turns import since_turn

TEST_NAME = re.compile(r"(?<![a-z])(tests?|spec|check)(?![a-z])|Tests?\.")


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
        "Approval rests on": basis(state) if approved else "",
        "Removed from the original": state["rounds"][-1]["dropped"] if approved else "",
        "Replies from": models and f"{models} (at {server})",
        "Used": f"{usage['requests']} request(s), {usage['tokens']} tokens, {cost}",
    }


def basis(state: State) -> str:
    """How much an approval is worth."""
    last = state["rounds"][-1]
    examples = [example["passed"] for example in last["examples"]].count
    checks = [check["passed"] for check in checks_in(last)].count
    tests = whose_tests(state)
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
        f"The Tester's tests, which a model wrote, {last['tester']}.": last["tester"],
        "It was won on appeal: the Maker disputed an objection.": last["dispute"],
        "The Maker graded itself.": "self" in last["verdicts"],
    }
    return " ".join([f"{text}.", *which_hold(remarks), *who_judged(state["rounds"])])


def which_hold(claims: Mapping[str, object]) -> list[str]:
    return [words for words, holds in claims.items() if holds]


def whose_tests(state: State) -> str:
    """A --file may itself be a test, or hold the asserts or doctests that a command runs."""
    commands = " ".join(state["options"].get("test", []))
    makers = [
        name
        for name, text in files_of(state, state["rounds"][-1]["candidate"]).items()
        if text != state["start"].get(name) and not state["options"].get("review")
        if TEST_NAME.search(name) or (name in commands and ("assert" in text or ">>>" in text))
    ]
    return f"tests that the Maker had a hand in ({', '.join(makers)})" if makers else "your tests"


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


def findings(this: Round) -> Iterator[tuple[str, str]]:
    """Each objection in a round and who made it. A list in a review is one per item."""
    rung = this["stopped_by"] or "review"
    if this["result"] != "APPROVED" and not (this["verdicts"] and rung == "review"):
        lines = [line for line in str(this["checker_feedback"]).split("\n") if line.strip("`= ")]
        source = "loop" if rung in ("file", "syntax", "repeat") else rung
        yield source, " ... ".join(dict.fromkeys(lines[:1] + lines[-2:]))
    for name, verdict in this["verdicts"].items():
        if not verdict["passed"]:
            head, *items = re.split(r"\n(?:[-*]|\d+[.)]) ", without_blocks(verdict["feedback"]))
            items = [item.partition("\n\n")[0] for item in items]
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
    return which_hold(grounds) + list(last["said"])


def checks_in(this: Round) -> list[Trial]:
    """Those of this round's Checkers, and those that earlier drafts had failed. Each comes once."""
    return list({check["source"]: check for check in this["objections"] + this["checks"]}.values())


def passed_checks(this: Round) -> list[Trial]:
    return [check for check in checks_in(this) if check["passed"]]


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
