"""Tries a draft, step by step. This file runs in the project's own Python, from 3.10 on.

A job is some files to import and some steps, which share their variables. What a step is, and
when it has passed, is left to a function that another module hands to `drive`. Each
result goes into the report at once, as a line of JSON, so that it outlasts a crash.
"""

import _thread
import ast
import importlib
import io
import json
import os
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

Step = dict[str, Any]
# What came of a step. Only the first two keys are always there.
#   passed     True, False, or None if it was not run
#   did        what happened, such as "gave 3"
#   output     its error or its output, which may show that the fault is not the draft's
Result = dict[str, Any]

AT_HAND = {*sys.stdlib_module_names, "pytest"}
SECONDS_TO_START = 1  # for each statement at the top of a script
# The scripts that could not be imported to their end, and the names that they may lack for that.
SCRIPTS: dict[Path, tuple[str, ...]] = {}


class Overdue(BaseException):
    """A step's time is up. Code that catches every Exception does not catch this."""


class NeedsKeyboard(BaseException):
    """Nobody is there to type."""


class Keyboard(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        raise NeedsKeyboard


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def overdue(*_: Any) -> None:
        raise Overdue(f"ran for more than {seconds:g} s")

    signal.signal(signal.SIGINT, overdue)
    if sys.platform == "win32":
        timer = threading.Timer(seconds, _thread.interrupt_main)
    else:  # a real signal also ends a call that is waiting
        timer = threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@cache
def event_loop() -> Any:
    import asyncio

    return asyncio.new_event_loop()


def awaited(value: Any) -> Any:
    return event_loop().run_until_complete(value) if isinstance(value, Coroutine) else value


# ---- Importing the draft ---------------------------------------------------------------


def place_of(path: Path) -> tuple[Path, str]:
    """The folder that a file is imported from, and its name there, such as shop.prices."""
    root, name = path.absolute().parent, path.stem
    while (root / "__init__.py").exists():
        root, name = root.parent, f"{root.name}.{name}"
    return root, name.removesuffix(".__init__")


def put_on_path(path: Path) -> str:
    """Let a file and its neighbours be imported, and give the name to import it by."""
    root, name = place_of(path)
    if root == path.parent and b"from ." in path.read_bytes():  # a package with no __init__.py
        root, name = root.parent, f"{root.name}.{name}"
    sys.path[:] = dict.fromkeys([str(root), *sys.path, str(path.parent), os.getcwd()])
    return name


def imported(path: Path, seconds: float) -> ModuleType:
    name, text = put_on_path(path), path.read_bytes()
    sys.argv = [path.name]
    if path not in SCRIPTS:
        try:
            with time_limit(seconds):
                return importlib.import_module(name)
        except (NeedsKeyboard, Overdue, SystemExit, OSError):
            pass  # it waits for a person, serves, or wants arguments or files
        except (LookupError, ValueError):
            if b"argv" not in text and b"environ" not in text:
                raise
    return imported_in_part(path, name)


def imported_in_part(path: Path, name: str) -> ModuleType:
    """A script that does not run to its end still has functions, so pass over what stops it."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(path), name.rpartition(".")[0]
    body = ast.parse(path.read_bytes()).body
    futures = [node for node in body if getattr(node, "module", "") == "__future__"]
    SCRIPTS[path] = ()
    for node in body:
        code = compile(ast.Module([*futures, node], []), path, "exec")
        try:
            with time_limit(SECONDS_TO_START):
                exec(code, vars(module))
        except BaseException:
            SCRIPTS[path] += code.co_names
    return module


# ---- One job ---------------------------------------------------------------------------


class Session:
    """The variables of one job, and what is known of the step under way."""

    def __init__(self, files: list[str]) -> None:
        self.files = [os.path.abspath(file) for file in files]
        self.module = ModuleType("checks")
        self.names = vars(self.module)
        self.theirs: dict[str, Any] = {}  # the names that the draft gives
        self.unset: set[str] = set()  # those that a line would have set, had it not crashed
        self.notes: dict[str, Any] = {}  # whatever else one step leaves for the next
        self.frame: FrameType | None = None  # the step's call of the draft
        self.output = io.BytesIO()
        sys.stdin = io.TextIOWrapper(io.BufferedReader(Keyboard()))
        self.stdout = io.TextIOWrapper(self.output, "utf-8", newline="", write_through=True)
        sys.stdout = self.stdout

    def load(self, seconds: float) -> Result:
        """Import the files afresh, so that no job sees what another did to them."""
        paths = [Path(file) for file in self.files if file.endswith(".py")]
        packages = [place_of(path)[1].split(".")[0] for path in paths]
        for name, module in list(sys.modules.items()):
            if name.split(".")[0] in packages or getattr(module, "__file__", "") in self.files:
                del sys.modules[name]
        for path in paths:
            module = imported(path, seconds)
            sys.modules.setdefault(path.stem, module)
            self.theirs |= {path.stem: module, **vars(module)}
            self.unset.update(SCRIPTS.get(path, ()))
        self.names |= {name: value for name, value in self.theirs.items() if name[:2] != "__"}
        return {"passed": True, "did": "started"}

    def run(self, tree: ast.Module) -> Any:
        """Run statements as at Python's prompt, and give the last one's value. They may await."""
        self.get_ready(tree)
        value = None
        for node in ast.fix_missing_locations(tree).body:
            part: Any = ast.Module([node], [])
            mode = "exec"
            if isinstance(node, ast.Expr):
                part, mode = ast.Expression(node.value), "eval"
            code = compile(part, "<step>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            value = awaited(eval(code, self.names))
        return value

    def get_ready(self, tree: ast.Module) -> None:
        sys.settrace(None)  # it would make an import twice as slow
        for name in modules_used_in(tree):
            if name not in self.names:
                with suppress(ImportError):  # it may be a variable that is called turtle
                    self.names[name] = importlib.import_module(name)
        self.frame = None
        self.output.truncate(self.output.seek(0))
        if not ast.unparse(tree).startswith(("import ", "from ")):
            self.watch()

    def watch(self) -> None:
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def on_call(self, frame: FrameType, *_: Any) -> None:
        """Python calls this as any function starts. Once the draft is reached, it can stop."""
        if frame.f_code.co_filename in self.files and frame.f_code.co_name != "<module>":
            self.frame = frame
            if frame.f_code.co_name != "__init__":
                sys.settrace(None)

    def printed(self) -> str:
        return self.output.getvalue().decode(errors="replace").strip()

    def attempt(self, action: Callable[..., Result], *given: Any) -> Result:
        try:
            return action(*given)
        except BaseException as error:
            return self.crashed(error)
        finally:
            sys.settrace(None)

    def crashed(self, error: BaseException) -> Result:
        match error:
            case NeedsKeyboard():
                return {"passed": None, "did": "it reads the keyboard"}
            case NameError(name=name) if name in self.unset:
                return {"passed": None, "did": f"it needs {name}, and the line that sets it failed"}
            case Overdue():
                return {"passed": False, "did": str(error)}
        did = f"raised {type(error).__name__}: {error!s:.300}".removesuffix(": ")
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.line for frame in frames if frame.filename in self.files]
        did += f" at `{lines[-1]}`" if lines else ""
        output = "".join(traceback.format_exception(error, limit=0))
        return {"passed": False, "did": did, "output": output[-2000:]}


def modules_used_in(tree: ast.AST) -> Iterator[str]:
    """People and models write math.pi, and leave out the import."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(name)) if name in AT_HAND:
                yield name


def names_in(tree: ast.AST) -> set[str]:
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(tree)} - {""}


def brief(value: Any, limit: int = 300) -> str:
    text = repr(value).strip()
    return text if len(text) <= limit else f"{text[:limit]}..."


def described(variables: dict[str, Any]) -> str:
    """As "n = 3, seen = [1, 2]". Functions, modules and most other objects have nothing to show."""
    shown = []
    for name, value in variables.items():
        with suppress(Exception):
            if not repr(value).startswith("<"):
                shown.append(f"{name} = {brief(value, 80)}")
    return ", ".join(shown)


def results_of(job: dict[str, Any], tried: Any, seconds: float) -> Iterator[Result]:
    session, folder = Session(job["files"]), os.getcwd()
    before = set(os.listdir())
    start = session.attempt(session.load, seconds)
    if start["passed"] is False:
        start["did"] = f"could not start: the file {start['did']}"
    for step in job["steps"]:
        in_time = time_limit(seconds)(tried)
        yield session.attempt(in_time, step, session) if start["passed"] else start
    # The next job may want to make the same files.
    os.chdir(folder)
    for made in set(os.listdir()) - before:
        with suppress(OSError):
            shutil.move(made, tempfile.mkdtemp())


def drive(tried: Callable[[Step, Session], Result]) -> None:
    given = json.load(sys.stdin)
    with open(Path(os.environ["LOOP_SCRATCH"], "report"), "w", 1) as report:
        print("started", file=report)
        for job in given["jobs"]:
            for result in results_of(job, tried, given["seconds"]):
                print(json.dumps(result), file=report)
    os._exit(0)  # without waiting for the threads that the draft has left running
