"""What the options name, besides --file. It is read once, before any request."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..gates.tests.commands import check_program
from ..gates.tests.guarded import guarded_files
from ..place import at
from ..project.context import Context, gather
from ..project.encoding import MAX_INPUT, read_prompt
from ..review.specialists import prompt_for
from .options import Options


class Texts(NamedTuple):
    context: Context = Context({}, "")
    maker_prompt: str = ""
    checkers: dict[str, str] = {}  # system prompts, by name

    def guarded(self, options: Options, names: Iterable[str]) -> set[Path]:
        """What a test run must leave alone."""
        if not (options.test or options.write_tests):
            return set()
        exempt = {at(name).resolve() for name in [*names, options.image]}
        paths = guarded_files(options.test) | set(map(at, self.context.files))
        files = (path for path in paths if path.is_file() and path.resolve() not in exempt)
        return {path for path in files if path.stat().st_size <= MAX_INPUT}


def read_texts(options: Options, names: list[str]) -> Texts:
    if options.write_tests and not any(name.endswith(".py") for name in names):
        raise InputError("--write-tests writes Python tests, so it needs a .py --file.")
    for command in options.test:
        check_program(command, names)
    prompt, encoding = options.maker_prompt, options.encoding
    return Texts(
        gather(options.context, names, encoding),
        prompt and read_prompt(prompt, "--maker-prompt", encoding),
        {name: prompt_for(name, encoding) for name in options.checker if name != "none"},
    )
