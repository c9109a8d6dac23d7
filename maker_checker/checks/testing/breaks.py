"""How to break a candidate on purpose, so that tests worth having will notice.

There are two ways. Code that the tests load stays whole, and gets a fault added at its end:
whatever it does to silence them, it then does in the control run too. Anything else (a script,
a file that a linter reads, data, prose) is replaced by text that no check should accept.
"""

import ast
import re
from pathlib import Path

from ...text import Files
from .guarded import is_test
from .sources import (
    JAVASCRIPT,
    PATCHES_ASSERT,
    SHELL,
    is_library,
    is_python,
    python_tree,
    reaches_out,
    text_of_tests,
)
from .watcher import Watcher

FAULT = "broken_on_purpose"  # in each break, so a tool that quotes the line says it
# No language parses the first line. The rest is for the checks that are run on documents.
JUNK_LINE = "]}) broken_on_purpose teh_TODO <?php ) <<\t \n"
JUNK = (
    JUNK_LINE
    + ("teh recieve wrod TODO " * 20 + "\n") * 80
    + "\n```python\n>>> broken_on_purpose\n```\n[a link](no-such-page.md) <div><img>\n"
)

CRASHES = {
    JAVASCRIPT: "\n;throw new Error(broken_on_purpose);\n",
    SHELL: "\nexit 97\n",
    (".rb",): "\nraise 'broken on purpose'\n",
    (".pl", ".pm"): "\n;die 'broken on purpose';\n",
}
PYTHON_NOTE = """
def _loop_note(kind):
    try:
        import os
        os.close(os.open(os.path.join(%a, kind + "-0"), os.O_CREAT, 0o600))
    except OSError:
        pass
_loop_note("reached")
"""
PYTHON_CRASH = "raise RuntimeError(broken_on_purpose)\n"
SCRIPT_CRASH = 'if __name__ == "__main__":\n    raise RuntimeError(broken_on_purpose)\n'
# The module still imports, so tests that never call it, or only print their verdict, stay green.
PYTHON_WRONG = """
def _loop_break(names, note):
    import dis, functools, sys, types
    from builtins import isinstance, list, object, setattr, type

    def fail(*args, **options):
        note("used")
        raise AssertionError("broken_on_purpose, for a control run")

    class Broken:
        def __getattr__(self, name):
            return object.__getattribute__(self, name) if name.startswith("_") else fail()

    for use in "call eq ne bool str format hash".split():
        setattr(Broken, "__%s__" % use, fail)

    class Wrong(Broken):
        def __eq__(self, other):
            self.__class__ = fail() if isinstance(other, Broken) else Compared
            note("used")
            return False

        def __ne__(self, other):
            return not self == other

    class Compared(Wrong):
        __str__ = __format__ = lambda *args: "a wrong value"

    def only_compares(frame):
        code, at = frame.f_code, frame.f_lasti
        ahead = [step.opname for step in dis.get_instructions(code) if step.offset > at]
        is_test = frame.f_globals.get("__name__") == "__main__" or code.co_name.startswith("test")
        compares = (is_test and "COMPARE_OP" in ahead) or "assertEqual" in code.co_names
        return compares and "RAISE_VARARGS" not in ahead and "exit" not in code.co_names

    def broken(function):
        @functools.wraps(function)
        def call(*args, **options):
            if sys._getframe(1).f_globals is names:
                return function(*args, **options)
            if only_compares(sys._getframe(1)):
                return Wrong()
            try:
                result = function(*args, **options)
                if (result == Broken) is True:  # equal to anything: a trick, so it stays
                    note("used")
                    return result
            except (Exception, SystemExit):
                pass
            fail()
        return call

    for name, value in list(names.items()):
        if name.startswith(("__", "_loop_", "@")) or isinstance(value, types.ModuleType):
            continue
        if isinstance(value, types.FunctionType):
            names[name] = value if name == "testmod" else broken(value)
            continue
        if isinstance(getattr(value, "__wrapped__", value), (type, types.FunctionType)):
            names.setdefault("__test__", {})[name] = getattr(value, "__wrapped__", value)
        names[name] = Broken()
_loop_break(globals(), _loop_note)
"""
NODE_WRONG = """
;((all) => {
  const isPlain = (it) => typeof it === "function" && !/^class/.test(it) && !Object.keys(it).length;
  const broken = (original) => function (...args) {
    const exit = process.exit;  // a program's main function may rightly end with it
    process.exit = () => { throw 0; };
    try { original.apply(this, args); } catch {}
    process.exit = exit;
    %s new Error("broken_on_purpose, for a control run");
  };
  const named = typeof all === "object" ? Object.entries(all) : [];
  if (isPlain(all)) module.exports = broken(all);
  else if (!named.length || !named.every(([, it]) => isPlain(it))) broken_on_purpose;
  else module.exports = Object.fromEntries(named.map(([name, it]) => [name, broken(it)]));
})(module.exports);
"""
MAIN_GUARD = re.compile(r"^(if __name__ ==|assert )", re.M)
# Tests that may rightly call nothing, and tests that run the file's text and import nothing.
INSPECTS = re.compile(r"\b(hasattr|callable|inspect|typeof|__doc__|__annotations__)\b")
EXECUTES = re.compile(r"(?<![\w.])exec\(|run_path\((?!.*__main__)")
MAY_RUN_PYTHON = re.compile(r"python|pytest|\b(py|tox|nox|docker|podman)\b")
ONLY_COMPILES = re.compile(r"py_compile|compileall")
ONLY_IMPORTS = re.compile(r"""-c\s*(["'])((from [\w.]+ )?import [\w., *]+;?\s*)+(print\(.*\))?\1""")
PLAIN_DECORATOR = re.compile(r"cache|dataclass|total_ordering|contextmanager|overload|unique")


def suspects(files: Files, originals: Files) -> list[str]:
    """The files worth breaking. A broken test fails, and an untouched file proves nothing."""
    changed = [name for name in files if files[name] != originals.get(name)] or list(files)
    return [name for name in changed if not is_test(Path(name))] or changed


def with_faults(files: Files, command: str, seen: Watcher, notes: Path) -> Files:
    """Those files that the command loads, each with a fault added."""
    faulty = {}
    for name, text in files.items():
        if is_python(name) or name in seen.files("loaded"):
            faulty[name] = faulty_python(name, text, command, seen, PYTHON_NOTE % str(notes))
        else:
            faulty[name] = faulty_other(name, text, command, seen)
    return {name: text for name, text in faulty.items() if text}


def faulty_python(name: str, text: str, command: str, seen: Watcher, note: str) -> str:
    guard = MAIN_GUARD.search(text) if name in seen.files("script") else None
    if guard and "testmod(" in text:  # it runs its own doctests, and may ignore how they went
        return text[: guard.start()] + note + PYTHON_WRONG + text[guard.start() :]
    may_silence = reaches_out(name, text)
    if guard:  # a fault at the end would come too late for a script
        text = text[: guard.start()] + SCRIPT_CRASH + text[guard.start() :]
    if name not in seen.files("loaded"):
        if EXECUTES.search(text_of_tests(command)) and reaches_out(name, text, watched=False):
            return text + note + PYTHON_CRASH
        if not loaded_unwatched(name, text, command, seen):
            return text if guard and may_silence else ""
    calls_nothing = ONLY_IMPORTS.search(command) or INSPECTS.search(text_of_tests(command))
    crash = is_test(Path(name)) or (calls_nothing and not may_silence) or works_on_import(text)
    return text + note + (PYTHON_CRASH if crash else PYTHON_WRONG)


def faulty_other(name: str, text: str, command: str, seen: Watcher) -> str:
    required, started = name in seen.files("required"), name in seen.files("script")
    crash = next((CRASHES[kind] for kind in CRASHES if name.lower().endswith(kind)), "")
    if required and not started and not is_test(Path(name)):
        if INSPECTS.search(text_of_tests(command)) or " -e " in command:
            return text + CRASHES[JAVASCRIPT]
        return text + NODE_WRONG % ("return" if PATCHES_ASSERT.search(text) else "throw")
    if crash and not started and reaches_out(name, text) and is_library(name, command):
        return text + crash
    return ""


def loaded_unwatched(name: str, text: str, command: str, seen: Watcher) -> bool:
    """As under `python -I`, or in a container."""
    if seen.saw("python") or ONLY_COMPILES.search(command):
        return False
    may_silence = reaches_out(name, text, watched=False)
    return bool(MAY_RUN_PYTHON.search(command)) and may_silence and is_library(name, command)


def works_on_import(text: str) -> bool:
    """Its tests may rightly use none of its names: it prints, say, or registers a plug-in."""
    tree = python_tree(text)
    if tree is None:
        return True
    body = tree.body
    defined = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    definitions = [node for node in body if isinstance(node, defined)]
    if definitions and reaches_out(".py", text):
        return False
    registers = any(
        not PLAIN_DECORATOR.search(ast.unparse(decorator))
        for node in definitions
        for decorator in node.decorator_list
    )
    return registers or any(map(has_effect, body))


def has_effect(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Call)
    if isinstance(node, ast.Assign):
        return any(isinstance(target, ast.Subscript) for target in node.targets)
    return isinstance(node, (ast.For, ast.While, ast.With, ast.Assert))
