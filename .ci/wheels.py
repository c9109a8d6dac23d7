"""See that the README's install needs no compiler, on each Python and system that it names.

    python .ci/wheels.py

pip judges markers by the machine that it runs on, so uv first works out what each system would
get. That is the newest version of each package, wheel or not. pip must then find a wheel of each.
"""

import subprocess
import sys
import tempfile
from itertools import product

PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
GLIBC = ["2014", *(f"_2_{minor}" for minor in range(17, 36))]
SYSTEMS = {  # as uv names each, and the tags of the wheels that it takes
    "x86_64-manylinux_2_35": [f"manylinux{each}_x86_64" for each in GLIBC],
    "aarch64-manylinux_2_35": [f"manylinux{each}_aarch64" for each in GLIBC],
    "x86_64-apple-darwin": ["macosx_13_0_x86_64"],
    "aarch64-apple-darwin": ["macosx_13_0_arm64"],
    "x86_64-pc-windows-msvc": ["win_amd64"],
}


def has_wheels(python: str, system: str, folder: str) -> bool:
    version = f"--python-version={python}"
    resolve = ["uv", "pip", "compile", "-q", version, f"--python-platform={system}"]
    chosen = subprocess.check_output([*resolve, "--no-annotate", "requirements-dev.txt"], text=True)
    pins = [line for line in chosen.splitlines() if not line.startswith("#")]
    download = ["pip", "download", "-qq", "--only-binary=:all:", "--no-deps", version, "-d", folder]
    tags = [f"--platform={tag}" for tag in SYSTEMS[system]]
    passed = subprocess.run([sys.executable, "-m", *download, *tags, *pins]).returncode == 0
    print(python, system, f"{len(pins)} wheels" if passed else "FAILED", flush=True)
    return passed


with tempfile.TemporaryDirectory() as folder:
    results = [has_wheels(python, system, folder) for python, system in product(PYTHONS, SYSTEMS)]
sys.exit(not all(results))
