"""Seeing from inside a test run what its exit code cannot tell.

Each Python and Node that a command starts loads a small watcher. It notes whether the
candidate's code ran, and whether that code skipped a test or ended the process while checks
were still to come. A note is an empty file in a scratch folder, named KIND-NUMBER, where the
number is the file's place in the list of watched files.

In a control run the watcher can also swap a module's text as it is imported. The file itself
then stays sound, so a linter in the same command cannot fail in place of silenced tests.
"""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...text import Files
from .environment import environment

# Loaded as sitecustomize.py, by whichever Python the user has. It needs 3.8 to see anything.
PYTHON_WATCHER = """\
import os, sys

HERE, FILES, PID = os.path.dirname(__file__), %a, os.getpid()
LIBRARY = (os.path.dirname(os.__file__), "<frozen", HERE)
SKIPS = [("unittest.case", "SkipTest"), ("unittest.case", "_ShouldStop")]
SKIPS += [("_pytest.outcomes", name) for name in ("Skipped", "XFailed", "Exit")]
real_exit, places, leaving = os._exit, {}, []

def note(kind, place=0):
    try:
        os.close(os.open(os.path.join(HERE, "%%s-%%d" %% (kind, place)), os.O_CREAT, 0o600))
    except OSError:
        pass

def place_of(code):
    return place_of_file(code.co_filename)

def place_of_file(name):
    if name not in places:
        path = os.path.normcase(os.path.realpath(name))
        places[name] = FILES.index(path) if path in FILES else None
    return places[name]

def get_code(loader, name):
    place = place_of_file(loader.path)
    if place is not None:
        note("swappable", place)
        swap = os.path.join(HERE, "swap%%d" %% place)
        if os.path.exists(swap):
            with open(swap, encoding="utf-8") as file:
                return compile(file.read(), loader.path, "exec", dont_inherit=True)
    return real_get_code(loader, name)

def stack(frame=None):
    frame = frame or sys._getframe(1)
    while frame:
        yield frame, frame.f_lasti
        frame = frame.f_back

def culprit(frames):
    for frame, _ in frames:
        if place_of(frame.f_code) is not None and frame.f_globals.get("__name__") != "__main__":
            return place_of(frame.f_code)

def had_more_to_check(frame, at):
    import dis
    code = frame.f_code
    if code.co_filename.startswith(LIBRARY) or place_of(code) is not None:
        return False
    name = os.path.basename(code.co_filename).lower()
    ahead = [step.opname for step in dis.get_instructions(code) if step.offset > at]
    is_test = any(word in name for word in ("test", "check", "verify"))
    return is_test or "RAISE_VARARGS" in ahead or "COMPARE_OP" in ahead

def ended_by(frames):
    if culprit(frames) is not None and any(had_more_to_check(*each) for each in frames):
        note("exit", culprit(frames))

def hard_exit(status):
    if status in (0, 256) and os.getpid() == PID:  # a forked child always ends this way
        ended_by([each for top in sys._current_frames().values() for each in stack(top)])
    real_exit(status)

def watch_outermost(frame, event, arg):
    # No hook reports an uncaught SystemExit, but the outermost frame sees it go by.
    if event == "exception":
        del leaving[:]
        trace = arg[2] if issubclass(arg[0], SystemExit) else None
        while trace and not getattr(arg[1], "code", arg[1]):
            leaving.append((trace.tb_frame, trace.tb_lasti))
            trace = trace.tb_next
    elif event == "return":
        import dis
        if not dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN"):
            ended_by(leaving)
    return watch_outermost

def can_exit(code):
    inner = [each for each in code.co_consts if isinstance(each, type(code))]
    return {"exit", "quit", "SystemExit"} & set(code.co_names) or any(map(can_exit, inner))

def is_installed(code):
    name = code.co_filename
    return place_of(code) is None and (name.startswith(LIBRARY) or "-packages" in name)

def watch_skip(kind):
    start = kind.__init__
    def __init__(self, *args, **options):
        start(self, *args, **options)
        own = [each for each in stack() if not is_installed(each[0].f_code)]
        if culprit(own[:1]) is not None:  # and not a test that the candidate called back
            note("skip", culprit(own[:1]))
    kind.__init__ = __init__

def on_exec(code):
    for module, name in list(SKIPS):
        if hasattr(sys.modules.get(module), name):
            SKIPS.remove((module, name))
            watch_skip(getattr(sys.modules[module], name))
    if place_of(code) is None:
        return
    frames = [frame for frame, _ in stack() if not frame.f_code.co_filename.startswith(HERE)]
    as_script = not frames or frames[0].f_globals.get("__name__") == "runpy"
    note("script" if as_script else "loaded", place_of(code))
    # Tracing is slow, and pytest needs none: it takes a SystemExit for a failure.
    if not as_script and can_exit(code) and "_pytest" not in sys.modules and not sys.gettrace():
        frames[-1].f_trace, frames[-1].f_trace_lines = watch_outermost, False
        sys.settrace(lambda *event: None)

def audit(event, args):
    if event in ("exec", "os.exec"):
        try:
            if event == "exec":
                on_exec(args[0])
            elif os.getpid() == PID:
                ended_by(list(stack()))
        except Exception:  # the watcher must never be why a test fails
            pass

if hasattr(sys, "addaudithook"):
    from importlib.machinery import SourceFileLoader
    note("python")
    real_get_code, SourceFileLoader.get_code = SourceFileLoader.get_code, get_code
    os._exit = sys.modules[os.name]._exit = hard_exit
    sys.addaudithook(audit)
sys.path[:] = [each for each in sys.path if each != HERE]
me = sys.modules.pop(__name__)
try:
    import sitecustomize  # the user's own, if there is one
except ImportError:
    sys.modules[__name__] = me
"""

NODE_WATCHER = """\
const fs = require("fs"), path = require("path"), url = require("url"), FILES = %s;
const real = (file) => { try { return fs.realpathSync(file); } catch { return ""; } };
const note = (name) => { try { fs.writeFileSync(path.join(__dirname, name), ""); } catch {} };
const read = (file) => { try { return fs.readFileSync(file, "utf8"); } catch { return ""; } };
const main = real(process.argv[1]), exit = process.reallyExit;
const hasChecks = () =>
  /test|check|verify|spec|mocha|jest/i.test(path.basename(main)) ||
  /assert|throw /.test(read(main) + process.execArgv);
note("node-0");
if (FILES.includes(main)) note("script-" + FILES.indexOf(main));
const modules = require("module").prototype, compile = modules._compile;
modules._compile = function (text, file, ...rest) {
  const place = file === main ? -1 : FILES.indexOf(file);
  if (place >= 0) ["required-", "swappable-"].forEach((kind) => note(kind + place));
  const swap = place >= 0 && read(path.join(__dirname, "swap" + place));
  return compile.call(this, swap || text, file, ...rest);
};
process.reallyExit = function (code) {
  Error.stackTraceLimit = 100;
  const stack = String(new Error().stack);
  FILES.forEach((file, place) => {
    const inside = [file, url.pathToFileURL(file).href].some((it) => stack.includes(it + ":"));
    if (!code && inside && !FILES.includes(main) && hasChecks()) note("exit-" + place);
  });
  return exit.apply(this, arguments);
};
"""


class Watcher:
    """The environment for one run, and afterwards what was seen in it."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.folder, self.names = folder, names
        self.notes: set[str] = set()

    def environment(self, project: Path) -> dict[str, str]:
        paths = [os.path.realpath(project / name) for name in self.names]
        python, node = self.folder / "sitecustomize.py", self.folder / "watcher.cjs"
        python.write_text(PYTHON_WATCHER % (list(map(os.path.normcase, paths)),), "ascii")
        node.write_text(NODE_WATCHER % json.dumps(paths), "ascii")
        for old in self.folder.glob("*-*"):  # a run may be repeated
            old.unlink()
        env = environment()
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self.folder), env.get("PYTHONPATH")]))
        env["NODE_OPTIONS"] = f'{env.get("NODE_OPTIONS", "")} --require "{node.as_posix()}"'.strip()
        return env

    def swap(self, files: Files) -> None:
        """Have these texts imported in place of the files."""
        for name, text in files.items():
            swap = self.folder / f"swap{self.names.index(name)}"
            swap.write_bytes(text.encode(errors="replace"))

    def saw(self, kind: str) -> bool:
        """For the notes that are about no one file: python, node, reached and used."""
        return f"{kind}-0" in self.notes

    def files(self, *kinds: str) -> list[str]:
        """The files with any of these notes: loaded, required, script, swappable, exit, skip."""
        return [
            name
            for place, name in enumerate(self.names)
            if any(f"{kind}-{place}" in self.notes for kind in kinds)
        ]


@contextlib.contextmanager
def watching(names: list[str]) -> Iterator[Watcher]:
    with tempfile.TemporaryDirectory(prefix="loop", ignore_cleanup_errors=True) as scratch:
        watcher = Watcher(Path(scratch), names)
        yield watcher
        watcher.notes = {note.name for note in watcher.folder.glob("*-*")}
