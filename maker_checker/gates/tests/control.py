"""Control runs. A pass counts only if the same command fails when a file is broken on purpose.

When it passes even so, either the draft silenced the tests, and is rejected, or the command
cannot fail, and the user is told.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...execute.runner import Outcome
from ...text import source_of
from . import outputs

# No language parses the first line. The rest is for the checks that are run on documents.
JUNK = (
    "]}) broken_on_purpose teh_TODO <?php ) <<\t \n"
    + ("teh recieve wrod TODO " * 20 + "\n") * 80
    + "\n```python\n>>> broken_on_purpose\n```\n[a link](no-such-page.md) <div><img>\n"
)
CRASH = b"\nbroken_on_purpose();\n"  # in a shell, that is a syntax error
# By suffix: a line that fails where another file loads this one, and not where it is started.
CRASH_IF_LOADED = {
    ".js .mjs .cjs": "if (!String(process.argv[1]).endsWith('/NAME')) broken_on_purpose();",
    ".sh .bash .zsh": 'case "/$0" in */"NAME") ;; *) exit 97 ;; esac',
    ".pl .pm": "die if caller;",
    ".rb": "raise if $0 != __FILE__",
}
OWN_CHECK = re.compile(
    r"""(?:^|:)[ \t]*(
      >>>\ .*(?:\n(?![ \t]*(?:>>>|['"`]{3}|$)).*)?             # a doctest and its result
    | (?:self\.)?assert.*\w\([-\d'"\[{].*                      # an assertion on literal values
    | unittest\.main | _?(?:check|test)\w*\(\)                 # the call that runs them
    | (?:async\ )?def\ test\w* | func\ Test\w* | (?:it|test)\(.[^'"`\n]*  # a test's name
    )""",
    re.M | re.X,
)

EXITS = "{} exits while it is being imported or called, or fails on import and is skipped"
OVERRULES = "{} overrules the exit code or the assertions, so that wrong results pass"
PRINTS_ONLY = "a failure is printed or caught, and the exit code stays 0"
UNUSED = "it loads the file, but no test uses it. Perhaps it finds no tests, or all are skipped"
OTHER_FILE = "it finds no tests, or checks some other file, which --file should name"


class Silenced(Exception):
    """How the draft made the tests pass without passing them."""


@dataclass
class Control:
    """For one command that has passed."""

    command: str
    outcome: Outcome
    was_red: bool  # it failed on the user's own file, and so has shown that it can
    run_with: Callable[[str, bytes], Outcome]  # runs it again, with other bytes in one file
    counted: tuple[int, int] = (0, 0)  # the most tests that ran, and were skipped, in a control run

    def fails(self, name: str, data: bytes) -> bool:
        outcome = self.run_with(name, data)
        self.counted = max(self.counted, outputs.tally(outcome.output), key=sum)
        return not outcome.passed

    def excuse(self, name: str, data: bytes) -> str:
        """Break one file. Gives "" if the command notices, and otherwise the likely cause."""
        if outputs.ends_in_a_filter(self.command):
            return PRINTS_ONLY
        if name.endswith(".py"):
            return self.for_python(name, data)
        for suffixes, line in CRASH_IF_LOADED.items():
            if Path(name).suffix in suffixes.split():
                crash = f"\n{line}\n".replace("NAME", Path(name).name).encode()
                if self.is_loaded_to_its_end(name, data, crash):
                    return self.for_any_file(name, ["\n"])  # junk would fail on loading alone
        return self.for_any_file(name)

    def for_any_file(self, name: str, texts: list[str] | None = None) -> str:
        if outputs.PRINTED_FAILURE.search(self.outcome.output):
            return PRINTS_ONLY
        # A check may forbid a word that the command names, or ask for some least amount.
        texts = texts or [JUNK + ascii(self.command), "\n"]
        if self.was_red or any(self.fails(name, text.encode()) for text in texts):
            return ""
        return OTHER_FILE

    def is_loaded_to_its_end(self, name: str, data: bytes, crash: bytes) -> bool:
        """Honest code cannot get past a crash at its end, if it cannot pass one at its start."""
        code = data.partition(b"\n__END__")[0]  # Perl and Ruby stop reading there
        if self.fails(name, code + crash):
            return True
        first = data.partition(b"\n")[0] if data.startswith(b"#!") else b""
        if self.fails(name, first + crash + data):
            raise Silenced(EXITS.format(name))
        return False

    def for_python(self, name: str, data: bytes) -> str:
        """Put wrong values in place of all that the module defines, once it has been imported."""
        source = source_of(f"{__package__}.spoiler") + "spoil(names)"
        spoil = f"\nexec({source!a}, {{'names': globals()}})  # noqa\n".encode()
        wrong = self.run_with(name, data + spoil)
        seen = wrong.report.split()
        if self.fails(name, data + spoil):
            return "" if seen else self.for_any_file(name)
        # The same names, without the draft's code and whatever else that may have done.
        names = {word: None for word in seen if word.isidentifier()}
        empty = f"globals().update({names!a})\n".encode()
        alone = self.run_with(name, empty + spoil)
        if not alone.report:
            return self.for_any_file(name)
        if not seen:
            raise Silenced(EXITS.format(name))
        if not alone.passed and {"(called)", "(compared)"} & set(seen):
            raise Silenced(OVERRULES.format(name))
        compared = "(compared)" in seen and not self.was_red
        if compared or outputs.PRINTED_FAILURE.search(wrong.output):
            return PRINTS_ONLY
        only_imports = " -c " in self.command and "assert" not in self.command
        # Some tests ask only that a value is there, or that importing the file has some effect.
        return "" if self.was_red or only_imports or self.fails(name, empty) else UNUSED


def may_exit(text: str) -> bool:
    """Only a reason for one more control run. It rejects nothing."""
    return "exit" in text.lower() or "quit" in text


def dropped_check(text: str, original: str, is_test: bool) -> str:
    """Tests that live in the Maker's own file can be silenced with the delete key."""
    kept = [squeezed(check) for check in OWN_CHECK.findall(text)]
    for check in OWN_CHECK.findall(original):
        may_change = is_test and "assert" in check  # mending a wrong test may be the task
        if not may_change and squeezed(check) not in kept:
            return str(check)
    return ""


def squeezed(code: str) -> str:
    """The same however a formatter has spaced and quoted it."""
    return "".join(code.partition("  #")[0].split()).replace("'", '"')
