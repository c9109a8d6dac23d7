import sys
from pathlib import Path

folder = Path(sys.argv[1])
for path in sorted(folder.iterdir()):
    name = path.name.lower().replace(" ", "_")
    if path.is_file() and name not in [other.name for other in folder.iterdir()]:
        path.rename(folder / name)
