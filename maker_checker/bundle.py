"""Write loop.py and this package as one file, with the lesson on top.

python -m maker_checker.bundle PATH
"""

import argparse
import time
from pathlib import Path

from .project.disk import read_bytes, write_file

PACKAGE = Path(__file__).resolve().parent
SEAM = "sys.path.append("  # how the lines of loop.py that look for the package begin
LOADER = '''

class Bundled:
    """Lets Python import the package from SOURCES, as if from a folder."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in SOURCES:
            return None
        is_package = any(other.startswith(f"{name}.") for other in SOURCES)
        return importlib.util.spec_from_loader(name, self, is_package=is_package)

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        name, module.__file__ = module.__name__, __file__
        path = name.replace(".", "/") + ".py"
        exec(compile(SOURCES[name], path, "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        return SOURCES[name]


sys.meta_path.insert(0, Bundled())
'''


def bundled() -> str:
    lesson, seam, rest = (PACKAGE.parent / "loop.py").read_text("utf-8").rpartition(SEAM)
    parts = [lesson, "import importlib.util\n\nSOURCES = {}  # the package, module by module\n"]
    for path in sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "bundle.py"}):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        text = path.read_text("utf-8").replace("\\", "\\\\").replace("'''", "\\'\\'\\'")
        parts.append(f"\nSOURCES[\"{name.removesuffix('.__init__')}\"] = '''\\\n{text}'''\n")
    return "".join([*parts, LOADER, seam, rest])


def main() -> None:
    parser = argparse.ArgumentParser("python -m maker_checker.bundle", description=__doc__)
    parser.add_argument("path", type=Path, metavar="PATH", help="the file to write")
    path = parser.parse_args().path
    if path.resolve() == PACKAGE.parent / "loop.py":
        parser.error(f"{path} is the loop.py that is being bundled. Name a new file.")
    try:
        data = bundled().encode()
        if read_bytes(path) not in (None, data):  # it may hold someone's own prompts
            print(f"The earlier {path} is kept as", path.rename(f"{path}.{time.time_ns()}.bak"))
        write_file(path, data)
    except OSError as error:
        parser.error(f"{path} could not be written: {error}")
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
