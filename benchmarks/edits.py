"""How much does your model write for a one-line fix, and does its edit apply?

    python benchmarks/edits.py --base-url http://localhost:11434/v1 --model qwen3:14b

Ten modules of this Python's standard library, of about 150 lines, each get one broken
line. The Maker is told the symptom and is asked once. No Checker is asked, and no code is
run. The line is restored if the file parses to the same tree as the original, so a right
fix in other words does not count.

Replies are cached in .loop/edits, beside a log of each run. The same command carries on
after a failure (exit code 3).
"""

import ast
import functools
import gc
import json
import statistics
import sys
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples"))

from shared import measuring
from shared.measuring import say, share

GOAL = 0.15
Row = dict[str, Any]


class Fault(NamedTuple):
    module: str
    good: str  # stands exactly once in the module
    bad: str
    task: str


FAULTS = [
    Fault(
        "colorsys",
        "s = rangec / sumc",
        "s = rangec * sumc",
        "rgb_to_hls gives too low a saturation for dark colours. Pure dark red, (0.5, 0, 0), "
        "comes out with 0.25 where it should be fully saturated. Please fix it.",
    ),
    Fault(
        "bisect",
        "lo = bisect_left(a, x, lo, hi)",
        "lo = bisect_right(a, x, lo, hi)",
        "When I give no key, insort_left puts the new item after the items that equal it. "
        "It should go before them.",
    ),
    Fault(
        "genericpath",
        "return os.stat(filename).st_size",
        "return os.stat(filename).st_mode",
        "getsize says 33188 for every file that I try, however large it is. Please fix it.",
    ),
    Fault(
        "sched",
        "time = self.timefunc() + delay",
        "time = self.timefunc() - delay",
        "Events that I add with scheduler.enter run at once and do not wait for their delay. "
        "enterabs works.",
    ),
    Fault(
        "html/__init__",
        's = s.replace(">", "&gt;")',
        's = s.replace(">", "&lt;")',
        "Text that went through escape shows every greater-than sign as a less-than sign "
        "in the browser. Please fix it.",
    ),
    Fault(
        "fnmatch",
        "return match(name) is not None",
        "return match(name) is None",
        "fnmatchcase has it backwards: it says no to names that match the pattern, "
        "and yes to those that do not.",
    ),
    Fault(
        "wsgiref/util",
        "if environ['SERVER_PORT'] != '443':",
        "if environ['SERVER_PORT'] != '433':",
        "application_uri adds :443 to https addresses, though that is the default port "
        "and should be left out.",
    ),
    Fault(
        "wsgiref/headers",
        "return [v for k, v in self._headers]",
        "return [k for k, v in self._headers]",
        "Headers.values() gives me the names of the headers and not their values.",
    ),
    Fault(
        "stat",
        "return S_IFMT(mode) == S_IFDIR",
        "return S_IFMT(mode) == S_IFREG",
        "S_ISDIR is false for directories and true for ordinary files. Please fix it.",
    ),
    Fault(
        "linecache",
        "module_globals)\n    if 1 <= lineno <= len(lines):",
        "module_globals)\n    if 1 <= lineno < len(lines):",
        "getline gives an empty string for the last line of a file. Every other line is fine.",
    ),
]


def source(fault: Fault) -> str:
    path = Path(sysconfig.get_path("stdlib"), f"{fault.module}.py")
    text = path.read_text("utf-8") if path.is_file() else ""
    if text.count(fault.good) != 1:
        raise ValueError(f"{path} lacks the line that is to be broken. Use Python 3.10 to 3.14.")
    return text


def same_code(one: str, other: str) -> bool:
    gc.collect()  # on some Pythons, a parse fails if the SDK's client is collected during it
    try:
        return ast.dump(ast.parse(one)) == ast.dump(ast.parse(other))
    except (SyntaxError, ValueError):
        return False


def measure(options: dict[str, Any], cache: Path, fault: Fault) -> Row:
    original = source(fault)
    broken = original.replace(fault.good, fault.bad)
    # Under its own name, the file could hide the real module from the loop.
    name = f"my_{fault.module.removesuffix('/__init__').replace('/', '_')}.py"
    run = measuring.run_cached(
        fault.task,
        {**options, "file": name, "max_rounds": 1, "no_run": True},
        cache,
        files={name: broken},
        log=cache / f"{name}.log",
        maker_only=True,
    )
    if run.problem:
        raise measuring.Unfinished(f"{name}: {run.problem}")
    candidate = run.state["rounds"][0]["candidate"]
    return {
        "file": name,
        "lines": broken.count("\n"),
        "file_bytes": len(broken.encode()),
        "reply_bytes": len("".join(run.replies).encode("utf-8", "replace")),
        "cut_off": "cut off" in run.replies[-1].rpartition("\n")[2],
        "applied": candidate not in ("", broken),
        "restored": same_code(candidate, original),
    }


def ratio(row: Row) -> float:
    return float(row["reply_bytes"] / row["file_bytes"])


def outcome(row: Row) -> str:
    if row["applied"]:
        return "restored the line" if row["restored"] else "applied, but is not the original"
    return "cut off" if row["cut_off"] else "did not apply"


def progress(row: Row) -> str:
    return f"{row['file']}: {ratio(row):.2f} of the file, {outcome(row)}"


def print_tables(rows: list[Row]) -> None:
    sizes = "{reply_bytes:,} / {file_bytes:,}".format_map
    lines = [[r["file"], r["lines"], sizes(r), f"{ratio(r):.2f}", outcome(r)] for r in rows]
    heading = ["File", "Lines", "Reply / file, in bytes", "Ratio", "The reply"]
    print(measuring.markdown(heading, lines), end="\n\n")
    median = statistics.median(map(ratio, rows))
    goal = f"goal: at most {GOAL}" + (", missed" if median > GOAL else "")
    lines = [["Median reply / file", f"{median:.2f} ({goal})"]]
    for key, figure in [
        ("applied", "Replies that applied, and changed the file"),
        ("restored", "Replies that restored the line"),
        ("cut_off", "Replies that were cut off, and so look shorter"),
    ]:
        lines.append([figure, share(sum(row[key] for row in rows), len(rows))])
    print(measuring.markdown(["Figure", "Measured"], lines))
    print("\nAfter a count, in brackets: its 95% Wilson interval.")


def main() -> int:
    parser = measuring.new_parser(__doc__)
    parser.add_argument("--model", help="as for loop.py")
    parser.add_argument("--limit", type=measuring.positive, help="use only this many files")
    args = parser.parse_args()
    options, faults = measuring.loop_options(args, args.model), FAULTS[: args.limit]
    for fault in faults:
        source(fault)  # refuse before any request
    cache = measuring.cache_folder("edits")

    say(f"{len(faults)} fix(es) on {options['model']}. Replies and logs: {cache}")
    work = functools.partial(measure, options, cache)
    with measuring.serving(args, options["model"]):
        rows = measuring.gather(work, faults, args.jobs, progress)

    if args.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        print("\n{}, on modules of Python {}.{}.\n".format(options["model"], *sys.version_info))
        print_tables(rows)
    if left := len(faults) - len(rows):
        say(f"{left} fix(es) are unfinished, and are in no figure. {measuring.CARRY_ON}")
    return 3 if left else 0


if __name__ == "__main__":
    sys.exit(measuring.exit_code(main))
