"""The Tester of --write-tests writes checks from the task alone. They are run like a Checker's."""

from ..checks.names import modules_of
from ..checks.reading import blocks_of_checks, is_script
from ..checks.trying import try_checks
from ..console import say
from ..gates.bench import Bench
from ..lesson import Lesson
from ..place import at
from ..project.disk import write_file
from ..report.tally import counted, proof_of_change
from ..state import Ask, Round, Trial, files_of, note
from ..text import CUT_OFF, paragraphs, user
from .evidence import failed, real_results

WRITTEN_TESTS = "written_tests.py"
TESTER_SYSTEM_PROMPT = """\
You are the Tester. From the task alone, write tests for a module that you cannot see.
Write test_ functions with plain asserts. Test what the task states and nothing more.
Reply with one fenced Python block."""
MAY_BE_WRONG = "Its tests may be wrong. Where they failed, this is what happened"


def ask_the_tester(lesson: Lesson, bench: Bench, ask: Ask) -> None:
    """The Tester never sees the code, so it cannot copy the code's mistakes."""
    state, options = bench.state, bench.state["options"]
    modules = modules_of(bench.start)
    message = user(f"Task: {state['task']}", f"Import the module as {', '.join(modules)}.")
    model, temperature = options["checker_model"] or options["model"], lesson.CHECKER_TEMPERATURE
    reply = ask("Tester", TESTER_SYSTEM_PROMPT, [message], model=model, temperature=temperature)
    tests = [block.text for block in blocks_of_checks(reply) if not is_script(block)]
    if tests and not reply.endswith(CUT_OFF):
        write_file(at(state["folder"], WRITTEN_TESTS), "\n".join(tests).encode())
    else:
        note(state, "The run goes on without the Tester's tests: its reply held no whole ones.")


def written_tests(bench: Bench, this: Round) -> str:
    """Evidence and not a gate, because a model's tests are often wrong themselves."""
    state, path = bench.state, at(bench.state["folder"], WRITTEN_TESTS)
    if not (state["options"]["write_tests"] and path.exists()):
        return ""
    if state["options"]["no_run"]:
        this["tester"] = "were not run, because of --no-run"
        return ""
    tests = Trial(source=path.read_text("utf-8", "replace"))
    checks = try_checks(bench, [tests], files_of(state, this["candidate"])).checks
    this["tester"] = f"ended with {counted(checks)}"
    say(f"\n[THE TESTER'S TESTS]: {counted(checks)}", "cyan")
    count = f"A model wrote tests from the task alone: {counted(checks)}."
    return paragraphs(count, real_results(MAY_BE_WRONG, failed(checks)), proof_of_change(checks))
