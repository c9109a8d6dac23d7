"""The Tester of --write-tests: a model that writes tests from the task alone."""

from collections.abc import Callable
from pathlib import Path

from ..console import say
from ..fences import blocks_in
from ..gates.tests.commands import execute
from ..gates.tests.environment import users_python
from ..place import at
from ..project.disk import write_file
from ..project.workspace import Workspace
from ..state import Ask, Round, State, files_of, names_in, note
from ..text import CUT_OFF, Files, paragraphs, show, source_of, two_ends, user
from .claims import NOT_RUN, claims_in, try_claims

WRITTEN_TESTS = "written_tests.py"
MAX_SHOWN = 6_000  # characters of the Tester's file, and of its output
TESTER_SYSTEM_PROMPT = """\
You are the Tester. From the task alone, write tests for a module that you cannot see.
Use unittest and the standard library only. Test what the task states and nothing more.
Reply with one fenced Python block."""


def ask_the_tester(state: State, ask: Ask, model: str) -> None:
    """The Tester never sees the code, so it cannot copy the code's mistakes."""
    modules = ", ".join(Path(name).stem for name in names_in(state) if name.endswith(".py"))
    message = user(f"Task: {state['task']}", f"Import the module as {modules}.")
    settings = {"model": model, "temperature": lesson.CHECKER_TEMPERATURE}
    reply = ask("Tester", TESTER_SYSTEM_PROMPT, [message], **settings)
    tests = [block.text for block in blocks_in(reply) if claims_in(reply[block.start : block.end])]
    if tests and not reply.endswith(CUT_OFF):
        write_file(at(state["folder"], WRITTEN_TESTS), max(tests, key=len).encode())
    else:
        note(state, "The run goes on without the Tester's tests: its reply held no whole ones.")


def written_tests(
    workspace: Workspace, tick: Callable[[], None], context: Files
) -> Callable[[State, Round], str]:
    """Evidence and not a gate, because a model's tests are often wrong themselves."""

    def on_this_machine(state: State, files: Files) -> tuple[str, str]:
        name = next(name for name in files if name.endswith(".py"))
        folders = (str(folder.resolve()) for folder in (workspace.folder, at(name).parent))
        command = [users_python(), "-c", source_of(f"{__package__}.written_runner"), *folders]
        (output, problem), changed = workspace.lend(
            {} if state["options"]["review"] else files,
            lambda: execute(command, state["options"]["test_timeout"], tick),
        )
        return f"changed {', '.join(changed)}" if changed else problem or "passed", output

    def evidence(state: State, this: Round) -> str:
        path, options = workspace.folder / WRITTEN_TESTS, state["options"]
        if not (options["write_tests"] and path.exists()):
            return ""
        source, files = path.read_text("utf-8", "replace"), files_of(state, this["candidate"])
        reason = "--no-run turns the sandbox off"
        if not options["no_run"]:
            checks = try_claims(source, files, context, options["test_timeout"], tick).checks
            not_run = (x["said"].partition(NOT_RUN)[2] for x in checks if x["passed"] is None)
            reason = max(not_run, default="")
        if reason:
            say(f"\nThe Tester's tests run on this machine: {reason}.", "yellow")
            result, output = on_this_machine(state, files)
        else:
            result = f"passed {sum(x['passed'] is True for x in checks)} of {len(checks)}"
            output = "\n".join(check["said"] for check in checks if not check["passed"])
        this["tester"] = f"{result} {'on this machine' if reason else 'in the sandbox'}"
        say(f"\n[TEST]: the Tester's tests {this['tester']}", "cyan")
        title = "Tests that a model wrote from the task alone. They may be wrong"
        return paragraphs(
            show(title, two_ends(source, MAX_SHOWN)),
            show(f"Those tests {result}", two_ends(output, MAX_SHOWN) or "Nothing more to tell."),
        )

    return evidence
