"""The checks that a Checker ends its review with: finding them and running them.

A check is stored as its source. In Python, the last statement of that is the check, and the
rest leads up to it. In sh, a whole block is one check.
"""

import ast
import shlex
import shutil
from pathlib import PurePath
from typing import NamedTuple

from ..execute import driver_checks, trials
from ..execute.driver import Result, Step
from ..execute.runner import Runner
from ..execute.trials import Job, advice_in, excused, not_run, run_jobs, steady
from ..fences import Block, blocks_in
from ..gates.bench import Bench
from ..gates.tally import clipped
from ..project.languages import language_of
from ..state import Question, Trial
from ..text import Files, fenced, printable, two_ends
from .statements import (
    Statements,
    asserts,
    called,
    input_of,
    is_test,
    kind_of,
    names_set_by,
    own_part,
    statements_in,
    text_of,
)

MAX_STATEMENTS = 100  # of one review
MAX_SCRIPTS = 10
MISSED = "was not counted: it did not test the file"
INSTALLS = " install "
# A check that fails without a word is run again, to show what it compared.
TRACED = """\
grep() { tee /dev/stderr | command grep "$@"; }
test() { echo "test $*" >&2; command test "$@"; }
[ "$BASH" ] && eval '[() { echo "[ $*" >&2; command [ "$@"; }'
"""
# The report shows that the check got to its end, and that no file which it read in said `exit`.
SCRIPT = 'chmod +x {files}; set -e\n{check}\ncode=$?; echo >"$LOOP_SCRATCH/report"; exit $code\n'


class Tried(NamedTuple):
    checks: list[Trial]
    questions: list[Question]


def blocks_of_checks(reply: str) -> list[Block]:
    """A block that only quotes or rewrites the file holds no checks."""
    return [block for block in blocks_in(reply) if is_script(block) or holds_python_checks(block)]


def is_script(block: Block) -> bool:
    return language_of(block.language) == "bash" and bool(block.text.strip())


def holds_python_checks(block: Block) -> bool:
    body = statements_in(block.text) if language_of(block.language) in ("python", "") else []
    acts = [node for node in body if not hasattr(node, "name")]
    is_question = acts == body and any(map(called, body))
    return is_question or any(asserts(node) or is_test(node) for node in body)


def try_checks(bench: Bench, blocks: list[Block], files: Files) -> Tried:
    """Run the checks of one review on a draft's files."""
    scripts = [block.text for block in blocks if is_script(block)]
    trier = Trier(bench.runner, list(files), files)
    jobs = jobs_in(blocks, files)
    tried = trier.python([job[:MAX_STATEMENTS] for job in jobs])
    tried.checks.extend(map(trier.script, scripts[:MAX_SCRIPTS]))
    if scripts[MAX_SCRIPTS:] or jobs[0][MAX_STATEMENTS:]:
        trier.results.append(not_run("", "A review had too many checks, so the last were not run."))
    bench.state["pending"].get("not_run", []).extend(advice_in(trier.results))
    return tried


def try_again(bench: Bench, checks: list[Trial], files: Files) -> list[Trial]:
    """Earlier checks on a later draft: one result for each, in their order."""
    return Trier(bench.runner, list(files), files).again(checks)


def jobs_in(blocks: list[Block], files: Files) -> list[Statements]:
    """Bare statements follow on from each other. Each test starts afresh, from the set-up."""
    python = [statements_in(block.text) for block in blocks if not is_script(block)]
    body = [node for each in python for node in own_part(each, files)]
    bare = [node for node in body if not is_test(node)]
    set_up = [node for node in bare if kind_of(node, bare) == "set-up" or called(node)]
    return [bare, *([*set_up, test] for test in filter(is_test, body))]


def steps_of(body: Statements) -> list[Step]:
    return [
        {"source": ast.unparse(node), "kind": kind_of(node, body[:n]), "sets": names_set_by(node)}
        for n, node in enumerate(body)
    ]


class Trier:
    """Runs checks on the files of these `names`, as `draft` has them or else as the user does."""

    def __init__(self, runner: Runner, names: list[str], draft: Files) -> None:
        self.runner, self.names, self.draft = runner, names, draft
        self.results: list[Result] = []
        self.trials: dict[str, Trial] = {}  # of every statement, by the source that ends with it

    def again(self, checks: list[Trial]) -> list[Trial]:
        python = [check["source"] for check in checks if check.get("language") != "sh"]
        spelled = {source: text_of(statements_in(source)) for source in python}
        # A check that leads up to another is run on the way there.
        sources = set(spelled.values())
        longest = [x for x in sources if not any(y.startswith(x) for y in sources - {x})]
        self.python([statements_in(source) for source in sorted(longest)])
        return [
            self.trials[spelled[source]] if source in spelled else self.script(source)
            for source in (check["source"] for check in checks)
        ]

    def python(self, bodies: list[Statements]) -> Tried:
        jobs = [Job(self.names, steps_of(body)) for body in bodies]
        checks: dict[str, Trial] = {}
        questions: dict[str, Question] = {}
        all_results = run_jobs(self.runner, self.draft, jobs, driver_checks)
        for job, results in zip(jobs, all_results, strict=True):
            self.results += results
            source = ""
            for step, result in zip(job.steps, results, strict=True):
                source += f"{step['source']}\n"
                trial = self.trials[source] = trial_of(source, step, result)
                if step["kind"] == "question" and result.get("reached"):
                    call = step["source"]
                    sets_up = result["did"] == "returns None" and step is not job.steps[-1]
                    if result["passed"] is not None and not sets_up:
                        questions[call] = {"call": clipped(call), "result": answer_in(result)}
                elif step["kind"] in ("test", "assert") or result["passed"] is False:
                    checks[source] = trial
        return Tried(list(checks.values()), list(questions.values()))

    def script(self, source: str) -> Trial:
        result, got = self.script_on(source, {}), ""
        did = result["did"]
        if result["passed"] is False and not result["output"]:
            did = self.script_on(TRACED + source, {})["did"]
        elif (
            result["passed"] and self.script_on(source, dict.fromkeys(self.names, b"\n"))["passed"]
        ):
            # It demands nothing. If it ran the file, a reader can still judge what it printed.
            if any(PurePath(name).stem in source for name in self.names):
                got = result["output"]
            result, did = not_run(""), f"{did}\nIt passes whatever the file holds."
        self.results.append(result)
        verdict = {True: "passed", False: "failed", None: "was not counted"}[result["passed"]]
        shown = f"{fenced(two_ends(source, 1500))}\n{did}"
        trial = Trial(source=source, language="sh", passed=result["passed"], shown=shown, got=got)
        return trial | {"said": f"This check {verdict}:\n{shown}"}

    def script_on(self, source: str, instead: dict[str, bytes]) -> Result:
        shell = shutil.which("bash") or shutil.which("sh")
        if not shell:
            return not_run("there is no sh here", "A check was not run, since there is no sh here.")
        if INSTALLS in source:
            return not_run("nothing may be installed")
        script = SCRIPT.format(files=shlex.join(map(self.runner.inside, self.names)), check=source)
        command = [shell, "-c", script, "sh"]
        outcome = self.runner.run(command, self.draft, 2 * trials.SECONDS, instead=instead)
        if outcome.passed is None:
            return not_run("it could not be run here", outcome.problem)
        if outcome.passed and not outcome.report:
            return not_run("it exited before its end")
        output = two_ends(printable(steady(outcome.output)).strip(), 1500)
        printed = f"printed:\n{fenced(output)}" if output else "printed nothing."
        did = f"It {outcome.problem or 'ended with exit code 0'}, and {printed}"
        return excused(self.runner, {"passed": outcome.passed, "did": did, "output": output})


def trial_of(source: str, step: Step, result: Result) -> Trial:
    """`source` is the step, with all that leads up to it."""
    passed, did, subject = result["passed"], one_line(result["did"]), result.get("subject", "")
    said = f"failed: {subject or 'it'} {did}"
    if passed is None:
        said = f"was not run: {did}"
    elif passed:
        passed, said = (True, "passed") if result["reached"] else (None, MISSED)
    code = two_ends(input_of(source), 1500)
    shown = f"{code} {did}" if code.endswith(subject) else f"{code}\n{subject} {did}"
    said = f"`{one_line(step['source'], 300)}` {one_line(said)}"
    return Trial(source=source, language="python", passed=passed, said=said, shown=shown)


def answer_in(result: Result) -> str:
    return f"raises {result['raises']}" if "raises" in result else one_line(result["did"], 120)


def one_line(text: str, limit: int = 600) -> str:
    return clipped(" ".join(filter(None, map(str.strip, text.split("\n")))), limit)
