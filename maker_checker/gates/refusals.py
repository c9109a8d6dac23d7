"""What the sandbox withholds, and the errors in which the system says that it refused something."""

import os
import re

from ..basics.place import at
from ..execute.runner import Runner
from ..project.inputs import real_path
from ..project.values import variables_for

# As the C library, Node, Java, curl and Docker put it on Linux, and then as macOS does.
NO_NETWORK = re.compile(
    r"not on the network|(101]|Exception:|connect:) network is unreachable|\bENONET|ENETUNREACH"
    r"|failure in name resolution"
    r"|EAI_AGAIN|UnknownHostException|could not resolve host|connect to the docker"
    r"|nodename nor servname|Errno 1\] Operation not permitted(?!:)|(connect|listen) EPERM",
    re.I,
)
DENIED = ("permission denied", "operation not permitted", "read-only file")
WORD = re.compile(r"""(?<= ')[^']+(?=')|[^\s'"`:,()‘’]+""")

WAY_OUT = "If you trust the code, --no-sandbox runs it with your own rights."
OFFLINE = f"The sandbox allows no network, and no other program's socket. {WAY_OUT}"
WITHHELD = "The sandbox keeps code away from {}. A file that --context names is copied in. {}"


def refusal_in(runner: Runner, output: str) -> str:
    """A sentence on what some output shows that the sandbox refused, or ""."""
    if runner.confinement and NO_NETWORK.search(output):
        return OFFLINE
    for line in output.splitlines():
        is_denied = any(words in line.lower() for words in DENIED)
        # Apple's tools complain of a cache file, and carry on.
        if "cache file" in line or not (is_denied or "no such file" in line.lower()):
            continue
        # The last word that is a path counts. An earlier one is the program.
        paths = [x for x in WORD.findall(line[:1000]) if os.sep in x or os.path.lexists(at(x))]
        for name, real in zip(paths[-1:], map(real_path, paths[-1:]), strict=True):
            item = runner.copy.items.get(runner.copy.inside(real))
            if is_denied and runner.confinement:
                is_kept_away = os.path.exists(real.parent if os.path.isabs(name) else real)
            else:  # What is not staged is missing for everyone else, too.
                is_kept_away = os.path.isfile(real) and not (runner.fill or os.path.isabs(name))
            is_copied = item and item.kind not in ("shared", "link") and not os.path.isabs(name)
            if is_kept_away and not is_copied:
                return WITHHELD.format(name, WAY_OUT if runner.confinement else "")
    return ""


def what_is_withheld(runner: Runner, what_they_do: str = "pass") -> str:
    """All that differs from a run by hand, in this project."""
    if not runner.confinement:
        return "They ran in a copy of your project, with no sandbox. Do they pass by hand?"
    done = {os.path.relpath(path, runner.folder): x for path, x in runner.supplies.withheld.items()}
    lines = [f"{name}: {what}" for name, what in sorted(done.items(), key=lambda x: len(x[0]))[:12]]
    if variables := [k for k, v in variables_for(False).items() if os.environ[k] != v]:
        lines.append(f"{', '.join(variables)}: stand-ins for the values")
    lines += [
        "the network, and the ports and sockets of other programs: closed",
        "your home folder, /tmp and all else outside the project: left out",
        runner.python_problem,
    ]
    title = f"If they {what_they_do} by hand, the cause is what the sandbox does here:"
    return "\n- ".join([title, *filter(None, lines)]) + f"\n{WAY_OUT}"
