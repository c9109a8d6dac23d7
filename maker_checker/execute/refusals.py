"""Telling what the sandbox refused from what a draft got wrong, by the system's own errors."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .contents import is_secret
from .stage import Stage

# As the C library, Node, Java, curl and Docker put it on Linux, and then as macOS does.
NO_NETWORK = re.compile(
    r"not on the network|\bENONET|failure in name resolution|EAI_AGAIN|UnknownHostException"
    r"|could not resolve host|connect to the docker"
    r"|nodename nor servname|Errno 1\] Operation not permitted(?!:)|(connect|listen) EPERM",
    re.I,
)
DENIED = ("permission denied", "operation not permitted")
MISSING = ("no such file", "does not exist")
WORD = re.compile(r"""(?<= ')[^']+(?=')|[^\s'"`:,()‘’]+""")

WAY_OUT = "If you trust the code, --no-sandbox runs it with your own rights."
OFFLINE = f"The sandbox allows no network and no socket. {WAY_OUT}"
OUTSIDE = "The sandbox keeps code away from {}. " + WAY_OUT
LEFT_OUT = "The copy that code runs in leaves out {}. To put it in, name it with --context."
SECRET = (
    "The copy that code runs in leaves out {}, as a file of secrets. With --no-sandbox, you can "
    "give its values as environment variables. If a model may read it, name it with --context."
)


def refusal_in(output: str, stage: Stage) -> str:
    contents, copy = stage.contents, stage.copy
    if stage.confined:
        if NO_NETWORK.search(output):
            return OFFLINE
        here = copy.inside(contents.folder)
        for path in paths_in(output, DENIED, here):
            real = Path(os.path.realpath(Path(here, path)))
            if os.path.exists(real.parent) and not real.is_relative_to(stage.home):
                return OUTSIDE.format(path)
    # A file that the user has, and the copy lacks.
    for path in paths_in(output, MISSING, contents.folder):
        real = contents.real(path)
        is_offered = copy.inside(real) in copy.items or any(
            map(real.is_relative_to, stage.readable)
        )
        if os.path.exists(real) and not is_offered:
            if is_secret(str(real)):
                return SECRET.format(path)
            if not stage.fill:  # what is not staged is missing for everyone else, too
                return LEFT_OUT.format(path)
    return ""


def paths_in(output: str, errors: tuple[str, ...], folder: str | Path) -> Iterator[str]:
    """Of each line with such an error, the last word that is a path. An earlier is the program."""
    for line in output.splitlines():
        if any(error in line.lower() for error in errors):
            words = WORD.findall(line[:1000])
            yield from [w for w in words if os.sep in w or os.path.lexists(f"{folder}/{w}")][-1:]
