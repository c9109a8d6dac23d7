"""The last message: how the run ended, what it cost, where things are, and what next."""

import os
import shutil
import sys
from pathlib import Path

import loop

from ..checker.panel import Unclear
from ..checks.testing.commands import in_private_python
from ..console import say
from ..files.diffs import unified
from ..files.disk import read_bytes
from ..files.inputs import Own
from ..files.languages import language_of
from ..files.locks import LOCK
from ..model.asking import FREE_ROUTER
from ..model.connection import is_openrouter
from ..model.failures import Failure
from ..state import Round, State, copies_of, files_of, names_in
from ..text import shell_words
from ..turns import since_turn
from .facts import facts

STEERING = {  # by status: the label of the next command, and what stands for the user's words
    "approved": ("To go further", "what to change next"),
    "blocked": ("To answer the Maker", "your answer"),
    "stuck": ("To steer it", "a hint"),
}
CUT_SHORT = ("max_rounds_reached", "out_of_budget", "error", "interrupted")
ADD_EXAMPLES = (
    "The task has no examples that can be run. One or two, such as f(2) == 4, "
    "would make an approval worth more."
)


def say_ending(state: State, own: dict[str, Own], fresh: bool, next_words: list[str]) -> None:
    """`fresh` is false when a resumed run had nothing left to do."""
    known, approved = facts(state), state["status"] == "approved"
    last = state["rounds"][-1] if state["rounds"] else {}
    if approved and fresh:
        for name, text in files_of(state, last["candidate"]).items():
            if changes := unified(name, own[name].text, text):
                say(f"\n{changes}\n", end="")
    loop.say_ending(state)
    if approved:
        say(f"The approval rests on {known['Approval rests on']}")
        if last["dropped"]:
            say(f"Removed from the original: {last['dropped']}", "yellow")
        if fresh and lacks_examples(state):
            say(ADD_EXAMPLES)
    if last.get("hollow"):
        say(last["hollow"], "yellow")
    say(f"Used: {known['Used']}")
    if approved:
        say(f"Code: {state['name']}")
    else:
        say_where_files_are(state, own)
    stored = Path(state["folder"], "state.json").exists()
    if stored:
        say(f"History: STATE.md and {Path(state['folder'])}")
    if state["reported"]:
        say("Report: REPORT.md")
    for note in state["notes"]:
        say(note, "yellow")
    if stored:
        say(next_step(state, next_words))


def lacks_examples(state: State) -> bool:
    options, (*earlier, last) = state["options"], state["rounds"]
    said_before = any(this["result"] == "APPROVED" for this in earlier)
    python = any(language_of(name) == "python" for name in names_in(state))
    other_grounds = last["examples"] or last["tested"]
    switched_off = options.get("no_examples") or options.get("review")
    return python and not (other_grounds or said_before or switched_off)


def say_where_files_are(state: State, own: dict[str, Own]) -> None:
    for name in names_in(state):
        was, now = own[name].data if name in own else None, read_bytes(Path(name))
        if state["undo"] and now != was:
            say(f"{name} could not be put back yet. The next run here will do it.", "yellow")
        elif now != was and name in own:
            say(f"{name} was changed during the run, and is left as it was last saved.")
        else:
            say(f"{name} was not written." if now is None else f"{name} is as it was.")
    if best := best_round(state):
        say(f"Best candidate: {Path(state['best_candidate'])}")
        say(f"To take it: {copy_command(state, best)}")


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


def copy_command(state: State, this: Round) -> str:
    """On Windows a line for each step, as cmd and PowerShell share no way to join them."""
    windows = os.name == "nt"
    pairs = [(copy, Path(name)) for name, copy in copies_of(state, this) if copy.exists()]
    folders = dict.fromkeys(path.parent for _, path in pairs if is_missing(path.parent))
    steps = [["mkdir", *([] if windows else ["-p"]), str(folder)] for folder in folders]
    steps += [["copy" if windows else "cp", str(copy), str(path)] for copy, path in pairs]
    return ("\n" if windows else " && ").join(shell_words(*step) for step in steps)


def is_missing(folder: Path) -> bool:
    """One that was made only to hold our lock goes when the run does."""
    return not folder.is_dir() or all(each.name.endswith(LOCK) for each in folder.iterdir())


def next_step(state: State, words: list[str]) -> str:
    if state["options"].get("review") and state["status"] == "max_rounds_reached":
        return f"Mend the file, then: {command('--resume', *words)}"
    label, text = STEERING.get(state["status"], STEERING["stuck"])  # or a stop rule of the user's
    if state["status"] in CUT_SHORT:
        label, text = "To carry on", ""
    return f"{label}: {command('--resume', *filter(None, [text]), *words)}"


def what_helps(state: State, cause: BaseException | None, cost_is_unknown: bool) -> list[str]:
    """Options for the next command: each spent limit doubled, and a way round a dead model."""
    options, words = state["options"], []
    spent = dict(state["usage"])
    if state["status"] in CUT_SHORT and not options.get("review"):
        spent["rounds"] = len(since_turn(state, "hint"))
    for what in ("rounds", "requests", "seconds", "cost"):
        if 0 < (options.get(f"max_{what}") or 0) <= spent.get(what, 0):
            words += [f"--max-{what}", f"{2 * spent[what]:g}"]
    if cost_is_unknown and not (options["max_rounds"] or options["max_requests"]):
        words += ["--max-requests", str(spent["requests"] + 10)]
    if isinstance(cause, Failure) and cause.the_models:
        if is_openrouter(options["base_url"]) and cause.model != FREE_ROUTER:
            words += ["--fallback-model", FREE_ROUTER]
        else:
            words += ["--fallback-model", "ANOTHER-MODEL"]
    if isinstance(cause, Unclear) and unclear_before(state["pending"]):
        words += ["--checker-model", "ANOTHER-MODEL"]
    return words


def unclear_before(pending: Round) -> bool:
    return any(role.endswith("(unclear)*") for role in pending["replies"])


def command(*words: str) -> str:
    """A command line that starts this program as the user did."""
    if Path(sys.argv[0]).stem == "maker-checker":
        return shell_words(
            "maker-checker" if shutil.which("maker-checker") else sys.argv[0], *words
        )
    python, script = Path(sys.executable), Path(loop.__file__).resolve()
    name = script.name if script.parent == Path.cwd().resolve() else str(script)
    if in_private_python():
        return shell_words("uv" if shutil.which("uv") else os.environ["UV"], "run", name, *words)
    if shutil.which(python.stem) == str(python):
        return shell_words(python.stem, name, *words)
    near = Path.cwd() in python.parents and python.parent != Path.cwd()
    return shell_words(str(python.relative_to(Path.cwd()) if near else python), name, *words)
