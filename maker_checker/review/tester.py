"""The Tester of --write-tests writes checks from the task alone. They are run like a Checker's."""

from ..basics.console import say
from ..basics.place import at
from ..basics.text import CUT_OFF, paragraphs
from ..checks.names import modules_of
from ..checks.trying import try_checks
from ..parts import Run
from ..project.disk import write_file
from ..report.tally import counted, proof_of_change
from ..state import Trial, note
from .evidence import failed, real_results
from .verdicts import blocks_of_checks, is_script

WRITTEN_TESTS = "written_tests.py"
TESTER_SYSTEM_PROMPT = """\
You are the Tester. From the task alone, write tests for a module that you cannot see.
Write test_ functions with plain asserts. Test what the task states and nothing more.
Reply with one fenced Python block."""
MAY_BE_WRONG = "Its tests may be wrong. Where they failed, this is what happened"


def ask_the_tester(run: Run) -> None:
    """The Tester never sees the code, so it cannot copy the code's mistakes."""
    state, lesson, modules = run.state, run.lesson, ", ".join(modules_of(run.start))
    message = lesson.user(f"Task: {state['task']}", f"Import the module as {modules}.")
    settings = {"model": run.options.checker_model, "temperature": lesson.CHECKER_TEMPERATURE}
    reply = run.ask("Tester", TESTER_SYSTEM_PROMPT, [message], **settings)
    tests = [block.text for block in blocks_of_checks(reply) if not is_script(block)]
    if tests and not reply.endswith(CUT_OFF):
        write_file(at(state["folder"], WRITTEN_TESTS), "\n".join(tests).encode())
    else:
        note(state, "The run goes on without the Tester's tests: its reply held no whole ones.")


def written_tests(run: Run) -> str:
    """Evidence and not a gate, because a model's tests are often wrong themselves."""
    path = at(run.state["folder"], WRITTEN_TESTS)
    if run.options.no_run or not (run.options.write_tests and path.exists()):
        return ""
    checks = try_checks(run, [Trial(source=path.read_text("utf-8", "replace"))]).checks
    run.this["tester"] = f"ended with {counted(checks)}"
    say(f"\n[THE TESTER'S TESTS]: {counted(checks)}", "cyan")
    return paragraphs(
        f"A model wrote tests from the task alone: {counted(checks)}.",
        real_results(MAY_BE_WRONG, failed(checks)),
        proof_of_change(checks),
    )
