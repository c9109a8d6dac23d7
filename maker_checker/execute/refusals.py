"""Telling what the sandbox refused from what a draft got wrong, by the system's own errors."""

import os
import re
from collections.abc import Iterator

# As the C library, Node, curl and Docker put it on Linux, and then as macOS does.
NO_NETWORK = re.compile(
    r"not on the network|ENONET|failure in name resolution|EAI_AGAIN|UnknownHostException"
    r"|could not resolve host|connect to the docker"
    r"|nodename nor servname|Errno 1\] Operation not permitted$|(connect|listen) EPERM",
    re.I,
)
DENIED = ("permission denied", "operation not permitted")
MISSING = ("no such file", "does not exist")
WORD = re.compile(r"""(?<= ')[^']+(?=')|[^\s'"`:,()]+""")

WAY_OUT = "If you trust the code, --no-sandbox runs it with your own rights."
OFFLINE = f"The sandbox allows no network and no socket. {WAY_OUT}"
OUTSIDE = "The sandbox keeps code away from {}. " + WAY_OUT
LEFT_OUT = "The copy that code runs in leaves out {}. To put it in, name it with --context."


def paths_that_were(errors: tuple[str, ...], output: str, folder: str) -> Iterator[str]:
    """Of each line with such an error, the last word that is a path. The first is the program."""
    for line in output.splitlines():
        if any(error in line.lower() for error in errors):
            words = WORD.findall(line[:1000])
            paths = [each for each in words if "/" in each or os.path.lexists(f"{folder}/{each}")]
            yield from paths[-1:]
