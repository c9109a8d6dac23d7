"""From the name of a local model to files that the engine can load."""

import contextlib
import logging
import os
import shutil
from pathlib import Path
from typing import Any

from ..basics.console import say
from ..basics.errors import InputError
from ..basics.place import at
from ..basics.text import digest

WANTED = (".safetensors", ".json", ".jinja")  # weights, settings and a template; never code
SHRINKS_TO = 0.29  # of its size, in the conversion
NAMES = (
    "With --local, --model is OWNER/NAME or OWNER/NAME/FILE.gguf on Hugging Face, "
    "a folder with safetensors files, or a GGUF file."
)
ANOTHER_WAY = "Or name a smaller --model, or leave out --local and use a free key from OpenRouter."


def place_of(name: str) -> Path:
    """Where the model lies when it is ready. That of the user's folder changes with its files."""
    from platformdirs import user_cache_dir

    path = at(os.path.expanduser(name)).resolve()
    if path.is_file():
        return path
    version = sorted((each, each.stat().st_mtime) for each in path.glob("*.*")) or name
    cache = os.environ.get("LOOP_CACHE") or user_cache_dir("maker-checker", False)
    return Path(cache, "models", f"{path.name}-{digest(str(version))}").absolute()


def prepared(name: str) -> Path:
    """The model as the engine wants it: a GGUF file, or a folder that we have converted."""
    target = place_of(name)
    if target.exists():
        return target
    from filelock import FileLock

    say(f"Getting {name} ready...", "dim")
    with FileLock(f"{target}.lock"):  # Another program may be at the same work.
        if not target.exists():
            source = at(os.path.expanduser(name))
            source = source if source.exists() else downloaded(name)
            if source.is_file():
                return source
            convert(source, target)
    return target


def downloaded(name: str) -> Path:
    """A GGUF file or a model's folder, in the cache that Hugging Face's programs share."""
    import huggingface_hub as hub

    from .progress import Bar

    logging.getLogger("huggingface_hub").setLevel("ERROR")
    repo, _, file = name.rpartition("/")
    gguf = file.endswith(".gguf")
    if not gguf:
        repo = name
        files = [
            each for each in hub.list_repo_files(repo) if each.endswith(WANTED) and "/" not in each
        ]
    elif isinstance(found := hub.try_to_load_from_cache(repo, file), str):
        return Path(found)
    else:
        files = [file]
    plan: Any = [hub.hf_hub_download(repo, each, dry_run=True) for each in files]
    size = sum(each.file_size for each in plan)
    missing = sum(each.file_size for each in plan if each.will_download)
    converted = 0 if gguf else size * SHRINKS_TO
    check_memory(converted or size)
    check_disk(Path(hub.constants.HF_HUB_CACHE), missing + converted)
    if missing:
        say(f"Downloading it, once: {gigabytes(missing)} into {hub.constants.HF_HUB_CACHE}")
    # One after another, because the hub's own pool of threads does not stop for Ctrl-C.
    paths = [Path(hub.hf_hub_download(repo, each, tqdm_class=Bar)) for each in files]
    for leftover in paths[0].parents[2].glob("blobs/*.incomplete"):  # of a download that was killed
        leftover.unlink()
    return paths[0] if gguf else paths[0].parent


def convert(source: Path, target: Path) -> None:
    """The target appears whole or not at all, so a conversion that was killed starts again."""
    from . import quantise

    size = sum(map(os.path.getsize, source.glob("*.safetensors"))) * SHRINKS_TO
    if not size:
        raise ValueError("It has no safetensors files.")
    partial = Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    check_memory(size)
    check_disk(partial, size)
    say(f"Converting it, once: {gigabytes(size)} into {target}")
    quantise.convert(source, partial)
    partial.rename(target)


def check_memory(size: float) -> None:
    """The engine holds weights of this size twice: as stored, and laid out for the processor."""
    import psutil

    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, RuntimeError):  # Windows may have that counter switched off
        free += psutil.swap_memory().free
    refuse_without("memory", 2.4 * size + 4e8, free, "Close other programs.")


def check_disk(folder: Path, needed: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    cure = "Make room, or set HF_HOME and LOOP_CACHE to folders on another disk."
    refuse_without(f"disk in {folder}", needed, shutil.disk_usage(folder).free, cure)


def refuse_without(what: str, needed: float, free: float, cure: str) -> None:
    if needed > free:
        raise InputError(
            f"The local model needs {gigabytes(needed)} of {what}, and {gigabytes(free)} is free.\n"
            f"{cure} {ANOTHER_WAY}"
        )


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
