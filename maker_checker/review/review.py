"""One Checker's review of one draft.

A model is poor at working out what code returns, and it defends its guess. So its checks are
run, and decide nothing by themselves. Where they do not bear out a plain approval, it is
shown what really happened, in a new conversation that holds none of its guesses.
"""

from functools import cache, partial

from ..basics.console import say
from ..basics.errors import Unclear
from ..basics.text import paragraphs, show, two_ends
from ..checks.names import modules_of
from ..checks.trying import Tried, try_checks
from ..parts import Run
from ..project.languages import PROGRAMS, PROSE, language_of
from ..report.tally import counted, listed, proof_of_change
from ..state import Finding, Trial, Trials, Verdict, role_of
from .evidence import changes, dispute, failed, real_results
from .reviewer import MAX_REVIEW, consult
from .verdicts import blocks_of_checks, score_in, verdict_in, word_in, words_of

ASK_FOR_TESTS = """\
End your review with pytest tests in one ```python block. They will be run, and kept for the user.
Write short tests, each named for what it shows, that a wrong file would fail: one for each thing \
that the task requires, with both sides of any limit, and one for each other branch of the file, \
such as an error that it raises for bad input. If you reject, a test must show the defect.
They run in the user's folder{imports}. Run a script or another language with subprocess, and make \
any files in tmp_path.
Where the task leaves a likely case open, or contradicts its own example, that is no defect. \
Assert nothing there, but add up to three questions, whose names and real results the user is \
shown. They may take fixtures, and may raise:

def ask_an_empty_list():
    return median([])"""
# The small model of --local writes wrong tests for right files, so it is asked for less.
ASK_FOR_ASSERTS = """\
End your review with two or three checks in one ```python block. They will be run on the file.
Each is a line `assert name(input) == result`, with the result that the task requires.
If the task does not say what some likely input should give, add that call alone, with no assert.
Add no comments. If you reject, a check must show the defect.

So the first line of your reply is one word, APPROVED or REJECTED. Only a rejection gives \
reasons. The checks come last."""
ASK_FOR_A_SCORE = "Under the verdict, give a line that reads Score: N/100."
READS_ITS_INPUT = ("sys.argv", "argparse", "sys.stdin", "input(")

# A small model goes by the tone. Told only "this is what happened", it rejects right results.
IT_APPROVED = "A first review approved the file."
ITS_RESULTS = "Its checks, which may be faulty themselves, gave these results"
JUDGE_THE_RESULTS = "Reply with the one word APPROVED, unless a result shows a defect in the file."
JUDGE_THE_REMARKS = """\
Reply with the one word APPROVED, unless that review or a result shows a defect in the file."""
NOT_REPRODUCED = "Its checks were run, and the file passes them. The objection did not reproduce."
JUDGE_THE_OBJECTION = """\
If the objection stands, reply REJECTED, and say why. Otherwise reply with the one word APPROVED."""
NO_REASON_GIVEN = """\
The Checker gave no reason. Compare the file with each requirement of the task, trace
it on ordinary, empty and extreme input, and fix what you find."""


def review(run: Run, name: str) -> tuple[Finding, Tried]:
    role, lesson = role_of(name), run.lesson
    evidence = paragraphs(changes(run), run.this["evidence"], dispute(run, name))
    score = ASK_FOR_A_SCORE if run.options.min_score or run.options.min_gain else ""
    tried = cache(partial(run_its_checks, run, role))

    def read_after_running(reply: str) -> bool | None:
        """Such results get a second look whatever it said, so no word is asked for first."""
        return False if failed(tried(reply).checks) else verdict_in(lesson, reply)

    try:
        wanted = paragraphs(score, checks_wanted(run))
        verdict = consult(run, name, role, evidence, wanted, read_after_running)
        first, checks = verdict.feedback, tried(verdict.feedback).checks
        # A check that could not be run may be the very one that shows the defect.
        all_passed = checks and all(check["passed"] for check in checks)
        if failed(checks) or (all_passed and not verdict.passed):
            at_first = False if all_passed else verdict_in(lesson, first)
            words, role = two_ends(words_of(first), MAX_REVIEW), f"{role} reconsiders"
            news, question = second_look(at_first, words, checks)
            evidence = paragraphs(evidence, news, proof_of_change(checks))
            wanted = paragraphs(question, score)
            verdict = consult(run, name, role, evidence, wanted, partial(word_in, lesson))
            if not (at_first or verdict.passed):  # its reasons may be in the first review
                verdict = Verdict(False, paragraphs(verdict.feedback, f"At first it said: {words}"))
    except Unclear as unclear:
        return Finding(passed=None, feedback=str(unclear), score=None, role=""), Tried([], [])
    for check in checks:
        check["by"], check["proof"] = name, not verdict.passed and check["passed"] is False
    return finding_of(run, role, verdict, checks), tried(first)


def checks_wanted(run: Run) -> str:
    if run.options.no_run or PROGRAMS.isdisjoint(map(language_of, run.files)):
        return ""
    modules = modules_of(run.files)
    if run.options.local:
        is_a_script = any(map(str(modules).count, READS_ITS_INPUT))
        return ASK_FOR_ASSERTS if modules and not is_a_script else ""
    imports = f", and can import {', '.join(list(modules)[:10])}" if modules else ""
    return ASK_FOR_TESTS.format(imports=imports)


def run_its_checks(run: Run, role: str, reply: str) -> Tried:
    if run.options.no_run or all(language_of(name) in PROSE for name in run.files):
        return Tried([], [])
    tried = try_checks(
        run,
        [Trial(source=x.text, language=language_of(x.language)) for x in blocks_of_checks(reply)],
    )
    if tried.checks:
        say(f"\n[{role.upper()}'S CHECKS]: {counted(tried.checks)}", "cyan")
    return tried


def second_look(at_first: bool | None, words: str, checks: Trials) -> tuple[str, str]:
    """What the Checker is shown of its first review, and what it is then asked."""
    results = real_results(ITS_RESULTS, failed(checks))
    if at_first:
        return f"{IT_APPROVED} {results}", JUDGE_THE_RESULTS
    if at_first is None:
        return paragraphs(show("A first review said", words), results), JUDGE_THE_REMARKS
    objection = show("A first review made this objection", words)
    return paragraphs(objection, results or NOT_REPRODUCED), JUDGE_THE_OBJECTION


def finding_of(run: Run, role: str, verdict: Verdict, checks: Trials) -> Finding:
    """The verdict, held against --min-score, in words that the Maker can act on."""
    passed, reply, score = verdict.passed, verdict.feedback, score_in(verdict.feedback)
    feedback, minimum = two_ends(reply, MAX_REVIEW), run.options.min_score
    if passed and (score or 0) < minimum:
        got = "none" if score is None else f"{score:g}"
        news = f"Not approved: that takes a score of {minimum:g}, and the Checker gave {got}."
        say(f"\n({role}) {news}", "yellow")
        passed, feedback = False, paragraphs(news, feedback)
    elif not passed and failed(checks):
        proof = listed("The Checker's checks were run, and these fail", checks, False)
        code = dict.fromkeys(check["source"] for check in failed(checks))
        feedback = paragraphs(
            feedback, proof, show("Their code", two_ends("".join(code), MAX_REVIEW))
        )
    elif not passed and len(words_of(reply).split()) <= 1:
        feedback = paragraphs(feedback, NO_REASON_GIVEN)
    elif not passed and verdict_in(run.lesson, reply) is None:
        feedback = f"Asked for one word, the Checker said REJECTED. Its review:\n\n{feedback}"
    return Finding(passed=passed, feedback=feedback, score=score, role=role)
