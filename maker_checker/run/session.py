"""The one way into and out of a run. Read open_run first: it is the run's whole life."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..checks.kept import keep_checks
from ..console import complain, say
from ..errors import InputError, Unclear
from ..keys import load_dotenv
from ..lesson import Lesson
from ..place import PLACE, Place, at, working_in
from ..project.disk import write_file
from ..project.workspace import Workspace
from ..report import last_message, offers
from ..report.basis import basis_of
from ..report.pages import Pages
from ..state import HOME, State
from ..store.recovery import recover
from ..store.storing import Store, new_folder
from ..turns import is_approved
from . import again, closing, judges, models, opening, own_files, wiring
from .endings import ending_for, interruptible
from .job import Job
from .options import checked
from .stop_rules import stop_rules

NO_CHANGE = "There is no change to review."
BUSY = "Another run is at work in this folder. Wait for it, stop it, or use another folder."


@contextmanager
def open_run(lesson: Lesson, task: str, given: dict[str, Any]) -> Iterator[tuple[State, Any]]:
    """Stands in for the lone copy's open_run."""
    place = place_for(lesson, given.pop("folder", None), given.pop("quiet", None))
    with working_in(place), interruptible() as signals, ExitStack() as cleanup:
        # 1. Read all that the run needs. Bad input is refused here, and leaves nothing behind.
        load_dotenv()
        been_here = at(HOME).is_dir()
        if been_here:
            cleanup.enter_context(only_run_here(lesson))
        job = opening.chosen_run(lesson, task, given)
        own_files.read(job)
        if not job.own:
            job.state.update({"status": "approved", "reason": NO_CHANGE})
            yield job.state, None
            return say(NO_CHANGE)
        judges.catch_up(job)
        server = get_going(job, cleanup)

        # 2. From here on the run has a folder, and however it ends, it is saved.
        if not been_here:
            cleanup.enter_context(only_run_here(lesson))
        session = Session(job, server, cleanup)
        run = None
        with session.ending_on_a_fault(signals):
            run = session.begin()

        # 3. run_loop plays the rounds.
        with session.ending_on_a_fault(signals):
            yield job.state, run

        # 4. Put the files in place, and tell how it went.
        with session.ending_on_a_fault(signals):
            session.compare()
        signals.held = True  # Ctrl-C must not cut this short
        session.end()
        signals.held = False
        session.tell()


def get_going(job: Job, cleanup: ExitStack) -> tuple[Any, str]:
    """Set the status to running, unless a resumed run has no round left. It then needs no key."""
    state, options = job.state, job.options
    if job.earlier:
        state["again"] = again.comparison(job.earlier, state)
    job.status_before, state["status"] = state["status"], "running"
    job.lesson.apply_stop_rules(state, stop_rules(job.lesson, options))
    state["basis"] = basis_of(state)
    has_agents = job.checkers or options.checks or not options.review
    if options.report or (state["status"] == "running" and has_agents):
        return models.client_for(job, cleanup)
    return None, options.base_url


class Session:
    """A run from the moment that it has a folder."""

    def __init__(self, job: Job, server: tuple[Any, str], cleanup: ExitStack) -> None:
        self.job, self.state, state = job, job.state, job.state
        self.is_new = not state["folder"]
        self.has_news = state["status"] == "running" or state["status"] != job.status_before
        self.cause: BaseException | None = None  # what cut the run short
        state["folder"] = state["folder"] or new_folder()
        self.store, self.pages = Store(state, job.log), Pages(job.lesson, state, job.log)
        self.meter, self.answer = models.metered(job, *server)
        self.bench = wiring.bench_for(job, Workspace(state, job.own, self.store), self.meter)
        cleanup.enter_context(self.bench.runner)
        cleanup.callback(setattr, self.meter, "closed", True)

    def begin(self) -> Any:
        """Gives the lesson's Run, if there is a round to play."""
        state = self.state
        if state["status"] != "running":
            return None
        state["reason"] = state["reported"] = state["best_candidate"] = ""
        for name in self.job.own:
            self.bench.workspace.keep_original(name)
        self.store()
        ask = models.asker(self.job, self.meter, self.answer)
        run = wiring.put_together(self.job, self.bench, self.meter, ask, self.save)
        self.save(state)
        return run

    def save(self, state: State) -> None:
        self.store()
        self.pages.write_state()

    @contextmanager
    def ending_on_a_fault(self, signals: Any) -> Iterator[None]:
        state = self.state
        try:
            yield
        except (Exception, KeyboardInterrupt) as cause:
            signals.held = True  # a second Ctrl-C must not cut the tidying short
            if isinstance(cause, InputError) and self.is_new and not state["usage"]["requests"]:
                # It never became a run, so --resume must pass it by.
                at(state["folder"], "state.json").unlink(missing_ok=True)
                raise
            if isinstance(cause, Unclear):
                self.job.log.set_aside(state, cause.roles, "unclear")
            self.cause = cause
            state["status"], state["reason"] = ending_for(cause, self.job.lesson.Stop)

    def compare(self) -> None:
        if self.has_news and self.state["status"] == "approved" and is_approved(self.state):
            keep_checks(self.bench)
        if self.job.earlier and not self.cause:
            self.state["again"]["differences"] = again.differences(self.job.earlier, self.bench)

    def end(self) -> None:
        if not self.has_news:
            return say("With these settings, that run has nothing left to do.")
        with self.meter.lock:  # a Checker's thread may still be saving its reply
            closing.end(self.bench.workspace, self.meter, self.store, self.pages)

    def tell(self) -> None:
        job, state = self.job, self.state
        flags = offers.what_helps(state, job.log, self.cause, self.meter.cost_is_unknown)
        flags += ["--no-sandbox"] * job.options.no_sandbox
        if job.options.report and state["status"] not in ("interrupted", "error"):
            closing.report_on(self.answer, self.store, self.pages, flags)
        last_message.say_ending(state, job.log, self.bench.workspace, self.has_news, flags)
        if PLACE.get().quiet and state["status"] == "error":
            complain(state["reason"])


def place_for(lesson: Lesson, folder: Any, quiet: Any) -> Place:
    path = Path(checked("folder", folder or ".", str))
    quiet = checked("quiet", quiet or False, bool)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--folder {folder} cannot be used: {error.strerror}.") from None
    return Place(path, quiet, PLACE.get().may_ask, lesson.say, lesson.__file__)


@contextmanager
def only_run_here(lesson: Lesson) -> Iterator[None]:
    """Lock the folder, and see to a run that was killed in it. A lock dies with its process."""
    from filelock import FileLock, Timeout

    at(HOME).mkdir(exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(at(HOME, "lock"), timeout=0))
        except Timeout:
            raise InputError(BUSY) from None
        if not at(HOME, ".gitignore").exists():
            write_file(at(HOME, ".gitignore"), b"*\n")
        if killed := recover():
            Pages(lesson, *killed).write_state()
        yield
