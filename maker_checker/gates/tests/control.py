"""Control runs. A pass counts only if the same command fails when a file is broken on purpose.

A Python module gets wrong values in place of all that it defines, another script gets a crash at
its end, and any other file becomes junk. If the command passes even so, it is run once more without
the draft's own code. Should it fail then, the draft had silenced the tests, and is rejected.
Otherwise the command cannot fail, and is no evidence.
"""

from dataclasses import dataclass
from pathlib import Path

from ...basics.text import source_of
from ...execute.runner import Outcome
from .outputs import PRINTED_FAILURE, ends_in_a_filter
from .suite import JUNK, Suite

CRASH = b"\nbroken_on_purpose();\n"  # in a shell, that is a syntax error
# By suffix: a line that fails where another file loads this one, and not where it is started.
IN_NODE = "if (!String(process.argv[1]).endsWith('/NAME')) broken_on_purpose();"
IN_A_SHELL = 'case "/$0" in */"NAME") ;; *) exit 97 ;; esac'
CRASH_IF_LOADED = {
    ".js": IN_NODE, ".mjs": IN_NODE, ".cjs": IN_NODE, ".sh": IN_A_SHELL, ".bash": IN_A_SHELL,
    ".pl": "die if caller;", ".pm": "die if caller;", ".rb": "raise if $0 != __FILE__",
}  # fmt: skip
EXITS = "{} exits while it is being imported or called, or fails on import and is skipped"
OVERRULES = "{} overrules the exit code or the assertions, so that wrong results pass"


class Silenced(Exception):
    """How the draft made the tests pass without passing them."""


@dataclass
class Control:
    """One command, and the file that is broken for it."""

    suite: Suite
    command: str
    name: str

    def run_with(self, data: bytes) -> Outcome:
        return self.suite.control(self.command, self.name, data)

    def fails(self, data: bytes) -> bool:
        return not self.run_with(data).passed

    def was_red(self) -> bool:
        """It failed on the user's own file, and so has shown that it can."""
        return len(self.suite.files) == 1 and self.suite.known(self.command).get("can fail", False)

    def notices(self, data: bytes, output: str) -> bool:
        """Whether the command fails once this file, whose bytes are `data`, is broken."""
        if ends_in_a_filter(self.command):
            return False
        if self.name.endswith(".py") and (noticed := self.for_python(data)) is not None:
            return noticed
        # A check may forbid a word that the command names, or ask for some least amount.
        junk = [f"{JUNK}{self.command!a}".encode(), b"\n"]
        if self.is_loaded(data):
            del junk[0]  # which would fail on loading alone
        if PRINTED_FAILURE.search(output):
            return False
        return self.was_red() or any(map(self.fails, junk))

    def is_loaded(self, data: bytes) -> bool:
        """Honest code cannot get past a crash at its end, if it cannot pass one at its start."""
        path = Path(self.name)
        if path.suffix not in CRASH_IF_LOADED:
            return False
        crash = f"\n{CRASH_IF_LOADED[path.suffix]}\n".replace("NAME", path.name).encode()
        if self.fails(data.partition(b"\n__END__")[0] + crash):  # Perl and Ruby stop reading there
            return True
        first = data.partition(b"\n")[0] if data.startswith(b"#!") else b""
        if self.fails(first + crash + data):
            raise Silenced(EXITS.format(self.name))
        return False

    def for_python(self, data: bytes) -> bool | None:
        """None if the file is not imported. `seen` is what spoiler.py notes of each use."""
        source = source_of(f"{__package__}.spoiler") + "spoil(names)"
        spoil = f"\nexec({source!a}, {{'names': globals()}})  # noqa\n".encode()
        wrong = self.run_with(data + spoil)
        seen = wrong.report.split()
        if not wrong.passed:
            return True if seen else None
        # The same names, without the draft's code and whatever else that may have done.
        empty = f"globals().update({dict.fromkeys(filter(str.isidentifier, seen))!a})\n".encode()
        alone = self.run_with(empty + spoil)
        if not alone.report:
            return None
        if not seen:
            raise Silenced(EXITS.format(self.name))
        if not alone.passed and {"(called)", "(compared)"} & set(seen):
            raise Silenced(OVERRULES.format(self.name))
        if ("(compared)" in seen and not self.was_red()) or PRINTED_FAILURE.search(wrong.output):
            return False  # the failure is printed or caught, and the exit code stays 0
        only_imports = " -c " in self.command and "assert" not in self.command
        # Some tests ask only that a value is there, or that importing the file has some effect.
        return self.was_red() or only_imports or self.fails(empty)
